#include "input/binding.h"

#include "base/heap.h"
#include "base/prose.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_COLUMN_WARNINGS = 4 };

typedef struct claim {
  const qv_axis *axis; /* NULL while the input is free */
  size_t column;
} claim;

typedef struct binder {
  qv_grid *grid;
  const qv_inputs *inputs;
  qv_diagnostic_sink sink;
  claim *claims; /* one for each input */
  size_t free_count;
} binder;

static void describe_claim(qv_prose *prose, claim c) {
  if (c.axis->table) {
    qv_prose_add(prose, "column %zu of %s", c.column + 1, c.axis->table->path);
  } else {
    qv_prose_add(prose, "%s %s", qv_source_flag_spelling(c.axis->flag),
                 qv_phrase_text(c.axis->flag->argument).text);
  }
}

static bool claim_input(binder *b, size_t input, claim added) {
  claim earlier = b->claims[input];
  if (!earlier.axis) {
    b->claims[input] = added;
    b->free_count--;
    return true;
  }
  qv_prose both = {0};
  describe_claim(&both, earlier);
  qv_prose_add(&both, " and by ");
  describe_claim(&both, added);
  claim shown = added.axis->table ? added : earlier;
  qv_spot spot = shown.axis->table ? qv_table_file_column_spot(shown.axis->table, shown.column)
                                   : qv_spot_at(b->inputs->list[input].location);
  qv_say(b->sink, QV_SEVERITY_ERROR, spot, "'%s' is bound twice, by %s; keep one",
         b->inputs->list[input].name, both.text);
  free(both.text);
  return false;
}

/* The caller frees the text. */
static char *list_free_inputs(const binder *b) {
  qv_prose names = {0};
  size_t count = b->free_count;
  for (size_t i = 0, listed = 0; i < b->inputs->count; i++)
    if (!b->claims[i].axis) qv_prose_add_item(&names, listed++, count, b->inputs->list[i].name);
  if (count == 0) qv_prose_add(&names, "none");
  return names.text;
}

/* What a diagnostic about a flag starts with, since a flag has no line to point at. */
static qv_prose about_flag(const qv_axis *axis) {
  qv_prose message = {0};
  describe_claim(&message, (claim){axis, 0});
  qv_prose_add(&message, ": ");
  return message;
}

static bool fail_with(const binder *b, qv_spot spot, qv_prose *message) {
  qv_say(b->sink, QV_SEVERITY_ERROR, spot, "%s", message->text);
  free(message->text);
  return false;
}

static bool fail_on_name(const binder *b, const qv_axis *axis, qv_input_list named) {
  const qv_source_flag *flag = axis->flag;
  qv_phrase name = qv_phrase_text(flag->name);
  qv_prose message = about_flag(axis);
  if (named.is_array && flag->kind == QV_SOURCE_SWEEP) {
    qv_prose_add(&message, "'%s' is an array; sweep one element, such as '%s'", name.text,
                 b->inputs->list[named.inputs[0]].name);
  } else if (named.is_array) {
    qv_prose_add(&message, "'%s' is an array of %zu; give that many values, or set '%s' and so on",
                 name.text, named.count, b->inputs->list[named.inputs[0]].name);
  } else if (named.count) {
    qv_prose_add(&message, "'%s' takes one value, and the decimal mark is a point", name.text);
  } else {
    qv_inputs_describe_unknown(b->inputs, flag->name, &message);
  }
  return fail_with(b, QV_NOWHERE, &message);
}

static bool check_value(const binder *b, const qv_axis *axis, size_t index, double value) {
  const qv_input *input = &b->inputs->list[index];
  const char *requirement = qv_input_requirement(input, value);
  if (axis->flag->has_truth && input->type != QV_INPUT_BOOL) requirement = "typed as a number";
  if (!requirement) return true;
  qv_prose message = about_flag(axis);
  qv_prose_add(&message, "'%s' would be %s; it must be %s", input->name,
               qv_phrase_number(value).text, requirement);
  return fail_with(b, qv_spot_at(input->location), &message);
}

/* The values lie evenly between the ends, so the ends and one step vouch for all. */
static bool check_sweep(const binder *b, const qv_axis *axis, size_t input) {
  const qv_sweep *sweep = &axis->flag->sweep;
  if (!check_value(b, axis, input, sweep->start) || !check_value(b, axis, input, sweep->stop))
    return false;
  if (sweep->count == 1 && sweep->start != sweep->stop)
    qv_say(b->sink, QV_SEVERITY_WARNING, QV_NOWHERE, "--sweep %s: a COUNT of 1 gives only START",
           axis->flag->argument);
  return sweep->count < 3 || check_value(b, axis, input, qv_sweep_value(sweep, 1));
}

static bool bind_flag(binder *b, qv_axis *axis) {
  const qv_source_flag *flag = axis->flag;
  bool is_sweep = flag->kind == QV_SOURCE_SWEEP;
  size_t count = is_sweep ? 1 : flag->value_count;
  qv_input_list named = qv_inputs_find_all(b->inputs, flag->name);
  axis->flag_inputs = named.inputs;
  if (count != named.count) return fail_on_name(b, axis, named);
  for (size_t i = 0; i < count; i++) {
    size_t input = named.inputs[i];
    if (!claim_input(b, input, (claim){axis, 0})) return false;
    if (!(is_sweep ? check_sweep(b, axis, input) : check_value(b, axis, input, flag->values[i])))
      return false;
  }
  return true;
}

static bool bind_header(binder *b, const qv_axis *axis) {
  qv_table_file *table = axis->table;
  table->column_inputs = qv_heap_zeroed(table->column_count, sizeof(size_t));
  for (size_t c = 0; c < table->column_count; c++) {
    const char *name = qv_table_file_column_name(table, c);
    size_t input = table->column_inputs[c] = qv_inputs_find(b->inputs, name, strlen(name));
    if (input != QV_NO_INPUT && !claim_input(b, input, (claim){axis, c})) return false;
  }
  return true;
}

typedef struct free_input {
  const char *name;
  size_t input;
} free_input;

static int compare_in_any_case(const void *a, const void *b) {
  return strcasecmp(((const free_input *)a)->name, ((const free_input *)b)->name);
}

/* The caller frees them. */
static free_input *sort_free_inputs(const binder *b) {
  free_input *sorted = qv_heap_zeroed(b->free_count, sizeof *sorted);
  for (size_t i = 0, count = 0; i < b->inputs->count; i++)
    if (!b->claims[i].axis) sorted[count++] = (free_input){b->inputs->list[i].name, i};
  qsort(sorted, b->free_count, sizeof *sorted, compare_in_any_case);
  return sorted;
}

/* QV_NO_INPUT unless exactly one has this name. */
static size_t find_in_any_case(const free_input *sorted, size_t count, const char *name) {
  const free_input *found =
      bsearch(&(free_input){.name = name}, sorted, count, sizeof *sorted, compare_in_any_case);
  if (!found || (found > sorted && compare_in_any_case(found, found - 1) == 0) ||
      (found + 1 < sorted + count && compare_in_any_case(found, found + 1) == 0))
    return QV_NO_INPUT;
  return found->input;
}

/* Spreadsheets capitalise what is typed into them. This comes after all exact names. */
static void bind_header_in_any_case(binder *b, const qv_axis *axis) {
  qv_table_file *table = axis->table;
  size_t count = b->free_count;
  free_input *sorted = sort_free_inputs(b);
  bool has_warned = false;
  for (size_t c = 0; c < table->column_count && b->free_count; c++) {
    if (table->column_inputs[c] != QV_NO_INPUT) continue;
    const char *name = qv_table_file_column_name(table, c);
    size_t input = find_in_any_case(sorted, count, name);
    if (input == QV_NO_INPUT || b->claims[input].axis) continue;
    table->column_inputs[c] = input;
    claim_input(b, input, (claim){axis, c});
    if (!has_warned)
      qv_say(b->sink, QV_SEVERITY_WARNING, qv_table_file_column_spot(table, c),
             "ignoring letter case in this header, so '%s' binds '%s'", name,
             b->inputs->list[input].name);
    has_warned = true;
  }
  free(sorted);
}

static void warn_of_column(const binder *b, const qv_table_file *table, size_t column) {
  const char *name = qv_table_file_column_name(table, column);
  qv_spot spot = qv_table_file_column_spot(table, column);
  if (!*name) {
    qv_say(b->sink, QV_SEVERITY_WARNING, spot, "unused column: column %zu has no name", column + 1);
    return;
  }
  const char *guess = qv_inputs_suggest(b->inputs, name);
  if (guess && b->claims[qv_inputs_find(b->inputs, guess, strlen(guess))].axis) guess = NULL;
  qv_say(b->sink, QV_SEVERITY_WARNING, spot, "unused column: '%s' is not an input%s%s%s",
         qv_phrase_text(name).text, guess ? "; did you mean '" : "", guess ? guess : "",
         guess ? "'?" : "");
}

/* A result that is read back has thousands of columns; they share one warning. */
static void warn_of_unused_columns(const binder *b, const qv_table_file *table) {
  size_t unused = 0;
  for (size_t c = 0; c < table->column_count; c++) unused += table->column_inputs[c] == QV_NO_INPUT;
  qv_prose names = {0};
  size_t first = 0;
  for (size_t c = 0, listed = 0; c < table->column_count; c++) {
    if (table->column_inputs[c] != QV_NO_INPUT) continue;
    if (listed == 0) first = c;
    if (unused < MAX_COLUMN_WARNINGS) warn_of_column(b, table, c);
    qv_prose_add_item(&names, listed++, unused,
                      qv_phrase_text(qv_table_file_column_name(table, c)).text);
  }
  if (unused >= MAX_COLUMN_WARNINGS)
    qv_say(b->sink, QV_SEVERITY_WARNING, qv_table_file_column_spot(table, first),
           "%zu unused columns: %s are not inputs", unused, names.text);
  free(names.text);
}

static qv_table_file *unnamed_table(const binder *b, size_t axis) {
  qv_table_file *table = b->grid->axes[axis].table;
  return table && !table->has_names ? table : NULL;
}

/* Saturates, since a damaged header may claim any shape. */
static size_t count_unnamed_columns(const binder *b, bool flat_as_row) {
  size_t total = 0;
  for (size_t i = 0; i < b->grid->axis_count; i++) {
    const qv_table_file *table = unnamed_table(b, i);
    if (!table) continue;
    size_t columns = flat_as_row && table->is_flat ? table->rows.rows : table->column_count;
    if (__builtin_add_overflow(total, columns, &total)) return SIZE_MAX;
  }
  return total;
}

static bool fail_on_column_count(const binder *b, const qv_table_file *last, size_t columns) {
  qv_prose message = {0};
  if (last->is_flat && columns == 1) {
    qv_prose_add(&message, "the array has one dimension, of %s",
                 qv_phrase_count(last->rows.rows, "value").text);
  } else {
    qv_prose_add(&message, "%s %s",
                 columns == last->column_count ? "the table has" : "the tables without names have",
                 qv_phrase_count(columns, "column").text);
  }
  char *names = list_free_inputs(b);
  if (b->inputs->count == 0) {
    qv_prose_add(&message, ", but the circuit has no inputs");
  } else if (b->free_count == b->inputs->count) {
    qv_prose_add(&message, ", but the circuit has %s: %s",
                 qv_phrase_count(b->free_count, "input").text, names);
  } else {
    qv_prose_add(&message, ", but names leave %s unbound: %s",
                 qv_phrase_count(b->free_count, "input").text, names);
  }
  free(names);
  if (columns == b->inputs->count && columns > b->free_count) {
    qv_prose_add(&message, "; the others would be bound twice");
  } else if (b->free_count) {
    qv_prose_add(&message, last->is_text
                               ? "; give each one column, or add a header that names the columns"
                               : "; an array needs the shape (rows, inputs)");
  }
  return fail_with(b, qv_table_file_column_spot(last, 0), &message);
}

static bool bind_unnamed_tables(binder *b) {
  size_t columns = count_unnamed_columns(b, false);
  bool flat_as_row = columns != b->free_count && count_unnamed_columns(b, true) == b->free_count;
  const qv_table_file *last = NULL;
  for (size_t i = 0; i < b->grid->axis_count; i++)
    if (unnamed_table(b, i)) last = unnamed_table(b, i);
  if (last && columns != b->free_count && !flat_as_row)
    return fail_on_column_count(b, last, columns);

  size_t input = 0;
  for (size_t i = 0; i < b->grid->axis_count; i++) {
    qv_table_file *table = unnamed_table(b, i);
    if (!table) continue;
    if (table->is_flat && flat_as_row) qv_table_file_turn_into_row(table);
    table->column_inputs = qv_heap_zeroed(table->column_count, sizeof(size_t));
    for (size_t c = 0; c < table->column_count; c++) {
      while (b->claims[input].axis) input++;
      table->column_inputs[c] = input;
      claim_input(b, input, (claim){&b->grid->axes[i], c});
    }
  }
  return true;
}

static bool check_all_bound(const binder *b) {
  if (b->free_count == 0) return true;
  const qv_input *first = b->inputs->list;
  while (b->claims[first - b->inputs->list].axis) first++;
  qv_prose message = {0};
  char *names = list_free_inputs(b);
  if (b->free_count == 1) {
    qv_prose_add(&message, "input '%s' is not bound", names);
  } else {
    qv_prose_add(&message, "%zu inputs are not bound: %s", b->free_count, names);
  }
  free(names);
  qv_prose_add(&message,
               "; use --set %s=VALUE, --sweep %s=START:STOP:COUNT or a column of --params",
               first->name, first->name);
  return fail_with(b, qv_spot_at(first->location), &message);
}

static bool bind_all(binder *b) {
  qv_axis *axes = b->grid->axes;
  size_t count = b->grid->axis_count;
  for (size_t i = 0; i < count; i++) {
    if (unnamed_table(b, i) || axes[i].flag->kind == QV_SOURCE_STATES) continue;
    if (!(axes[i].table ? bind_header(b, &axes[i]) : bind_flag(b, &axes[i]))) return false;
  }
  for (size_t i = 0; i < count; i++) {
    if (!axes[i].table || !axes[i].table->has_names) continue;
    bind_header_in_any_case(b, &axes[i]);
    warn_of_unused_columns(b, axes[i].table);
  }
  return bind_unnamed_tables(b) && check_all_bound(b);
}

bool qv_grid_bind(qv_grid *grid) {
  binder b = {.grid = grid,
              .inputs = grid->inputs,
              .sink = grid->sink,
              .claims = qv_heap_zeroed(grid->inputs->count, sizeof(claim)),
              .free_count = grid->inputs->count};
  bool ok = bind_all(&b);
  free(b.claims);
  return ok;
}

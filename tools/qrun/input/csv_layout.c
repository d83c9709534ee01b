/* The names of the inputs are the best evidence: a header is a line that holds some, split by the
 * delimiter that finds the most, with numbers under them. Only without one do numbers decide. */
#include "input/csv_layout.h"

#include "base/heap.h"
#include "input/csv_number.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { SAMPLED_ROWS = 8, SAMPLED_WORDS = 16 };

typedef struct survey {
  const qv_text_stream *text;
  const qv_inputs *inputs;
  char delimiters[sizeof QV_CSV_DELIMITERS]; /* the candidates; the first wins a tie */
  qv_csv_record upper;
  qv_csv_record lower;
} survey;

/* A line as one delimiter splits it. */
typedef struct reading {
  char delimiter;
  size_t score;
} reading;

static bool split(survey *s, qv_csv_record *record, qv_csv_line line, char delimiter) {
  return qv_csv_record_split(record, s->text, line.at, delimiter) == QV_CSV_SPLIT_DONE;
}

static qv_csv_line after_record(const qv_csv_record *record, qv_csv_line line) {
  return (qv_csv_line){record->next, line.number + record->line_count};
}

static qv_csv_line after_line(const survey *s, qv_csv_line line) {
  while (!qv_csv_is_line_end(*line.at)) line.at++;
  return (qv_csv_line){qv_csv_after_line_end(s->text, line.at), line.number + 1};
}

static bool is_in_reach(const survey *s, qv_csv_line line) {
  return line.at < s->text->end && line.number <= QV_CSV_LAYOUT_LINES;
}

/* Splits into s->lower the first row at or after *line that is neither blank nor a comment. */
static bool split_next_row(survey *s, qv_csv_line *line, char delimiter) {
  while (is_in_reach(s, *line) && split(s, &s->lower, *line, delimiter)) {
    *line = after_record(&s->lower, *line);
    if (s->lower.width && !s->lower.hash) return true;
  }
  return false;
}

static bool is_name(const survey *s, const qv_csv_cell *cell) {
  return cell->length && qv_inputs_find(s->inputs, cell->text, cell->length) != QV_NO_INPUT;
}

static bool is_number(const qv_csv_cell *cell) {
  double value = 0;
  return qv_csv_number_read(cell->text, cell->length, &value) != QV_CSV_NUMBER_NONE;
}

/* The delimiter that finds the most names of inputs in a line, with their count as the score. */
static reading read_as_header(survey *s, qv_csv_line line) {
  reading best = {0};
  for (const char *d = s->delimiters; *d; d++) {
    if (!split(s, &s->upper, line, *d)) continue;
    size_t names = 0;
    for (size_t i = 0; i < s->upper.width; i++) names += is_name(s, &s->upper.cells[i]);
    if (names > best.score) best = (reading){*d, names};
  }
  return best;
}

enum { SOME_NUMBERS = 1, SEVERAL_CELLS = 2, ONLY_NUMBERS = 4 };

/* The delimiter that makes a line most like a row. A score of 0 means that none does. */
static reading read_as_row(survey *s, qv_csv_line line) {
  reading best = {0};
  const qv_csv_record *row = &s->lower;
  for (const char *d = s->delimiters; *d; d++) {
    if (!split(s, &s->lower, line, *d)) continue;
    if (row->hash && !qv_csv_record_starts_with_error(row)) continue;
    size_t numbers = 0;
    size_t words = 0;
    for (size_t i = 0; i < row->width; i++) {
      bool number = is_number(&row->cells[i]);
      numbers += number;
      words += !number && row->cells[i].length;
    }
    /* Any sentence splits at its spaces, and a title often holds a number. */
    if (!row->hash && (numbers == 0 || (*d == ' ' && !is_number(&row->cells[0])))) continue;
    if (row->hash && words > 1) continue;
    size_t score = SOME_NUMBERS + (row->count > 1 ? SEVERAL_CELLS : 0) + (words ? 0 : ONLY_NUMBERS);
    if (score > best.score) best = (reading){*d, score};
  }
  return best;
}

static bool fits_under_header(survey *s, qv_csv_line body, char delimiter) {
  const qv_csv_record *header = &s->upper;
  const qv_csv_record *row = &s->lower;
  if (!split_next_row(s, &body, delimiter)) return false;
  if (row->count < header->width || row->width > header->count) return false;
  for (size_t i = 0; i < header->width; i++)
    if (is_number(&row->cells[i]) && is_name(s, &header->cells[i])) return true;
  return false;
}

/* Lays the table out under this header. True if the first row bears it out. */
static bool try_header(survey *s, qv_csv_line line, char delimiter, qv_csv_layout *out_layout) {
  split(s, &s->upper, line, delimiter);
  *out_layout = (qv_csv_layout){.header = line,
                                .header_delimiter = delimiter,
                                .body = after_record(&s->upper, line),
                                .delimiter = delimiter};
  if (fits_under_header(s, out_layout->body, delimiter)) return true;
  for (const char *d = s->delimiters; *d && s->upper.width > 1; d++) {
    /* Under semicolons, "0,5" is one number in a row that is too short. */
    if ((delimiter == ';' && *d == ',') || !fits_under_header(s, out_layout->body, *d)) continue;
    out_layout->delimiter = *d;
    return true;
  }
  return false;
}

static bool find_by_names(survey *s, qv_csv_line line, qv_csv_layout *out_layout) {
  /* A header whose first row is faulty is still the header, and the fault is then reported. */
  size_t unconfirmed_names = 0;
  bool unconfirmed_is_comment = false;
  for (; is_in_reach(s, line); line = after_line(s, line)) {
    reading header = read_as_header(s, line);
    if (header.score == 0) {
      if (read_as_row(s, line).score >= ONLY_NUMBERS) break;
      continue;
    }
    qv_csv_layout layout;
    bool is_confirmed = try_header(s, line, header.delimiter, &layout);
    bool is_sentence = header.delimiter == ' ' && header.score < s->upper.width;
    if (!is_confirmed && is_sentence) continue;
    if (header.score > unconfirmed_names || (unconfirmed_is_comment && !s->upper.hash) ||
        (unconfirmed_is_comment && is_confirmed)) {
      *out_layout = layout;
      unconfirmed_names = header.score;
      unconfirmed_is_comment = s->upper.hash != NULL;
    }
    if (is_confirmed) break;
  }
  return unconfirmed_names > 0;
}

/* True if the cells from `first` on are 0, 1, 2..., the labels that pandas gives unnamed columns.
 */
static bool counts_up(const qv_csv_record *record, size_t first) {
  for (size_t i = first; i < record->width; i++) {
    const qv_csv_cell *cell = &record->cells[i];
    double value = 0;
    if (qv_csv_number_read(cell->text, cell->length, &value) != QV_CSV_NUMBER_PLAIN ||
        value != (double)(i - first))
      return false;
  }
  return record->width > first;
}

static bool has_integer(const qv_csv_record *record) {
  double value = 0;
  for (const qv_csv_cell *cell = record->cells; cell < record->cells + record->width; cell++)
    if (qv_csv_number_read(cell->text, cell->length, &value) == QV_CSV_NUMBER_PLAIN) return true;
  return false;
}

/* The rows below tell whether the first ends in a spare delimiter or in an empty cell. */
static void measure_rows(survey *s, qv_csv_layout *layout) {
  split(s, &s->upper, layout->body, layout->delimiter);
  layout->width = s->upper.width;
  qv_csv_line line = after_record(&s->upper, layout->body);
  layout->has_index = s->upper.cells[0].length == 0 && counts_up(&s->upper, 1);
  if (layout->has_index) {
    layout->body = line;
    return;
  }
  for (int i = 0; i < SAMPLED_ROWS && split_next_row(s, &line, layout->delimiter); i++) {
    if (i == 0) layout->may_be_labels = layout->width > 1 && counts_up(&s->upper, 0);
    if (has_integer(&s->lower)) layout->may_be_labels = false;
    if (s->lower.width > layout->width && s->lower.width <= s->upper.count)
      layout->width = s->lower.width;
  }
}

static bool resembles_names(const survey *s, const qv_csv_record *record) {
  bool resembles = false;
  for (size_t i = 0; i < record->width && i < SAMPLED_WORDS && !resembles; i++) {
    char *word = qv_heap_text(record->cells[i].text, record->cells[i].length);
    resembles = qv_inputs_suggest(s->inputs, word) != NULL;
    free(word);
  }
  return resembles;
}

/* Several single words with a mark between them, which no remark has. */
static bool is_list(const qv_csv_record *record, char delimiter) {
  for (const qv_csv_cell *cell = record->cells; cell < record->cells + record->width; cell++)
    if (memchr(cell->text, ' ', cell->length) || memchr(cell->text, '=', cell->length) ||
        is_number(cell))
      return false;
  return record->width > 1 && delimiter != ' ';
}

/* A line of text with a word for each column is a header, although its names are wrong. A comment
 * may have that many words by chance, so there they must be a list or look like the inputs' names.
 */
static void judge_line_above(survey *s, qv_csv_line line, qv_csv_layout *layout) {
  const qv_csv_record *above = &s->upper;
  for (const char *d = s->delimiters; *d; d++) {
    if (!split(s, &s->upper, line, *d) || (!above->hash && *d != layout->delimiter)) continue;
    bool fits = above->width == layout->width;
    bool resembles = resembles_names(s, above) || (fits && is_list(above, *d));
    if (above->hash ? fits && resembles : above->width > 1 || fits || resembles) {
      layout->header = line;
      layout->header_delimiter = *d;
      return;
    }
    if (!above->hash || fits || resembles) layout->ignored = line;
  }
}

static bool has_text(const survey *s, qv_csv_line line) {
  for (; !qv_csv_is_line_end(*line.at); line.at++)
    if (!strchr(s->delimiters, *line.at) && !strchr(" #\"", *line.at)) return true;
  return false;
}

static bool find_by_numbers(survey *s, qv_csv_line line, qv_csv_layout *out_layout) {
  qv_csv_line comment = {0};
  qv_csv_line words = {0};
  for (; is_in_reach(s, line); line = after_line(s, line)) {
    reading row = read_as_row(s, line);
    if (row.score == 0) {
      if (has_text(s, line)) *(line.at[strspn(line.at, " \t")] == '#' ? &comment : &words) = line;
      continue;
    }
    *out_layout = (qv_csv_layout){.body = line, .delimiter = row.delimiter};
    measure_rows(s, out_layout);
    if (words.at || comment.at) judge_line_above(s, words.at ? words : comment, out_layout);
    return true;
  }
  return false;
}

/* Excel's "sep=;" on the first line names the delimiter. */
static qv_csv_line take_sep_line(survey *s, qv_csv_line line) {
  const char *at = line.at + (*line.at == '"');
  size_t length = strlen("sep=");
  if ((size_t)(s->text->end - at) <= length || strncasecmp(at, "sep=", length) != 0) return line;
  char delimiter = at[length];
  if (qv_csv_is_line_end(delimiter) || delimiter == '"' || delimiter == '\0') return line;
  s->delimiters[0] = delimiter;
  s->delimiters[1] = '\0';
  return after_line(s, line);
}

bool qv_csv_layout_find(const qv_text_stream *text, const qv_inputs *inputs,
                        qv_csv_layout *out_layout) {
  survey s = {.text = text, .inputs = inputs, .delimiters = QV_CSV_DELIMITERS};
  qv_csv_line first = take_sep_line(&s, (qv_csv_line){text->at, 1});
  bool found = find_by_names(&s, first, out_layout) || find_by_numbers(&s, first, out_layout);
  free(s.upper.cells);
  free(s.lower.cells);
  return found;
}

/* The result as one JSON object, with a line for each row. No JSON library writes a document that
 * is larger than memory on several threads, and all that is needed of one is to quote a name. */
#include "base/descriptor.h"
#include "base/heap.h"
#include "base/prose.h"
#include "output/buffered.h"
#include "output/cells.h"
#include "output/tally.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* For the brackets and fixed names around a key or a count. */
enum { FIXED_TEXT_ROOM = 64 };

typedef struct document {
  const qv_result_shape *shape;
  char **input_keys, **observable_keys; /* each list ends in NULL */
  qv_cell_style style;
  qv_tally tally;
} document;

static void add_string(qv_prose *json, const char *text) {
  qv_prose_add(json, "\"");
  for (; *text; text++) {
    bool is_plain = (unsigned char)*text >= ' ' && *text != '"' && *text != '\\';
    qv_prose_add(json, is_plain ? "%c" : "\\u%04x", *text);
  }
  qv_prose_add(json, "\"");
}

/* Adds the name to a list, and returns it as a key, which the caller frees. */
static char *add_name(document *d, qv_prose *list, size_t index, const char *name) {
  qv_prose key = {0};
  add_string(&key, name);
  qv_prose_add(list, "%s%s", index ? "," : "", key.text);
  qv_prose_add(&key, ":");
  size_t room = 2 * key.length + d->shape->bit_count + FIXED_TEXT_ROOM;
  if (room > d->style.key_room) d->style.key_room = room;
  return key.text;
}

static void free_keys(char **keys) {
  for (char **key = keys; *key; key++) free(*key);
  free((void *)keys);
}

static void destroy(void *state) {
  document *d = state;
  if (!d) return;
  free_keys(d->input_keys);
  free_keys(d->observable_keys);
  qv_tally_destroy(&d->tally);
  free(d);
}

static char *write_value_key(const document *d, size_t value, char *out) {
  if (d->shape->observables) return stpcpy(out, d->observable_keys[value]);
  *out++ = '"';
  out = qv_result_write_label(d->shape, value, out);
  *out++ = '"';
  *out++ = ':';
  return out;
}

static char *write_derivative_key(const document *d, size_t derivative, char *out) {
  size_t count = d->shape->gradient_count;
  if (derivative % count) {
    *out++ = ',';
  } else {
    out = stpcpy(out, derivative ? "}," : "},\"gradients\":{");
    out = stpcpy(write_value_key(d, derivative / count, out), "{");
  }
  return stpcpy(out, d->input_keys[d->shape->gradient_inputs[derivative % count]]);
}

static char *write_key(const void *user, size_t cell, char *out) {
  const document *d = user;
  const qv_result_shape *shape = d->shape;
  if (cell >= shape->columns) return write_derivative_key(d, cell - shape->columns, out);
  if (shape->quantity == QV_QUANTITY_AMPLITUDES) {
    if (cell % 2) return stpcpy(out, ",");
    out = stpcpy(out, cell ? "]," : "},\"amplitudes\":{");
    return stpcpy(write_value_key(d, cell / 2, out), "[");
  }
  if (cell) {
    *out++ = ',';
  } else {
    out = stpcpy(out, shape->observables ? "},\"values\":{" : "},\"probabilities\":{");
  }
  return write_value_key(d, cell, out);
}

static void add_head(document *d, qv_prose *head) {
  const qv_result_shape *shape = d->shape;
  qv_prose_add(head, "{\"inputs\":[");
  for (size_t i = 0; i < shape->input_count; i++)
    d->input_keys[i] = add_name(d, head, i, shape->inputs[i].name);
  qv_prose_add(head, "],\"%s\":[", shape->observables ? "observables" : "bits");
  for (size_t i = 0; shape->observables && i < shape->columns; i++)
    d->observable_keys[i] = add_name(d, head, i, shape->observables[i]);
  for (size_t i = 0; i < shape->bit_count; i++) {
    if (i) qv_prose_add(head, ",");
    add_string(head, shape->bit_names[i]);
  }
  qv_prose_add(head, "],");
  if (shape->shots)
    qv_prose_add(head, "\"shots\":%" PRIu64 ",\"seed\":%" PRIu64 ",", shape->shots, shape->seed);
  qv_prose_add(head, "\"rows\":[");
}

static bool begin(qv_result_writer *writer) {
  const qv_result_shape *shape = writer->shape;
  document *d = writer->state = qv_heap_zeroed(1, sizeof *d);
  d->shape = shape;
  d->input_keys = (char **)qv_heap_zeroed(shape->input_count + 1, sizeof(char *));
  d->observable_keys =
      (char **)qv_heap_zeroed((shape->observables ? shape->columns : 0) + 1, sizeof(char *));
  d->tally = qv_tally_create(shape);
  d->style = (qv_cell_style){.between_rows = ",",
                             .before_inputs = "\n{\"inputs\":{",
                             .input_keys = d->input_keys,
                             .write_key = write_key,
                             .user = d,
                             .is_json = true,
                             .key_room = shape->bit_count + FIXED_TEXT_ROOM,
                             .after_results = shape->gradient_count ? "}}}" : "}}"};
  if (shape->quantity == QV_QUANTITY_AMPLITUDES) d->style.after_results = "]}}";
  qv_prose head = {0};
  add_head(d, &head);
  bool ok = qv_descriptor_write(writer->fd, head.text, head.length);
  free(head.text);
  return ok;
}

static bool write_chunk(qv_result_writer *writer, const qv_result_chunk *chunk) {
  return qv_cells_write(writer, &((const document *)writer->state)->style, chunk);
}

static bool end(qv_result_writer *writer) {
  const char *tail = "\n]}\n";
  return qv_descriptor_write(writer->fd, tail, strlen(tail));
}

const qv_result_format qv_result_as_json = {qv_cells_least_size, false, begin,
                                            write_chunk,         end,   destroy};

static double size_of_counts(const qv_result_shape *shape) {
  return (double)shape->rows * (double)(2 * shape->input_count + shape->bit_count);
}

static bool write_counts(qv_result_writer *writer, const qv_result_chunk *chunk) {
  document *d = writer->state;
  qv_buffered text = qv_buffered_start(writer->fd, qv_cells_inputs_room(d->shape, &d->style));
  for (size_t row = 0; row < chunk->rows && !text.error; row++) {
    qv_tally_count(&d->tally, chunk, row);
    char *out = qv_cells_write_inputs(d->shape, &d->style, chunk, row, text.at);
    qv_buffered_advance(&text, stpcpy(out, "},\"counts\":{"));
    for (size_t i = 0; i < d->tally.count; i++) {
      out = stpcpy(qv_tally_write_label(&d->tally, i, stpcpy(text.at, i ? ",\"" : "\"")), "\":");
      qv_buffered_advance(&text, qv_buffered_write_count(out, d->tally.entries[i].count));
    }
    qv_buffered_advance(&text, stpcpy(text.at, "}}"));
  }
  return qv_buffered_finish(&text);
}

const qv_result_format qv_result_as_json_counts = {size_of_counts, false, begin,
                                                   write_counts,   end,   destroy};

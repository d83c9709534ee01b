/* The result as one JSON object, with a line for each row. No JSON library writes a document that
 * is larger than memory on several threads, and all that is needed of one is to quote a name. */
#include "base/descriptor.h"
#include "base/heap.h"
#include "base/prose.h"
#include "output/cells.h"

#include <stdlib.h>
#include <string.h>

static void add_string(qv_prose *json, const char *text) {
  qv_prose_add(json, "\"");
  for (; *text; text++) {
    bool is_plain = (unsigned char)*text >= ' ' && *text != '"' && *text != '\\';
    qv_prose_add(json, is_plain ? "%c" : "\\u%04x", *text);
  }
  qv_prose_add(json, "\"");
}

/* The state is the key of each input, and a NULL. */
static void destroy(void *state) {
  for (char **key = (char **)state; key && *key; key++) free(*key);
  free(state);
}

static bool begin(qv_result_writer *writer) {
  const qv_result_shape *shape = writer->shape;
  char **keys = (char **)qv_heap_zeroed(shape->input_count + 1, sizeof *keys);
  writer->state = (void *)keys;
  qv_prose head = {0};
  qv_prose_add(&head, "{\"inputs\":[");
  for (size_t i = 0; i < shape->input_count; i++) {
    qv_prose key = {0};
    add_string(&key, shape->inputs[i].name);
    qv_prose_add(&head, "%s%s", i ? "," : "", key.text);
    qv_prose_add(&key, ":");
    keys[i] = key.text;
  }
  qv_prose_add(&head, "],\"bits\":[");
  for (size_t i = 0; i < shape->bit_count; i++) {
    if (i) qv_prose_add(&head, ",");
    add_string(&head, shape->bit_names[i]);
  }
  qv_prose_add(&head, "],\"rows\":[");
  bool ok = qv_descriptor_write(writer->fd, head.text, head.length);
  free(head.text);
  return ok;
}

static bool write_chunk(qv_result_writer *writer, const qv_result_chunk *chunk) {
  qv_cell_style style = {.between_rows = ",",
                         .before_inputs = "\n{\"inputs\":{",
                         .input_keys = (char **)writer->state,
                         .before_results = "},\"probabilities\":{",
                         .labels_results = true,
                         .after_results = "}}"};
  return qv_cells_write(writer, &style, chunk);
}

static bool end(qv_result_writer *writer) {
  const char *tail = "\n]}\n";
  return qv_descriptor_write(writer->fd, tail, strlen(tail));
}

const qv_result_format qv_result_as_json = {qv_cells_least_size, false, begin,
                                            write_chunk,         end,   destroy};

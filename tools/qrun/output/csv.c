/* The result as CSV, under a header such as gamma,beta,p(00),p(01). A bare "01" would be read as
 * the number 1, by spreadsheets and by whatever looks for a header. */
#include "base/descriptor.h"
#include "base/prose.h"
#include "output/cells.h"
#include "output/pieces.h"

#include <stdlib.h>
#include <string.h>

static void add_name(qv_prose *header, const char *name) {
  if (!strpbrk(name, ",\"\r\n")) {
    qv_prose_add(header, "%s,", name);
    return;
  }
  qv_prose_add(header, "\"");
  for (; *name; name++) qv_prose_add(header, *name == '"' ? "\"%c" : "%c", *name);
  qv_prose_add(header, "\",");
}

static char *render_labels(const void *user, size_t first, size_t count, char *out) {
  const qv_result_shape *shape = user;
  for (size_t column = first; column < first + count; column++) {
    out = qv_result_write_label(shape, column, stpcpy(out, "p("));
    out = stpcpy(out, column + 1 < shape->columns ? ")," : ")\n");
  }
  return out;
}

static bool begin(qv_result_writer *writer) {
  const qv_result_shape *shape = writer->shape;
  qv_prose names = {0};
  for (size_t i = 0; i < shape->input_count; i++) add_name(&names, shape->inputs[i].name);
  qv_pieces labels = {shape->columns, shape->bit_count + sizeof "p(),", render_labels, shape};
  bool ok = qv_descriptor_write(writer->fd, names.text, names.length) &&
            qv_pieces_write(&labels, writer->fd, writer->threads);
  free(names.text);
  return ok;
}

static bool write_chunk(qv_result_writer *writer, const qv_result_chunk *chunk) {
  qv_cell_style style = {.between_rows = "",
                         .before_inputs = "",
                         .before_results = writer->shape->input_count ? "," : "",
                         .after_results = "\n"};
  return qv_cells_write(writer, &style, chunk);
}

static bool end(qv_result_writer *writer) {
  (void)writer;
  return true;
}

const qv_result_format qv_result_as_csv = {qv_cells_least_size, false, begin,
                                           write_chunk,         end,   free};

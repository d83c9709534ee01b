#include "input/complex_array.h"

#include "base/descriptor.h"
#include "call/element.h"
#include "input/npy_header.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { RUN_ELEMENTS = 2048 };

static bool starts_with(const qv_file_start *start, const char *magic) {
  return start->size >= strlen(magic) && memcmp(start->bytes, magic, strlen(magic)) == 0;
}

bool qv_file_start_is_npy(const qv_file_start *start) { return starts_with(start, QV_NPY_MAGIC); }

bool qv_file_start_open(qv_file_start *start, const char *path, const char *what,
                        qv_diagnostic_sink sink) {
  *start = (qv_file_start){.path = qv_input_file_name(path), .fd = qv_input_file_open(path)};
  qv_spot file = qv_spot_file(start->path);
  if (start->fd < 0 ||
      !qv_descriptor_read(start->fd, start->bytes, sizeof start->bytes, &start->size))
    return QV_SAY_ERROR(sink, file, "cannot read %s: %s", what, strerror(errno));
  if (starts_with(start, "PK\x03\x04"))
    return QV_SAY_ERROR(sink, file,
                        "this is a zip archive, such as .npz; save one array with numpy.save");
  const char *suffix = strrchr(path, '.');
  if (suffix && strcmp(suffix, ".npy") == 0 && !qv_file_start_is_npy(start))
    return QV_SAY_ERROR(sink, file, "this is not a .npy file; write it with numpy.save");
  return true;
}

void qv_file_start_close(qv_file_start *start) {
  if (start->fd >= 0) close(start->fd);
  start->fd = -1;
}

bool qv_complex_array_fail_to_read(const qv_complex_array *array) {
  return QV_SAY_ERROR(array->sink, qv_spot_file(array->path), "cannot read the file: %s",
                      strerror(errno));
}

bool qv_complex_array_fail_to_keep(const qv_complex_array *array) {
  const char *cause = strerror(errno);
  return QV_SAY_ERROR(array->sink, qv_spot_file(array->path),
                      "cannot keep the numbers in %s: %s; set TMPDIR to a folder with room",
                      qv_spool_folder(), cause);
}

static bool check_is_matrix(const qv_complex_array *array, const qv_npy_header *header) {
  qv_spot file = qv_spot_file(array->path);
  if (header->has_fields)
    return QV_SAY_ERROR(array->sink, file, "the array has named fields; save a plain one");
  if (!qv_element_is_number(header->dtype))
    return QV_SAY_ERROR(array->sink, file,
                        "the array holds %s (dtype '%s'); save real or complex numbers",
                        qv_npy_header_describe_kind(header), qv_phrase_text(header->descr).text);
  if (header->rank == 0 || header->rank > 2)
    return QV_SAY_ERROR(array->sink, file,
                        "the array has %zu dimensions; reshape it to a vector or a matrix",
                        header->rank);
  return qv_npy_header_check_size(header, &array->elements.bytes, array->path, array->sink);
}

bool qv_complex_array_open_npy(qv_complex_array *array, qv_file_start *start,
                               qv_diagnostic_sink sink) {
  *array = (qv_complex_array){.path = start->path, .sink = sink};
  qv_stored_array *elements = &array->elements;
  qv_spool_fault fault = qv_spool_take(&elements->bytes, &start->fd, start->bytes, start->size);
  if (fault == QV_SPOOL_CANNOT_READ) return qv_complex_array_fail_to_read(array);
  if (fault) return qv_complex_array_fail_to_keep(array);
  qv_npy_header header;
  if (!qv_npy_header_read(&elements->bytes, array->path, sink, &header) ||
      !check_is_matrix(array, &header))
    return false;
  array->rows = header.rank == 2 ? header.shape[0] : 1;
  array->columns = header.shape[header.rank - 1];
  array->column_major = header.fortran_order && array->rows > 1 && array->columns > 1;
  bool is_complex = header.dtype.kind == 'c';
  elements->offset = header.offset;
  elements->dtype = header.dtype;
  if (is_complex) elements->dtype = (qv_npy_type){'f', header.dtype.size / 2, header.dtype.swapped};
  elements->rows = array->rows * array->columns;
  elements->columns = is_complex ? 2 : 1;
  return true;
}

void qv_complex_array_close(qv_complex_array *array) {
  qv_spool_destroy(&array->elements.bytes);
  *array = (qv_complex_array){0};
}

/* Reads `count` elements that are neighbours in the file, to places `stride` elements apart. */
static bool read_run(const qv_complex_array *array, uint64_t first, size_t count, double *out,
                     size_t stride) {
  size_t parts = array->elements.columns;
  if (parts == 2 && stride == 1) return qv_stored_array_read(&array->elements, first, count, out);
  double run[2 * RUN_ELEMENTS];
  for (size_t done = 0; done < count; done += RUN_ELEMENTS) {
    size_t now = count - done < RUN_ELEMENTS ? count - done : RUN_ELEMENTS;
    if (!qv_stored_array_read(&array->elements, first + done, now, run)) return false;
    for (size_t i = 0; i < now; i++, out += 2 * stride) {
      out[0] = run[parts * i];
      out[1] = parts == 2 ? run[2 * i + 1] : 0;
    }
  }
  return true;
}

bool qv_complex_array_read(const qv_complex_array *array, uint64_t first, size_t count,
                           double *out_rows) {
  size_t columns = array->columns;
  bool ok = array->column_major || read_run(array, first * columns, count * columns, out_rows, 1);
  for (size_t c = 0; ok && array->column_major && c < columns; c++)
    ok = read_run(array, c * array->rows + first, count, out_rows + 2 * c, columns);
  return ok || qv_complex_array_fail_to_read(array);
}

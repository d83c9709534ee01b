#include "input/table_file.h"

#include "base/descriptor.h"
#include "base/heap.h"
#include "base/prose.h"
#include "input/csv_reader.h"
#include "input/npy_header.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { START_BYTES = 64 };

static bool fail_to_read(const qv_table_file *table) {
  return QV_SAY_ERROR(table->sink, qv_spot_file(table->path), "cannot read the table: %s",
                      strerror(errno));
}

static bool starts_with(const unsigned char *start, size_t size, const char *magic) {
  return size >= strlen(magic) && memcmp(start, magic, strlen(magic)) == 0;
}

static const char *describe_foreign_format(const unsigned char *start, size_t size) {
  static const struct {
    const char *magic;
    const char *description;
  } formats[] = {
      {"PK\x03\x04", "a zip archive, such as .npz or .xlsx; save one array with numpy.save, or the "
                     "sheet as CSV"},
      {"\xd0\xcf\x11\xe0", "an Excel workbook; save the sheet as CSV"},
      {"\x1f\x8b", "compressed with gzip; unpack it, or pipe it through zcat to --params -"},
      {"{\"", "JSON; save the table as CSV or .npy"},
      {"PAR1", "a Parquet file; save it as CSV or .npy"},
      {"\x89HDF", "an HDF5 file; save the array as CSV or .npy"},
  };
  for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
    if (starts_with(start, size, formats[i].magic)) return formats[i].description;
  return NULL;
}

static bool fail_to_keep(const qv_table_file *table) {
  const char *cause = strerror(errno);
  return QV_SAY_ERROR(table->sink, qv_spot_file(table->path),
                      "cannot keep the table's rows in %s: %s; set TMPDIR to a folder with room",
                      qv_spool_folder(), cause);
}

bool qv_table_file_append(qv_table_file *table, const void *bytes, size_t size) {
  return qv_spool_append(&table->rows.bytes, bytes, size) || fail_to_keep(table);
}

static bool check_is_table(const qv_table_file *table, const qv_npy_header *header) {
  qv_spot file = qv_spot_file(table->path);
  if (header->has_fields)
    return QV_SAY_ERROR(table->sink, file,
                        "the array has named fields; save a plain array of shape (rows, inputs), "
                        "or a CSV file with a header");
  if (!qv_npy_type_is_real(header->dtype))
    return QV_SAY_ERROR(table->sink, file,
                        "the array holds %s (dtype '%s'); save real numbers, as in %s",
                        qv_npy_header_describe_kind(header), qv_phrase_text(header->descr).text,
                        header->dtype.kind == 'c' ? "array.real" : "array.astype(float)");
  if (header->rank > 2)
    return QV_SAY_ERROR(table->sink, file,
                        "the array has %zu dimensions; a table has the shape (rows, inputs), as "
                        "array.reshape(len(array), -1) gives it",
                        header->rank);
  return qv_npy_header_check_size(header, &table->rows.bytes, table->path, table->sink);
}

/* A grid reads an array more than once and in any order, which a pipe does not allow. */
static bool open_npy(qv_table_file *table, const unsigned char *start, size_t size) {
  qv_stored_array *array = &table->rows;
  qv_spool_fault fault = qv_spool_take(&array->bytes, &table->fd, start, size);
  if (fault) return fault == QV_SPOOL_CANNOT_READ ? fail_to_read(table) : fail_to_keep(table);
  qv_npy_header header;
  if (!qv_npy_header_read(&array->bytes, table->path, table->sink, &header) ||
      !check_is_table(table, &header))
    return false;
  array->offset = header.offset;
  array->dtype = header.dtype;
  array->column_major = header.fortran_order;
  array->rows = header.rank >= 1 ? header.shape[0] : 1;
  table->column_count = array->columns = header.rank == 2 ? header.shape[1] : 1;
  table->is_flat = header.rank == 1;
  return true;
}

static bool has_npy_suffix(const char *path) {
  const char *suffix = strrchr(path, '.');
  return suffix && strcmp(suffix, ".npy") == 0;
}

bool qv_table_file_open(qv_table_file *table, const char *path, const qv_inputs *inputs,
                        qv_diagnostic_sink sink) {
  *table = (qv_table_file){.path = qv_input_file_name(path), .inputs = inputs, .sink = sink};
  table->fd = qv_input_file_open(path);
  unsigned char start[START_BYTES];
  size_t size = 0;
  if (table->fd < 0 || !qv_descriptor_read(table->fd, start, sizeof start, &size))
    return fail_to_read(table);
  if (starts_with(start, size, QV_NPY_MAGIC)) return open_npy(table, start, size);

  qv_spot file = qv_spot_file(table->path);
  const char *foreign = describe_foreign_format(start, size);
  if (foreign) return QV_SAY_ERROR(sink, file, "this is %s", foreign);
  if (size == 0) return QV_SAY_ERROR(sink, file, "the table is empty");
  if (has_npy_suffix(path))
    return QV_SAY_ERROR(sink, file,
                        "this is not a .npy file; write it with numpy.save, or if it is text, name "
                        "it .csv");
  table->is_text = true;
  return qv_csv_reader_open(table, start, size);
}

void qv_table_file_close(qv_table_file *table) {
  qv_csv_reader_destroy(table->csv);
  if (table->fd >= 0) close(table->fd);
  qv_spool_destroy(&table->rows.bytes);
  free(table->column_inputs);
  *table = (qv_table_file){.fd = -1};
}

const char *qv_table_file_column_name(const qv_table_file *table, size_t column) {
  return qv_csv_reader_column_name(table->csv, column);
}

qv_spot qv_table_file_column_spot(const qv_table_file *table, size_t column) {
  return table->csv ? qv_csv_reader_column_spot(table->csv, column) : qv_spot_file(table->path);
}

void qv_table_file_turn_into_row(qv_table_file *table) {
  table->column_count = table->rows.columns = table->rows.rows;
  table->rows.rows = 1;
}

bool qv_table_file_read(const qv_table_file *table, uint64_t first, size_t count,
                        double *out_rows) {
  return qv_stored_array_read(&table->rows, first, count, out_rows) || fail_to_read(table);
}

static bool check_block(const qv_table_file *table, uint64_t first, size_t count,
                        const double *values) {
  for (size_t r = 0; r < count; r++) {
    for (size_t c = 0; c < table->column_count; c++) {
      const qv_input *input = &table->inputs->list[table->column_inputs[c]];
      double value = *values++;
      const char *requirement = qv_input_requirement(input, value);
      if (requirement)
        return QV_SAY_ERROR(
            table->sink, qv_spot_file(table->path), "'%s' is %s in %s; it must be %s", input->name,
            qv_phrase_number(value).text, qv_phrase_row(first + r).text, requirement);
    }
  }
  return true;
}

/* Without an early exit, so that it is vectorised. */
static bool are_finite(const double *values, size_t count) {
  uint64_t faults = 0;
  for (size_t i = 0; i < count; i++) faults |= !isfinite(values[i]);
  return !faults;
}

static bool check_array(const qv_table_file *table) {
  const qv_stored_array *array = &table->rows;
  if (array->columns == 0) return true;
  bool are_real = true;
  for (size_t c = 0; c < array->columns; c++)
    are_real &= qv_input_is_real(&table->inputs->list[table->column_inputs[c]]);
  size_t block_rows = qv_stored_array_block_rows(array);
  double *block = qv_heap_zeroed(block_rows * array->columns, sizeof *block);
  bool ok = true;
  for (uint64_t first = 0; ok && first < array->rows; first += block_rows) {
    size_t count = array->rows - first < block_rows ? array->rows - first : block_rows;
    ok = qv_table_file_read(table, first, count, block) &&
         ((are_real && are_finite(block, count * array->columns)) ||
          check_block(table, first, count, block));
  }
  free(block);
  return ok;
}

bool qv_table_file_load(qv_table_file *table) {
  if (!(table->is_text ? qv_csv_reader_load(table->csv) : check_array(table))) return false;
  qv_csv_reader_destroy(table->csv);
  table->csv = NULL;
  size_t used = 0;
  for (size_t c = 0; c < table->column_count; c++)
    if (table->column_inputs[c] != QV_NO_INPUT)
      table->column_inputs[used++] = table->column_inputs[c];
  table->column_count = used;
  if (table->rows.rows == 0)
    qv_say(table->sink, QV_SEVERITY_WARNING, qv_spot_file(table->path),
           "the table has no rows, so the result has none");
  return true;
}

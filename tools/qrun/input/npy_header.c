#include "input/npy_header.h"

#include "base/heap.h"
#include "base/prose.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_HEADER_BYTES = 1 << 20, MAGIC_BYTES = sizeof QV_NPY_MAGIC - 1 };

/* The Python literal {'descr': '<f8', 'fortran_order': False, 'shape': (3, 2)}. */
typedef struct dictionary {
  char descr[32];
  bool has_fields; /* descr is a list */
  bool has_order;
  bool fortran_order;
  bool has_shape;
  size_t rank;
  uint64_t shape[2];
} dictionary;

static bool take(const char **at, const char *token) {
  *at += strspn(*at, " \t\r\n");
  if (strncmp(*at, token, strlen(token)) != 0) return false;
  *at += strlen(token);
  return true;
}

static bool take_string(const char **at, char *out, size_t capacity) {
  if (!take(at, "'") && !take(at, "\"")) return false;
  const char *end = strchr(*at, (*at)[-1]);
  if (!end || (size_t)(end - *at) >= capacity) return false;
  memcpy(out, *at, (size_t)(end - *at));
  out[end - *at] = '\0';
  *at = end + 1;
  return true;
}

static bool take_shape(const char **at, dictionary *d) {
  if (!take(at, "(")) return false;
  d->has_shape = true;
  for (d->rank = 0; !take(at, ")"); d->rank++) {
    if (!isdigit((unsigned char)**at)) return false;
    char *end = NULL;
    uint64_t extent = strtoull(*at, &end, 10);
    if (extent > INT64_MAX) return false;
    if (d->rank < 2) d->shape[d->rank] = extent;
    *at = end;
    take(at, "L"); /* Python 2 marked long integers */
    if (!take(at, ",") && **at != ')') return false;
  }
  return true;
}

static bool take_value(const char **at, const char *key, dictionary *d) {
  if (strcmp(key, "shape") == 0) return take_shape(at, d);
  if (strcmp(key, "descr") == 0) {
    d->has_fields = take(at, "[");
    return !d->has_fields && take_string(at, d->descr, sizeof d->descr);
  }
  if (strcmp(key, "fortran_order") != 0) return false;
  d->has_order = true;
  d->fortran_order = take(at, "True");
  return d->fortran_order || take(at, "False");
}

static bool parse_dictionary(const char *at, dictionary *d) {
  if (!take(&at, "{")) return false;
  while (!take(&at, "}")) {
    char key[16];
    if (!take_string(&at, key, sizeof key) || !take(&at, ":") || !take_value(&at, key, d))
      return false;
    if (!take(&at, ",") && *at != '}') return false;
  }
  return d->descr[0] && d->has_order && d->has_shape;
}

static qv_npy_type parse_dtype(const char *descr) {
  char foreign = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<';
  qv_npy_type dtype = {.swapped = descr[0] == foreign};
  if (descr[0] && strchr("<>|=", descr[0])) descr++;
  dtype.kind = descr[0];
  if (!dtype.kind) return dtype;
  char *end = NULL;
  size_t size = strtoul(descr + 1, &end, 10);
  if (!*end) dtype.size = size;
  return dtype;
}

static const char *describe_kind(char kind) {
  if (kind == 'c') return "complex numbers";
  if (kind == 'O') return "Python objects";
  if (kind == 'U' || kind == 'S') return "text";
  return "elements of a type that qrun cannot read";
}

static bool read_dictionary(qv_stored_array *array, qv_spot file, qv_diagnostic_sink sink,
                            dictionary *out_dictionary) {
  unsigned char start[MAGIC_BYTES + 6];
  if (!qv_spool_read(&array->bytes, 0, start, sizeof start))
    return QV_SAY_ERROR(sink, file, "the file is truncated inside its .npy header");
  const unsigned char *version = start + MAGIC_BYTES;
  if (version[0] < 1 || version[0] > 3)
    return QV_SAY_ERROR(sink, file, "this is .npy version %d.%d; qrun reads versions 1 to 3",
                        version[0], version[1]);
  size_t length_bytes = version[0] == 1 ? 2 : 4;
  size_t length = 0;
  for (size_t i = 0; i < length_bytes; i++) length |= (size_t)version[2 + i] << (8 * i);
  array->offset = MAGIC_BYTES + 2 + length_bytes + length;
  if (array->offset > qv_spool_size(&array->bytes))
    return QV_SAY_ERROR(sink, file, "the file is truncated inside its .npy header");

  size_t kept = length < MAX_HEADER_BYTES ? length : MAX_HEADER_BYTES;
  char *text = qv_heap_zeroed(kept + 1, 1);
  bool parsed = qv_spool_read(&array->bytes, array->offset - length, text, kept) &&
                parse_dictionary(text, out_dictionary);
  free(text);
  if (out_dictionary->has_fields)
    return QV_SAY_ERROR(sink, file,
                        "the array has named fields; save a plain array of shape (rows, inputs), "
                        "or a CSV file with a header");
  return parsed || QV_SAY_ERROR(sink, file, "the .npy header is damaged; save the array again");
}

static bool check_size(const qv_stored_array *array, qv_spot file, qv_diagnostic_sink sink) {
  uint64_t present = qv_spool_size(&array->bytes) - array->offset;
  uint64_t needed = 0;
  if (__builtin_mul_overflow(array->rows, array->columns, &needed) ||
      __builtin_mul_overflow(needed, array->dtype.size, &needed))
    return QV_SAY_ERROR(sink, file, "the .npy header is damaged; save the array again");
  if (present < needed)
    return QV_SAY_ERROR(
        sink, file, "the file is truncated: its shape needs %s of data, and it has %s",
        qv_phrase_count(needed, "byte").text, qv_phrase_count(present, "byte").text);
  if (present > needed)
    qv_say(sink, QV_SEVERITY_WARNING, file, "ignoring %s after the array",
           qv_phrase_count(present - needed, "byte").text);
  return true;
}

bool qv_npy_header_read(qv_stored_array *array, const char *path, qv_diagnostic_sink sink,
                        bool *out_is_flat) {
  qv_spot file = qv_spot_file(path);
  dictionary d = {0};
  if (!read_dictionary(array, file, sink, &d)) return false;
  array->dtype = parse_dtype(d.descr);
  if (!qv_npy_type_is_real(array->dtype))
    return QV_SAY_ERROR(sink, file, "the array holds %s (dtype '%s'); save real numbers, as in %s",
                        describe_kind(array->dtype.kind), qv_phrase_text(d.descr).text,
                        array->dtype.kind == 'c' ? "array.real" : "array.astype(float)");
  if (d.rank > 2)
    return QV_SAY_ERROR(sink, file,
                        "the array has %zu dimensions; a table has the shape (rows, inputs), as "
                        "array.reshape(len(array), -1) gives it",
                        d.rank);
  array->column_major = d.fortran_order;
  array->rows = d.rank >= 1 ? d.shape[0] : 1;
  array->columns = d.rank == 2 ? d.shape[1] : 1;
  *out_is_flat = d.rank == 1;
  return check_size(array, file, sink);
}

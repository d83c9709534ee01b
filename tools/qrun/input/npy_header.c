#include "input/npy_header.h"

#include "base/heap.h"
#include "base/prose.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_HEADER_BYTES = 1 << 20, DATA_ALIGNMENT = 64, MAGIC_BYTES = sizeof QV_NPY_MAGIC - 1 };

/* The Python literal {'descr': '<f8', 'fortran_order': False, 'shape': (3, 2)}. */
typedef struct dictionary {
  qv_npy_header header;
  bool has_order;
  bool has_shape;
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
  for (d->header.rank = 0; !take(at, ")"); d->header.rank++) {
    if (!isdigit((unsigned char)**at)) return false;
    char *end = NULL;
    uint64_t extent = strtoull(*at, &end, 10);
    if (extent > INT64_MAX) return false;
    if (d->header.rank < QV_VIEW_MAX_RANK) d->header.shape[d->header.rank] = extent;
    *at = end;
    take(at, "L"); /* Python 2 marked long integers */
    if (!take(at, ",") && **at != ')') return false;
  }
  return true;
}

static bool take_value(const char **at, const char *key, dictionary *d) {
  if (strcmp(key, "shape") == 0) return take_shape(at, d);
  if (strcmp(key, "descr") == 0) {
    d->header.has_fields = take(at, "[");
    return !d->header.has_fields && take_string(at, d->header.descr, sizeof d->header.descr);
  }
  if (strcmp(key, "fortran_order") != 0) return false;
  d->has_order = true;
  d->header.fortran_order = take(at, "True");
  return d->header.fortran_order || take(at, "False");
}

static bool parse_dictionary(const char *at, dictionary *d) {
  if (!take(&at, "{")) return false;
  while (!take(&at, "}")) {
    char key[16];
    if (!take_string(&at, key, sizeof key) || !take(&at, ":") || !take_value(&at, key, d))
      return false;
    if (!take(&at, ",") && *at != '}') return false;
  }
  return d->header.descr[0] && d->has_order && d->has_shape;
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

const char *qv_npy_header_describe_kind(const qv_npy_header *header) {
  char kind = header->dtype.kind;
  if (kind == 'c') return "complex numbers";
  if (kind == 'O') return "Python objects";
  if (kind == 'U' || kind == 'S') return "text";
  return "elements of a type that qrun cannot read";
}

bool qv_npy_header_read(const qv_spool *bytes, const char *path, qv_diagnostic_sink sink,
                        qv_npy_header *out_header) {
  qv_spot file = qv_spot_file(path);
  unsigned char start[MAGIC_BYTES + 6];
  if (!qv_spool_read(bytes, 0, start, sizeof start))
    return QV_SAY_ERROR(sink, file, "the file is truncated inside its .npy header");
  const unsigned char *version = start + MAGIC_BYTES;
  if (version[0] < 1 || version[0] > 3)
    return QV_SAY_ERROR(sink, file, "this is .npy version %d.%d; qrun reads versions 1 to 3",
                        version[0], version[1]);
  size_t length_bytes = version[0] == 1 ? 2 : 4;
  size_t length = 0;
  for (size_t i = 0; i < length_bytes; i++) length |= (size_t)version[2 + i] << (8 * i);
  uint64_t offset = MAGIC_BYTES + 2 + length_bytes + length;
  if (offset > qv_spool_size(bytes))
    return QV_SAY_ERROR(sink, file, "the file is truncated inside its .npy header");

  size_t kept = length < MAX_HEADER_BYTES ? length : MAX_HEADER_BYTES;
  char *text = qv_heap_zeroed(kept + 1, 1);
  dictionary d = {.header.offset = offset};
  bool parsed = qv_spool_read(bytes, offset - length, text, kept) && parse_dictionary(text, &d);
  free(text);
  d.header.dtype = parse_dtype(d.header.descr);
  *out_header = d.header;
  return parsed || d.header.has_fields ||
         QV_SAY_ERROR(sink, file, "the .npy header is damaged; save the array again");
}

bool qv_npy_header_check_size(const qv_npy_header *header, const qv_spool *bytes, const char *path,
                              qv_diagnostic_sink sink) {
  qv_spot file = qv_spot_file(path);
  uint64_t present = qv_spool_size(bytes) - header->offset;
  uint64_t needed = header->dtype.size;
  for (size_t i = 0; i < header->rank; i++)
    if (header->shape[i] == 0) needed = 0;
  for (size_t i = 0; i < header->rank; i++)
    if (__builtin_mul_overflow(needed, header->shape[i], &needed))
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

qv_prose qv_npy_header_make(qv_npy_type dtype, size_t rank, const uint64_t *shape) {
  qv_prose header = {0};
  /* The dots keep the place of the version and the length. */
  qv_prose_add(&header, "%s....", QV_NPY_MAGIC);
  size_t prefix = header.length;
  char native = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';
  qv_prose_add(&header, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
               dtype.size == 1 ? '|' : native, dtype.kind, dtype.size);
  for (size_t i = 0; i < rank; i++) qv_prose_add(&header, "%s%" PRIu64, i ? ", " : "", shape[i]);
  qv_prose_add(&header, "%s), }", rank == 1 ? "," : "");
  qv_prose_add(&header, "%*s\n", (int)(DATA_ALIGNMENT - 1 - header.length % DATA_ALIGNMENT), "");
  size_t length = header.length - prefix;
  const unsigned char numbers[] = {1, 0, (unsigned char)length, (unsigned char)(length >> 8)};
  memcpy(header.text + MAGIC_BYTES, numbers, sizeof numbers);
  return header;
}

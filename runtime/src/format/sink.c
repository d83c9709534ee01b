/* Writes numbers, text and frames. */
#include "format/bytes.h"

#include <string.h>

static bool has_room(const qv_sink *sink, size_t offset, size_t size) {
  return sink->data && offset + size <= sink->capacity;
}

static void store_fixed(qv_sink *sink, size_t offset, uint64_t number, size_t size) {
  if (!has_room(sink, offset, size)) return;
  for (size_t i = 0; i < size; i++) sink->data[offset + i] = (uint8_t)(number >> (8 * i));
}

static void put_fixed(qv_sink *sink, uint64_t number, size_t size) {
  store_fixed(sink, sink->size, number, size);
  sink->size += size;
}

void qv_put_bytes(qv_sink *sink, const void *bytes, size_t size) {
  if (size && has_room(sink, sink->size, size)) memcpy(sink->data + sink->size, bytes, size);
  sink->size += size;
}

void qv_put_number(qv_sink *sink, uint64_t number) {
  for (; number >= 0x80; number >>= 7) put_fixed(sink, number | 0x80, 1);
  put_fixed(sink, number, 1);
}

void qv_put_list(qv_sink *sink, const uint32_t *numbers, size_t count) {
  qv_put_number(sink, count);
  for (size_t i = 0; i < count; i++) qv_put_number(sink, numbers[i]);
}

void qv_put_real(qv_sink *sink, double real) {
  uint64_t bits;
  memcpy(&bits, &real, sizeof bits);
  put_fixed(sink, bits, sizeof bits);
}

void qv_put_text(qv_sink *sink, const char *text) { qv_put_bytes(sink, text, strlen(text) + 1); }

void qv_put_location(qv_sink *sink, qv_location location) {
  if (sink->omits_locations || (!location.file && !location.line && !location.column)) {
    qv_put_number(sink, QV_PLACE_NONE);
    return;
  }
  if (!location.file) {
    qv_put_number(sink, QV_PLACE_NO_FILE);
  } else if (sink->last_file && strcmp(sink->last_file, location.file) == 0) {
    qv_put_number(sink, QV_PLACE_SAME_FILE);
  } else {
    qv_put_number(sink, QV_PLACE_NEW_FILE);
    qv_put_text(sink, sink->last_file = location.file);
  }
  qv_put_number(sink, location.line);
  qv_put_number(sink, location.column);
}

size_t qv_begin_frame(qv_sink *sink, const qv_format *format) {
  size_t start = sink->size;
  qv_put_bytes(sink, format->magic, QV_MAGIC_BYTES);
  put_fixed(sink, format->version, QV_VERSION_BYTES);
  put_fixed(sink, 0, QV_LENGTH_BYTES);
  return start;
}

void qv_end_frame(qv_sink *sink, size_t start) {
  size_t size = sink->size - start;
  store_fixed(sink, start + QV_MAGIC_BYTES + QV_VERSION_BYTES, size + QV_CHECKSUM_BYTES,
              QV_LENGTH_BYTES);
  put_fixed(sink, has_room(sink, start, size) ? qv_checksum(sink->data + start, size) : 0,
            QV_CHECKSUM_BYTES);
}

size_t qv_begin_section(qv_sink *sink, uint32_t tag) {
  qv_put_number(sink, tag);
  put_fixed(sink, 0, QV_LENGTH_BYTES);
  sink->last_file = NULL;
  return sink->size;
}

void qv_end_section(qv_sink *sink, size_t start) {
  store_fixed(sink, start - QV_LENGTH_BYTES, sink->size - start, QV_LENGTH_BYTES);
}

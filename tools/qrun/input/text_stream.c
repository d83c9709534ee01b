#include "input/text_stream.h"

#include "base/descriptor.h"
#include "base/heap.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum { REPLACEMENT_CHARACTER = 0xfffd };

/* Sets the encoding, and returns the size of the byte-order mark. */
static size_t detect_encoding(qv_text_stream *stream, const unsigned char *start, size_t size) {
  static const struct {
    const char *mark;
    size_t mark_size;
    size_t unit_size;
    bool big_endian;
  } encodings[] = {{"\xef\xbb\xbf", 3, 1, false},
                   {"\xff\xfe\0\0", 4, 4, false},
                   {"\0\0\xfe\xff", 4, 4, true},
                   {"\xff\xfe", 2, 2, false},
                   {"\xfe\xff", 2, 2, true}};
  for (size_t i = 0; i < sizeof encodings / sizeof *encodings; i++) {
    size_t mark_size = encodings[i].mark_size;
    if (size < mark_size || memcmp(start, encodings[i].mark, mark_size) != 0) continue;
    stream->unit_size = encodings[i].unit_size;
    stream->big_endian = encodings[i].big_endian;
    return mark_size;
  }
  /* Without a mark, UTF-16 shows by the zero half of an ASCII character. */
  const unsigned char *zero = memchr(start, 0, size);
  stream->unit_size = zero ? 2 : 1;
  stream->big_endian = zero && (zero - start) % 2 == 0;
  return 0;
}

qv_text_stream qv_text_stream_create(int fd, const unsigned char *start, size_t start_size) {
  qv_text_stream stream = {.fd = fd, .raw = qv_heap_zeroed(QV_TEXT_STREAM_READ_BYTES, 1)};
  size_t mark_size = detect_encoding(&stream, start, start_size);
  stream.raw_size = start_size - mark_size;
  memcpy(stream.raw, start + mark_size, stream.raw_size);
  stream.buffer = qv_heap_reserve(NULL, &stream.capacity, 1, 1);
  stream.buffer[0] = '\n';
  stream.at = stream.end = stream.buffer;
  return stream;
}

void qv_text_stream_destroy(qv_text_stream *stream) {
  free(stream->buffer);
  free(stream->raw);
  *stream = (qv_text_stream){0};
}

static uint32_t unit_at(const qv_text_stream *stream, size_t offset) {
  uint32_t unit = 0;
  for (size_t i = 0; i < stream->unit_size; i++)
    unit = unit << 8 | stream->raw[offset + (stream->big_endian ? i : stream->unit_size - 1 - i)];
  return unit;
}

/* Writes at most two bytes for each raw one, and one character more. */
static char *decode_wide(qv_text_stream *stream, char *out) {
  size_t unit_size = stream->unit_size;
  /* Unless the file ends here, a last unit waits: it may be the first half of a pair. */
  size_t needed = stream->is_complete ? unit_size : 2 * unit_size;
  size_t at = 0;
  while (stream->raw_size - at >= needed) {
    uint32_t code = unit_at(stream, at);
    at += unit_size;
    if (code >> 10 == 0x36 && stream->raw_size - at >= unit_size &&
        unit_at(stream, at) >> 10 == 0x37) {
      code = 0x10000 + ((code & 0x3ff) << 10 | (unit_at(stream, at) & 0x3ff));
      at += unit_size;
    }
    if (!utf8proc_codepoint_valid((int32_t)code)) code = REPLACEMENT_CHARACTER;
    out += utf8proc_encode_char((int32_t)code, (uint8_t *)out);
  }
  stream->raw_size -= at;
  memmove(stream->raw, stream->raw + at, stream->raw_size);
  if (stream->is_complete && stream->raw_size)
    out += utf8proc_encode_char(REPLACEMENT_CHARACTER, (uint8_t *)out);
  return out;
}

bool qv_text_stream_extend(qv_text_stream *stream) {
  if (stream->is_complete) return true;
  size_t wanted = QV_TEXT_STREAM_READ_BYTES - stream->raw_size;
  size_t got = 0;
  if (!qv_descriptor_read(stream->fd, stream->raw + stream->raw_size, wanted, &got)) return false;
  stream->raw_size += got;
  stream->is_complete = got < wanted;

  size_t kept = (size_t)(stream->end - stream->at);
  memmove(stream->buffer, stream->at, kept);
  stream->buffer =
      qv_heap_reserve(stream->buffer, &stream->capacity, kept + 2 * stream->raw_size + 8, 1);
  char *end = stream->buffer + kept;
  if (stream->unit_size == 1) {
    end = mempcpy(end, stream->raw, stream->raw_size);
    stream->raw_size = 0;
  } else {
    end = decode_wide(stream, end);
  }
  *end = '\n';
  stream->at = stream->buffer;
  stream->end = end;
  return true;
}

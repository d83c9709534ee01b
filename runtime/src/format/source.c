/* Reads numbers, text and frames, and trusts none of them. */
#include "base/arena.h"
#include "base/error.h"
#include "format/bytes.h"

#include <inttypes.h>
#include <string.h>

static void fail(qv_byte_source *source, qv_status status) {
  source->status = qv_status_first(source->status, status);
  source->at = source->end = source->frame_end;
}

void qv_refuse_damage(qv_byte_source *source, const char *cause) {
  if (source->status) return;
  fail(source, qv_status_create(QV_CODE_INVALID_ARGUMENT, "the %s is damaged before byte %td: %s",
                                source->format->noun, source->at - source->start, cause));
}

void qv_refuse_unknown(qv_byte_source *source, const char *what, uint64_t number) {
  if (source->status) return;
  fail(source, qv_status_create(QV_CODE_UNSUPPORTED,
                                "the %s has %s %" PRIu64
                                ", which qvmap %s does not know; use a newer libqvmap",
                                source->format->noun, what, number, qv_version()));
}

void qv_accept(qv_byte_source *source, qv_status status) {
  if (status == QV_OK) return;
  qv_code code = qv_status_code(status);
  if (code == QV_CODE_OUT_OF_MEMORY || code == QV_CODE_UNSUPPORTED) {
    fail(source, status);
    return;
  }
  qv_refuse_damage(source, qv_status_message(status));
  qv_status_destroy(status);
}

static uint64_t load_fixed(const uint8_t *bytes, size_t size) {
  uint64_t number = 0;
  for (size_t i = 0; bytes && i < size; i++) number |= (uint64_t)bytes[i] << (8 * i);
  return number;
}

/* The version comes last: all versions have this frame, so a damaged one is not taken for newer. */
static qv_status check_frame(const qv_format *format, const uint8_t *bytes, size_t size) {
  const char *noun = format->noun;
  QV_REQUIRE(size > 0, "the %s is empty", noun);
  QV_REQUIRE(memcmp(bytes, format->magic, size < QV_MAGIC_BYTES ? size : QV_MAGIC_BYTES) == 0,
             "this is no qvmap %s, or its first bytes are damaged", noun);
  QV_REQUIRE(size >= QV_HEADER_BYTES + QV_CHECKSUM_BYTES,
             "the %s is truncated: it has only %zu bytes", noun, size);
  uint64_t stated = load_fixed(bytes + QV_MAGIC_BYTES + QV_VERSION_BYTES, QV_LENGTH_BYTES);
  QV_REQUIRE(size == stated, "the %s is %s: it has %zu bytes, and should have %" PRIu64, noun,
             size < stated ? "truncated or damaged" : "damaged", size, stated);
  size -= QV_CHECKSUM_BYTES;
  QV_REQUIRE(qv_checksum(bytes, size) == load_fixed(bytes + size, QV_CHECKSUM_BYTES),
             "the %s is damaged: its checksum is wrong", noun);
  uint64_t version = load_fixed(bytes + QV_MAGIC_BYTES, QV_VERSION_BYTES);
  QV_REQUIRE(version > 0, "the %s is damaged: there is no version 0", noun);
  if (version <= format->version) return QV_OK;
  return qv_status_create(QV_CODE_UNSUPPORTED,
                          "the %s has format version %" PRIu64
                          ", and qvmap %s reads up to version %u; use a newer libqvmap",
                          noun, version, qv_version(), format->version);
}

qv_byte_source qv_open_frame(const qv_format *format, const void *bytes, size_t size) {
  qv_byte_source source = {.format = format, .status = check_frame(format, bytes, size)};
  source.start = source.at = source.end = source.frame_end = bytes;
  if (source.status) return source;
  source.at = source.end = source.start + QV_HEADER_BYTES;
  source.frame_end = source.start + size - QV_CHECKSUM_BYTES;
  return source;
}

static size_t bytes_left(const qv_byte_source *source) {
  return source->status ? 0 : (size_t)(source->end - source->at);
}

static bool enter_section(qv_byte_source *source, uint64_t *out_tag) {
  source->end = source->frame_end;
  source->last_file = NULL;
  *out_tag = qv_take_number(source);
  uint64_t size = load_fixed(qv_take_bytes(source, QV_LENGTH_BYTES), QV_LENGTH_BYTES);
  if (size > bytes_left(source)) qv_refuse_damage(source, "a section is longer than the whole");
  if (source->status) return false;
  source->end = source->at + size;
  return true;
}

/* False at the frame's end. */
static bool enter_required_section(qv_byte_source *source, uint64_t *out_tag) {
  if (source->at != source->end) qv_refuse_damage(source, "a section has bytes left over");
  while (source->at != source->frame_end && enter_section(source, out_tag)) {
    if (*out_tag % 2 == 0) return true;
    source->at = source->end;
  }
  return false;
}

bool qv_open_optional_section(qv_byte_source *source, uint32_t tag) {
  const uint8_t *next = source->end;
  uint64_t found;
  if (source->at != next || next == source->frame_end || !enter_section(source, &found))
    return false;
  if (found != tag) source->at = source->end = next;
  return found == tag;
}

void qv_open_section(qv_byte_source *source, uint32_t tag) {
  uint64_t found;
  if (!enter_required_section(source, &found))
    qv_refuse_damage(source, "a section is missing");
  else if (found != tag)
    qv_refuse_unknown(source, "at this place a section with tag", found);
}

qv_status qv_close_frame(qv_byte_source *source) {
  uint64_t found;
  if (enter_required_section(source, &found))
    qv_refuse_unknown(source, "at its end a section with tag", found);
  return source->status;
}

const uint8_t *qv_take_bytes(qv_byte_source *source, size_t size) {
  if (size > bytes_left(source)) qv_refuse_damage(source, "a section ends too soon");
  if (source->status) return NULL;
  source->at += size;
  return source->at - size;
}

uint64_t qv_take_number(qv_byte_source *source) {
  uint64_t number = 0;
  for (unsigned shift = 0;; shift += 7) {
    const uint8_t *byte = qv_take_bytes(source, 1);
    if (!byte) return 0;
    if (shift == 63 && *byte > 1) break;
    number |= (uint64_t)(*byte & 0x7f) << shift;
    if (*byte < 0x80) return number;
  }
  qv_refuse_damage(source, "a number has more than 64 bits");
  return 0;
}

static uint64_t take_up_to(qv_byte_source *source, uint64_t most, const char *cause) {
  uint64_t number = qv_take_number(source);
  if (number <= most) return number;
  qv_refuse_damage(source, cause);
  return 0;
}

uint32_t qv_take_u32(qv_byte_source *source) {
  return (uint32_t)take_up_to(source, UINT32_MAX, "a number has more than 32 bits");
}

bool qv_take_flag(qv_byte_source *source) {
  return take_up_to(source, 1, "a flag is neither 0 nor 1");
}

size_t qv_take_count(qv_byte_source *source) {
  return take_up_to(source, bytes_left(source), "a list is longer than its section");
}

uint32_t qv_take_kind(qv_byte_source *source, uint32_t count, const char *what) {
  uint64_t kind = qv_take_number(source);
  if (kind < count) return (uint32_t)kind;
  qv_refuse_unknown(source, what, kind);
  return 0;
}

const uint32_t *qv_take_list(qv_byte_source *source, qv_arena *arena, size_t *out_count) {
  *out_count = qv_take_count(source);
  uint32_t *list = QV_NEW(arena, uint32_t, *out_count);
  for (size_t i = 0; i < *out_count; i++) list[i] = qv_take_u32(source);
  return list;
}

double qv_take_real(qv_byte_source *source) {
  uint64_t bits = load_fixed(qv_take_bytes(source, sizeof bits), sizeof bits);
  double real;
  memcpy(&real, &bits, sizeof real);
  return real;
}

const char *qv_take_text(qv_byte_source *source) {
  if (source->status) return "";
  size_t length = strnlen((const char *)source->at, bytes_left(source));
  const uint8_t *text = qv_take_bytes(source, length + 1);
  return text ? (const char *)text : "";
}

qv_location qv_take_location(qv_byte_source *source) {
  qv_location location = {0};
  uint32_t tag = qv_take_kind(source, QV_PLACE_NO_FILE + 1, "a location of kind");
  if (tag == QV_PLACE_NONE) return location;
  if (tag == QV_PLACE_NEW_FILE) source->last_file = qv_take_text(source);
  if (tag != QV_PLACE_NO_FILE) location.file = source->last_file;
  if (tag == QV_PLACE_SAME_FILE && !location.file)
    qv_refuse_damage(source, "the first location names no file");
  location.line = qv_take_u32(source);
  location.column = qv_take_u32(source);
  return location;
}

/* Numbers and text as bytes, and the frame that holds them. See docs/program-format.md. */
#ifndef QV_FORMAT_BYTES_H
#define QV_FORMAT_BYTES_H

#include "qvmap/status.h"

enum {
  QV_MAGIC_BYTES = 8,
  QV_VERSION_BYTES = 4,
  QV_LENGTH_BYTES = 8,
  QV_HEADER_BYTES = QV_MAGIC_BYTES + QV_VERSION_BYTES + QV_LENGTH_BYTES,
  QV_CHECKSUM_BYTES = 4,
};

struct qv_arena;

typedef struct qv_format {
  const char *magic;
  const char *noun; /* for messages */
  uint32_t version;
} qv_format;

/* How a location starts. All but the first go on with a line and a column. */
typedef enum qv_place_tag {
  QV_PLACE_NONE = 0,
  QV_PLACE_NEW_FILE = 1,
  QV_PLACE_SAME_FILE = 2,
  QV_PLACE_NO_FILE = 3,
} qv_place_tag;

/* CRC-32, as zlib computes it. */
uint32_t qv_checksum(const uint8_t *bytes, size_t size);

/* Counts all that it is given, and stores what fits. So one without room measures. */
typedef struct qv_sink {
  uint8_t *data;
  size_t capacity, size;
  bool omits_locations;
  const char *last_file;
} qv_sink;

void qv_put_bytes(qv_sink *sink, const void *bytes, size_t size);
void qv_put_number(qv_sink *sink, uint64_t number);
void qv_put_list(qv_sink *sink, const uint32_t *numbers, size_t count);
void qv_put_real(qv_sink *sink, double real);
void qv_put_text(qv_sink *sink, const char *text);
void qv_put_location(qv_sink *sink, qv_location location);

/* What a beginning returns goes to its end. */
size_t qv_begin_frame(qv_sink *sink, const qv_format *format);
void qv_end_frame(qv_sink *sink, size_t start);
size_t qv_begin_section(qv_sink *sink, uint32_t tag);
void qv_end_section(qv_sink *sink, size_t start);

/* It keeps its first failure, after which it is at its end and yields zeros. So a reader needs to
 * look at the status only before it relies on what it has taken. Texts point into the bytes. */
typedef struct qv_byte_source {
  const qv_format *format;
  const uint8_t *start, *at;
  const uint8_t *end, *frame_end; /* of the open section, and of the last */
  const char *last_file;
  qv_status status; /* the reader's to return */
} qv_byte_source;

/* Checks the frame. */
qv_byte_source qv_open_frame(const qv_format *format, const void *bytes, size_t size);

/* Leaves the open section, which must have been read to its end, and enters the next that a reader
 * may not skip. That must have this tag. */
void qv_open_section(qv_byte_source *source, uint32_t tag);

/* The same for a section that a reader may skip, if that is the very next. */
bool qv_open_optional_section(qv_byte_source *source, uint32_t tag);

/* Returns the status, after checking that nothing is left that a reader may not skip. */
qv_status qv_close_frame(qv_byte_source *source);

void qv_refuse_damage(qv_byte_source *source, const char *cause);
void qv_refuse_unknown(qv_byte_source *source, const char *what, uint64_t number);

/* Takes the status of a call on what was read. A refusal of it is damage. */
void qv_accept(qv_byte_source *source, qv_status status);

/* NULL after a failure. */
const uint8_t *qv_take_bytes(qv_byte_source *source, size_t size);
uint64_t qv_take_number(qv_byte_source *source);
uint32_t qv_take_u32(qv_byte_source *source);
bool qv_take_flag(qv_byte_source *source);
/* A number below `count`, of a list that later versions may extend. */
uint32_t qv_take_kind(qv_byte_source *source, uint32_t count, const char *what);
/* Of items that follow, so never more than there are bytes left. */
size_t qv_take_count(qv_byte_source *source);
const uint32_t *qv_take_list(qv_byte_source *source, struct qv_arena *arena, size_t *out_count);
double qv_take_real(qv_byte_source *source);
/* Empty after a failure. */
const char *qv_take_text(qv_byte_source *source);
qv_location qv_take_location(qv_byte_source *source);

#endif

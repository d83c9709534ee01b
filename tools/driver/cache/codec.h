/* Entries to bytes and back. One function serves both directions for each type.
 * Only the build that wrote an entry finds its key, so structs are copied as they lie. */
#ifndef QV_DRIVER_CACHE_CODEC_H
#define QV_DRIVER_CACHE_CODEC_H

#include "base/array.h"
#include "cache/outline.h"
#include "compiled/image.h"
#include "passes/lower.h"

typedef struct qv_codec {
  bool is_reading;
  bool has_failed; /* all later calls then do nothing, but for leaving arrays NULL */
  qv_outline *outline;
  QV_ARRAY(char) bytes;
  size_t position;         /* of a reader */
  QV_ARRAY(void *) blocks; /* which a reader has allocated */
} qv_codec;

/* A writer changes nothing that these point to. */
void qv_code_bytes(qv_codec *codec, void *data, size_t size);
#define QV_CODE(codec, object) qv_code_bytes(codec, &(object), sizeof(object))

/* Returns the array, which may be NULL, for the pointers within it to be coded next. */
void *qv_code_array(qv_codec *codec, void *array_pointer, size_t count, size_t item_size);
#define QV_CODE_ARRAY(codec, array, count)                                                         \
  qv_code_array(codec, (void *)&(array), count, sizeof *(array))

void qv_code_text(qv_codec *codec, const char **text);

/* These go by their numbers in the outline, and a writer fails for one that is not in it. What a
 * reader gets points into the outline. */
void qv_code_name(qv_codec *codec, qv_name_kind kind, const char **name);
void qv_code_location(qv_codec *codec, qv_location *location);

/* The next `size` bytes, to be filled or read in place; NULL after a failure. */
void *qv_codec_take(qv_codec *codec, size_t size);

/* Zeroed, and among the blocks; NULL after a failure. */
void *qv_codec_allocate(qv_codec *codec, size_t count, size_t item_size);

/* A status that is not QV_OK fails the codec, and is destroyed. */
void qv_codec_check(qv_codec *codec, qv_status status);

/* The codec's own outline. The name `source` is left out, and a reader puts in its own. */
void qv_code_outline(qv_codec *codec, const char *source);

/* A reader starts from zeros, and after a failure too the programs and requests are its to destroy.
 */
void qv_code_program(qv_codec *codec, qv_program **program);
void qv_code_request(qv_codec *codec, qv_request **request);
void qv_code_circuit(qv_codec *codec, qv_lowered *circuit);

/* What a reader gets, after a failure too, goes to qv_taken_image_destroy. */
void qv_code_image(qv_codec *codec, qv_image **image);

/* Of a program that was stored without them. */
void qv_code_places(qv_codec *codec, qv_program *self);

#endif

/* A compiled function's tables as bytes. Reading checks that they agree with each other. The
 * numbers that a script or machine code computes, such as an array's strides, are trusted as code
 * is. */
#ifndef QV_EMBED_IMAGE_FORMAT_H
#define QV_EMBED_IMAGE_FORMAT_H

#include "compiled/image.h"
#include "format/bytes.h"

/* All but the machine code. */
void qv_put_image(qv_sink *sink, const qv_image *image);

/* It points into the source's bytes. NULL if the source has failed. */
qv_image *qv_take_image(qv_byte_source *source);

/* Reading makes these checks. The first includes the second. */
qv_status qv_image_check(const qv_image *image);
qv_status qv_script_check(const qv_image *image);

/* Takes a check's status, and says in its message which row of a table it is about. */
qv_status qv_image_fault_in(const char *table, size_t row, qv_status status);

/* Of an image that was read. Accepts NULL. */
void qv_taken_image_destroy(qv_image *image);

#endif

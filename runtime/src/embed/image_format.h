/* A compiled function's tables as bytes. They go with machine code and are trusted as it is:
 * reading stays within them, but does not prove that running them is safe. */
#ifndef QV_EMBED_IMAGE_FORMAT_H
#define QV_EMBED_IMAGE_FORMAT_H

#include "compiled/image.h"
#include "format/bytes.h"

/* All but the machine code. */
void qv_put_image(qv_sink *sink, const qv_image *image);

/* It points into the source's bytes. NULL if the source has failed. */
qv_image *qv_take_image(qv_byte_source *source);

/* Of an image that was read. Accepts NULL. */
void qv_taken_image_destroy(qv_image *image);

#endif

/* What qopt puts into an object file. Users keep those, so the layouts here only ever grow. */
#ifndef QV_EMBED_PACKAGE_H
#define QV_EMBED_PACKAGE_H

#include "format/bytes.h"
#include "qvmap/program.h"
#include "tier/precompiled.h"

/* A qv_embedded is the package's address and size, and this many words of zeros. */
enum { QV_EMBEDDED_ZERO_WORDS = 30 };

/* An input that is declared as an integer or a bool. */
typedef struct qv_whole_input {
  uint32_t column;
  const char *name;
  double least, most;
  qv_location location;
} qv_whole_input;

/* A function's image, or else a circuit. */
typedef struct qv_package {
  struct qv_image *image;
  qv_program *program;
  uint32_t result_bits; /* by which the header sized the caller's buffer */
  qv_whole_input *whole_inputs;
  size_t whole_input_count;
  qv_precompiled kernels;
} qv_package;

void qv_put_package(qv_sink *sink, const qv_package *package);

/* The package points into the bytes. A failure leaves it all zeros. */
qv_status qv_package_read(const void *bytes, size_t size, qv_package *out_package);

/* Frees what reading made, and leaves zeros. */
void qv_package_clear(qv_package *package);

#endif

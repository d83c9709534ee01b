/* The header of a .npy file, versions 1 to 3. */
#ifndef QV_QRUN_INPUT_NPY_HEADER_H
#define QV_QRUN_INPUT_NPY_HEADER_H

#include "base/prose.h"
#include "base/say.h"
#include "input/stored_array.h"
#include "qvmap/view.h"

#define QV_NPY_MAGIC "\x93NUMPY"

typedef struct qv_npy_header {
  char descr[32];  /* as the file spells the type */
  bool has_fields; /* the type is a record, and nothing else here is known */
  qv_npy_type dtype;
  bool fortran_order;
  size_t rank; /* may be more than `shape` holds */
  uint64_t shape[QV_VIEW_MAX_RANK];
  uint64_t offset; /* of the first element */
} qv_npy_header;

/* The caller decides whether the type and the rank will do, and then checks the size. */
bool qv_npy_header_read(const qv_spool *bytes, const char *path, qv_diagnostic_sink sink,
                        qv_npy_header *out_header);

/* Whether all of the data is there. */
bool qv_npy_header_check_size(const qv_npy_header *header, const qv_spool *bytes, const char *path,
                              qv_diagnostic_sink sink);

/* What an array holds that is of no use: "text", say. */
const char *qv_npy_header_describe_kind(const qv_npy_header *header);

/* The bytes before a row-major array in this machine's byte order, a multiple of 64. The caller
 * frees the text, which has NULs in it. */
qv_prose qv_npy_header_make(qv_npy_type dtype, size_t rank, const uint64_t *shape);

#endif

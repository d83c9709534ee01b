/* A file's matrix of real or complex numbers, read as pairs of doubles, some rows at a time. */
#ifndef QV_QRUN_INPUT_COMPLEX_ARRAY_H
#define QV_QRUN_INPUT_COMPLEX_ARRAY_H

#include "base/say.h"
#include "input/stored_array.h"

/* Zero is a closed one. */
typedef struct qv_complex_array {
  const char *path; /* as messages name it; borrowed */
  qv_diagnostic_sink sink;
  uint64_t rows; /* an array of one dimension is a row */
  size_t columns;
  bool column_major;
  qv_stored_array elements; /* in the file's order, a row for each: one real number, or two */
} qv_complex_array;

/* The first bytes of a file, which tell a .npy file from text. */
typedef struct qv_file_start {
  const char *path; /* as messages name it */
  int fd;
  unsigned char bytes[64];
  size_t size;
} qv_file_start;

/* `what` is "the observable", say. Close it after a failure too. */
bool qv_file_start_open(qv_file_start *start, const char *path, const char *what,
                        qv_diagnostic_sink sink);
bool qv_file_start_is_npy(const qv_file_start *start);
void qv_file_start_close(qv_file_start *start);

/* Close the array after a failure too. */
bool qv_complex_array_open_npy(qv_complex_array *array, qv_file_start *start,
                               qv_diagnostic_sink sink);

/* Text has a row on each line. Of what qrun --state wrote, it takes the amplitudes. */
bool qv_complex_array_open_text(qv_complex_array *array, const qv_file_start *start,
                                qv_diagnostic_sink sink);
void qv_complex_array_close(qv_complex_array *array);

bool qv_complex_array_read(const qv_complex_array *array, uint64_t first, size_t count,
                           double *out_rows);

/* These report errno, and return false. */
bool qv_complex_array_fail_to_read(const qv_complex_array *array);
bool qv_complex_array_fail_to_keep(const qv_complex_array *array);

#endif

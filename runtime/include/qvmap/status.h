/* How a call fails: NULL is success, and anything else carries a code, a message and a place. */
#ifndef QVMAP_STATUS_H
#define QVMAP_STATUS_H

#include "qvmap/api.h"

/* The caller owns a status that is not QV_OK, and ends it with qv_status_destroy. */
typedef struct qv_error *qv_status;

#define QV_OK ((qv_status)NULL)

typedef enum qv_code {
  QV_CODE_OK = 0,
  QV_CODE_INVALID_ARGUMENT = 1,
  QV_CODE_OUT_OF_MEMORY = 2, /* an allocation failed, or would pass the memory limit */
  QV_CODE_UNSUPPORTED = 3,   /* valid, but beyond this version */
  QV_CODE_UNAVAILABLE = 4,   /* this machine lacks the device or instruction set */
  QV_CODE_NON_FINITE = 5,    /* a row makes an angle or other operand NaN or infinite */
  QV_CODE_CANCELLED = 6,
  QV_CODE_IO = 7,
  QV_CODE_DEVICE = 8, /* a GPU or its driver failed */
} qv_code;

/* A place in a source file. Lines and columns count from 1; `file` is NULL when it is unknown. */
typedef struct qv_location {
  const char *file;
  uint32_t line;
  uint32_t column;
} qv_location;

/* Never returns QV_OK: without memory for the message, it returns an out-of-memory status. */
QV_API QV_MUST_USE qv_status qv_status_create(qv_code code, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Accepts QV_OK. */
QV_API void qv_status_destroy(qv_status status);

QV_API qv_code qv_status_code(qv_status status);

/* The cause, without the place or the row. The text lives as long as the status. */
QV_API const char *qv_status_message(qv_status status);

/* The gate at fault, where the program recorded its place. */
QV_API qv_location qv_status_location(qv_status status);

/* The row at fault, counted from 0 in the call's table, or -1 when no row is. */
QV_API int64_t qv_status_row(qv_status status);

#endif

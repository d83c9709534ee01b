/* Making statuses inside the library. */
#ifndef QV_BASE_ERROR_H
#define QV_BASE_ERROR_H

#include "qvmap/status.h"

#define QV_TRY(call)                                                                               \
  do {                                                                                             \
    qv_status tried_ = (call);                                                                     \
    if (tried_ != QV_OK) return tried_;                                                            \
  } while (0)

#define QV_REQUIRE(condition, ...)                                                                 \
  do {                                                                                             \
    if (!(condition)) return qv_status_create(QV_CODE_INVALID_ARGUMENT, __VA_ARGS__);              \
  } while (0)

#define QV_REQUIRE_POINTER(pointer)                                                                \
  QV_REQUIRE((pointer) != NULL, "%s: %s is NULL", __func__, #pointer)

/* The first that is not QV_OK. It destroys the other. */
qv_status qv_status_first(qv_status first, qv_status second);

/* The first, with the message of the second after its own. Neither is QV_OK, and it takes both. */
qv_status qv_status_join(qv_status first, qv_status second);

/* Allocates nothing. */
qv_status qv_status_out_of_memory(void);

/* Returns `status`, now with a place and a row (-1 for none). */
qv_status qv_status_locate(qv_status status, qv_location location, int64_t row);

typedef struct qv_size_text {
  char text[32];
} qv_size_text;

/* "1.5 GiB". It takes a double, as the sizes that cannot fit may not fit an integer either. */
qv_size_text qv_size_format(double bytes);

/* "40 ms", "3.1 hours". */
qv_size_text qv_duration_format(double seconds);

#endif

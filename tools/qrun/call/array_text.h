/* A dense array as text. */
#ifndef QV_QRUN_CALL_ARRAY_TEXT_H
#define QV_QRUN_CALL_ARRAY_TEXT_H

#include "base/prose.h"
#include "qvmap/view.h"

/* These two read back exactly, and return false with errno set. */

/* A line for each index of the first axis, and no header. */
bool qv_array_write_csv(const qv_view *array, int fd, uint32_t threads);

/* Nested lists, in which a complex number is a pair. */
bool qv_array_write_json(const qv_view *array, int fd, uint32_t threads);

/* For people: rounded, and if it is long without its middle, as NumPy prints it. */
void qv_array_print(qv_prose *text, const qv_view *array);

#endif

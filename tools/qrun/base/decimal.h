/* Between binary floating point and decimal text, exactly, and in any locale. */
#ifndef QV_QRUN_BASE_DECIMAL_H
#define QV_QRUN_BASE_DECIMAL_H

#include <stddef.h>

/* The most bytes that a number takes. */
#define QV_DECIMAL_MAX ((size_t)24)

/* Reads the number at the start of the text, correctly rounded, and returns its end; NULL if there
 * is none. Takes a leading '-', "inf" and "nan". What is too large for a double is infinite. */
const char *qv_decimal_read(const char *begin, const char *end, double *out_value);

/* Writes the shortest text that reads back as `value`, with no NUL, and returns its end. */
char *qv_decimal_write(char *out, double value);

#endif

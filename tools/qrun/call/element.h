/* One element of an array of any type, as a number that holds every value exactly. */
#ifndef QV_QRUN_CALL_ELEMENT_H
#define QV_QRUN_CALL_ELEMENT_H

#include "base/decimal.h"
#include "base/prose.h"
#include "input/stored_array.h"
#include "qvmap/view.h"

typedef struct qv_number {
  long double real, imaginary;
} qv_number;

/* The most bytes that an element takes as text. */
#define QV_ELEMENT_MAX_TEXT (2 * QV_DECIMAL_MAX + 16)

qv_npy_type qv_element_type(qv_dtype dtype);

bool qv_element_is_number(qv_npy_type type);

/* "complex128", as NumPy names it. */
qv_phrase qv_element_type_name(qv_npy_type type);

qv_number qv_element_read(qv_npy_type type, const void *raw);

/* Writes a number to an element in this machine's byte order, rounded if that is a float. False if
 * the element does not then hold exactly that number. */
bool qv_element_write(qv_npy_type type, qv_number number, void *out_raw);

/* Writes a real number of that kind so that it reads back exactly, with no NUL; returns its end. */
char *qv_element_write_text(char *out, char kind, long double value);

/* The same for any number, with a complex one as 1+2j. */
char *qv_element_write_number(char *out, char kind, qv_number number);

/* Of a view whose size is known to fit. */
size_t qv_element_count(const qv_view *view);

#endif

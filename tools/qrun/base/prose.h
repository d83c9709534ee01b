/* Text for people: a growing string, and values as messages show them. */
#ifndef QV_QRUN_BASE_PROSE_H
#define QV_QRUN_BASE_PROSE_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zero is an empty one. `text` ends in a NUL once anything is added; the owner frees it. */
typedef struct qv_prose {
  char *text;
  size_t length;
  size_t capacity;
} qv_prose;

void qv_prose_add(qv_prose *prose, const char *format, ...) __attribute__((format(printf, 2, 3)));
void qv_prose_add_va(qv_prose *prose, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* Adds item `index` of `count` to a list such as "a, b and c". A long list loses its middle. */
void qv_prose_add_item(qv_prose *prose, size_t index, size_t count, const char *item);

/* Adds any bytes as valid UTF-8 on one line: each run of blanks and controls becomes a space. */
void qv_prose_add_plain(qv_prose *prose, const char *text);

/* Adds any bytes as a JSON string, each that is not printable ASCII as an escape. */
void qv_prose_add_ascii_json(qv_prose *prose, const char *text);

/* Returned by value, so that a call can stand among the arguments of a message. */
typedef struct qv_phrase {
  char text[112];
} qv_phrase;

/* The start of untrusted text, with control characters and broken UTF-8 escaped. */
qv_phrase qv_phrase_excerpt(const char *text, size_t length);
qv_phrase qv_phrase_text(const char *text);
/* Valid text, cut to about `width` columns. */
qv_phrase qv_phrase_short(const char *text, size_t width);
qv_phrase qv_phrase_number(double value);
/* "1.5 GiB" */
qv_phrase qv_phrase_bytes(double bytes);
/* "1 row", "2 rows" */
qv_phrase qv_phrase_count(uint64_t count, const char *noun);
/* "row 3 (index 2)": people count rows from 1, and NumPy from 0. */
qv_phrase qv_phrase_row(uint64_t index);

/* The terminal columns that UTF-8 text takes. */
size_t qv_prose_width(const char *text);

#endif

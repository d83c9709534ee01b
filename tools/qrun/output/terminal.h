/* What can be drawn where a descriptor leads. */
#ifndef QV_QRUN_OUTPUT_TERMINAL_H
#define QV_QRUN_OUTPUT_TERMINAL_H

#include "base/prose.h"

/* 80 unless it is a terminal that tells. */
size_t qv_terminal_width(int fd);

/* Adds a bar that fills `fraction` of `width` columns, and returns the columns that it took. It is
 * made of blocks in a UTF-8 locale, and else of '#'. */
size_t qv_terminal_add_bar(qv_prose *prose, double fraction, size_t width);

#endif

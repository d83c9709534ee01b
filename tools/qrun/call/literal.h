/* A scalar as people type it: 3, 0.5, pi/2, true, 1-2j. */
#ifndef QV_QRUN_CALL_LITERAL_H
#define QV_QRUN_CALL_LITERAL_H

#include "call/element.h"

/* False if the text is no number. An integer of up to 64 bits is read exactly. */
bool qv_literal_read(const char *text, qv_number *out_number);

#endif

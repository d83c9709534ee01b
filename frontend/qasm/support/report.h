/* Errors, warnings and notes, each with its place and its source line. */
#ifndef QV_QASM_REPORT_H
#define QV_QASM_REPORT_H

#include "support/unit.h"

qv_location qv_qasm_locate(const qv_qasm_unit *unit, qv_qasm_place place);

/* Reports the error and the calls that led to it, and leaves the import. */
_Noreturn void qv_qasm_fail(qv_qasm_unit *unit, qv_qasm_place place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The same, with a note about a second place. */
_Noreturn void qv_qasm_fail_with_note(qv_qasm_unit *unit, qv_qasm_place place,
                                      qv_qasm_place note_place, const char *note,
                                      const char *format, ...)
    __attribute__((format(printf, 5, 6)));

/* A place warns once, however often a loop passes it. */
void qv_qasm_warn(qv_qasm_unit *unit, qv_qasm_place place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

static inline bool qv_qasm_same_place(qv_qasm_place a, qv_qasm_place b) {
  return a.source == b.source && a.line == b.line && a.column == b.column;
}

static inline const char *qv_qasm_plural(size_t count) { return count == 1 ? "" : "s"; }

#endif

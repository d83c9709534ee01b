/* Arithmetic as people type an angle: "pi/2", "-2π", "3*(tau - 1)/4". */
#ifndef QV_QRUN_BASE_FORMULA_H
#define QV_QRUN_BASE_FORMULA_H

#include <stdbool.h>
#include <stddef.h>

typedef struct qv_formula {
  double value; /* may be infinite or NaN */
  bool has_constant;
} qv_formula;

/* False unless all of the text is numbers, pi, π, tau and τ, joined by + - * / and parentheses. */
bool qv_formula_evaluate(const char *text, size_t length, qv_formula *out_formula);

#endif

#include "base/formula.h"

#include "base/decimal.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { MAX_DEPTH = 64 };

typedef struct parser {
  const char *at;
  const char *end;
  int depth;
  bool has_constant;
} parser;

static void skip_spaces(parser *p) {
  while (p->at < p->end && *p->at == ' ') p->at++;
}

static bool take(parser *p, const char *token) {
  skip_spaces(p);
  size_t length = strlen(token);
  if ((size_t)(p->end - p->at) < length || strncasecmp(p->at, token, length) != 0) return false;
  p->at += length;
  return true;
}

static bool take_minus(parser *p) { return take(p, "-") || take(p, "−"); }

static bool take_constant(parser *p, double *out_value) {
  if (take(p, "pi") || take(p, "π")) {
    *out_value = M_PI;
  } else if (take(p, "tau") || take(p, "τ")) {
    *out_value = 2 * M_PI;
  } else {
    return false;
  }
  p->has_constant = true;
  return true;
}

static bool parse_sum(parser *p, double *out_value);

static bool parse_primary(parser *p, double *out_value) {
  if (take(p, "(")) {
    if (++p->depth > MAX_DEPTH || !parse_sum(p, out_value)) return false;
    p->depth--;
    return take(p, ")");
  }
  if (take_constant(p, out_value)) return true;
  const char *end = qv_decimal_read(p->at, p->end, out_value);
  if (!end) return false;
  p->at = end;
  return true;
}

static bool parse_signed(parser *p, double *out_value) {
  bool negative = take_minus(p);
  if (!negative) take(p, "+");
  if (!parse_primary(p, out_value)) return false;
  if (negative) *out_value = -*out_value;
  return true;
}

static bool parse_product(parser *p, double *out_value) {
  if (!parse_signed(p, out_value)) return false;
  /* "2pi" is a product only at the start, because people read "1/2pi" both ways. */
  double factor = 0;
  if (take_constant(p, &factor)) *out_value *= factor;
  for (;;) {
    bool divides = take(p, "/");
    if (!divides && !take(p, "*")) return true;
    if (!parse_signed(p, &factor)) return false;
    *out_value = divides ? *out_value / factor : *out_value * factor;
  }
}

static bool parse_sum(parser *p, double *out_value) {
  if (!parse_product(p, out_value)) return false;
  for (;;) {
    bool subtracts = take_minus(p);
    if (!subtracts && !take(p, "+")) return true;
    double term = 0;
    if (!parse_product(p, &term)) return false;
    *out_value += subtracts ? -term : term;
  }
}

bool qv_formula_evaluate(const char *text, size_t length, qv_formula *out_formula) {
  parser p = {.at = text, .end = text + length};
  if (!parse_sum(&p, &out_formula->value)) return false;
  out_formula->has_constant = p.has_constant;
  return p.at == p.end;
}

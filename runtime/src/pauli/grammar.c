/* An observable is lines of arithmetic on numbers and Pauli words. Python's lists, tuples and
 * dictionaries of terms are brackets of the same grammar, in which a comma adds. */
#include "pauli/reader.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { MAX_DEPTH = 32 };

static qv_pauli_terms parse_sum(qv_pauli_reader *reader);

static qv_pauli_token advance(qv_pauli_reader *reader) {
  qv_pauli_token taken = reader->token;
  reader->token = qv_pauli_scan(reader, taken.end);
  return taken;
}

static bool is_at(const qv_pauli_reader *reader, qv_pauli_token_kind kind) {
  return reader->token.kind == kind;
}

static bool accept(qv_pauli_reader *reader, qv_pauli_token_kind kind) {
  if (!is_at(reader, kind)) return false;
  advance(reader);
  return true;
}

static qv_pauli_token expect(qv_pauli_reader *reader, qv_pauli_token_kind kind, const char *what) {
  if (!is_at(reader, kind)) qv_pauli_fail(reader, reader->token.start, "expected %s", what);
  return advance(reader);
}

static void skip_newlines(qv_pauli_reader *reader) {
  while (is_at(reader, QV_PAULI_NEWLINE)) advance(reader);
}

static bool is_sign(qv_pauli_token token) {
  return token.kind == QV_PAULI_PLUS || token.kind == QV_PAULI_MINUS;
}

static bool ends_line(qv_pauli_token token) { return token.kind <= QV_PAULI_NEWLINE; }

static const char *open_bracket(qv_pauli_reader *reader) {
  if (++reader->depth > MAX_DEPTH)
    qv_pauli_fail(reader, reader->token.start, "brackets nest more than %d deep", MAX_DEPTH);
  return expect(reader, QV_PAULI_OPEN, "an opening bracket").start;
}

static void close_bracket(qv_pauli_reader *reader, const char *open) {
  int closer = *open == '(' ? ')' : *open + 2; /* ASCII has one character inside [] and {} */
  if (is_at(reader, QV_PAULI_END)) qv_pauli_fail(reader, open, "this '%c' is never closed", *open);
  if (*reader->token.start != closer)
    qv_pauli_fail(reader, reader->token.start, "expected '+', '-' or '%c'", closer);
  reader->depth--;
  advance(reader);
}

/* Qiskit's label has a letter for every qubit, the first rightmost. That of a circuit on physical
 * qubits may also have one for every qubit of the device. */
static void apply_label(qv_pauli_reader *reader, qv_pauli_term *term, qv_pauli_token label) {
  size_t length = (size_t)(label.end - label.start), count = reader->qubit_count;
  if (length == 1 && *label.start == 'I') return;
  const uint64_t *numbered = reader->numbered;
  if (length != count && !(numbered && length > numbered[count - 1] >> 32))
    qv_pauli_fail(reader, label.start,
                  "this label has %zu letter%s, and the circuit has %zu qubit%s; give a letter for "
                  "each, or number them, as in %c0",
                  length, length == 1 ? "" : "s", count, count == 1 ? "" : "s", *label.start);
  for (size_t i = 0; i < length; i++) {
    const char *at = label.end - 1 - i;
    qv_pauli_apply(reader, term, *at, numbered && length == count ? numbered[i] >> 32 : i, at);
  }
}

/* Whether ", [0, 3]" follows, as in Qiskit's to_sparse_list(). */
static bool has_qubit_list(qv_pauli_reader *reader, qv_pauli_token quote) {
  qv_pauli_token comma = qv_pauli_scan(reader, quote.end);
  if (quote.kind != QV_PAULI_QUOTE || comma.kind != QV_PAULI_COMMA) return false;
  qv_pauli_token open = qv_pauli_scan(reader, comma.end);
  return open.kind == QV_PAULI_OPEN && *open.start == '[';
}

static qv_pauli_terms parse_sparse_label(qv_pauli_reader *reader) {
  const char *letter = reader->token.start;
  const char *end = is_at(reader, QV_PAULI_LABEL) ? advance(reader).end : letter;
  qv_pauli_terms word = qv_pauli_constant(reader, 1, letter);
  advance(reader);
  advance(reader);
  const char *open = open_bracket(reader);
  for (; letter < end; letter++) {
    qv_pauli_token qubit = expect(reader, QV_PAULI_NUMBER, "a qubit for each letter");
    double number = creal(qubit.number);
    if (cimag(qubit.number) != 0 || number != floor(number) || number > UINT32_MAX)
      qv_pauli_fail(reader, qubit.start, "this is not the number of a qubit");
    qv_pauli_apply(reader, word.first, *letter, (uint64_t)number, qubit.start);
    accept(reader, QV_PAULI_COMMA);
  }
  if (is_at(reader, QV_PAULI_NUMBER))
    qv_pauli_fail(reader, reader->token.start, "there are more qubits than letters");
  close_bracket(reader, open);
  return word;
}

static qv_pauli_terms parse_quoted(qv_pauli_reader *reader) {
  advance(reader);
  qv_pauli_token first = reader->token;
  if (has_qubit_list(reader,
                     first.kind == QV_PAULI_LABEL ? qv_pauli_scan(reader, first.end) : first))
    return parse_sparse_label(reader);
  if (first.kind == QV_PAULI_QUOTE) qv_pauli_fail(reader, first.start, "the quotes are empty");
  if (++reader->depth > MAX_DEPTH) qv_pauli_fail(reader, first.start, "quotes nest too deep");
  qv_pauli_terms inside = parse_sum(reader);
  reader->depth--;
  expect(reader, QV_PAULI_QUOTE, "a closing quote");
  return inside;
}

static qv_pauli_terms parse_brackets(qv_pauli_reader *reader) {
  const char *open = open_bracket(reader);
  /* [X0, Y1] could mean a product, a sum or two observables, so it is none of them. */
  bool is_list = *open != '(' && (is_at(reader, QV_PAULI_OPEN) || is_at(reader, QV_PAULI_QUOTE));
  qv_pauli_terms sum =
      is_at(reader, QV_PAULI_CLOSE) ? qv_pauli_constant(reader, 1, open) : parse_sum(reader);
  while (is_list && accept(reader, QV_PAULI_COMMA) && !is_at(reader, QV_PAULI_CLOSE))
    sum = qv_pauli_add(sum, parse_sum(reader));
  close_bracket(reader, open);
  return sum;
}

/* SparsePauliOp(['IZ', 'XX'], coeffs=[0.39+0.j, -1.+0.j]) */
static qv_pauli_terms parse_sparse_op(qv_pauli_reader *reader) {
  advance(reader);
  const char *call = open_bracket(reader), *list = open_bracket(reader);
  QV_ARRAY(qv_pauli_terms) words = {0};
  do {
    if (!is_at(reader, QV_PAULI_QUOTE))
      qv_pauli_fail(reader, reader->token.start, "expected a label in quotes");
    qv_pauli_terms word = parse_quoted(reader);
    QV_PUSH(&reader->arena, words, word);
  } while (accept(reader, QV_PAULI_COMMA));
  close_bracket(reader, list);
  expect(reader, QV_PAULI_COMMA, "a comma and the coefficients");
  accept(reader, QV_PAULI_COEFFS);
  list = open_bracket(reader);
  qv_pauli_terms sum = {0};
  for (size_t i = 0; i < words.count; i++) {
    if (i) expect(reader, QV_PAULI_COMMA, "a coefficient for each label");
    qv_pauli_terms term = qv_pauli_multiply(reader, parse_sum(reader), words.data[i]);
    sum = i ? qv_pauli_add(sum, term) : term;
  }
  if (is_at(reader, QV_PAULI_COMMA))
    qv_pauli_fail(reader, reader->token.start, "there are more coefficients than labels");
  close_bracket(reader, list);
  close_bracket(reader, call);
  return sum;
}

static qv_pauli_terms parse_atom(qv_pauli_reader *reader) {
  qv_pauli_token token = reader->token;
  if (token.kind == QV_PAULI_OPEN) return parse_brackets(reader);
  if (token.kind == QV_PAULI_QUOTE) return parse_quoted(reader);
  if (token.kind == QV_PAULI_SPARSE_OP) return parse_sparse_op(reader);
  qv_pauli_terms atom = qv_pauli_constant(reader, 1, token.start);
  if (token.kind == QV_PAULI_NUMBER)
    atom.first->coefficient = token.number;
  else if (token.kind == QV_PAULI_OPERATOR)
    qv_pauli_apply(reader, atom.first, token.letter, (uint64_t)creal(token.number), token.start);
  else if (token.kind == QV_PAULI_LABEL)
    apply_label(reader, atom.first, token);
  else
    qv_pauli_fail(reader, token.start, "expected a number or a Pauli word%s",
                  token.kind == QV_PAULI_END ? " before the end" : "");
  advance(reader);
  return atom;
}

/* Ledgers write -0.5 as "0.5-". */
static bool ends_number(const qv_pauli_reader *reader, qv_pauli_token sign) {
  const char *start = sign.start;
  while (start > reader->text && start[-1] && strchr("0123456789.", start[-1])) start--;
  return start < sign.start && (start == reader->text || !strchr("IXYZxyz_$", start[-1]));
}

static qv_pauli_terms parse_factor(qv_pauli_reader *reader) {
  const char *at = reader->token.start;
  bool negated = false;
  while (is_sign(reader->token)) {
    qv_pauli_token sign = advance(reader);
    negated ^= sign.kind == QV_PAULI_MINUS;
    if (sign.kind == QV_PAULI_MINUS && is_at(reader, QV_PAULI_NEWLINE) && ends_number(reader, sign))
      qv_pauli_fail(reader, sign.start,
                    "this minus could be of the number before it or of the next line; write it "
                    "before its number");
    skip_newlines(reader);
  }
  qv_pauli_terms atom = parse_atom(reader);
  return negated ? qv_pauli_multiply(reader, qv_pauli_constant(reader, -1, at), atom) : atom;
}

/* Whether a number stands at `token`, behind any signs, quotes and brackets. */
static bool leads_to_number(qv_pauli_reader *reader, qv_pauli_token token) {
  for (int i = 0; i < 4; i++)
    if (is_sign(token) || token.kind == QV_PAULI_OPEN || token.kind == QV_PAULI_QUOTE)
      token = qv_pauli_scan(reader, token.end);
  return token.kind == QV_PAULI_NUMBER;
}

typedef struct product {
  qv_pauli_terms terms;
  bool has_number, has_word, has_label;
  bool is_closed; /* a coefficient has followed its word */
} product;

/* A factor with no '*' before it must not be the next term, whose '+' was forgotten. */
static void include(qv_pauli_reader *reader, product *p, bool is_joined) {
  qv_pauli_token first = reader->token;
  bool is_number = leads_to_number(reader, first);
  bool is_label = first.kind == QV_PAULI_LABEL && first.end - first.start > 1;
  if (!is_joined && (p->is_closed || (first.kind == QV_PAULI_NUMBER && p->has_number) ||
                     (is_label && p->has_label)))
    qv_pauli_fail(reader, first.start, "expected '+', '-' or '*' before this");
  qv_pauli_terms factor = parse_factor(reader);
  is_number = is_number && qv_pauli_is_constant(factor);
  if (!is_joined && is_number && p->has_number)
    qv_pauli_fail(reader, first.start, "expected '+', '-' or '*' before this");
  p->is_closed = !is_joined && is_number && p->has_word;
  p->has_number |= is_number;
  p->has_word |= !is_number;
  p->has_label |= is_label;
  p->terms = p->terms.first ? qv_pauli_multiply(reader, p->terms, factor) : factor;
}

static void divide(qv_pauli_reader *reader, product *p) {
  const char *at = reader->token.start;
  qv_pauli_terms divisor = parse_factor(reader);
  if (!qv_pauli_is_constant(divisor) || divisor.first->coefficient == 0)
    qv_pauli_fail(reader, at, "a divisor must be a number other than 0");
  divisor.first->coefficient = 1 / divisor.first->coefficient;
  p->terms = qv_pauli_multiply(reader, p->terms, divisor);
}

/* A comma may part a word from its coefficient, in either order. */
static bool joins_by_comma(qv_pauli_reader *reader, const product *p) {
  if (!is_at(reader, QV_PAULI_COMMA) || p->has_number == p->has_word) return false;
  qv_pauli_token next = qv_pauli_scan(reader, reader->token.end);
  if (ends_line(next) || next.kind == QV_PAULI_CLOSE) return false;
  return leads_to_number(reader, next) == p->has_word;
}

/* "ZZ -0.5" is a word and its coefficient among lines like "ZZ 0.5". Alone, it may be a sum. */
static bool has_signed_coefficient(qv_pauli_reader *reader, const product *p, const char *start) {
  qv_pauli_token sign = reader->token;
  if (p->has_number || reader->depth || start != reader->line || !is_sign(sign) ||
      !strchr(" \t", sign.start[-1]))
    return false;
  qv_pauli_token number = qv_pauli_scan(reader, sign.end);
  if (number.kind != QV_PAULI_NUMBER || number.start != sign.end) return false;
  qv_pauli_token next = qv_pauli_scan(reader, number.end);
  if (!ends_line(next)) return false;
  while (next.kind == QV_PAULI_NEWLINE) next = qv_pauli_scan(reader, next.end);
  if (next.kind == QV_PAULI_END && start == reader->first_line)
    qv_pauli_fail(reader, sign.start,
                  "this could be a coefficient or a constant; write a coefficient before its word, "
                  "and a constant with a blank after its sign");
  return true;
}

static qv_pauli_terms parse_product(qv_pauli_reader *reader) {
  const char *start = reader->token.start;
  product p = {0};
  include(reader, &p, true);
  for (;;) {
    if (accept(reader, QV_PAULI_TIMES)) {
      skip_newlines(reader);
      include(reader, &p, true);
    } else if (accept(reader, QV_PAULI_DIVIDE)) {
      divide(reader, &p);
    } else if (joins_by_comma(reader, &p)) {
      advance(reader);
      include(reader, &p, false);
    } else if (is_at(reader, QV_PAULI_NUMBER) || is_at(reader, QV_PAULI_OPERATOR) ||
               is_at(reader, QV_PAULI_LABEL) || is_at(reader, QV_PAULI_OPEN) ||
               has_signed_coefficient(reader, &p, start)) {
      include(reader, &p, false);
    } else {
      return p.terms;
    }
  }
}

static qv_pauli_terms parse_sum(qv_pauli_reader *reader) {
  qv_pauli_terms sum = parse_product(reader);
  while (is_sign(reader->token)) sum = qv_pauli_add(sum, parse_product(reader));
  return sum;
}

/* What follows the header of a table of terms, such as "label,coefficient"; or all of the text. */
static const char *skip_header(const qv_pauli_reader *reader) {
  bool names_coefficients = false;
  const char *at = reader->text;
  for (; at < reader->end && *at != '\n' && *at != '\r'; at++) {
    if (strchr("0123456789([{=#*+-", *at)) return reader->text;
    names_coefficients |= reader->end - at >= 4 && strncasecmp(at, "coef", 4) == 0;
  }
  return names_coefficients && at < reader->end ? at : reader->text;
}

qv_pauli_terms qv_pauli_parse(qv_pauli_reader *reader) {
  reader->token = qv_pauli_scan(reader, skip_header(reader));
  skip_newlines(reader);
  if (is_at(reader, QV_PAULI_END))
    qv_pauli_fail(reader, reader->text, "the observable is empty; a term looks like 0.5*Z0 X1");
  reader->first_line = reader->token.start;
  qv_pauli_terms sum = {0};
  while (!is_at(reader, QV_PAULI_END)) {
    reader->line = reader->token.start;
    qv_pauli_terms line = parse_sum(reader);
    sum = sum.first ? qv_pauli_add(sum, line) : line;
    if (is_at(reader, QV_PAULI_COMMA))
      qv_pauli_fail(reader, reader->token.start,
                    "terms are joined by '+' or '-', and decimals follow a point");
    if (!ends_line(reader->token))
      qv_pauli_fail(reader, reader->token.start, "expected '+', '-' or the end of the line");
    skip_newlines(reader);
  }
  return sum;
}

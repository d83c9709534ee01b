/* The tokens of an observable. */
#include "base/error.h"
#include "pauli/reader.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { MAX_NUMBER_BYTES = 400, MAX_QUOTED_BYTES = 40 };

/* The length of `word` if it stands at `at`, and else 0. */
static size_t match(const qv_pauli_reader *reader, const char *at, const char *word) {
  if (at == reader->end || *at != *word) return 0;
  size_t length = strlen(word);
  return (size_t)(reader->end - at) >= length && memcmp(at, word, length) == 0 ? length : 0;
}

static char peek(const qv_pauli_reader *reader, const char *at) {
  return at < reader->end ? *at : (char)0;
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
static bool is_among(char c, const char *set) { return c && strchr(set, c); }

void qv_pauli_fail(qv_pauli_reader *reader, const char *at, const char *format, ...) {
  char message[400];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  qv_location place = {reader->file, 1, 1};
  for (const char *c = reader->text + match(reader, reader->text, BYTE_ORDER_MARK); c < at; c++) {
    if (*c == '\n' || (*c == '\r' && peek(reader, c + 1) != '\n'))
      place = (qv_location){reader->file, place.line + 1, 1};
    else
      place.column += (*c & 0xc0) != 0x80;
  }
  reader->status =
      qv_status_locate(qv_status_create(QV_CODE_INVALID_ARGUMENT, "%s", message), place, -1);
  longjmp(*reader->arena.out_of_memory, 1);
}

/* Of either end of Qiskit's "<SparseObservable with 2 terms on 3 qubits: ...>", or 0. */
static size_t wrapper_length(const qv_pauli_reader *reader, const char *at) {
  const char *open = reader->text + match(reader, reader->text, BYTE_ORDER_MARK);
  if (!match(reader, open, "<SparseObservable with ")) return 0;
  if (*at == '>') return at + 1 == reader->end || is_among(at[1], "\r\n");
  const char *colon = memchr(at, ':', (size_t)(reader->end - at));
  return at == open && colon ? (size_t)(colon + 1 - at) : 0;
}

static size_t blank_length(const qv_pauli_reader *reader, const char *at) {
  /* Python prints these names round what they hold, and they add nothing to it. */
  static const char *const blanks[] = {" ",
                                       "\t",
                                       "\\\r\n",
                                       "\\\n",
                                       "\xc2\xa0",
                                       BYTE_ORDER_MARK,
                                       "np.float64",
                                       "np.str_",
                                       "np.complex128",
                                       "QubitOperator:",
                                       "SparsePauliOp.from_list"};
  for (size_t i = 0; i < QV_LENGTH(blanks); i++)
    if (match(reader, at, blanks[i])) return strlen(blanks[i]);
  if (reader->depth && is_among(peek(reader, at), "\r\n")) return 1;
  if (is_among(peek(reader, at), "<>")) return wrapper_length(reader, at);
  const char *end = at;
  if (match(reader, at, "#") || match(reader, at, "//"))
    while (end < reader->end && *end != '\n' && *end != '\r') end++;
  return (size_t)(end - at);
}

static const char *skip_digits(const qv_pauli_reader *reader, const char *at) {
  while (is_digit(peek(reader, at))) at++;
  return at;
}

static qv_pauli_token scan_number(qv_pauli_reader *reader, const char *start) {
  const char *end = skip_digits(reader, start);
  if (peek(reader, end) == '.') end = skip_digits(reader, end + 1);
  if (is_among(peek(reader, end), "eE")) {
    const char *digits = end + 1 + is_among(peek(reader, end + 1), "+-");
    if (is_digit(peek(reader, digits))) end = skip_digits(reader, digits);
  }
  char copy[MAX_NUMBER_BYTES + 1];
  if (end - start > MAX_NUMBER_BYTES) qv_pauli_fail(reader, start, "this number is too long");
  *(char *)mempcpy(copy, start, (size_t)(end - start)) = 0;
  double value = strtod_l(copy, NULL, reader->c_locale);
  if (isinf(value)) qv_pauli_fail(reader, start, "this number is too large");
  bool imaginary = is_among(peek(reader, end), "ijJ");
  return (qv_pauli_token){QV_PAULI_NUMBER, start, end + imaginary, imaginary ? value * I : value,
                          0};
}

/* "0.39+0j" is one number, or "0.39+0j IZ" would be the constant 0.39. */
static qv_pauli_token scan_complex(qv_pauli_reader *reader, const char *start) {
  qv_pauli_token real = scan_number(reader, start);
  if (!is_among(peek(reader, real.end), "+-") || !is_digit(peek(reader, real.end + 1))) return real;
  qv_pauli_token part = scan_number(reader, real.end + 1);
  if (!is_letter(part.end[-1])) return real;
  /* A minus before it is the real part's alone, but the grammar will negate both. */
  bool follows_minus = start > reader->text && start[-1] == '-';
  real.number += (*real.end == '-') != follows_minus ? -part.number : part.number;
  real.end = part.end;
  return real;
}

/* Z3, Z_3, Z$3, Z(3), Z[3] or PauliZ(3). */
static bool scan_operator(qv_pauli_reader *reader, const char *start, qv_pauli_token *out_token) {
  const char *at = start + match(reader, start, "Pauli");
  if (!is_among(peek(reader, at), "IXYZxyz")) return false;
  char letter = (char)(*at++ & ~0x20), opener = peek(reader, at);
  const char *digits = at + is_among(opener, "([_$"), *end = skip_digits(reader, digits);
  if (end == digits) return false;
  double number = 0;
  for (at = digits; at < end; at++) number = (10 * number) + (*at - '0');
  if (number > UINT32_MAX) qv_pauli_fail(reader, digits, "no qubit has so large a number");
  if (peek(reader, end) == '.') qv_pauli_fail(reader, digits, "a qubit's number is an integer");
  if (is_among(opener, "([") && peek(reader, end++) != (opener == '(' ? ')' : ']')) return false;
  *out_token = (qv_pauli_token){QV_PAULI_OPERATOR, start, end, number, letter};
  return true;
}

static qv_pauli_token scan_word(qv_pauli_reader *reader, const char *start) {
  qv_pauli_token token;
  if (scan_operator(reader, start, &token)) return token;
  const char *end = start;
  while (is_among(peek(reader, end), "IXYZ")) end++;
  if (end > start && !is_letter(peek(reader, end)) && !is_digit(peek(reader, end)))
    return (qv_pauli_token){QV_PAULI_LABEL, start, end, 0, 0};
  while (is_letter(peek(reader, end)) || is_digit(peek(reader, end))) end++;
  qv_pauli_fail(reader, start,
                "'%.*s' is not a number or a Pauli word; a term looks like 0.5*Z0 X1, or 0.5*XZ",
                (int)QV_MIN(end - start, MAX_QUOTED_BYTES), start);
}

qv_pauli_token qv_pauli_scan(qv_pauli_reader *reader, const char *at) {
  static const struct {
    const char *text;
    qv_pauli_token_kind kind;
  } symbols[] = {
      {"\n", QV_PAULI_NEWLINE},     {"\r", QV_PAULI_NEWLINE}, {"+", QV_PAULI_PLUS},
      {"-", QV_PAULI_MINUS},        {"−", QV_PAULI_MINUS},    {"–", QV_PAULI_MINUS},
      {"*", QV_PAULI_TIMES},        {"@", QV_PAULI_TIMES},    {"·", QV_PAULI_TIMES},
      {"×", QV_PAULI_TIMES},        {"⊗", QV_PAULI_TIMES},    {"/", QV_PAULI_DIVIDE},
      {",", QV_PAULI_COMMA},        {":", QV_PAULI_COMMA},    {";", QV_PAULI_COMMA},
      {"(", QV_PAULI_OPEN},         {"[", QV_PAULI_OPEN},     {"{", QV_PAULI_OPEN},
      {")", QV_PAULI_CLOSE},        {"]", QV_PAULI_CLOSE},    {"}", QV_PAULI_CLOSE},
      {"'", QV_PAULI_QUOTE},        {"\"", QV_PAULI_QUOTE},   {"SparsePauliOp", QV_PAULI_SPARSE_OP},
      {"coeffs=", QV_PAULI_COEFFS},
  };
  for (size_t length; (length = blank_length(reader, at));) at += length;
  if (at == reader->end) return (qv_pauli_token){QV_PAULI_END, at, at, 0, 0};
  if (is_digit(*at) || (*at == '.' && is_digit(peek(reader, at + 1))))
    return scan_complex(reader, at);
  for (size_t i = 0; i < QV_LENGTH(symbols); i++) {
    size_t length = match(reader, at, symbols[i].text);
    if (length) return (qv_pauli_token){symbols[i].kind, at, at + length, 0, 0};
  }
  if (is_letter(*at)) return scan_word(reader, at);
  if (match(reader, at, "..."))
    qv_pauli_fail(reader, at, "terms were left out here when this was printed; print them all");
  if (*at > ' ' && *at < 0x7f)
    qv_pauli_fail(reader, at, "'%c' has no meaning in an observable", *at);
  qv_pauli_fail(reader, at, "this character has no meaning in an observable, which is UTF-8 text");
}

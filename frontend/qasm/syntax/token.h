/* The words and signs of OpenQASM. */
#ifndef QV_QASM_TOKEN_H
#define QV_QASM_TOKEN_H

#include "support/names.h"

/* Wide enough that arithmetic on int[64] and uint[64] is exact. */
__extension__ typedef __int128 qv_qasm_integer __attribute__((aligned(8)));

typedef enum qv_qasm_token_kind {
  TOKEN_END,
  TOKEN_NAME,
  TOKEN_PHYSICAL_QUBIT,
  TOKEN_INTEGER,
  TOKEN_REAL,
  TOKEN_IMAGINARY,
  TOKEN_DURATION,
  TOKEN_STRING,
  TOKEN_LEFT_PAREN,
  TOKEN_RIGHT_PAREN,
  TOKEN_LEFT_BRACKET,
  TOKEN_RIGHT_BRACKET,
  TOKEN_LEFT_BRACE,
  TOKEN_RIGHT_BRACE,
  TOKEN_SEMICOLON,
  TOKEN_COMMA,
  TOKEN_COLON,
  TOKEN_ARROW,
  TOKEN_AT,
  TOKEN_HASH,
  TOKEN_ASSIGN, /* also the compound ones */
  TOKEN_OPERATOR,
} qv_qasm_token_kind;

typedef enum qv_qasm_operator {
  OP_NONE,
  OP_CONCATENATE,
  OP_OR,
  OP_AND,
  OP_BIT_OR,
  OP_BIT_XOR,
  OP_BIT_AND,
  OP_EQUAL,
  OP_NOT_EQUAL,
  OP_LESS,
  OP_LESS_EQUAL,
  OP_GREATER,
  OP_GREATER_EQUAL,
  OP_SHIFT_LEFT,
  OP_SHIFT_RIGHT,
  OP_ADD,
  OP_SUBTRACT,
  OP_MULTIPLY,
  OP_DIVIDE,
  OP_REMAINDER,
  OP_POWER,
  OP_NOT,
  OP_BIT_NOT,
  OP_COUNT,
} qv_qasm_operator;

typedef enum qv_qasm_keyword {
  KEYWORD_NONE,
  KEYWORD_OPENQASM,
  KEYWORD_INCLUDE,
  KEYWORD_QREG,
  KEYWORD_CREG,
  KEYWORD_GATE,
  KEYWORD_OPAQUE,
  KEYWORD_MEASURE,
  KEYWORD_RESET,
  KEYWORD_BARRIER,
  KEYWORD_IF,
  /* From here on they are plain names in version 2. */
  KEYWORD_ELSE,
  KEYWORD_FOR,
  KEYWORD_IN,
  KEYWORD_WHILE,
  KEYWORD_BREAK,
  KEYWORD_CONTINUE,
  KEYWORD_END,
  KEYWORD_SWITCH,
  KEYWORD_CASE,
  KEYWORD_DEFAULT,
  KEYWORD_DEF,
  KEYWORD_RETURN,
  KEYWORD_EXTERN,
  KEYWORD_LET,
  KEYWORD_CONST,
  KEYWORD_INPUT,
  KEYWORD_OUTPUT,
  KEYWORD_READONLY,
  KEYWORD_MUTABLE,
  KEYWORD_QUBIT,
  KEYWORD_BIT,
  KEYWORD_BOOL,
  KEYWORD_INT,
  KEYWORD_UINT,
  KEYWORD_FLOAT,
  KEYWORD_ANGLE,
  KEYWORD_COMPLEX,
  KEYWORD_DURATION,
  KEYWORD_STRETCH,
  KEYWORD_ARRAY,
  KEYWORD_CTRL,
  KEYWORD_NEGCTRL,
  KEYWORD_INV,
  KEYWORD_POW,
  KEYWORD_TRUE,
  KEYWORD_FALSE,
  KEYWORD_BOX,
  KEYWORD_DELAY,
  KEYWORD_NOP,
  KEYWORD_DURATIONOF,
  KEYWORD_PRAGMA,
  KEYWORD_CAL,
  KEYWORD_DEFCAL,
  KEYWORD_DEFCALGRAMMAR,
  KEYWORD_COUNT,
} qv_qasm_keyword;

typedef struct qv_qasm_token {
  qv_qasm_token_kind kind;
  qv_qasm_operator op; /* of an operator or a compound assignment */
  qv_qasm_place place;
  const char *text; /* a string's includes its quotes */
  size_t length;
  qv_qasm_name *name;
  qv_qasm_integer integer;
  double real; /* a duration's is in seconds, and NaN if only a device knows it */
} qv_qasm_token;

void qv_qasm_keywords_install(qv_qasm_unit *unit);
const char *qv_qasm_operator_spelling(qv_qasm_operator op);

static inline bool qv_qasm_keyword_needs_version_3(uint32_t keyword) {
  return keyword >= KEYWORD_ELSE;
}

#endif

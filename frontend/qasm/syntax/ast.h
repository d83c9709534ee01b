/* The syntax tree. Lists are linked through `next`. */
#ifndef QV_QASM_AST_H
#define QV_QASM_AST_H

#include "syntax/token.h"

typedef struct qv_qasm_expression qv_qasm_expression;
typedef struct qv_qasm_statement qv_qasm_statement;

typedef struct qv_qasm_list {
  qv_qasm_expression *first;
  uint32_t count;
} qv_qasm_list;

typedef struct qv_qasm_type_syntax {
  qv_qasm_keyword keyword; /* qreg and creg become KEYWORD_QUBIT and KEYWORD_BIT */
  qv_qasm_place place;
  qv_qasm_expression *width;           /* optional */
  struct qv_qasm_type_syntax *element; /* of an array */
  qv_qasm_list dimensions;             /* of an array, unless it has a rank */
  qv_qasm_expression *rank;            /* #dim = rank */
} qv_qasm_type_syntax;

typedef enum qv_qasm_expression_kind {
  EXPRESSION_INTEGER,
  EXPRESSION_BOOL,
  EXPRESSION_REAL,
  EXPRESSION_IMAGINARY,
  EXPRESSION_DURATION,
  EXPRESSION_BITS,           /* name: the digits */
  EXPRESSION_NAME,           /* name */
  EXPRESSION_PHYSICAL_QUBIT, /* name, integer */
  EXPRESSION_UNARY,          /* op operand */
  /* Items, folded from the left, each by its `join`. A list and not a tree, so that a long sum
   * costs no depth. */
  EXPRESSION_CHAIN,
  EXPRESSION_CALL,    /* name(items) */
  EXPRESSION_CAST,    /* type(operand) */
  EXPRESSION_INDEX,   /* operand[items] */
  EXPRESSION_RANGE,   /* items: start, step and stop */
  EXPRESSION_OMITTED, /* a part of a range */
  EXPRESSION_SET,     /* {items} */
  EXPRESSION_MEASURE, /* measure operand */
} qv_qasm_expression_kind;

struct qv_qasm_expression {
  qv_qasm_expression_kind kind;
  qv_qasm_place place;
  qv_qasm_operator op;
  qv_qasm_operator join;
  qv_qasm_place join_place;
  /* From the checker: no declaration hid the built-in `name` here, whatever is declared later. */
  bool means_builtin;
  bool is_unused; /* from the checker, of a gate's parameter */
  qv_qasm_expression *next;
  qv_qasm_expression *operand;
  qv_qasm_list items;
  qv_qasm_name *name;
  union {
    qv_qasm_integer integer;
    double real;
    qv_qasm_type_syntax *type;
  };
};

typedef struct qv_qasm_modifier {
  qv_qasm_keyword keyword;
  qv_qasm_place place;
  qv_qasm_expression *argument; /* optional for ctrl and negctrl */
  struct qv_qasm_modifier *next;
} qv_qasm_modifier;

typedef struct qv_qasm_parameter {
  qv_qasm_name *name;
  qv_qasm_place place;
  qv_qasm_type_syntax *type;
  bool is_mutable;
  struct qv_qasm_parameter *next;
} qv_qasm_parameter;

typedef enum qv_qasm_statement_kind {
  STATEMENT_EMPTY,
  STATEMENT_INCLUDE,     /* name */
  STATEMENT_DECLARATION, /* [qualifier] type name [= value] */
  STATEMENT_ALIAS,       /* let name = value */
  STATEMENT_GATE,        /* gate name(arguments) operands body, all of them names */
  STATEMENT_OPAQUE,      /* the same without a body */
  STATEMENT_SUBROUTINE,  /* def name(parameters) [-> type] body */
  STATEMENT_EXTERN,      /* name */
  STATEMENT_GATE_CALL,   /* modifiers name(arguments) operands */
  STATEMENT_ASSIGNMENT,  /* target op= value, also for a measurement with an arrow */
  STATEMENT_EXPRESSION,  /* value */
  STATEMENT_RESET,       /* operands */
  STATEMENT_IDLE,        /* barrier, nop or delay[value] on operands */
  STATEMENT_BLOCK,       /* body; a box has a value too */
  STATEMENT_IF,          /* if (value) body [else otherwise] */
  STATEMENT_SWITCH,      /* switch (value), with the cases as its body */
  STATEMENT_CASE,        /* case arguments body; the default has none */
  STATEMENT_FOR,         /* for [type] name in value body */
  STATEMENT_WHILE,       /* while (value) body */
  STATEMENT_BREAK,
  STATEMENT_CONTINUE,
  STATEMENT_RETURN, /* [value] */
  STATEMENT_END,
} qv_qasm_statement_kind;

struct qv_qasm_statement {
  qv_qasm_statement_kind kind;
  qv_qasm_place place;
  qv_qasm_statement *next;
  qv_qasm_name *name;
  qv_qasm_place name_place;
  qv_qasm_keyword qualifier;
  qv_qasm_operator op;
  qv_qasm_type_syntax *type;
  qv_qasm_expression *target, *value;
  qv_qasm_list arguments, operands;
  qv_qasm_modifier *modifiers;
  qv_qasm_parameter *parameters;
  qv_qasm_statement *body, *otherwise;

  /* The checker fills these in. */
  const struct qv_qasm_gate *gate; /* the one that `name` meant here, whatever is defined later */
  bool may_exit_early;             /* of a loop */
};

#endif

/* What staging knows of an op before it runs: its meaning, its effects and the values it reads. */
#ifndef QV_CATALYST_STAGE_FACTS_H
#define QV_CATALYST_STAGE_FACTS_H

#include "dialect/ops.h"

typedef enum qv_opcode {
  QV_CODE_OTHER,
  QV_CODE_CONSTANT,
  QV_CODE_TAPE, /* its `detail` is a qv_op_class */

  QV_CODE_FOR,
  QV_CODE_WHILE,
  QV_CODE_IF,
  QV_CODE_SWITCH,

  QV_CODE_RESHAPE, /* the same elements in the same order */
  QV_CODE_SPLAT,
  QV_CODE_FROM_ELEMENTS,
  QV_CODE_EXTRACT,
  QV_CODE_EXTRACT_SLICE,
  QV_CODE_INSERT,
  QV_CODE_INSERT_SLICE,
  QV_CODE_CONCAT,
  QV_CODE_STRUCTURED, /* linalg.generic and the named ops like it */
  QV_CODE_LOOP_INDEX,

  /* From here on they act on each element alone. */
  QV_CODE_SELECT,
  QV_CODE_SIGNEDNESS,
  QV_CODE_INTEGER,    /* `detail` is a qv_integer_op */
  QV_CODE_OPERATOR,   /* a qv_operator */
  QV_CODE_REAL,       /* a qv_real_op */
  QV_CODE_COMPLEX,    /* a qv_complex_op */
  QV_CODE_ELEMENTWISE /* any other op of arith, math or complex */
} qv_opcode;

typedef enum qv_integer_op {
  QV_INTEGER_ADD,
  QV_INTEGER_SUB,
  QV_INTEGER_MUL,
  QV_INTEGER_AND,
  QV_INTEGER_OR,
  QV_INTEGER_XOR,
  QV_INTEGER_MIN_SIGNED,
  QV_INTEGER_MAX_SIGNED,
  QV_INTEGER_MIN_UNSIGNED,
  QV_INTEGER_MAX_UNSIGNED,
  QV_INTEGER_SHIFT_LEFT,
  QV_INTEGER_SHIFT_SIGNED,
  QV_INTEGER_SHIFT_UNSIGNED,
  QV_INTEGER_COMPARE,
  QV_INTEGER_ABS,
  QV_INTEGER_POPULATION,
  QV_INTEGER_CAST_SIGNED,
  QV_INTEGER_CAST_UNSIGNED,
  /* From here on they can trap. */
  QV_INTEGER_DIV_SIGNED,
  QV_INTEGER_REM_SIGNED,
  QV_INTEGER_DIV_UNSIGNED,
  QV_INTEGER_REM_UNSIGNED,
  QV_INTEGER_DIV_FLOOR,
  QV_INTEGER_DIV_CEIL,
} qv_integer_op;

typedef enum qv_real_op {
  QV_REAL_COMPARE,
  QV_REAL_RESIZE,
  QV_REAL_FROM_SIGNED,
  QV_REAL_FROM_UNSIGNED,
  QV_REAL_TO_SIGNED,
  QV_REAL_TO_UNSIGNED,
  QV_REAL_RSQRT,
  /* These have no operator, so they are only folded. */
  QV_REAL_ROUND,
  QV_REAL_ROUND_EVEN,
  QV_REAL_TANH,
  QV_REAL_LOG1P,
  QV_REAL_EXPM1,
} qv_real_op;

typedef enum qv_complex_op {
  QV_COMPLEX_CREATE,
  QV_COMPLEX_RE,
  QV_COMPLEX_IM,
  QV_COMPLEX_ADD,
  QV_COMPLEX_SUB,
  QV_COMPLEX_MUL,
  QV_COMPLEX_DIV,
  QV_COMPLEX_NEG,
  QV_COMPLEX_CONJ,
  QV_COMPLEX_EXP,
} qv_complex_op;

/* The flags cover the ops in its regions too. */
typedef struct qv_op_facts {
  qv_opcode code;
  int detail;
  bool has_tape_op;
  bool has_effect; /* other than on a tape */
  bool may_trap;   /* or hang, if it runs where the program would not run it */
  /* The values from outside that its regions read. */
  const MlirValue *captures;
  size_t capture_count;
} qv_op_facts;

/* Zero is empty. It remembers ops by their addresses, so it must not outlast one. */
typedef struct qv_fact_table {
  qv_map by_name, by_op;
  QV_ARRAY(qv_op_facts) facts;
} qv_fact_table;

qv_op_facts qv_facts_of(qv_fact_table *table, const qv_ops *ops, MlirOperation op);
void qv_fact_table_clear(qv_fact_table *table);

#endif

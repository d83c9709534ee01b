/* Arithmetic on a row's parameters and on outcomes. Equal expressions have one number, and what is
 * known is folded, so that a condition which cannot hold is seen to be QV_NEVER. */
#ifndef QV_DYNAMIC_EXPRESSIONS_H
#define QV_DYNAMIC_EXPRESSIONS_H

#include "base/memo.h"
#include "program/program.h"

/* The constants 0 and 1. */
enum { QV_NEVER, QV_ALWAYS };

typedef struct qv_expression {
  qv_node node;   /* a QV_NODE_BIT is outcome number `a` */
  uint32_t needs; /* this many outcomes must be known */
  uint32_t depth; /* of the operations above the stored expressions */
  bool is_bit;    /* 0 or 1 */
  /* A branch keeps it as it keeps an outcome, so a long chain is not computed anew in each round.
   */
  bool is_stored;
  uint32_t stamp; /* of the last visit that listed it */
  uint32_t copy;  /* the visitor's own */
  uint32_t slot;  /* 1 + its place among a branch's bits or the rows' parameters, or 0 */
} qv_expression;

typedef struct qv_expressions {
  qv_arena *arena;
  qv_memo memo;
  QV_ARRAY(qv_expression) all;
  uint32_t stamp;
  QV_ARRAY(qv_value) listed, stack;
} qv_expressions;

void qv_expressions_start(qv_expressions *pool, qv_arena *arena);

/* A constant, a parameter or an outcome. */
qv_value qv_express(qv_expressions *pool, qv_node leaf);
qv_value qv_express_constant(qv_expressions *pool, double constant);
qv_value qv_express_operation(qv_expressions *pool, qv_operator op, qv_value a, qv_value b);

/* 1 where the value is not 0. The others take bits. */
qv_value qv_express_truth(qv_expressions *pool, qv_value value);
qv_value qv_express_not(qv_expressions *pool, qv_value bit);
qv_value qv_express_and(qv_expressions *pool, qv_value a, qv_value b);
qv_value qv_express_xor(qv_expressions *pool, qv_value a, qv_value b);
qv_value qv_express_choice(qv_expressions *pool, qv_value condition, qv_value then,
                           qv_value otherwise);

bool qv_is_surely_finite(const qv_expressions *pool, qv_value value);

/* Where a listing does not go on to the operands. */
typedef enum qv_frontier { QV_AT_LEAVES, QV_AT_STORED, QV_AT_SLOTS } qv_frontier;

static inline void qv_expressions_begin_visit(qv_expressions *pool) { pool->stamp++; }

/* Sets `listed` to what the value is made of and this visit has not listed yet, operands first. */
void qv_expressions_list(qv_expressions *pool, qv_value value, qv_frontier frontier);

#endif

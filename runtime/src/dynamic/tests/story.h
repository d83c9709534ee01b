/* A plain dynamic circuit for tests. It becomes a program, and a reference that shares no code with
 * the runtime follows each outcome of each of its measurements and resets. */
#ifndef QV_DYNAMIC_TESTS_STORY_H
#define QV_DYNAMIC_TESTS_STORY_H

#include "question.h"

enum { STORY_MAX_ACTS = 160 };

typedef enum act_kind {
  ACT_GATE,
  ACT_SHIFTED_GATE, /* the formula is added to its first angle */
  ACT_MEASURE,
  ACT_OUTCOME, /* a measurement into a value, which is then written to the bit */
  ACT_RESET,
  ACT_WRITE,
  ACT_IF,
  ACT_END_IF,
} act_kind;

typedef enum formula_kind {
  FORMULA_BIT,       /* a */
  FORMULA_REGISTER,  /* a + 2 b == constant */
  FORMULA_PARITY,    /* fmod(a + b, 2) */
  FORMULA_PARAMETER, /* constant < the parameter */
  FORMULA_MIXED,     /* a * the parameter */
  FORMULA_KINDS
} formula_kind;

typedef struct act {
  act_kind kind;
  uint32_t gate, qubit, bit;
  formula_kind formula;
  uint32_t a, b, parameter, constant;
} act;

/* It has a bit for each qubit. */
typedef struct story {
  test_circuit circuit; /* the prepared state, and the gates that acts name */
  act acts[STORY_MAX_ACTS];
  size_t act_count;
} story;

/* With up to `forks` measurements and resets before its last gate. */
story story_at_random(uint64_t *seed, uint32_t qubits, size_t forks);
qv_program *story_program(const story *s);

/* Sets a result that names no qubits to the story's result bits. */
void story_choose_bits(const story *s, asked_result *result);

/* A question's values, side by side. The state is of a story without forks. */
void story_answer(const story *s, const question *q, const double *row, double *out);

#endif

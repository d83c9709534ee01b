/* The kernel that the PTX writer makes, as the emulator runs it. It knows only that writer's lines.
 */
#ifndef QV_CUDA_ENGINE_EMULATOR_PTX_H
#define QV_CUDA_ENGINE_EMULATOR_PTX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An opcode's first word, in the order of the alphabet. */
typedef enum qv_ptx_verb {
  PTX_ABS,
  PTX_ADD,
  PTX_AND,
  PTX_BAR,
  PTX_BRA,
  PTX_CALL,
  PTX_COPYSIGN,
  PTX_CVT,
  PTX_CVTA,
  PTX_DIV,
  PTX_EXIT,
  PTX_FMA,
  PTX_LD,
  PTX_MAD,
  PTX_MAX,
  PTX_MIN,
  PTX_MOV,
  PTX_MUL,
  PTX_NEG,
  PTX_NOT,
  PTX_OR,
  PTX_POPC,
  PTX_RCP,
  PTX_RET,
  PTX_RSQRT,
  PTX_SELP,
  PTX_SETP,
  PTX_SHFL,
  PTX_SHL,
  PTX_SHR,
  PTX_ST,
  PTX_SUB,
  PTX_TESTP,
  PTX_XOR,
  PTX_VERB_COUNT
} qv_ptx_verb;

/* Every operand is one of a thread's values: these first, and then registers and constants. */
enum {
  PTX_TRUE,
  PTX_THREAD,
  PTX_Y,
  PTX_BLOCK,
  PTX_ROUND,
  PTX_SHARED,
  PTX_CALL_ADDRESS,
  PTX_CIS,
  PTX_LISTS,
  PTX_FIRST_OWN
};

typedef struct qv_ptx_instruction {
  qv_ptx_verb verb;
  uint8_t bytes; /* of its last type; 0 for a predicate */
  bool is_real, is_wide, is_shared, is_of_warp, is_negated;
  char relation;                /* a comparison's first letter */
  uint32_t guard, count, of[6]; /* a list's elements and an address's offset count as operands */
  uint32_t target;              /* a branch's instruction, or a call's part */
} qv_ptx_instruction;

typedef struct qv_ptx_program {
  qv_ptx_instruction *instructions;
  uint64_t *values; /* with which a thread starts */
  uint16_t *lists;
  uint32_t value_count, threads, joined;
} qv_ptx_program;

/* NULL if the text has anything else, or calls a function that it lacks. */
qv_ptx_program *qv_emulator_read_ptx(const char *text);
void qv_emulator_drop_ptx(qv_ptx_program *program);

/* What this thread's next launches of the kernel named QV_PTX_KERNEL run. Each y of a block
 * is launched as a block, with so much shared memory. */
void qv_emulator_choose_ptx(const qv_ptx_program *program, uint32_t shared_bytes);

/* The number of the part with this name, or -1. */
int qv_emulator_find_part(const char *name);

#ifdef __cplusplus
}
#endif

#endif

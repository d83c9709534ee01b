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

/* X(number, the first word of the opcode) */
#define QV_PTX_VERBS(X)                                                                            \
  X(PTX_ABS, "abs")                                                                                \
  X(PTX_ADD, "add")                                                                                \
  X(PTX_AND, "and") X(PTX_BAR, "bar") X(PTX_BRA, "bra") X(PTX_CALL, "call")                        \
      X(PTX_COPYSIGN, "copysign") X(PTX_CVT, "cvt") X(PTX_CVTA, "cvta") X(PTX_DIV, "div")          \
          X(PTX_EXIT, "exit") X(PTX_FMA, "fma") X(PTX_LD, "ld") X(PTX_MAD, "mad")                  \
              X(PTX_MAX, "max") X(PTX_MIN, "min") X(PTX_MOV, "mov") X(PTX_MUL, "mul")              \
                  X(PTX_NEG, "neg") X(PTX_NOT, "not") X(PTX_OR, "or") X(PTX_POPC, "popc")          \
                      X(PTX_RET, "ret") X(PTX_RSQRT, "rsqrt") X(PTX_SELP, "selp")                  \
                          X(PTX_SETP, "setp") X(PTX_SHFL, "shfl") X(PTX_SHL, "shl")                \
                              X(PTX_SHR, "shr") X(PTX_ST, "st") X(PTX_SUB, "sub")                  \
                                  X(PTX_TESTP, "testp") X(PTX_XOR, "xor")

#define QV_PTX_VERB_NUMBER(number, word) number,
typedef enum qv_ptx_verb { QV_PTX_VERBS(QV_PTX_VERB_NUMBER) PTX_VERB_COUNT } qv_ptx_verb;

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

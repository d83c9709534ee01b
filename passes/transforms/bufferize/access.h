/* What ops do to buffers, and who owns a buffer. */
#ifndef QV_PASSES_BUFFERIZE_ACCESS_H
#define QV_PASSES_BUFFERIZE_ACCESS_H

#include "transforms/bufferize/steps.h"

enum {
  QV_READS = 1,
  QV_WRITES = 2,
  QV_COVERS = 4,  /* it writes every element */
  QV_YIELDS = 8,  /* it ends the block, and hands the buffer on */
  QV_ESCAPES = 16 /* it may free the buffer, keep it, or make an alias that is no view */
};

/* Those flags for one operand; none for what is no buffer, or is only measured or viewed. */
unsigned qv_access_of(const qv_bufferizer *self, MlirOperation op, size_t operand);

/* Whether the op may reach arguments and globals that are not among its operands. */
bool qv_has_hidden_access(MlirOperation op);

/* The map by which a linalg op visits each element of the operand once; else null. */
MlirAttribute qv_permutation_of(MlirOperation op, size_t operand);

/* The uses of a root, through all its views. */
typedef struct qv_usage {
  MlirOperation first, last; /* in the root's block; null if it is unused */
  unsigned access;           /* of all uses together */
  bool is_owned;             /* its block must free it, or yield it */
  bool is_unaliased;         /* nothing reaches it but through its views */
} qv_usage;

qv_usage qv_usage_of(qv_bufferizer *self, const qv_function_facts *function, MlirValue root);

/* Whether the value is an argument that came as a tensor, so that nothing writes it. */
bool qv_is_tensor_argument(const qv_function_facts *function, MlirValue value);

#endif

/* What ops do to buffers, and who owns a buffer. */
#ifndef QV_PASSES_BUFFERIZE_ACCESS_H
#define QV_PASSES_BUFFERIZE_ACCESS_H

#include "transforms/bufferize/steps.h"

enum {
  QV_READS = 1,
  QV_WRITES = 2,
  QV_COVERS = 4,     /* it writes every element */
  QV_YIELDS = 8,     /* it ends the block, and hands the buffer on */
  QV_ESCAPES = 16,   /* the buffer is freed, or gets a name that is no view of it */
  QV_OPAQUE = 32,    /* it escapes to an op that is not understood */
  QV_ADDRESSED = 64, /* it escapes to one that only serves to free it, in IR that came on memrefs */
  QV_OVERWRITES = QV_WRITES | QV_COVERS,
  QV_UPDATES = QV_READS | QV_WRITES
};

/* Those flags for one operand; none for what is no buffer, or is only measured or viewed. */
unsigned qv_access_of(const qv_bufferizer *self, MlirOperation op, size_t operand);

/* The same for a linalg op, on tensors too. */
unsigned qv_linalg_access(MlirOperation op, size_t operand);

/* Whether a qv op overwrites the operand, rather than reading it. */
bool qv_is_destination(const qv_bufferizer *self, MlirOperation op, size_t operand);

/* Whether the op may reach arguments and globals that are not among its operands. */
bool qv_has_hidden_access(MlirOperation op);

/* The map by which a linalg op visits each element of the operand once; else null. */
MlirAttribute qv_permutation_of(MlirOperation op, size_t operand);

/* The uses of a root, through all its views. */
typedef struct qv_usage {
  MlirOperation first, last; /* in the root's block; null if it is unused */
  MlirOperation last_access; /* the same, but for views and extents */
  int64_t count;
  unsigned access;   /* of all uses together */
  bool is_owned;     /* its block must free it, or yield it */
  bool is_unaliased; /* nothing reaches it but through its views */
} qv_usage;

qv_usage qv_usage_of(qv_bufferizer *self, const qv_function_facts *function, MlirValue root);

/* `access` is an op of the root's block. */
void qv_usage_extend(qv_usage *usage, MlirOperation access);

/* Each root's usage as it was when first asked for. Zero is empty. */
typedef struct qv_usage_cache {
  QV_ARRAY(qv_usage) usages;
  qv_map of_root;
} qv_usage_cache;

/* The pointer holds until the next call. */
qv_usage *qv_usage_cached(qv_usage_cache *cache, qv_bufferizer *self,
                          const qv_function_facts *function, MlirValue root);
void qv_usage_forget(qv_usage_cache *cache, MlirValue root);
void qv_usage_cache_clear(qv_usage_cache *cache);

/* Null unless the value is one of the function's parameters, and these are known. */
const qv_parameter *qv_parameter_of(const qv_function_facts *function, MlirValue value);

/* Whether a root is an argument or a result of a loop or a branch. */
bool qv_is_carried(MlirValue root);

/* Whether a root is a buffer of the function's own: allocated, carried, or returned to it. */
bool qv_is_local(const qv_bufferizer *self, MlirValue root);

#endif

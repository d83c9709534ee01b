/* The steps of --qv-bufferize, and what they know of the module's functions. */
#ifndef QV_PASSES_BUFFERIZE_STEPS_H
#define QV_PASSES_BUFFERIZE_STEPS_H

#include "support/map.h"
#include "transforms/bufferize/box.h"

typedef struct qv_function_facts {
  MlirOperation op;
  MlirType type; /* as it came */
  bool is_circuit;
  bool has_tensors; /* as it came, in its type or its body */
  bool is_internal; /* private, defined, and only ever called: its type is ours to choose */
} qv_function_facts;

typedef struct qv_bufferizer {
  QV_ARRAY(qv_function_facts) functions;
  qv_map function_of_name;
  /* How many more ops and uses the analyses may visit. It keeps their time linear. */
  int64_t fuel;
} qv_bufferizer;

/* functions.c. The first reports what cannot be bufferized. */
bool qv_functions_survey(qv_bufferizer *self, MlirOperation module);
qv_function_facts *qv_function_named(const qv_bufferizer *self, MlirAttribute symbol);
qv_function_facts *qv_callee_of(const qv_bufferizer *self, MlirOperation call);

/* Whether the caller provides that result's buffer. These follow the arguments, in order. */
bool qv_is_out_parameter(const qv_function_facts *function, size_t result);

/* How many of the last operands of a qv op are destinations. */
size_t qv_destination_count(const qv_bufferizer *self, MlirOperation op);

/* splats.c: gives each op that writes a tensor.empty or a splat one of its own. */
void qv_separate_splats(MlirOperation function);

/* boundary.c: puts the function's type, its calls and its qv ops on memrefs. */
bool qv_convert_boundary(const qv_bufferizer *self, const qv_function_facts *function);

/* carried.c: takes the memrefs out of loops' and branches' results. One whose extents may change
 * stays, as a fresh buffer that its receiver owns. The function must treat them as values. */
void qv_settle_carried(MlirOperation function);

/* retype.c: puts a view of another layout in the place of `old`. It must dominate the uses. */
bool qv_can_retype(MlirValue old, MlirType type);
void qv_retype(MlirValue old, MlirValue view);

/* The type that a view would have of a source of that type; null if it would be invalid. */
MlirType qv_view_type(MlirOperation view, MlirType source_type);

/* coalesce.c and dead_stores.c: true if they changed anything. */
bool qv_coalesce(qv_bufferizer *self, const qv_function_facts *function);
bool qv_drop_dead_stores(qv_bufferizer *self, const qv_function_facts *function);

/* lifetime.c: moves temporaries out of loops or onto the stack, and frees the rest. */
void qv_place_buffers(qv_bufferizer *self, const qv_function_facts *function);

#endif

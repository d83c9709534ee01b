/* The steps of --qv-bufferize, and what they know of the module's functions. */
#ifndef QV_PASSES_BUFFERIZE_STEPS_H
#define QV_PASSES_BUFFERIZE_STEPS_H

#include "support/map.h"
#include "support/types.h"
#include "transforms/bufferize/box.h"

/* Each change can open the way for another, but few programs need more than three rounds. */
enum { QV_MAX_ROUNDS = 16 };

typedef struct qv_parameter {
  unsigned access;  /* what a call does to a buffer there, in the flags of access.h */
  bool is_isolated; /* no call passes a buffer that is written through another name meanwhile */
} qv_parameter;

typedef struct qv_function_facts {
  MlirOperation op;
  MlirType type; /* as it came */
  bool is_circuit;
  bool is_structured; /* one block that ends in a return; false for a circuit */
  bool has_tensors;   /* as it came, in its type or its body */
  bool is_internal;   /* private, defined, and only ever called: its type is ours to choose */
  bool is_recursive;  /* or called by one that is */
  bool returns_fresh; /* its caller owns each buffer that it returns */
  QV_ARRAY(qv_parameter) parameters; /* of its type on memrefs; none until they are known */
} qv_function_facts;

typedef struct qv_bufferizer {
  MlirOperation module;
  QV_ARRAY(qv_function_facts) functions; /* callers first, then the recursive ones */
  qv_map function_of_name;
  MlirSymbolTable symbols; /* for globals */
  /* How many more ops and uses the analyses may visit. It keeps their time linear. */
  int64_t fuel;
} qv_bufferizer;

/* The body may not change the list. */
#define QV_EACH_FUNCTION(function, self)                                                           \
  /* NOLINTNEXTLINE(bugprone-macro-parentheses): a declared name takes none */                     \
  for (qv_function_facts *function = (self)->functions.items;                                      \
       (function) && (function) < (self)->functions.items + (self)->functions.count; (function)++)

/* functions.c. The first reports what cannot be bufferized. */
bool qv_functions_survey(qv_bufferizer *self);
void qv_functions_clear(qv_bufferizer *self);
qv_function_facts *qv_callee_of(const qv_bufferizer *self, MlirOperation call);

/* Null for a function of a nested module. */
qv_function_facts *qv_function_of(const qv_bufferizer *self, MlirOperation function);

/* The calls of each function, in the functions' order. */
qv_op_list *qv_calls_collect(const qv_bufferizer *self);
void qv_calls_add(const qv_bufferizer *self, const qv_function_facts *caller, qv_op_list *lists);
void qv_calls_free(const qv_bufferizer *self, qv_op_list *lists);

/* Of a function or a call whose lists of arguments and results are about to change. */
void qv_drop_signature_attributes(MlirOperation op);

/* inline.c: inlines the callees that could not work in place. True if there were any. */
bool qv_inline_updaters(qv_bufferizer *self);

/* destinations.c: gives each op that writes a tensor one that it may write. */
void qv_prepare_destinations(MlirOperation function);
bool qv_inserts_into(MlirOperation op, size_t operand);

/* boundary.c: puts the function's type, its calls and its qv ops on memrefs. */
bool qv_convert_boundary(const qv_bufferizer *self, qv_function_facts *function);

/* carried.c: takes the memrefs out of loops' and branches' results. One whose extents may change
 * stays, as a fresh buffer that its receiver owns. The function must treat them as values. */
void qv_settle_carried(MlirOperation function);

/* retype.c: puts a view of another layout in the place of `old`. It must dominate the uses. */
bool qv_can_retype(MlirValue old, MlirType type);
void qv_retype(MlirValue old, MlirValue view);

/* The type that a view would have of a source of that type; null if it would be invalid. */
MlirType qv_view_type(MlirOperation view, MlirType source_type);

/* layouts.c: gives an internal function's parameters the layouts that all its calls agree on. */
void qv_narrow_parameters(const qv_function_facts *function, const qv_op_list *calls);

/* A qv op takes any layout, so it needs no cast to one. */
void qv_strip_needless_casts(MlirOperation function);

/* coalesce.c: removes the copies that it can, and with dead_stores.c the writes that nothing reads.
 * True if any went. */
bool qv_coalesce(qv_bufferizer *self, const qv_function_facts *function);
bool qv_drop_dead_stores(qv_bufferizer *self, const qv_function_facts *function);

/* Lets an element-wise op write over an input that is not needed again. */
void qv_reuse_inputs(qv_bufferizer *self, const qv_function_facts *function);

/* lifetime.c: moves temporaries out of loops or onto the stack, and frees the rest. */
void qv_place_buffers(qv_bufferizer *self, const qv_function_facts *function);

/* Turns the heap temporaries of a placed function into parameters, which its calls allocate. Its
 * callers must be placed later. */
void qv_borrow_temporaries(qv_function_facts *function, const qv_op_list *calls);

/* For functions that came on memrefs. */

/* callees.c: learns what each does to its parameters, and lets it write where its result goes. True
 * if it changed any. */
bool qv_prepare_callees(qv_bufferizer *self);

/* ownership.c: removes clones and the deallocations of local buffers. False, with the function
 * spoilt, unless it is then provably right to settle what it carries. */
bool qv_strip_ownership(qv_bufferizer *self, const qv_function_facts *function);

/* values.c: that proof, given whether the function freed buffers under their carried names in
 * every case, and not only where a flag said that it owned them. */
bool qv_carries_values(qv_bufferizer *self, const qv_function_facts *function, bool freed_carried);

/* mend.c: removes copies from the function, or else returns false and leaves it as it is. */
bool qv_mend(qv_bufferizer *self, const qv_function_facts *function);

/* globals.c. The value of a root that is a constant global; else null. */
MlirAttribute qv_constant_of(const qv_bufferizer *self, MlirValue root);
void qv_splats_to_fills(const qv_bufferizer *self, MlirOperation function);
void qv_drop_unused_constants(MlirOperation module);

#endif

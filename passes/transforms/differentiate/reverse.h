/* Reverse-mode differentiation of upstream's ops on tensors, and of circuits.
 *
 * A value is *varied* if it depends on a variable. Its *adjoint* has its type, and is the
 * derivative of the sweep's target by it; a complex one holds those by the two parts. A rule takes
 * an op whose results have their whole adjoints, and adds to those of the values that it uses. */
#ifndef QV_PASSES_TRANSFORMS_DIFFERENTIATE_REVERSE_H
#define QV_PASSES_TRANSFORMS_DIFFERENTIATE_REVERSE_H

#include "transforms/batch/body.h"
#include "transforms/batch/callees.h"
#include "transforms/stablehlo/numbers.h"
#include "transforms/stablehlo/tensors.h"

typedef struct qv_reverser {
  qv_callees *callees;
  qv_map *derived; /* from a circuit and a name to an index of `circuits` */
  qv_op_list *circuits;
  qv_builder builder; /* where the reverse code goes */
  int64_t sweeps;     /* how often that code runs for one run of the ops at hand */
  qv_map is_varied, adjoint_index;
  qv_value_list adjoints;
  size_t varied_count;
} qv_reverser;

/* A run of ops in one block. */
typedef struct qv_op_range {
  MlirOperation before; /* its first op's predecessor */
  MlirOperation end;    /* null at the block's end */
} qv_op_range;

/* Starts a range for the ops that the builder emits next. */
qv_op_range qv_range_open(qv_builder builder);

/* The caller frees the list. */
qv_op_list qv_range_list(qv_op_range range);

/* varied.c */

bool qv_is_varied(const qv_reverser *self, MlirValue value);

/* Only a float or a complex number can be. */
void qv_set_varied(qv_reverser *self, MlirValue value, bool is_varied);

/* Finds the varied values among those that new ops define. False after an error. */
bool qv_mark_varied(qv_reverser *self, const qv_op_list *ops);

/* The varied values from outside an op that its regions use, each once. The caller frees them. */
qv_value_list qv_varied_captures(const qv_reverser *self, MlirOperation op);

/* adjoints.c: a null adjoint is zero. */

MlirValue qv_adjoint(const qv_reverser *self, MlirValue value);
void qv_set_adjoint(qv_reverser *self, MlirValue value, MlirValue adjoint);
MlirValue qv_emit_zeros_like(qv_builder builder, MlirValue value);
MlirValue qv_adjoint_or_zeros(qv_reverser *self, MlirValue value);

/* Does nothing for a value that is not varied. */
void qv_accumulate(qv_reverser *self, MlirValue value, MlirValue contribution);

/* The sum of two scalars or tensors, which takes the place of `sum` once it is bufferized. */
MlirValue qv_emit_added(qv_builder builder, MlirValue sum, MlirValue term);

/* reverse.c: each is false after an error. */

/* Applies the rules to marked ops, from the last to the first. */
bool qv_reverse_ops(qv_reverser *self, const qv_op_list *ops);

/* Computes a region of `op` again at the builder, from `arguments`, and reverses that copy with
 * `cotangents` as the adjoints of what it yields. `out_copies` may be NULL. */
bool qv_reverse_region(qv_reverser *self, MlirOperation op, intptr_t region,
                       const MlirValue *arguments, const MlirValue *cotangents,
                       qv_op_list *out_copies);

/* Reverses, in place of `op`, the simpler ops that `emit` builds for the same results. */
typedef void qv_unfolding(qv_builder builder, MlirOperation op, MlirValue *out_results);
bool qv_reverse_unfolded(qv_reverser *self, MlirOperation op, qv_unfolding *emit);

bool qv_fail_to_reverse(MlirOperation op);

/* The rules. */
typedef bool qv_reverse_rule(qv_reverser *self, MlirOperation op);
qv_reverse_rule qv_reverse_scalar, qv_reverse_layout, qv_reverse_structured, qv_reverse_for,
    qv_reverse_if, qv_reverse_circuit;

/* unfold.c */
qv_unfolding qv_unfold_elementwise, qv_unfold_structured, qv_unfold_switch, qv_unfold_while;

/* prune.c: erases the ops in `root` that have no effect and no use, and linalg's unread inputs. */
void qv_prune(qv_callees *callees, MlirOperation root);

#endif

/* The rules for the ops that are not element-wise. ops.c has checked that the operands and results
 * are tensors of numbers, and as many as its table says; afterwards it checks that a rule's values
 * have the types of the op's results. */
#ifndef QV_PASSES_TRANSFORMS_STABLEHLO_RULES_H
#define QV_PASSES_TRANSFORMS_STABLEHLO_RULES_H

#include "transforms/stablehlo/numbers.h"
#include "transforms/stablehlo/tensors.h"

/* Emits a value for each result, or returns false after an error. */
typedef bool qv_rule(qv_builder builder, MlirOperation op, MlirValue *out_results);

/* shape.c */
qv_rule qv_lower_constant, qv_lower_iota, qv_lower_reshape, qv_lower_broadcast, qv_lower_transpose,
    qv_lower_reverse, qv_lower_bitcast, qv_lower_dimension_size, qv_lower_dynamic_reshape;

/* slice.c */
qv_rule qv_lower_slice, qv_lower_dynamic_slice, qv_lower_update_slice, qv_lower_concatenate,
    qv_lower_pad;

/* control.c */
qv_rule qv_lower_while, qv_lower_branches, qv_lower_barrier;

/* reduce.c */
qv_rule qv_lower_reduce, qv_lower_reduce_window;

/* sort.c */
qv_rule qv_lower_sort, qv_lower_top_k;

/* Each has a file of its name. */
qv_rule qv_lower_gather, qv_lower_dot, qv_lower_convolution;

/* What is added before, after and between the elements of each axis. The ends may be negative. */
typedef struct qv_padding {
  qv_list low, high, interior;
} qv_padding;

/* For a tensor of static shape. False after an error at `op`. */
bool qv_emit_padded(qv_builder builder, MlirOperation op, MlirValue tensor, MlirValue scalar,
                    const qv_padding *padding, MlirValue *out_padded);

/* How many windows fit along an extent. */
int64_t qv_window_count(int64_t extent, int64_t size, int64_t stride, int64_t dilation);

static inline bool qv_is_integer_kind(qv_kind kind) {
  return kind == QV_SIGNED || kind == QV_UNSIGNED;
}

#endif

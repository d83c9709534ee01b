/* Builds whole tensors with upstream's tensor and linalg ops. */
#ifndef QV_PASSES_TRANSFORMS_STABLEHLO_TENSORS_H
#define QV_PASSES_TRANSFORMS_STABLEHLO_TENSORS_H

#include "transforms/stablehlo/op.h"

/* A tensor's shape. */
typedef struct qv_shape {
  int64_t rank;
  qv_index sizes[QV_MAX_RANK];
} qv_shape;

MlirType qv_shape_type(const qv_shape *shape, MlirType element);

/* It emits nothing for a static shape, so that may be of a value that is defined later. */
qv_shape qv_shape_of(qv_builder builder, MlirValue tensor);

static inline void qv_shape_add(qv_shape *shape, int64_t extent) {
  shape->sizes[shape->rank++] = (qv_index){.constant = extent};
}

/* Whether it has exactly one element. */
bool qv_shape_is_single(const qv_shape *shape);

MlirValue qv_emit_empty(qv_builder builder, const qv_shape *shape, MlirType element);
MlirValue qv_emit_fill(qv_builder builder, const qv_shape *shape, MlirValue scalar);

/* The scalar that all elements of a tensor are known to equal; or else null. */
MlirValue qv_emit_uniform(qv_builder builder, MlirValue tensor);

/* The tensor of rank 0 that holds a scalar. */
MlirValue qv_emit_boxed(qv_builder builder, MlirValue scalar);

/* Both shapes are static, and have the same number of elements. */
MlirValue qv_emit_reshape(qv_builder builder, MlirValue tensor, const qv_shape *shape);

/* Axis i of the result is axis order[i] of `tensor`. */
MlirValue qv_emit_transpose(qv_builder builder, MlirValue tensor, const qv_list *order);

/* A window of `tensor`, with `shape`, which differs from the window's only in axes of size 1. */
MlirValue qv_emit_window(qv_builder builder, MlirValue tensor, const qv_window_axis *window,
                         const qv_shape *shape);

/* A linalg op. Each operand's map lists the loop that runs along each of its axes, or -1 for 0.
 * A loop that is not in the last operand's map reduces. */
typedef struct qv_loops {
  const char *name;             /* null for linalg.generic */
  MlirNamedAttribute attribute; /* optional */
  int64_t count;
  size_t inputs, outputs;
  const MlirValue *operands;
  const qv_list *maps; /* null for a named op's own */
} qv_loops;

/* Moves the builder into the op's body, whose arguments are the operands' elements. */
MlirOperation qv_open_loops(qv_builder *builder, qv_loops loops);

static inline MlirValue qv_loop_element(MlirOperation loops, size_t operand) {
  return mlirBlockGetArgument(qv_body(loops), (intptr_t)operand);
}

/* Opens a linalg.generic without inputs that makes tensors of `shape`, with the element types of
 * `like`. `out_point` gets the coordinates of the element that its body computes. */
void qv_open_points(qv_builder *builder, const qv_shape *shape, size_t count, const MlirValue *like,
                    qv_index *out_point);

MlirValue qv_emit_loop_index(qv_builder builder, int64_t loop);

/* Yields `values`, an element for each output, and changes them to the op's results. The builder
 * then stands after the op. */
void qv_close_loops(qv_builder *builder, size_t count, MlirValue *values);

/* A named linalg op whose body yields its one input. `attribute` is optional. */
MlirValue qv_emit_yielding(qv_builder builder, const char *name, MlirNamedAttribute attribute,
                           MlirValue input, MlirValue output);

/* Moves the ops of a checked region to the builder. `values` holds its arguments, and gets what it
 * returns. A scalar stands for a tensor of rank 0 in both. */
void qv_move_region(qv_builder builder, MlirOperation op, intptr_t region, MlirValue *values);

#endif

/* Types and ops on memrefs, and the small edits of IR that the steps share. */
#ifndef QV_PASSES_BUFFERIZE_BUFFERS_H
#define QV_PASSES_BUFFERIZE_BUFFERS_H

#include "support/builder.h"
#include "support/graph.h"

static inline bool qv_is_loop(MlirOperation op) {
  return qv_op_is(op, "scf.for") || qv_op_is(op, "scf.while");
}
static inline bool qv_is_branch(MlirOperation op) {
  return qv_op_is(op, "scf.if") || qv_op_is(op, "scf.index_switch");
}

/* Gives the uses of `value` to `wrapper`, which was just made of it. */
void qv_interpose(MlirValue value, MlirValue wrapper);

/* An op like `op`, before it, with these operands and results. It takes over the regions. */
MlirOperation qv_rebuild(MlirOperation op, size_t operand_count, const MlirValue *operands,
                         size_t result_count, const MlirType *results);

/* Ranked or not. */
static inline bool qv_is_buffer(MlirValue value) {
  MlirType type = mlirValueGetType(value);
  return mlirTypeIsAMemRef(type) || mlirTypeIsAUnrankedMemRef(type);
}

/* Extents, strides and the offset are QV_DYNAMIC where the type does not give them. */
#define QV_DYNAMIC INT64_MIN
typedef struct qv_layout {
  int64_t rank, offset, extents[QV_MAX_RANK], strides[QV_MAX_RANK];
} qv_layout;

/* False for what is not a ranked, strided memref. */
bool qv_layout_of(MlirType type, qv_layout *out_layout);
MlirType qv_strided_type(MlirType like, const qv_layout *layout);

/* Memrefs of the shape and element of a tensor or a memref: row-major, and of any layout. */
MlirType qv_identity_type(MlirType shaped);
MlirType qv_any_layout_type(MlirType shaped);
bool qv_is_identity(MlirType memref);

/* Whether two buffers differ in type by their layouts at most. */
static inline bool qv_same_shape(MlirValue a, MlirValue b) {
  return mlirTypeEqual(qv_identity_type(mlirValueGetType(a)),
                       qv_identity_type(mlirValueGetType(b)));
}

/* Whether a memref.cast is valid, given that the extents agree at run time. */
bool qv_can_cast(MlirType from, MlirType to);

MlirValue qv_emit_cast(qv_builder builder, MlirValue buffer, MlirType type);
MlirValue qv_emit_alloc(qv_builder builder, const char *name, MlirType type, size_t count,
                        const MlirValue *extents);
MlirValue qv_emit_alloc_like(qv_builder builder, MlirValue tensor_or_buffer);
void qv_emit_copy(qv_builder builder, MlirValue source, MlirValue target);
MlirValue qv_emit_fresh_copy(qv_builder builder, MlirValue buffer);
void qv_emit_dealloc(qv_builder builder, MlirValue buffer);

/* Fills a tensor or a buffer with a splat's element. The result is null for a buffer. */
MlirValue qv_emit_splat(qv_builder builder, MlirAttribute splat, MlirValue destination);

/* Dense numbers that are all the same, of a type that qv_emit_splat takes. */
bool qv_is_splat(MlirAttribute attribute);

#endif

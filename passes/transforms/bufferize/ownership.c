/* Brings a function that came on memrefs to the form that one-shot bufferization leaves: no clones,
 * no deallocations of its own buffers, and loops that carry buffers as if they were values. */
#include "transforms/bufferize/access.h"

#include "support/upstream.h"

static bool expand_clone(MlirOperation clone) {
  MlirType type = mlirValueGetType(qv_result(clone));
  if (!mlirTypeIsAMemRef(mlirValueGetType(qv_operand(clone, 0)))) return false;
  qv_builder builder = qv_builder_before(clone);
  MlirValue fresh = qv_emit_fresh_copy(builder, qv_operand(clone, 0));
  if (!qv_can_cast(mlirValueGetType(fresh), type)) return false;
  qv_replace_op(clone, qv_definition(qv_emit_cast(builder, fresh, type)));
  return true;
}

/* The buffer that a block yields, if all it does is allocate a copy of that one; else null. */
static MlirValue copied_by(MlirBlock block) {
  MlirValue fresh = qv_strip_casts(qv_operand(qv_last_op(block), 0));
  MlirValue source = {0};
  if (!qv_op_is(qv_definition(fresh), "memref.alloc") || !mlirBlockEqual(qv_block_of(fresh), block))
    return source;
  QV_EACH_OP(op, block) {
    if (qv_op_is(op, "memref.copy") && !source.ptr && qv_same(qv_operand(op, 1), fresh))
      source = qv_operand(op, 0);
    else if (!qv_op_is(op, "memref.alloc") && !qv_op_is(op, "memref.dim") &&
             !qv_op_is(op, "memref.cast") && !qv_op_is(op, "arith.constant") &&
             !qv_op_is(op, "scf.yield"))
      return (MlirValue){0};
  }
  return source;
}

/* Whether anything after an op of the function's block may write a buffer, other than to free it or
 * to copy a result. Where nothing does, no one can tell a buffer from its copy. */
static bool writes_follow(qv_bufferizer *self, MlirOperation op) {
  bool writes = false;
  while (!writes && (op = mlirOperationGetNextInBlock(op)).ptr) {
    qv_op_list ops = qv_collect_ops(op, NULL);
    for (size_t i = 0; i < ops.count; i++) {
      MlirOperation inner = ops.items[i];
      writes |= self->fuel-- < 0;
      if (qv_op_is(inner, "memref.dealloc") ||
          qv_op_is(inner, "builtin.unrealized_conversion_cast"))
        continue;
      for (size_t j = 0; j < qv_operand_count(inner); j++) {
        MlirOperation source = qv_definition(qv_root_of(qv_operand(inner, j)));
        writes |= (qv_access_of(self, inner, j) & QV_WRITES) &&
                  !(qv_op_is(source, "memref.alloc") &&
                    mlirOperationEqual(mlirOperationGetNextInBlock(source), inner));
      }
    }
    free(ops.items);
  }
  return writes;
}

/* Catalyst and upstream return a buffer if it is owned, and else a copy: here always a copy. */
static void simplify_result(qv_bufferizer *self, MlirOperation exit, size_t result) {
  MlirOperation branch = qv_definition(qv_operand(exit, result));
  if (!qv_op_is(branch, "scf.if") || qv_count_results(branch) != 1 ||
      !qv_is_buffer(qv_result(branch)))
    return;
  for (intptr_t copying = 0; copying < 2; copying++) {
    MlirOperation other = mlirBlockGetFirstOperation(qv_nth_body(branch, !copying));
    MlirValue source = copied_by(qv_nth_body(branch, copying));
    if (!qv_op_is(other, "scf.yield") || !qv_same(source, qv_operand(other, 0)) ||
        !qv_is_local(self, qv_root_of(source)) || !mlirTypeIsAMemRef(mlirValueGetType(source)) ||
        !qv_is_identity(mlirValueGetType(source)) || writes_follow(self, branch))
      continue;
    qv_replace_op(branch, qv_definition(qv_emit_fresh_copy(qv_builder_before(branch), source)));
    return;
  }
}

typedef struct stripper {
  qv_bufferizer *self;
  const qv_function_facts *function;
  qv_usage_cache usages;
  bool frees_carried; /* other than under a flag */
} stripper;

static const qv_usage *usage_of(stripper *run, MlirValue root) {
  return qv_usage_cached(&run->usages, run->self, run->function, root);
}

/* Whether the deallocation of this buffer is ours to place anew. */
static bool takes_over(stripper *run, MlirValue buffer, bool is_guarded) {
  MlirValue root = qv_root_of(buffer);
  if (qv_op_is(qv_definition(root), "memref.extract_strided_metadata"))
    root = qv_root_of(qv_operand(qv_definition(root), 0));
  run->frees_carried |= qv_is_carried(root) && !is_guarded;
  return qv_is_local(run->self, root) && !(usage_of(run, root)->access & QV_OPAQUE);
}

/* Its operands are the buffers, a condition for each, and the buffers to retain. */
static bool strip_conditional(stripper *run, MlirOperation dealloc) {
  size_t count = (qv_operand_count(dealloc) - qv_count_results(dealloc)) / 2;
  qv_builder outer = qv_builder_before(dealloc);
  for (size_t i = 0; i < qv_count_results(dealloc); i++) {
    if (!qv_is_local(run->self, qv_root_of(qv_operand(dealloc, (2 * count) + i)))) return false;
    MlirAttribute owned = mlirBoolAttrGet(mlirOperationGetContext(dealloc), 1);
    mlirValueReplaceAllUsesOfWith(qv_nth_result(dealloc, i), qv_emit_constant(outer, owned));
  }
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    if (takes_over(run, qv_operand(dealloc, i), true)) continue;
    /* Two such buffers might be one, which the op would free once. */
    if (kept++) return false;
    qv_builder builder = outer;
    qv_open_if(&builder, qv_operand(dealloc, count + i), 0, NULL);
    qv_emit_dealloc(builder, qv_operand(dealloc, i));
    qv_close(&builder, outer, 0, NULL);
  }
  mlirOperationDestroy(dealloc);
  return true;
}

static bool strip(stripper *run, MlirOperation op) {
  if (qv_op_is(op, "bufferization.dealloc")) return strip_conditional(run, op);
  if (qv_op_is(op, "memref.dealloc") &&
      takes_over(run, qv_operand(op, 0), qv_is_branch(mlirOperationGetParentOperation(op))))
    mlirOperationDestroy(op);
  return true;
}

static bool for_each_op(stripper *run, bool (*visit)(stripper *run, MlirOperation op)) {
  qv_op_list ops = qv_collect_ops(run->function->op, NULL);
  bool ok = true;
  for (size_t i = 0; ok && i < ops.count; i++) ok = visit(run, ops.items[i]);
  free(ops.items);
  qv_usage_cache_clear(&run->usages);
  return ok;
}

static bool expand_clones(stripper *run, MlirOperation op) {
  (void)run;
  return !qv_op_is(op, "bufferization.clone") || expand_clone(op);
}

bool qv_strip_ownership(qv_bufferizer *self, const qv_function_facts *function) {
  stripper run = {.self = self, .function = function};
  if (!for_each_op(&run, expand_clones)) return false;
  MlirOperation exit = qv_last_op(qv_body(function->op));
  for (size_t i = qv_operand_count(exit); i--;) simplify_result(self, exit, i);
  return qv_run_upstream(function->op, "canonicalize") && for_each_op(&run, strip) &&
         qv_run_upstream(function->op, "canonicalize,cse") &&
         qv_carries_values(self, function, run.frees_carried);
}

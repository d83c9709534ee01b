/* Drops a fill, a copy or another plain write whose every element is overwritten, or freed, before
 * anything can read it. This is how the zeros that a vmap starts from go. */
#include "transforms/bufferize/access.h"
#include "transforms/bufferize/coverage.h"

#include "support/effects.h"

typedef struct scan {
  qv_bufferizer *self;
  qv_box stored;
  /* Of the op at hand. */
  const qv_coverage *written;
  bool sees_stored;
} scan;

static MlirWalkResult find_read(MlirOperation op, void *user) {
  scan *run = user;
  run->self->fuel--;
  for (size_t i = 0; i < qv_operand_count(op); i++) {
    if (!(qv_access_of(run->self, op, i) & QV_READS) ||
        !qv_same(qv_root_of(qv_operand(op, i)), run->stored.root))
      continue;
    qv_box box = qv_box_of_operand(op, i);
    run->sees_stored |=
        !qv_boxes_are_disjoint(&box, &run->stored) && !qv_coverage_contains(run->written, &box);
  }
  return MlirWalkResultAdvance;
}

static bool scan_op(scan *run, MlirOperation op, qv_coverage *written);

/* Starts `out_written` from what is `written` before the region. */
static bool scan_region(scan *run, MlirOperation op, intptr_t region, const qv_coverage *written,
                        qv_coverage *out_written) {
  for (size_t i = 0; i < written->count; i++) QV_PUSH(*out_written, written->items[i]);
  MlirBlock block = qv_nth_body(op, region);
  if (!block.ptr) return true;
  QV_EACH_OP(inner, block) if (!scan_op(run, inner, out_written)) return false;
  return true;
}

static bool scan_regions(scan *run, MlirOperation op, qv_coverage *written) {
  qv_coverage sure = {0};
  bool ok = scan_region(run, op, 0, written, &sure);
  for (intptr_t r = 1; ok && r < mlirOperationGetNumRegions(op); r++) {
    qv_coverage other = {0};
    ok = scan_region(run, op, r, written, &other);
    for (size_t i = sure.count; i--;)
      if (!qv_coverage_contains(&other, &sure.items[i])) sure.items[i] = sure.items[--sure.count];
    free(other.items);
  }
  for (size_t i = 0; ok && i < sure.count; i++)
    if (qv_is_branch(op) || (qv_op_is(op, "scf.for") && qv_box_over_loop(&sure.items[i], op)))
      qv_coverage_add(written, sure.items[i]);
  free(sure.items);
  return ok;
}

/* False if the op may read what was stored. Recurses as deep as regions nest. */
static bool scan_op(scan *run, MlirOperation op, qv_coverage *written) {
  if (run->self->fuel < 0) return false;
  if (qv_is_loop(op) || qv_is_branch(op)) return scan_regions(run, op, written);
  run->written = written;
  mlirOperationWalk(op, find_read, run, MlirWalkPreOrder);
  for (size_t i = 0; i < qv_operand_count(op); i++) {
    bool covers =
        (qv_access_of(run->self, op, i) & QV_COVERS) || (qv_op_is(op, "memref.store") && i == 1);
    if (covers && qv_same(qv_root_of(qv_operand(op, i)), run->stored.root))
      qv_coverage_add(written, qv_box_of_operand(op, i));
  }
  return !run->sees_stored;
}

/* The operand that an op writes, if that is all it does; else null. */
static MlirValue plain_target(const qv_bufferizer *self, MlirOperation op) {
  if (qv_op_is(op, "memref.copy")) return qv_operand(op, 1);
  MlirValue target = {0};
  if (!qv_op_has_prefix(op, "linalg.") || !mlirOperationGetNumRegions(op) || qv_count_results(op))
    return target;
  QV_EACH_OP(inner, qv_body(op)) {
    if (!qv_is_pure(inner) && !qv_op_is(inner, "memref.load")) return target;
  }
  for (size_t i = 0; i < qv_operand_count(op); i++) {
    if (!(qv_access_of(self, op, i) & QV_WRITES)) continue;
    if (target.ptr) return (MlirValue){0};
    target = qv_operand(op, i);
  }
  return target;
}

static bool is_dead(qv_bufferizer *self, MlirOperation store, MlirValue target,
                    const qv_usage *usage) {
  scan run = {.self = self, .stored = qv_box_of(target)};
  bool ends_here = qv_definition(run.stored.root).ptr &&
                   mlirBlockEqual(qv_block_of(run.stored.root), mlirOperationGetBlock(store));
  qv_coverage written = {0};
  bool dead = false;
  for (MlirOperation op = store; !dead;) {
    dead = ends_here && mlirOperationEqual(op, usage->last);
    op = mlirOperationGetNextInBlock(op);
    if (dead || !op.ptr || !scan_op(&run, op, &written)) break;
    dead = qv_coverage_contains(&written, &run.stored);
  }
  free(written.items);
  return dead;
}

bool qv_drop_dead_stores(qv_bufferizer *self, const qv_function_facts *function) {
  qv_op_list ops = qv_collect_ops(function->op, NULL);
  qv_usage_cache cache = {0};
  size_t dead = 0;
  for (size_t i = 0; i < ops.count && self->fuel >= 0; i++) {
    MlirValue target = plain_target(self, ops.items[i]);
    if (!target.ptr) continue;
    const qv_usage *usage = qv_usage_cached(&cache, self, function, qv_root_of(target));
    if (usage->is_unaliased && is_dead(self, ops.items[i], target, usage))
      ops.items[dead++] = ops.items[i];
  }
  /* Only now, since the usages name these ops. */
  for (size_t i = 0; i < dead; i++) mlirOperationDestroy(ops.items[i]);
  qv_usage_cache_clear(&cache);
  free(ops.items);
  return dead > 0;
}

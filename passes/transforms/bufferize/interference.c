/* Runs the temporary's lifetime in the abstract, as if both were one memory, and tracks whose
 * contents that memory holds. They interfere if an op needs the contents that it does not hold. */
#include "transforms/bufferize/interference.h"

enum { TEMPORARY, PLACE, NEITHER };

typedef struct contents {
  bool holds[2];
  bool is_defined; /* until it is written, any contents are the temporary's */
} contents;

typedef struct scan {
  qv_bufferizer *self;
  const qv_sharing *pair;
  qv_box place;
  /* Of the op at hand. */
  MlirOperation op;
  unsigned access[2];
  bool is_elementwise;
  MlirAttribute map;
} scan;

static bool is_snapshot(const scan *run, MlirValue view) {
  for (size_t i = 0; i < run->pair->snapshots.count; i++)
    if (qv_same(view, run->pair->snapshots.items[i])) return true;
  return false;
}

static int side_of(scan *run, MlirValue view) {
  for (MlirValue part = view; qv_is_view(qv_definition(part));
       part = qv_operand(qv_definition(part), 0))
    if (is_snapshot(run, part)) return NEITHER;
  MlirValue root = qv_root_of(view);
  if (qv_same(root, run->pair->temporary)) return TEMPORARY;
  if (qv_same(root, run->place.root)) {
    qv_box box = qv_box_of(view);
    return qv_boxes_are_disjoint(&box, &run->place) ? NEITHER : PLACE;
  }
  if (run->pair->place_usage.is_unaliased) return NEITHER;
  /* No argument or global is a buffer that the function allocates. */
  MlirOperation source = qv_definition(root);
  MlirOperation place = qv_definition(run->place.root);
  bool is_allocated = qv_op_is(source, "memref.alloc") || qv_op_is(source, "memref.alloca");
  return is_allocated && (!place.ptr || qv_op_is(place, "memref.get_global")) ? NEITHER : PLACE;
}

static bool is_all_of(const scan *run, int side, MlirValue view) {
  return qv_same_view(view, side == PLACE ? run->pair->place : run->pair->temporary);
}

static MlirWalkResult note_accesses(MlirOperation op, void *user) {
  scan *run = user;
  run->self->fuel--;
  if (!run->pair->place_usage.is_unaliased && qv_has_hidden_access(op)) {
    run->access[PLACE] |= QV_READS | QV_WRITES;
    run->is_elementwise = false;
  }
  if (qv_count_results(op) && is_snapshot(run, qv_result(op))) run->access[PLACE] |= QV_READS;
  for (size_t i = 0; i < qv_operand_count(op); i++) {
    unsigned access = qv_access_of(run->self, op, i);
    int side = access ? side_of(run, qv_operand(op, i)) : NEITHER;
    if (side == NEITHER) continue;
    bool is_all = mlirOperationEqual(op, run->op) && is_all_of(run, side, qv_operand(op, i));
    /* A write of a part keeps the rest, so it needs the contents just as a read does. */
    run->access[side] |= is_all && (access & QV_COVERS) ? access : access | QV_READS;
    MlirAttribute map = is_all ? qv_permutation_of(op, i) : (MlirAttribute){0};
    run->is_elementwise &= map.ptr && (!run->map.ptr || map.ptr == run->map.ptr);
    run->map = map;
  }
  return MlirWalkResultAdvance;
}

static bool step(scan *run, MlirOperation op, contents *now) {
  run->op = op;
  run->access[TEMPORARY] = run->access[PLACE] = 0;
  run->is_elementwise = true;
  run->map = (MlirAttribute){0};
  mlirOperationWalk(op, note_accesses, run, MlirWalkPreOrder);
  for (int side = TEMPORARY; side <= PLACE; side++)
    if ((run->access[side] & QV_READS) && !now->holds[side]) return false;
  if (!((run->access[TEMPORARY] | run->access[PLACE]) & QV_WRITES)) return true;
  if (run->access[TEMPORARY] & run->access[PLACE] & QV_WRITES) return false;

  int written = run->access[TEMPORARY] & QV_WRITES ? TEMPORARY : PLACE;
  int other = PLACE - written;
  bool changes_nothing = qv_op_is(op, "memref.copy") && is_all_of(run, other, qv_operand(op, 0)) &&
                         is_all_of(run, written, qv_operand(op, 1));
  if (run->access[other] && !changes_nothing && !run->is_elementwise) return false;
  now->is_defined |= written == TEMPORARY;
  now->holds[written] = true;
  if (!changes_nothing) now->holds[other] = !now->is_defined;
  return true;
}

/* Returns whether `into` changed. */
static bool join(contents *into, contents other) {
  contents old = *into;
  *into = (contents){{old.holds[0] && other.holds[0], old.holds[1] && other.holds[1]},
                     old.is_defined || other.is_defined};
  return memcmp(into, &old, sizeof old) != 0;
}

static bool run_op(scan *run, MlirOperation op, contents *now);

static bool run_region(scan *run, MlirOperation op, intptr_t region, contents *now) {
  MlirBlock block = qv_nth_body(op, region);
  if (!block.ptr) return true;
  QV_EACH_OP(inner, block) if (!run_op(run, inner, now)) return false;
  return true;
}

/* Recurses as deep as regions nest, which the parser bounds. */
static bool run_op(scan *run, MlirOperation op, contents *now) {
  if (run->self->fuel < 0) return false;
  if (qv_is_branch(op)) {
    contents before = *now;
    *now = (contents){.holds = {true, true}};
    for (intptr_t i = 0; i < mlirOperationGetNumRegions(op); i++) {
      contents branch = before;
      if (!run_region(run, op, i, &branch)) return false;
      join(now, branch);
    }
    return true;
  }
  if (!qv_is_loop(op)) return step(run, op, now);
  bool is_while = qv_op_is(op, "scf.while");
  contents entry = *now;
  contents end;
  do {
    *now = entry;
    if (is_while && !run_region(run, op, 0, now)) return false;
    end = *now;
    if (!run_region(run, op, is_while, &end)) return false;
  } while (join(&entry, end));
  return true;
}

bool qv_can_share(qv_bufferizer *self, const qv_sharing *pair) {
  scan run = {.self = self, .pair = pair, .place = qv_box_of(pair->place)};
  const qv_usage *temporary = &pair->temporary_usage;
  const qv_usage *place = &pair->place_usage;
  bool is_peer = place->is_owned && qv_is_whole(pair->place) &&
                 mlirBlockEqual(qv_block_of(run.place.root), qv_block_of(pair->temporary));
  if ((temporary->access & QV_YIELDS) && (!is_peer || (place->access & QV_YIELDS))) return false;
  if (place->access & QV_ESCAPES) return false;

  contents now = {.holds = {true, true}};
  for (MlirOperation op = temporary->first;; op = mlirOperationGetNextInBlock(op)) {
    if (!run_op(&run, op, &now)) return false;
    if (mlirOperationEqual(op, temporary->last)) break;
  }
  if (now.holds[PLACE]) return true;
  /* Its contents may be lost only if nothing needs them afterwards. */
  return is_peer && !(place->last_access.ptr &&
                      mlirOperationIsBeforeInBlock(temporary->last, place->last_access));
}

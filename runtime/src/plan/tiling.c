/* How a pass cuts the state into tiles, also where it runs no gate and only loads or measures. */
#include "plan/planner.h"

int qv_tile_rank(const qv_planner *planner, int stage_rank) {
  const qv_geometry *geometry = &planner->plan->geometry;
  int tile = geometry->tile_bits, whole = geometry->whole_bits;
  if (planner->is_backward && geometry->backward_tile_bits) {
    tile = QV_MIN(tile, geometry->backward_tile_bits);
    whole = QV_MIN(whole, geometry->backward_whole_bits);
  }
  return stage_rank <= whole ? stage_rank : tile;
}

/* Where most gates run in the early stages, the last one loads its state anyway, and has too few
 * gates to need a wide tile. With narrow ones, more blocks overlap their loads and arithmetic.
 * Many forks outweigh their passes' way through memory. So a state that would fill a multiprocessor
 * loses little by narrow tiles, and one row of it gets several. */
void qv_narrow_tiles(qv_planner *planner) {
  enum { FILLING_BYTE_BITS = 17, MANY_FORKS = 100 };
  qv_geometry *geometry = &planner->plan->geometry;
  if (planner->gradient || planner->shared_ops.count ||
      planner->plan->vector_bits > geometry->whole_bits)
    return;
  size_t gates[2] = {0}, forks = 0;
  for (size_t i = 0; i < planner->stages.count; i++) {
    const qv_op_list *ops = &planner->stages.data[i].ops;
    for (size_t j = 0; j < ops->count; j++) {
      gates[i + 1 == planner->stages.count] += ops->data[j]->primitive != QV_PRIMITIVE_PHASE;
      forks += ops->data[j]->forks;
    }
  }
  bool fills = planner->plan->vector_bits + geometry->vector_byte_bits >= FILLING_BYTE_BITS;
  if (gates[0] > gates[1] || (fills && forks >= MANY_FORKS))
    geometry->whole_bits = geometry->tile_bits;
}

void qv_tile_of_task(const qv_planner *planner, const qv_task *task, qv_tiling *out_tiling) {
  const qv_basis *stage = &task->stage->basis;
  int measured = QV_MAX(planner->measured_qubits - planner->plan->lane_qubits, 0);
  out_tiling->all.rank = 0;
  out_tiling->tile_bits = task->tile->rank;
  qv_span_extend(&out_tiling->all, task->tile->vectors, task->tile->rank, task->tile->rank);
  /* The whole state's basis is the bits of an index, so this takes the unmeasured ones first. */
  for (int i = 0; i < stage->rank; i++)
    qv_span_add(&out_tiling->all, stage->vectors[(measured + i) % stage->rank]);
}

bool qv_tile_holds(const qv_tiling *tiling, uint64_t vector) {
  return qv_span_coordinates(&tiling->all, vector) < QV_BIT(tiling->tile_bits);
}

void qv_sort_tile(qv_tiling *tiling) {
  qv_span sorted = tiling->all;
  sorted.rank = tiling->tile_bits;
  qv_span_sort(&sorted);
  qv_span_extend(&sorted, tiling->all.basis, tiling->all.rank, tiling->all.rank);
  tiling->all = sorted;
}

void qv_tile_around(const qv_planner *planner, const qv_stage *stage, qv_basis wanted,
                    uint64_t measured, qv_tiling *out_tiling) {
  const qv_geometry *geometry = &planner->plan->geometry;
  qv_basis whole = (stage ? stage : &planner->stages.data[planner->stages.count - 1])->basis;
  int rank = qv_tile_rank(planner, whole.rank);
  qv_span *all = &out_tiling->all;
  all->rank = 0;
  out_tiling->tile_bits = rank;
  qv_span_extend(all, whole.vectors, whole.rank, geometry->run_bits);
  qv_span_extend(all, wanted.vectors, wanted.rank, rank);
  qv_span_extend(all, whole.vectors, whole.rank, rank);
  for (int i = 0; i < whole.rank; i++)
    if (!(whole.vectors[i] & measured)) qv_span_add(all, whole.vectors[i]);
  qv_span_extend(all, whole.vectors, whole.rank, whole.rank);
  qv_sort_tile(out_tiling);
}

qv_pass *qv_add_plain_pass(qv_planner *planner, const qv_tiling *tiling) {
  uint64_t addresses[QV_MAX_DIMENSIONS] = {0};
  for (int i = 0; i < tiling->all.rank; i++)
    addresses[i] = qv_address(planner, tiling->all.basis[i]);
  /* Fetching a tile in the order of its addresses suits the memory best. */
  qv_span tile;
  tile.rank = 0;
  qv_span_extend(&tile, addresses, tiling->tile_bits, tiling->tile_bits);
  qv_span_sort(&tile);
  qv_pass pass = {.basis = qv_arena_copy(&planner->plan->arena, tiling->all.basis,
                                         (size_t)tiling->all.rank, sizeof *tiling->all.basis),
                  .state_bits = tiling->all.rank,
                  .tile_bits = tile.rank,
                  .tile_steps = qv_plan_steps(planner, tile.basis, tile.rank),
                  .tile_origins =
                      qv_arena_copy(&planner->plan->arena, addresses + tile.rank,
                                    (size_t)(tiling->all.rank - tile.rank), sizeof *addresses)};
  QV_PUSH(planner->scratch, planner->passes, pass);
  return &planner->passes.data[planner->passes.count - 1];
}

void qv_add_spreads(qv_planner *planner, const qv_stage *stage, qv_pass *pass) {
  qv_spread *spreads = QV_NEW(&planner->plan->arena, qv_spread, (size_t)stage->spread_count);
  for (int i = 0; i < stage->spread_count; i++)
    spreads[i] = (qv_spread){qv_address(planner, qv_vector_part(planner, stage->spreads[i])),
                             qv_lane_part(planner, stage->spreads[i]), stage->spreads[i]};
  pass->spreads = spreads;
  pass->spread_count = stage->spread_count;
}

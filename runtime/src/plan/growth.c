/* Who makes the copies that grow a state. A stage's last pass can always write them, but far away.
 * The next pass makes them in the cache, where each of its tiles holds its own originals. */
#include "plan/planner.h"

typedef struct projection {
  qv_span span; /* of the vectors that exist, and then of the spreads that are left to make */
  int existing;
} projection;

static uint64_t original_of(const projection *p, uint64_t vector) {
  uint64_t spreads = qv_span_coordinates(&p->span, vector) >> p->existing;
  return vector ^ qv_combine(p->span.basis + p->existing, spreads);
}

static void locate_originals(qv_planner *planner, const projection *p, const qv_tiling *tiling,
                             qv_tile_growth *growth) {
  uint64_t *origins = QV_NEW(&planner->plan->arena, uint64_t, (size_t)tiling->all.rank);
  qv_span originals;
  originals.rank = 0;
  for (int i = 0; i < tiling->all.rank; i++) {
    uint64_t address = qv_address(planner, original_of(p, tiling->all.basis[i]));
    if (i < tiling->tile_bits)
      qv_span_add(&originals, address);
    else
      origins[i - tiling->tile_bits] = address;
  }
  qv_span_sort(&originals);
  growth->steps = qv_plan_steps(planner, originals.basis, originals.rank);
  growth->origins = origins;
}

void qv_take_over_spreads(qv_planner *planner, const qv_tiling *tiling, qv_pass *before,
                          qv_pass *pass) {
  qv_arena *arena = &planner->plan->arena;
  qv_spread *left = QV_NEW(arena, qv_spread, (size_t)before->spread_count);
  qv_spread *taken = QV_NEW(arena, qv_spread, (size_t)before->spread_count);
  qv_tile_growth growth = {.spreads = taken};
  projection p;
  p.span.rank = 0;
  qv_span_extend(&p.span, before->basis, before->state_bits, before->state_bits);
  for (const qv_spread *s = before->spreads; s < before->spreads + before->spread_count; s++) {
    if (qv_tile_holds(tiling, qv_vector_part(planner, s->flip))) {
      taken[growth.spread_count++] = *s;
    } else {
      left[p.span.rank - before->state_bits] = *s;
      qv_span_add(&p.span, qv_vector_part(planner, s->flip));
    }
  }
  if (growth.spread_count == 0) return;
  p.existing = p.span.rank;
  for (int i = 0; i < growth.spread_count; i++)
    qv_span_add(&p.span, qv_vector_part(planner, taken[i].flip));
  locate_originals(planner, &p, tiling, &growth);
  before->spreads = left;
  before->spread_count -= growth.spread_count;
  pass->growth = qv_arena_copy(arena, &growth, 1, sizeof growth);
}

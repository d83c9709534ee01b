/* Which states go through memory between launches, and where they lie there. */
#include "cuda/engine/builder.h"

#include <math.h>

/* In a launch for a larger state, a stage leaves lanes or warps idle. It gets a launch of its own
 * where that saves more than a second binding and its state's way through memory cost. */
uint64_t qv_choose_handed_stages(const qv_plan *plan) {
  enum { LEAST_WIDTH = 8, BINDING_OPERATIONS = 20, MEMORY_OPERATIONS = 64 };
  if (plan->gradient || plan->shared_pass_count) return 0;
  double early = 0;
  for (size_t i = 0; i < plan->pass_count; i++) early += plan->passes[i].operations;
  uint64_t handed = 0;
  int width = plan->vector_bits;
  for (size_t i = plan->pass_count; i-- > 0 && width >= LEAST_WIDTH;) {
    const qv_pass *pass = &plan->passes[i];
    double share = ldexp(1, pass->state_bits - width);
    if (pass->spread_count &&
        early * (1 - share) >= BINDING_OPERATIONS + MEMORY_OPERATIONS * share) {
      width = pass->state_bits;
      handed |= QV_BIT(width);
    }
    early -= pass->operations;
  }
  return handed;
}

bool qv_hands_over(const qv_builder *builder, size_t pass) {
  return pass < builder->plan->pass_count && builder->plan->passes[pass].spread_count &&
         builder->engine->handed_amplitudes >> builder->plan->passes[pass].state_bits & 1;
}

/* A stage loads the one before it while it stores its own state, so they take turns in two places.
 */
static bool is_in_small_state(const qv_plan *plan, size_t pass) {
  bool is_small = false;
  for (; pass < plan->pass_count && plan->passes[pass].state_bits < plan->vector_bits; pass++)
    is_small ^= plan->passes[pass].spread_count > 0;
  return is_small;
}

uint64_t qv_state_offset(const qv_builder *builder, size_t pass) {
  return is_in_small_state(builder->plan, pass) ? builder->engine->small_state_offset : 0;
}

/* A team of under 8 threads cannot fill a line of memory, so a warp's rows share them. */
int qv_woven_bits(const qv_engine *engine, int state_bits) {
  enum { LINE_BYTE_BITS = 7 };
  int rows = QV_WARP_BITS + QV_GPU_REGISTER_BITS - state_bits;
  return rows < 2 ? 0 : QV_MIN(rows, LINE_BYTE_BITS - engine->plan->geometry.vector_byte_bits);
}

qv_gpu_states qv_states_of(const qv_engine *engine, const qv_job *job, bool is_saved) {
  int bits = is_saved ? job->handed_bits : job->taken_bits;
  if (!bits)
    return (qv_gpu_states){.stride = !is_saved && job->reads_start ? 0 : engine->record_bytes};
  return (qv_gpu_states){.stride = QV_BIT(bits + engine->plan->geometry.vector_byte_bits),
                         .woven = (1U << qv_woven_bits(engine, bits)) - 1};
}

void qv_lay_out_states(qv_builder *builder) {
  const qv_plan *plan = builder->plan;
  qv_engine *engine = builder->engine;
  if (builder->engine->is_resident && !plan->shared_pass_count) return;
  uint64_t small = 0;
  for (size_t i = 0; !builder->engine->is_resident && i < plan->pass_count; i++)
    if (plan->passes[i].spread_count && is_in_small_state(plan, i))
      small = QV_BIT(plan->passes[i].state_bits + builder->amplitude_bits);
  engine->small_state_offset = QV_BIT(plan->vector_bits + builder->amplitude_bits);
  engine->cell_offset = engine->small_state_offset + small;
}

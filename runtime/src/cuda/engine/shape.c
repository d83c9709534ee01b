/* Chooses which amplitudes each thread holds, and where they lie in shared memory. */
#include "base/memo.h"
#include "cuda/engine/builder.h"

#include <string.h>

enum { BITS = QV_GPU_REGISTER_BITS };

static void add_tile_directions(const qv_builder *builder, qv_draft *draft) {
  const qv_pass *pass = qv_pass_of(builder, draft);
  for (int i = pass->tile_bits; i < pass->state_bits; i++)
    draft->directions[i - BITS] = pass->basis[i];
}

void qv_shape_in_order(const qv_builder *builder, qv_draft *draft, const uint64_t *basis) {
  memcpy(draft->registers, basis, sizeof draft->registers);
  for (int i = BITS; i < qv_pass_of(builder, draft)->tile_bits; i++)
    draft->directions[i - BITS] = basis[i];
  add_tile_directions(builder, draft);
  draft->keeps_order = true;
}

/* Registers that may still be added to some vectors without undoing an earlier choice. */
typedef struct aligner {
  uint64_t spare[BITS];
  int spare_count;
  uint64_t *vectors, *origin;
  int count;
} aligner;

static void align_form(aligner *self, qv_form form) {
  int found = 0;
  while (found < self->spare_count && !qv_parity(form & self->spare[found])) found++;
  if (found >= QV_MIN(self->spare_count, BITS)) return;
  uint64_t used = self->spare[found];
  self->spare[found] = self->spare[--self->spare_count];
  for (int i = 0; i < self->spare_count; i++)
    self->spare[i] ^= qv_parity(form & self->spare[i]) ? used : 0;
  for (int i = 0; i < self->count; i++)
    self->vectors[i] ^= qv_parity(form & self->vectors[i]) ? used : 0;
  if (self->origin && qv_parity(form & (*self->origin | QV_FORM_NOT))) *self->origin ^= used;
}

/* Adds registers to the vectors until conditions, and with `targets` the targets of Y rotations, do
 * not change along them. Each op then finds the same pattern of registers in every thread. */
static void align(const qv_builder *builder, const qv_draft *draft, aligner self, bool targets) {
  const qv_action *actions = qv_pass_of(builder, draft)->actions;
  memcpy(self.spare, draft->registers, sizeof self.spare);
  for (size_t i = draft->first; i < draft->end; i++) {
    const qv_action *action = &actions[i];
    uint32_t count = action->table ? 0 : action->condition_count;
    count += targets && action->primitive == QV_PRIMITIVE_ROTATE_Y;
    for (uint32_t j = 0; j < count && !action->forks; j++) align_form(&self, action->forms[j]);
  }
}

bool qv_shape_group(const qv_builder *builder, qv_draft *draft, const uint64_t *lanes, int count,
                    int needed) {
  const qv_pass *pass = qv_pass_of(builder, draft);
  int team_bits = pass->tile_bits - BITS;
  qv_span span = {0};
  for (size_t i = draft->first; i < draft->end; i++)
    if (pass->actions[i].target_count) qv_span_add(&span, pass->actions[i].flips[0]);
  int flips = span.rank, taken = 0;
  while (taken < QV_MIN(count, team_bits) && qv_span_add(&span, lanes[taken])) taken++;
  if (taken < QV_MIN(needed, team_bits)) return false;
  qv_span tile = qv_sorted_span(pass, pass->tile_bits);
  qv_span_extend(&span, tile.basis, tile.rank, tile.rank);

  draft->lane_count = taken;
  draft->origin = pass->origin;
  for (int i = 0; i < BITS; i++) draft->registers[i] = span.basis[i < flips ? i : team_bits + i];
  for (int i = 0; i < team_bits; i++) draft->directions[i] = span.basis[flips + i];
  add_tile_directions(builder, draft);
  align(builder, draft,
        (aligner){.spare_count = flips, .vectors = draft->registers + flips, .count = BITS - flips},
        true);
  align(builder, draft,
        (aligner){.spare_count = BITS,
                  .vectors = draft->directions + taken,
                  .count = pass->state_bits - BITS - taken,
                  .origin = &draft->origin},
        false);
  return true;
}

/* Moves directions that reach other banks to the front, and returns how many times as long as it
 * need be a load takes, less one. Shared memory serves 128 bytes at a time. */
static uint64_t choose_lanes(const qv_builder *builder, qv_draft *draft, int bank_bits) {
  int team_bits = qv_pass_of(builder, draft)->tile_bits - BITS;
  int lanes = QV_MIN(bank_bits, team_bits), fixed = draft->keeps_order ? lanes : draft->lane_count;
  qv_span banks = {0};
  for (int lane = 0; lane < lanes; lane++) {
    for (int i = lane; i < (lane < fixed ? lane + 1 : team_bits); i++) {
      uint64_t direction = draft->directions[i];
      if (!qv_span_add(&banks, qv_linear_step(&builder->tile_bytes, direction) % 128)) continue;
      memmove(draft->directions + lane + 1, draft->directions + lane,
              (size_t)(i - lane) * sizeof direction);
      draft->directions[lane] = direction;
      break;
    }
  }
  return QV_BIT(lanes - banks.rank) - 1;
}

/* The tile's higher coordinates are hashed into those that choose the bank. */
static void try_layout(qv_builder *builder, const qv_pass *widest, int bank_bits, uint64_t trial) {
  qv_span span = qv_sorted_span(widest, widest->tile_bits);
  qv_span_extend(&span, widest->basis, widest->state_bits, widest->state_bits);
  uint64_t images[QV_MAX_DIMENSIONS] = {0};
  for (int i = 0; i < widest->tile_bits; i++)
    images[i] =
        QV_BIT(i) | (i < bank_bits ? 0 : qv_scramble(trial * 64 + (uint64_t)i) % QV_BIT(bank_bits));
  builder->tile_bytes = qv_linear_on(span.basis, images, span.rank,
                                     builder->amplitude_bits + (int)builder->job.shape.row_bits);
}

void qv_shape_layout(qv_builder *builder, const qv_pass *widest) {
  enum { TRIALS = 48, SAMPLED_DRAFTS = 64, BANK_BYTE_BITS = 7 };
  int bank_bits =
      QV_MAX(BANK_BYTE_BITS - builder->amplitude_bits - (int)builder->job.shape.row_bits, 0);
  uint64_t least = UINT64_MAX, best = 0;
  for (uint64_t trial = 0; trial < TRIALS && least > 0; trial++) {
    try_layout(builder, widest, bank_bits, trial);
    uint64_t conflicts = 0;
    for (size_t i = 0; i < QV_MIN(builder->drafts.count, SAMPLED_DRAFTS); i++) {
      qv_draft draft = builder->drafts.data[i];
      conflicts += choose_lanes(builder, &draft, bank_bits);
    }
    if (conflicts >= least) continue;
    least = conflicts;
    best = trial;
  }
  try_layout(builder, widest, bank_bits, best);
  for (size_t i = 0; i < builder->drafts.count; i++)
    choose_lanes(builder, &builder->drafts.data[i], bank_bits);
}

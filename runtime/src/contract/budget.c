/* Shares the memory limit among a run's parts. A contractor and its check take turns in one arena.
 */
#include "contract/executor.h"

/* For the padding between the cargo's parts. */
enum { SLACK_BYTES = 1024 };

void qv_budget_add_recipe(qv_contractor *c, const qv_recipe *recipe) {
  size_t *varying = &c->varying_counts[recipe->row_bits > 0];
  *varying = QV_MAX(*varying, recipe->varying_count);
  c->constant_count = QV_MAX(c->constant_count, recipe->constant_count);
  c->tile_bytes = QV_MAX(c->tile_bytes, recipe->tile_places * qv_tile_place_bytes(&c->geometry));
  c->arena_budget = QV_MAX(c->arena_budget, recipe->arena_bytes);
  c->notes_budget = QV_MAX(c->notes_budget, qv_notes_bytes(recipe, 1));
  c->chunk_rows = QV_MAX(c->chunk_rows, QV_BIT(recipe->row_bits));
}

static uint64_t workspace_bytes(const qv_contractor *first) {
  uint64_t bytes = first->arena_budget;
  for (const qv_contractor *c = first; c; c = c->check) {
    bytes += c->options.device == QV_DEVICE_CUDA ? c->image.count * sizeof(uint64_t)
                                                 : c->threads * c->tile_bytes;
    bytes += qv_lay_out_entries(c, 0, c->chunk_rows).end + c->notes_budget + SLACK_BYTES;
  }
  return bytes;
}

/* As many whole units as `wanted` and `*spare` allow. */
static uint64_t spend(uint64_t *spare, uint64_t wanted, uint64_t unit) {
  uint64_t units = QV_MIN(wanted, *spare) / unit;
  *spare -= units * unit;
  return units;
}

static void spend_on_cargo(qv_contractor *c, uint64_t *spare) {
  uint64_t cargo = QV_MIN(c->threads * c->device->cargo_bytes, *spare / 4);
  qv_entry_layout one = qv_lay_out_entries(c, 0, 1);
  uint64_t group = QV_MAX(one.row_bytes[0] + one.row_bytes[1], 1) * c->chunk_rows;
  c->chunk_rows += c->chunk_rows * spend(spare, cargo, group);
  c->notes_budget += spend(spare, cargo, 1);
}

void qv_budget_settle(qv_contractor *c) {
  qv_contractor *check = c->check;
  if (check) c->arena_budget = QV_MAX(c->arena_budget, check->arena_budget);
  c->least_bytes = workspace_bytes(c);
  uint64_t limit = c->options.memory_limit, spare = limit - QV_MIN(limit, c->least_bytes);
  if (c->options.device != QV_DEVICE_CUDA) {
    uint64_t each = QV_MAX(c->tile_bytes + (check ? check->tile_bytes : 0), 1);
    c->threads += spend(&spare, (c->options.context->options.threads - 1) * each, each);
  }
  spend_on_cargo(c, &spare);
  if (check) {
    check->threads = c->threads;
    spend_on_cargo(check, &spare);
  }
  uint64_t arena = c->threads * c->device->arena_bytes;
  if (arena > c->arena_budget) c->arena_budget += spend(&spare, arena - c->arena_budget, 1);
  if (check) check->arena_budget = c->arena_budget;
  c->workspace_bytes = workspace_bytes(c);
}

uint64_t qv_contractor_workspace_bytes(const qv_contractor *contractor) {
  return contractor->workspace_bytes;
}

uint64_t qv_contractor_least_bytes(const qv_contractor *contractor) {
  return contractor->least_bytes;
}

/* Plans the contractions, and shares the memory limit among their runs' parts. */
#include "base/error.h"
#include "contract/executor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* For the padding between the cargo's parts. */
enum { SLACK_BYTES = 1024 };

static const qv_tile_device *device_of(const qv_contractor_options *options) {
  return options->device == QV_DEVICE_CUDA ? qv_gpu_tile_device : &qv_cpu_tile_device;
}

static int pack_bits_of(const qv_contractor_options *options) {
  return options->compression > 0 ? qv_pack_bits_for(options->compression, options->precision) : 0;
}

static bool is_on_gpu(const qv_contractor *c) { return c->options.device == QV_DEVICE_CUDA; }

static void take_needs(qv_contractor *c, const qv_recipe *recipe) {
  size_t *varying = &c->varying_counts[recipe->row_bits > 0];
  *varying = QV_MAX(*varying, recipe->varying_count);
  c->constant_count = QV_MAX(c->constant_count, recipe->constant_count);
  c->tile_bytes = QV_MAX(c->tile_bytes, recipe->tile_places * qv_tile_place_bytes(&c->geometry));
  c->arena_budget = QV_MAX(c->arena_budget, recipe->arena_bytes);
  c->notes_budget = QV_MAX(c->notes_budget, qv_notes_bytes(recipe, 1));
  c->chunk_rows = QV_MAX(c->chunk_rows, QV_BIT(recipe->row_bits));
  for (uint32_t i = 0; i < recipe->stage_count; i++)
    if (recipe->stages[i].product) c->has_products = true;
}

static uint64_t workspace_bytes(const qv_contractor *c, size_t code_words) {
  uint64_t own = is_on_gpu(c) ? code_words * sizeof(uint64_t) : c->threads * c->tile_bytes;
  return own + qv_lay_out_entries(c, 0, c->chunk_rows).end + c->arena_budget + c->notes_budget +
         SLACK_BYTES;
}

/* As many whole units as `wanted` and `*spare` allow. */
static uint64_t spend(uint64_t *spare, uint64_t wanted, uint64_t unit) {
  uint64_t units = QV_MIN(wanted, *spare) / unit;
  *spare -= units * unit;
  return units;
}

static void spend_spare_memory(qv_contractor *c) {
  uint64_t least = workspace_bytes(c, c->image.count), limit = c->options.memory_limit;
  c->least_bytes = least;
  uint64_t spare = limit > least ? limit - least : 0;
  if (!is_on_gpu(c)) {
    uint64_t others = c->options.context->options.threads - 1;
    c->threads += spend(&spare, others * c->tile_bytes, QV_MAX(c->tile_bytes, 1));
  }
  uint64_t cargo = QV_MIN(c->threads * c->device->cargo_bytes, spare / 4);
  qv_entry_layout one = qv_lay_out_entries(c, 0, 1);
  uint64_t group = QV_MAX(one.row_bytes[0] + one.row_bytes[1], 1) * c->chunk_rows;
  c->chunk_rows += c->chunk_rows * spend(&spare, cargo, group);
  c->notes_budget += spend(&spare, cargo, 1);
  uint64_t arena = c->threads * c->device->arena_bytes;
  if (arena > c->arena_budget) c->arena_budget += spend(&spare, arena - c->arena_budget, 1);
  c->workspace_bytes = workspace_bytes(c, c->image.count);
}

/* Each wave keeps as many workers busy as it has tiles. */
static double seconds_of(const qv_contractor *c, const qv_recipe *recipe, double copies) {
  double workers =
      is_on_gpu(c) ? c->geometry.costs.workers / 2 : c->options.context->options.threads;
  double together =
      fmin(copies, (double)c->device->arena_bytes / (double)(recipe->arena_bytes + 1));
  together = fmax(together, 1);
  double cycles = 0, waves = recipe->stages[recipe->stage_count - 1].wave + 1;
  for (const qv_recipe_stage *s = recipe->stages; s < recipe->stages + recipe->stage_count; s++)
    cycles += s->cycles / fmin(workers, ldexp(together, s->outer_bits));
  return cycles / c->device->cycles_per_second + waves * c->device->launch_seconds / together;
}

qv_contraction_cost qv_contraction_estimate(const qv_contraction *contraction,
                                            const qv_contractor_options *options) {
  enum { TYPICAL_GROUPS = 256 };
  qv_contraction_cost cost = {INFINITY, INFINITY, INFINITY};
  qv_contractor c = {.options = *options,
                     .geometry = qv_tile_geometry_of(options->device, options->precision),
                     .device = device_of(options),
                     .threads = 1};
  qv_recipe recipe;
  qv_status status =
      qv_recipe_create(contraction, &c.geometry, pack_bits_of(options), &c.memory, &recipe);
  if (status == QV_OK && recipe.stage_count && c.device) {
    take_needs(&c, &recipe);
    double slices = ldexp(1, (int)contraction->sliced_count);
    double copies = recipe.varies ? slices * TYPICAL_GROUPS : slices;
    double seconds = ldexp(slices * seconds_of(&c, &recipe, copies), -recipe.row_bits);
    cost = (qv_contraction_cost){(double)workspace_bytes(&c, recipe.code_words),
                                 recipe.varies ? 0 : seconds, recipe.varies ? seconds : 0};
  }
  qv_status_destroy(status);
  qv_arena_release(&c.memory);
  return cost;
}

static qv_status add_recipe(qv_contractor *c, const qv_contraction *contraction, size_t number) {
  qv_recipe *recipe = &c->recipes.data[number];
  QV_TRY(
      qv_recipe_create(contraction, &c->geometry, pack_bits_of(&c->options), &c->memory, recipe));
  if (!recipe->stage_count)
    return qv_status_create(QV_CODE_UNSUPPORTED, "a step of the contraction has too many indices");
  if (!QV_RESERVE(c->image, recipe->code_words) ||
      (recipe->packs && !QV_RESERVE(c->noise, recipe->stage_count)))
    return qv_status_out_of_memory();
  c->code_starts.data[number] = c->image.count;
  memcpy(c->image.data + c->image.count, recipe->code, recipe->code_words * sizeof(uint64_t));
  c->image.count += recipe->code_words;
  take_needs(c, recipe);
  return QV_OK;
}

qv_status qv_contractor_create_with(const qv_contractor_options *options,
                                    const qv_tile_geometry *geometry,
                                    const qv_contraction *contractions, size_t count,
                                    qv_contractor **out_contractor) {
  qv_contractor *c = malloc(sizeof *c);
  if (!c) return qv_status_out_of_memory();
  *c = (qv_contractor){.options = *options,
                       .geometry = *geometry,
                       .device = device_of(options),
                       .threads = 1,
                       .chunk_rows = 1};
  bool has_room = QV_RESIZE(c->recipes, count) && QV_RESIZE(c->code_starts, count);
  qv_status status = has_room ? QV_OK : qv_status_out_of_memory();
  for (size_t i = 0; i < count && !status; i++) status = add_recipe(c, &contractions[i], i);
  if (status != QV_OK) {
    qv_contractor_destroy(c);
    return status;
  }
  spend_spare_memory(c);
  *out_contractor = c;
  return QV_OK;
}

qv_status qv_contractor_create(const qv_contractor_options *options,
                               const qv_contraction *contractions, size_t count,
                               qv_contractor **out_contractor) {
  qv_tile_geometry geometry = qv_tile_geometry_of(options->device, options->precision);
  return qv_contractor_create_with(options, &geometry, contractions, count, out_contractor);
}

void qv_contractor_destroy(qv_contractor *contractor) {
  if (!contractor) return;
  if (contractor->state) contractor->device->close(contractor);
  qv_arena_release(&contractor->memory);
  free(contractor->recipes.data);
  free(contractor->code_starts.data);
  free(contractor->image.data);
  free(contractor->cargo.data);
  free(contractor->passengers.data);
  free(contractor->launches.data);
  free(contractor->noise.data);
  free(contractor);
}

uint64_t qv_contractor_workspace_bytes(const qv_contractor *contractor) {
  return contractor->workspace_bytes;
}

uint64_t qv_contractor_least_bytes(const qv_contractor *contractor) {
  return contractor->least_bytes;
}

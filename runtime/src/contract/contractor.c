/* Plans a contractor's contractions, and says what they cost. */
#include "base/error.h"
#include "contract/executor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static qv_status create_empty(const qv_contractor_options *options, qv_tile_geometry geometry,
                              size_t count, qv_contractor **out_contractor) {
  qv_contractor *c = *out_contractor = malloc(sizeof *c);
  if (!c) return qv_status_out_of_memory();
  *c = (qv_contractor){.options = *options,
                       .geometry = geometry,
                       .device = options->device == QV_DEVICE_CUDA ? qv_gpu_tile_device
                                                                   : &qv_cpu_tile_device,
                       .threads = 1,
                       .chunk_rows = 1};
  if (!c->device) return qv_status_create(QV_CODE_UNAVAILABLE, "this build has no CUDA back end");
  if (!QV_RESIZE(c->recipes, count) || !QV_RESIZE(c->code_starts, count))
    return qv_status_out_of_memory();
  memset(c->recipes.data, 0, count * sizeof *c->recipes.data);
  return QV_OK;
}

static qv_status add_recipe(qv_contractor *c, const qv_contraction *contraction, size_t number,
                            qv_packing packing) {
  qv_recipe *recipe = &c->recipes.data[number];
  QV_TRY(qv_recipe_create(contraction, &c->geometry, packing, &c->memory, recipe));
  if (!recipe->stage_count)
    return qv_status_create(QV_CODE_UNSUPPORTED, "a step of the contraction has too many indices");
  if (!QV_RESERVE(c->image, recipe->code_words)) return qv_status_out_of_memory();
  c->code_starts.data[number] = c->image.count;
  memcpy(c->image.data + c->image.count, recipe->code, recipe->code_words * sizeof(uint64_t));
  c->image.count += recipe->code_words;
  for (uint32_t i = 0; i < recipe->stage_count; i++)
    if (recipe->stages[i].product) c->has_products = true;
  qv_budget_add_recipe(c, recipe);
  return QV_OK;
}

static qv_status add_check(qv_contractor *c, size_t number) {
  const qv_recipe *recipe = &c->recipes.data[number];
  qv_contractor_options options = c->options;
  qv_packing packing = qv_check_packing(recipe->packing, &options.precision);
  if (!c->check) {
    QV_TRY(create_empty(&options,
                        options.precision == c->options.precision
                            ? c->geometry
                            : qv_tile_geometry_of(options.device, options.precision),
                        c->recipes.count, &c->check));
    c->check->checked = c;
  }
  QV_TRY(add_recipe(c->check, recipe->contraction, number, packing));
  c->check->recipes.data[number].unpacked_arena_bytes = recipe->unpacked_arena_bytes;
  return QV_OK;
}

static qv_status add_all(qv_contractor *c, const qv_contraction *contractions) {
  qv_packing packing = {.bits = qv_pack_bits_for(c->options.compression, c->options.precision)};
  for (size_t i = 0; i < c->recipes.count; i++) {
    QV_TRY(add_recipe(c, &contractions[i], i, packing));
    if (c->recipes.data[i].packing.bits) QV_TRY(add_check(c, i));
  }
  qv_budget_settle(c);
  return QV_OK;
}

qv_status qv_contractor_create_with(const qv_contractor_options *options,
                                    const qv_tile_geometry *geometry,
                                    const qv_contraction *contractions, size_t count,
                                    qv_contractor **out_contractor) {
  qv_contractor *c;
  qv_status status = create_empty(options, *geometry, count, &c);
  if (status == QV_OK) status = add_all(c, contractions);
  if (status == QV_OK)
    *out_contractor = c;
  else
    qv_contractor_destroy(c);
  return status;
}

qv_status qv_contractor_create(const qv_contractor_options *options,
                               const qv_contraction *contractions, size_t count,
                               qv_contractor **out_contractor) {
  qv_tile_geometry geometry = qv_tile_geometry_of(options->device, options->precision);
  return qv_contractor_create_with(options, &geometry, contractions, count, out_contractor);
}

void qv_contractor_destroy(qv_contractor *contractor) {
  if (!contractor) return;
  qv_contractor_destroy(contractor->check);
  if (contractor->state) contractor->device->close(contractor);
  qv_arena_release(&contractor->memory);
  free(contractor->recipes.data);
  free(contractor->code_starts.data);
  free(contractor->image.data);
  free(contractor->cargo.data);
  free(contractor->passengers.data);
  free(contractor->launches.data);
  free(contractor->check_tasks.data);
  free(contractor->check_sums.data);
  free(contractor);
}

/* For all slices of one row. A wave keeps as many workers busy as it has tiles. */
static double seconds_of(const qv_contractor *c) {
  enum { TYPICAL_GROUPS = 256 };
  const qv_recipe *recipe = c->recipes.data;
  double workers = c->options.device == QV_DEVICE_CUDA ? c->geometry.costs.workers / 2
                                                       : c->options.context->options.threads;
  double slices = ldexp(1, (int)recipe->contraction->sliced_count);
  double room = (double)c->device->arena_bytes / (double)(recipe->arena_bytes + 1);
  double together = fmax(fmin(recipe->varies ? slices * TYPICAL_GROUPS : slices, room), 1);
  double cycles = 0, waves = recipe->stages[recipe->stage_count - 1].wave + 1;
  for (const qv_recipe_stage *s = recipe->stages; s < recipe->stages + recipe->stage_count; s++)
    cycles += s->cycles / fmin(workers, ldexp(together, s->outer_bits));
  double copy =
      cycles / c->device->cycles_per_second + waves * c->device->launch_seconds / together;
  return ldexp(slices * copy, -recipe->row_bits) + (c->check ? seconds_of(c->check) : 0);
}

qv_contraction_cost qv_contraction_estimate(const qv_contraction *contraction,
                                            const qv_contractor_options *options) {
  qv_contraction_cost cost = {INFINITY, INFINITY, INFINITY};
  qv_contractor *c = NULL;
  qv_status_destroy(qv_contractor_create(options, contraction, 1, &c));
  if (!c) return cost;
  bool varies = c->recipes.data->varies;
  double seconds = seconds_of(c);
  cost = (qv_contraction_cost){(double)c->least_bytes, varies ? 0 : seconds, varies ? seconds : 0};
  qv_contractor_destroy(c);
  return cost;
}

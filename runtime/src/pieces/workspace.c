#include "pieces/workspace.h"

#include "base/error.h"
#include "cpu/cpu.h"
#include "pieces/bus.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
  ALIGNMENT = 64,
  PARCELS_A_PACKER = 8,
  MIN_PAGE_BITS = 6,
  MAX_PAGE_BITS = 12,
  PAGES_BITS = 5,            /* of an uncompressed parcel, so that little of its last is unused */
  MAX_PAGE_NUMBER_BITS = 31, /* with room for those last pages */
  THREAD_BYTES = 512 << 10,  /* what a plan may want for each, beside its state */
};

static size_t align(size_t bytes) { return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT; }

size_t qv_leg_result_bytes(const qv_leg *leg, size_t result) {
  return align(leg->binding.plan->results[result].columns * leg->binding.info.element_size);
}

qv_depot_shape qv_depot_shape_of(const qv_journey *journey) {
  int least = journey->piece_bits, amplitude_bits = __builtin_ctzll(qv_amplitude_bytes(journey));
  for (size_t i = 1; i < journey->legs.count; i++)
    least = QV_MIN(least, journey->legs.data[i].in.parcel_bits);
  int share_bits = journey->qubits - journey->rank_bits, page_bits = least + amplitude_bits;
  if (journey->compression > 0)
    page_bits = QV_MAX(QV_MIN(page_bits - PAGES_BITS, MAX_PAGE_BITS), MIN_PAGE_BITS);
  if (journey->compression > 0 && share_bits + amplitude_bits - page_bits > MAX_PAGE_NUMBER_BITS)
    page_bits = MAX_PAGE_BITS;
  return (qv_depot_shape){QV_BIT(share_bits - least), page_bits};
}

static void make_room_for_leg(qv_workspace *space, const qv_journey *journey, const qv_leg *leg) {
  size_t results = leg->binding.plan->result_count;
  size_t parcels = leg->stores ? QV_BIT(journey->piece_bits - leg->out.parcel_bits) : 1;
  size_t labels = leg->traded_ranks ? parcels * sizeof(qv_label) : 0;
  space->in_bytes = QV_MAX(space->in_bytes, (2 * sizeof(double) << journey->piece_bits) + labels);
  size_t out_bytes = labels;
  for (size_t i = 0; i < results; i++) out_bytes += qv_leg_result_bytes(leg, i);
  space->out_bytes = QV_MAX(space->out_bytes, out_bytes);
  if (leg->stores && !leg->packs_on_gpu)
    space->parcel_bytes =
        QV_MAX(space->parcel_bytes, qv_amplitude_bytes(journey) << leg->out.parcel_bits);
  if (journey->packs_on_gpu)
    space->gpu_piece_bytes =
        QV_MAX(space->gpu_piece_bytes, qv_amplitude_bytes(journey) << journey->piece_bits);
  space->parcels = QV_MAX(space->parcels, parcels);
  space->peer_count = QV_MAX(space->peer_count, QV_BIT(qv_count_bits(leg->traded_ranks)));
  space->input_count = QV_MAX(space->input_count, leg->inputs.count);
  space->slice_count = QV_MAX(space->slice_count, results);
  space->plan_bytes = QV_MAX(space->plan_bytes, leg->binding.info.min_workspace_bytes);
}

static void make_room_for(qv_workspace *space, const qv_journey *journey) {
  for (size_t i = 0; i < journey->legs.count; i++)
    make_room_for_leg(space, journey, &journey->legs.data[i]);
  space->value_count = QV_MAX(space->value_count, journey->outline.value_count);
  space->sum_count = QV_MAX(space->sum_count, journey->outline.sum_count);
  qv_depot_shape shape = qv_depot_shape_of(journey);
  uint64_t pages = qv_share_bytes(journey) >> shape.page_bits;
  bool compresses = journey->compression > 0;
  space->least_depot_bytes =
      QV_MAX(space->least_depot_bytes, qv_depot_bytes(shape, compresses ? 1 : pages));
  space->most_depot_bytes = QV_MAX(space->most_depot_bytes,
                                   qv_depot_bytes(shape, pages + (compresses ? shape.parcels : 0)));
}

static void *carve(char *block, size_t *used, size_t count, size_t size) {
  size_t first = *used;
  *used += align(count * size);
  return block ? block + first : NULL;
}

/* Returns the block's size. With NULL it does no more. */
static size_t lay_out(qv_workspace *space, char *block) {
  size_t used = 0;
  space->packers = carve(block, &used, space->packer_count, sizeof *space->packers);
  for (size_t i = 0; i < space->packer_count; i++) {
    qv_packer packer = {.body = carve(block, &used, space->parcel_bytes, 1)};
    packer.reals = carve(block, &used, space->parcel_bytes, 1);
    if (block) space->packers[i] = packer;
  }
  space->values = carve(block, &used, space->value_count, sizeof(double));
  space->inputs = carve(block, &used, space->input_count, sizeof(double));
  space->sums = carve(block, &used, 2 * space->sum_count, sizeof(double));
  space->outcomes = carve(block, &used, space->parcels, sizeof *space->outcomes);
  space->slices = carve(block, &used, space->slice_count, sizeof *space->slices);
  space->sends = carve(block, &used, space->peer_count, sizeof *space->sends);
  space->receives = carve(block, &used, space->peer_count, sizeof *space->receives);
  space->filled = carve(block, &used, space->peer_count, sizeof *space->filled);
  space->sizes = carve(block, &used, 2 * space->peer_count, sizeof *space->sizes);
  return used;
}

qv_status qv_workspace_rest(const qv_workspace *space, qv_binding *binding) {
  return binding->backend->limit_memory(binding->runner, space->plan_bytes, &binding->info);
}

qv_status qv_workspace_create(qv_workspace *space, qv_context *context, qv_journey *journeys,
                              size_t count, double spare) {
  const qv_context_options *options = &context->options;
  *space = (qv_workspace){.context = context, .depot.lock = PTHREAD_MUTEX_INITIALIZER};
  space->pool = context->backend->gpu ? qv_pool_create(options->threads)
                                      : ((qv_cpu_device *)context->device)->pool;
  if (!space->pool) return qv_status_out_of_memory();
  /* Results are added up through it. */
  if (options->communicator) space->in_bytes = options->communicator->size * sizeof(double);
  for (size_t i = 0; i < count; i++) make_room_for(space, &journeys[i]);
  space->packer_count = QV_MIN(options->threads, QV_MAX(space->parcels / PARCELS_A_PACKER, 1));
  space->fixed_bytes =
      space->in_bytes + space->out_bytes + space->plan_bytes + lay_out(space, NULL);

  spare -= (double)(space->fixed_bytes + space->least_depot_bytes);
  uint64_t for_threads =
      (uint64_t)fmin(fmax(spare, 0) / 32, (options->threads - 1.0) * THREAD_BYTES);
  space->plan_bytes += for_threads;
  space->fixed_bytes += for_threads;
  for (qv_journey *journey = journeys; journey < journeys + count; journey++)
    for (size_t i = 0; i < journey->legs.count; i++)
      QV_TRY(qv_workspace_rest(space, &journey->legs.data[i].binding));
  return QV_OK;
}

void qv_workspace_limit(qv_workspace *space, uint64_t bytes) {
  free(space->depot_memory);
  space->depot_memory = NULL;
  space->depot_bytes = QV_MIN(bytes - space->fixed_bytes, space->most_depot_bytes);
}

static qv_status acquire(char **memory, size_t bytes) {
  if (!*memory) *memory = qv_cpu_acquire(bytes);
  if (*memory) return QV_OK;
  return qv_status_create(QV_CODE_OUT_OF_MEMORY, "the system refused %s of memory for a run",
                          qv_size_format((double)bytes).text);
}

static qv_status acquire_piece(const qv_workspace *space, char **memory, size_t bytes) {
  if (*memory || !space->context->backend->gpu) return acquire(memory, bytes);
  return qv_memory_allocate(space->context, QV_MEMORY_PINNED, bytes, (void **)memory);
}

qv_status qv_workspace_reserve(qv_workspace *space) {
  if (!space->block) {
    QV_TRY(acquire(&space->block, lay_out(space, NULL)));
    lay_out(space, space->block);
  }
  QV_TRY(acquire_piece(space, &space->in, space->in_bytes));
  QV_TRY(acquire_piece(space, &space->out, space->out_bytes));
  if (space->gpu_piece_bytes && !space->gpu_in) QV_TRY(qv_piece_bus->reserve(space));
  return acquire(&space->depot_memory, space->depot_bytes);
}

void qv_workspace_destroy(qv_workspace *space) {
  if (space->context && space->context->backend->gpu) {
    qv_pool_destroy(space->pool);
    if (space->gpu_in) qv_piece_bus->release(space);
    qv_memory_free(space->context, space->in);
    qv_memory_free(space->context, space->out);
  } else {
    free(space->in);
    free(space->out);
  }
  free(space->depot_memory);
  free(space->block);
}

/* A walker's memory: how a limit is shared out, and the rooms for states and readings. */
#include "base/error.h"
#include "dynamic/walk.h"

#include <stdlib.h>

enum {
  /* A batch stays in the caches of a CPU, and repays the latency of a GPU. */
  BATCH_BYTES_A_THREAD = 1 << 20,
  BATCH_BYTES = 32 << 20,
  DEVICE_BATCH_BYTES = 512 << 20,
  MAX_BATCH = 1 << 18,
  USUAL_FORKS = 24, /* that wait at once */
  /* Executables keep their workspaces between runs up to this much, or a few of the largest. */
  IDLE_BYTES = 256 << 20,
  IDLE_WORKSPACES = 6,
};

static bool keeps_states_on_device(const qv_walker *walker) {
  return walker->state_kind == QV_MEMORY_DEVICE;
}

/* The batches that share the spare memory. */
static size_t parts_of(const qv_walker *walker) {
  return QV_MIN(walker->tree->segments.count, USUAL_FORKS) + 2;
}

/* What one branch takes at a level. */
typedef struct demand {
  double states, rest;
} demand;

static demand demand_at(const qv_walker *walker, size_t level) {
  const qv_tree *tree = walker->tree;
  const qv_segment *segment = &tree->segments.data[level];
  double outcomes = ldexp(1, (int)segment->closed),
         states = level ? ldexp(16, (int)segment->carried) : 0;
  double reals = (double)(segment->inputs.count + 2 * walker->words);
  if (segment == qv_last_segment(tree)) {
    const qv_executable *executable = qv_executable_at(tree, level);
    for (size_t i = 0; i < executable->results.count; i++)
      reals += (tree->survey ? 3 : 1) * (double)executable->results.data[i].columns;
    if (tree->survey) reals += (double)(tree->survey->value_count + 2 * tree->results.count);
  } else {
    states += ldexp(16, (int)segment->width);
    reals += (walker->shots ? 3 : 1) * outcomes;
  }
  /* A round's results, unless the caller's own memory can hold the sums. */
  bool may_stage = walker->precision != QV_PRECISION_F64 || walker->context->backend->gpu;
  for (size_t i = 0; level == 0 && i < tree->results.count; i++)
    reals += 2 + (may_stage ? 2 * (double)tree->results.data[i].columns : 0);
  if (level == 0) reals += (double)tree->parameters.count;
  double children = fmin(outcomes, walker->shots ? (double)walker->shots : QV_MAX_BRANCHES);
  return (demand){states, reals * sizeof(double) + (children + 1) * sizeof(qv_branch)};
}

static double host_bytes(const qv_walker *walker, demand d) {
  return d.rest + (keeps_states_on_device(walker) ? 0 : d.states);
}

static void release(qv_walker *walker, qv_room *room, qv_memory_kind kind) {
  qv_memory_free(walker->context, room->data);
  walker->held[kind == QV_MEMORY_DEVICE] -= room->bytes;
  *room = (qv_room){0};
}

static void release_rooms(qv_walker *walker) {
  for (size_t i = 0; i < walker->forks.count; i++)
    release(walker, &walker->forks.data[i].states, walker->state_kind);
  release(walker, &walker->gathered, walker->state_kind);
  release(walker, &walker->readings, QV_MEMORY_PINNED);
}

static bool has_room(const qv_walker *walker, qv_memory_kind kind, size_t bytes) {
  bool is_device = kind == QV_MEMORY_DEVICE;
  return walker->held[is_device] + bytes <= walker->budget.for_rooms[is_device];
}

/* Idle rooms go first, and then the oldest forks', whose states take least to compute again. */
static void make_room(qv_walker *walker, const qv_room *room, size_t bytes) {
  qv_memory_kind kind = walker->state_kind;
  if (walker->gathered.data != walker->source) release(walker, &walker->gathered, kind);
  for (size_t i = 0; i < walker->forks.count && !has_room(walker, kind, bytes); i++) {
    qv_fork *fork = &walker->forks.data[(walker->depth + i) % walker->forks.count];
    if (&fork->states == room || fork->states.data == walker->source) continue;
    release(walker, &fork->states, kind);
    fork->is_evicted = true;
  }
}

qv_status qv_room_reserve(qv_walker *walker, qv_room *room, qv_memory_kind kind, size_t bytes) {
  if (bytes <= room->bytes) return QV_OK;
  bool is_device = kind == QV_MEMORY_DEVICE;
  size_t most =
      QV_MIN(walker->budget.batch_bytes, walker->budget.spare[is_device] / parts_of(walker));
  bytes = QV_MAX(bytes, QV_MIN(2 * room->bytes, most));
  release(walker, room, kind);
  if (kind == walker->state_kind && !has_room(walker, kind, bytes)) make_room(walker, room, bytes);
  void *data;
  QV_TRY(qv_memory_allocate(walker->context, kind, bytes, &data));
  *room = (qv_room){data, bytes};
  walker->held[is_device] += bytes;
  return QV_OK;
}

static uint64_t device_bytes(const qv_walker *walker) {
  const qv_context *context = walker->context;
  if (!keeps_states_on_device(walker)) return 0;
  uint64_t bytes = QV_MIN(context->options.gpu_memory_limit,
                          context->backend->gpu->traits(context->device).memory_bytes);
  /* The executables share one workspace there. */
  uint64_t workspace = bytes / 4;
  for (size_t i = 0; i < walker->tree->executables.count; i++)
    workspace =
        QV_MAX(workspace, qv_executable_describe(walker->tree->executables.data[i]).min_gpu_bytes);
  return bytes - QV_MIN(workspace, bytes);
}

static void size_batches(qv_walker *walker) {
  const qv_tree *tree = walker->tree;
  qv_budget *budget = &walker->budget;
  size_t usual =
      QV_MIN((size_t)walker->context->options.threads * BATCH_BYTES_A_THREAD, BATCH_BYTES);
  if (walker->context->backend->gpu)
    usual = keeps_states_on_device(walker) ? DEVICE_BATCH_BYTES : BATCH_BYTES;
  double parts = (double)parts_of(walker);
  budget->batch_bytes = walker->tuning.batch_bytes ? walker->tuning.batch_bytes : usual;
  for (size_t level = 0; level < tree->segments.count; level++) {
    demand d = demand_at(walker, level);
    double count = (double)budget->batch_bytes / (d.states + d.rest);
    size_t multiple = qv_executable_describe(qv_executable_at(tree, level)).row_multiple;
    if (!walker->tuning.batch_bytes && !walker->context->backend->gpu)
      count = fmax(count, (double)multiple);
    count = fmin(count, (double)budget->spare[0] / parts / host_bytes(walker, d));
    if (keeps_states_on_device(walker))
      count = fmin(count, (double)budget->spare[1] / parts / d.states);
    walker->capacities[level] = (size_t)fmax(fmin(count, MAX_BATCH), 1);
  }
}

/* One that a segment starts from, and one that it makes. */
static double least_states(const qv_tree *tree) {
  uint32_t width = 0;
  for (size_t level = 0; level + 1 < tree->segments.count; level++)
    width = QV_MAX(width, tree->segments.data[level].width);
  return 2 * ldexp(16, (int)width);
}

/* Each executable has a workspace of its own on the CPU, and only some can keep theirs: the last,
 * which run most often. */
static qv_status limit_executables(qv_walker *walker) {
  const qv_tree *tree = walker->tree;
  uint64_t kept = 0, most = IDLE_BYTES;
  for (size_t i = tree->executables.count; i-- > 0;) {
    qv_executable *executable = tree->executables.data[i];
    QV_TRY(qv_executable_limit_memory(executable, walker->budget.for_executable));
    uint64_t bytes =
        walker->context->backend->gpu ? 0 : qv_executable_describe(executable).workspace_bytes;
    most = QV_MAX(most, IDLE_WORKSPACES * bytes);
    walker->releases[i] = kept + bytes > QV_MIN(most, walker->budget.for_idle_executables);
    if (!walker->releases[i]) kept += bytes;
  }
  return QV_OK;
}

qv_status qv_walker_limit_memory(qv_walker *walker, uint64_t bytes) {
  const qv_tree *tree = walker->tree;
  uint64_t executable = 0;
  double rest = 0;
  uint32_t width = 0;
  for (size_t i = 0; i < tree->executables.count; i++)
    executable =
        QV_MAX(executable, qv_executable_describe(tree->executables.data[i]).min_workspace_bytes);
  for (size_t level = 0; level < tree->segments.count; level++) {
    rest = fmax(rest, demand_at(walker, level).rest);
    width = QV_MAX(width, qv_executable_describe(qv_executable_at(tree, level)).simulated_qubits);
  }
  double least = (double)executable + host_bytes(walker, (demand){least_states(tree), rest});
  if (least > (double)bytes)
    return qv_status_create(
        QV_CODE_OUT_OF_MEMORY,
        "a state of %u qubits and its branches take %s, and the memory limit leaves %s", width,
        qv_size_format(least).text, qv_size_format((double)bytes).text);
  release_rooms(walker);
  uint64_t spare = bytes - (uint64_t)least, idle = spare / 4;
  executable += spare / 8;
  uint64_t device = device_bytes(walker);
  walker->budget = (qv_budget){
      .least = (uint64_t)least,
      .limit = bytes,
      .for_executable = executable,
      .for_idle_executables = idle,
      .for_rooms = {bytes - executable - idle, device},
      .spare = {spare - spare / 8 - idle, (uint64_t)fmax((double)device - least_states(tree), 0)}};
  QV_TRY(limit_executables(walker));
  size_batches(walker);
  return QV_OK;
}

qv_status qv_walker_start(qv_walker *walker, uint64_t memory_limit) {
  const qv_tree *tree = walker->tree;
  uint32_t carried = 0, device_qubits = walker->tuning.device_qubits ? walker->tuning.device_qubits
                                                                     : QV_DEVICE_QUBITS;
  size_t words = 1;
  for (size_t i = 1; i < tree->segments.count; i++)
    carried = QV_MAX(carried, tree->segments.data[i].carried);
  for (size_t i = 0; i < tree->results.count; i++)
    words = QV_MAX(words, tree->results.data[i].words);
  walker->state_kind = walker->context->backend->gpu && carried >= device_qubits ? QV_MEMORY_DEVICE
                                                                                 : QV_MEMORY_PINNED;
  walker->words = tree->slot_count / 64 + 1;
  walker->capacities = calloc(tree->segments.count + 1, sizeof *walker->capacities);
  walker->releases = calloc(tree->executables.count + 1, sizeof *walker->releases);
  walker->sinks = calloc(tree->results.count + 1, sizeof *walker->sinks);
  if (!walker->capacities || !walker->releases || !walker->sinks ||
      !QV_RESIZE(walker->scratch, words))
    return qv_status_out_of_memory();
  return qv_walker_limit_memory(walker, memory_limit);
}

/* At worst, a batch waits at each level. */
void qv_walker_describe(const qv_walker *walker, qv_executable_info *info) {
  const qv_tree *tree = walker->tree;
  double bytes = (double)walker->budget.least;
  for (size_t level = 0; level < tree->segments.count; level++)
    bytes += 2 * (double)walker->capacities[level] * host_bytes(walker, demand_at(walker, level));
  for (size_t i = 0; i < tree->executables.count; i++)
    if (i == 0 || !walker->context->backend->gpu)
      bytes += (double)qv_executable_describe(tree->executables.data[i]).workspace_bytes;
  info->min_workspace_bytes = walker->budget.least;
  info->workspace_bytes = (uint64_t)fmin(bytes, (double)walker->budget.limit);
  if (keeps_states_on_device(walker)) info->min_gpu_bytes += (uint64_t)least_states(tree);
}

void qv_walker_destroy(qv_walker *walker) {
  release_rooms(walker);
  for (size_t i = 0; i < walker->forks.count; i++) {
    free(walker->forks.data[i].bits.data);
    free(walker->forks.data[i].children.data);
  }
  void *arrays[] = {
      walker->capacities,  walker->releases,     walker->sinks,         walker->parameters.data,
      walker->sums.data,   walker->growths.data, walker->staging.data,  walker->packed.data,
      walker->forks.data,  walker->batch.data,   walker->bits.data,     walker->scratch.data,
      walker->inputs.data, walker->values.data,  walker->urn.data,      walker->tables.data,
      walker->slices.data, walker->hits.data,    walker->leaf_sums.data};
  for (size_t i = 0; i < QV_LENGTH(arrays); i++) free(arrays[i]);
}

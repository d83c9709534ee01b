/* The tensor method's planning from end to end. */
#include "base/error.h"
#include "tensor/planner.h"

#include <math.h>
#include <stdlib.h>

/* Wider slices save next to nothing, and would make the plan depend on the memory that is free. */
enum { MAX_SLICE_WIDTH = 30 };

/* A contraction's slices are added up in at most so many tasks, which is what ranks share. */
enum { MAX_TASKS = 4096 };

/* The most that a search takes unasked. Shared among a thousand outlines, the first figure would
 * leave each with its first order. */
#define SEARCH_SECONDS 6.0
#define SECONDS_AN_OUTLINE 0.1

double qv_tensor_row_bytes(const qv_tensor_plan *plan) {
  const qv_plan *base = &plan->base;
  double reals = 2 * (double)plan->stock.entry_counts[true] + (double)base->parameter_count +
                 (double)base->value_count + 2 * (double)base->columns;
  for (size_t i = 0; i < plan->summands.count; i++)
    if (plan->summands.data[i].strides) reals += 2 * (double)base->columns;
  return (reals + 3 * (double)plan->contraction_count) * sizeof(double);
}

double qv_tensor_task_bytes(const qv_tensor_plan *plan) {
  double reals = 0;
  for (size_t i = 0; i < plan->contraction_count; i++)
    reals += (double)plan->facts[i].task_count * (double)qv_answer_length(&plan->contractions[i]);
  return reals * sizeof(double);
}

static qv_status check_host_bytes(const qv_tensor_planner *planner, double bytes) {
  double limit = (double)planner->limits->host_bytes;
  if (bytes <= limit) return QV_OK;
  return qv_status_create(QV_CODE_OUT_OF_MEMORY,
                          "one row's results and leaf tensors take %s, and the memory limit is %s",
                          qv_size_format(bytes).text, qv_size_format(limit).text);
}

static qv_status find_networks(qv_tensor_planner *planner) {
  qv_tensor_plan *plan = planner->plan;
  qv_planner *base = &planner->base;
  QV_TRY(qv_plan_results(base, planner->limits->host_bytes));
  const qv_preparation *preparation = &base->program->preparation;
  if (preparation->qubits) {
    qv_source *source = QV_NEW(&plan->base.arena, qv_source, 1);
    source->first_column = preparation->first_column;
    source->columns = (size_t)2 << preparation->qubit_count;
    source->location = qv_plan_keep_location(base, preparation->location);
    plan->base.source = source;
  }
  QV_TRY(check_host_bytes(planner, qv_tensor_row_bytes(plan)));
  qv_plan_values(base);
  planner->loom = qv_loom_create(base, &plan->stock);
  QV_TRY(qv_plan_summands(planner));
  plan->base.values = QV_KEEP(&plan->base.arena, base->values);
  plan->base.value_count = base->values.count;
  plan->contraction_count = planner->networks.count;
  plan->contractions = QV_NEW(&plan->base.arena, qv_contraction, plan->contraction_count);
  plan->facts = QV_NEW(&plan->base.arena, qv_contraction_facts, plan->contraction_count);
  return check_host_bytes(planner, qv_tensor_row_bytes(plan));
}

/* What the contractor may take. The rest is for a row, its tasks' sums, and the caller's buffers.
 */
static double contraction_bytes(const qv_tensor_planner *planner) {
  const qv_contractor_options *device = &planner->limits->device;
  double row = device->device == QV_DEVICE_CUDA ? 0 : 2 * qv_tensor_row_bytes(planner->plan);
  /* Several contractions each bring their own largest buffer. */
  return (planner->plan->contraction_count > 1 ? 0.625 : 0.875) * (double)device->memory_limit -
         row;
}

/* Assembles the puzzle's first network. If that takes too much memory, it narrows the puzzle. */
static qv_status fit(qv_tensor_planner *planner, size_t number) {
  qv_tensor_plan *plan = planner->plan;
  const qv_kept_network *kept = &planner->networks.data[number];
  qv_puzzle *puzzle = &planner->search.puzzles.data[kept->puzzle];
  qv_contraction_facts *facts = &plan->facts[number];
  plan->contractions[number] = qv_contraction_assemble(planner, kept, facts);
  facts->cost = qv_contraction_estimate(&plan->contractions[number], &planner->limits->device);
  double bytes = facts->cost.bytes, limit = contraction_bytes(planner);
  if (bytes <= limit) return QV_OK;
  uint32_t least = QV_MAX(puzzle->core.outline.output_count, 1), width = puzzle->best.width;
  if (width <= least || width > puzzle->width || limit <= 0)
    return qv_status_create(
        QV_CODE_OUT_OF_MEMORY, "a slice of width %u takes %s, and the memory limit is %s",
        facts->width,
        qv_size_format((bytes + (double)planner->limits->device.memory_limit - limit)).text,
        qv_size_format((double)planner->limits->device.memory_limit).text);
  double excess = fmin(fmax(floor(log2(bytes / limit)), 1), width - least);
  puzzle->width = width - (uint32_t)excess;
  plan->contractions[number].tensors = NULL;
  return QV_OK;
}

static qv_status slice_to_fit(qv_tensor_planner *planner) {
  qv_tensor_plan *plan = planner->plan;
  qv_search *search = &planner->search;
  uint32_t max_width = planner->base.request->approach.max_width;
  size_t *firsts = QV_NEW(&planner->scratch, size_t, search->puzzles.count);
  for (size_t i = plan->contraction_count; i-- > 0;) firsts[planner->networks.data[i].puzzle] = i;
  for (qv_puzzle *p = search->puzzles.data; p < search->puzzles.data + search->puzzles.count; p++)
    p->width = QV_MAX(max_width ? max_width : MAX_SLICE_WIDTH, p->core.outline.output_count);
  if (!qv_search_slice(search)) return qv_refuse_width(planner);
  for (bool is_done = false; !is_done;) {
    if (!qv_search_slice(search)) return qv_refuse_slices(planner);
    is_done = true;
    for (size_t i = 0; i < search->puzzles.count; i++) {
      if (!plan->contractions[firsts[i]].tensors) QV_TRY(fit(planner, firsts[i]));
      is_done &= plan->contractions[firsts[i]].tensors != NULL;
    }
  }
  for (size_t i = 0; i < plan->contraction_count; i++) {
    const qv_kept_network *kept = &planner->networks.data[i];
    if (firsts[kept->puzzle] == i) continue;
    plan->contractions[i] = qv_contraction_assemble(planner, kept, &plan->facts[i]);
    plan->facts[i] = plan->facts[firsts[kept->puzzle]];
  }
  return QV_OK;
}

/* With fewer slices than parts, the first parts get one each. */
static void cut_into_tasks(qv_tensor_planner *planner) {
  qv_tensor_plan *plan = planner->plan;
  const qv_approach *approach = &planner->base.request->approach;
  double room = fmin((double)planner->limits->host_bytes / 64, 0x1p24) / sizeof(double) /
                (double)plan->contraction_count;
  for (size_t i = 0; i < plan->contraction_count; i++) {
    const qv_contraction *contraction = &plan->contractions[i];
    qv_contraction_facts *facts = &plan->facts[i];
    facts->task_slices = QV_MAX(QV_BIT(contraction->sliced_count) >> approach->part_bits, 1);
    facts->first_slice = approach->part * facts->task_slices;
    facts->task_count = facts->first_slice < QV_BIT(contraction->sliced_count);
    while (facts->task_slices > 1 && facts->task_count < MAX_TASKS &&
           2 * (double)facts->task_count * (double)qv_answer_length(contraction) <= room) {
      facts->task_slices /= 2;
      facts->task_count *= 2;
    }
    const qv_puzzle *puzzle = &planner->search.puzzles.data[planner->networks.data[i].puzzle];
    if (!contraction->sliced_count) continue;
    plan->digest = qv_scramble(plan->digest ^ qv_scramble(i ^ puzzle->trials << 32) ^
                               (facts->task_count << 8 | puzzle->width));
    /* Where the sliced indices lie decides what a part is, and another release may cut others. */
    for (uint32_t leaf = 0; leaf < contraction->leaf_count; leaf++)
      plan->digest = qv_scramble(plan->digest + leaf) ^ contraction->tensors[leaf].slices;
  }
}

static qv_status run_steps(qv_tensor_planner *planner) {
  qv_search *search = &planner->search;
  if (!search->pool) return qv_status_out_of_memory();
  QV_TRY(find_networks(planner));
  if (!search->persists)
    search->seconds = fmax(search->seconds, SECONDS_AN_OUTLINE * (double)search->puzzles.count);
  if (planner->limits->seconds > 0 && !search->persists)
    search->seconds = fmin(search->seconds, planner->limits->seconds - planner->loom.effort);
  if (!qv_search_improve(search)) return qv_refuse_width(planner);
  QV_TRY(slice_to_fit(planner));
  cut_into_tasks(planner);
  planner->plan->cost = qv_search_cost(search);
  return QV_OK;
}

/* Apart from its caller, so that no local that the jump could clobber is read after it. */
static __attribute__((noinline)) qv_status guard_steps(qv_tensor_planner *planner) {
  if (setjmp(*planner->scratch.out_of_memory)) return qv_status_out_of_memory();
  return run_steps(planner);
}

qv_status qv_tensor_plan_create(const qv_program *program, const qv_request *request,
                                const qv_tensor_limits *limits, qv_tensor_plan **out_plan) {
  *out_plan = NULL;
  qv_tensor_plan *plan = malloc(sizeof *plan);
  if (!plan) return qv_status_out_of_memory();
  jmp_buf out_of_memory;
  const qv_arena empty = {.out_of_memory = &out_of_memory};
  const qv_approach *approach = &request->approach;
  *plan = (qv_tensor_plan){.base = {.arena = empty, .parameter_count = program->parameter_count},
                           .is_part = approach->part_bits > 0,
                           .has_constant_terms = approach->part == 0};
  qv_tensor_planner planner = {.plan = plan,
                               .limits = limits,
                               .scratch = empty,
                               .brief = empty,
                               .searcher = {.kept = empty, .brief = empty}};
  qv_arena *scratch = &planner.scratch;
  planner.base =
      (qv_planner){.scratch = scratch, .plan = &plan->base, .program = program, .request = request};
  planner.sketches = planner.portraits = planner.outlines = planner.summands =
      (qv_memo){.arena = scratch};
  size_t threads = limits->device.context->options.threads;
  bool is_asked = approach->search_seconds > 0;
  planner.search = (qv_search){.arena = scratch,
                               .pool = qv_pool_create(threads),
                               .threads = threads,
                               .seconds = is_asked ? approach->search_seconds : SEARCH_SECONDS,
                               .ceiling = limits->ceiling,
                               .persists = is_asked};
  qv_status status = guard_steps(&planner);
  qv_pool_destroy(planner.search.pool);
  qv_arena *arenas[] = {scratch, &planner.brief, &planner.searcher.kept, &planner.searcher.brief};
  for (size_t i = 0; i < QV_LENGTH(arenas); i++) qv_arena_release(arenas[i]);
  plan->base.arena.out_of_memory = NULL;
  if (status == QV_OK)
    *out_plan = plan;
  else
    qv_tensor_plan_destroy(plan);
  return status;
}

void qv_tensor_plan_destroy(qv_tensor_plan *plan) {
  if (!plan) return;
  qv_arena_release(&plan->base.arena);
  free(plan);
}

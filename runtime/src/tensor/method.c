/* The tensor method: one plan for every device, and a contractor on the one that is chosen. */
#include "auto/auto.h"
#include "base/error.h"
#include "tensor/order/order.h"
#include "tensor/runner.h"
#include "tensor/tensor.h"

#include <math.h>
#include <stdlib.h>

#define HOPELESS_SECONDS (30 * 86400.0)

/* Of a chunk of rows on the host: it should stay in the caches, and yet fill a GPU. */
#define CHUNK_BYTES 0x1p23
#define CHUNK_ROWS 16384.0

#define ENTRY_SECONDS 30e-9 /* to compute one of a leaf's */

static bool takes(const qv_program *program, const qv_request *request) {
  (void)program;
  return request->approach.method == QV_METHOD_TENSOR;
}

static uint64_t gpu_limit(const qv_context *context) {
  uint64_t limit = context->options.gpu_memory_limit;
  if (!context->gpu) return limit;
  return QV_MIN(limit, qv_cuda_backend->gpu->traits(context->gpu).memory_bytes);
}

/* Ranks must all make the same plan, and so take the least of their means. */
static qv_status find_limits(const qv_executable *executable, const qv_request *request,
                             qv_tensor_terms terms, qv_tensor_limits *out) {
  qv_context *context = executable->context;
  const qv_communicator *ranks = context->options.communicator;
  bool is_on_gpu = context->backend->gpu != NULL;
  *out = (qv_tensor_limits){.device = {context, context->backend->device, request->precision,
                                       request->approach.compression, 0},
                            .seconds = terms.planning_seconds};
  uint64_t cores = context->options.device == QV_DEVICE_CPU ? context->options.threads
                                                            : (uint64_t)QV_CORES_A_GPU;
  QV_TRY(qv_communicator_least(ranks, cores, &cores));
  QV_TRY(qv_communicator_least(ranks, executable->memory_limit, &out->host_bytes));
  QV_TRY(qv_communicator_least(ranks, is_on_gpu ? gpu_limit(context) : out->host_bytes,
                               &out->device.memory_limit));
  double means = ldexp((double)cores * (ranks ? ranks->size : 1), request->approach.part_bits);
  out->ceiling =
      (terms.core_seconds > 0 ? terms.core_seconds : terms.seconds * means) / QV_COST_SECONDS;
  return QV_OK;
}

/* Of the contraction's slices. */
static double share_of(const qv_tensor_plan *plan, size_t i) {
  return (double)(plan->facts[i].task_count * plan->facts[i].task_slices) /
         qv_two_to(plan->contractions[i].sliced_count);
}

static qv_contraction_cost cost_on(const qv_tensor_runner *runner, qv_device device) {
  const qv_tensor_plan *plan = runner->plan;
  qv_contractor_options options = runner->options;
  options.device = device;
  qv_contraction_cost sum = {.row_seconds = ENTRY_SECONDS * (double)plan->stock.entry_counts[true] /
                                            options.context->options.threads};
  for (size_t i = 0; i < plan->contraction_count; i++) {
    qv_contraction_cost cost = device == options.context->backend->device
                                   ? plan->facts[i].cost
                                   : qv_contraction_estimate(&plan->contractions[i], &options);
    double share = share_of(plan, i) / (runner->communicator ? runner->communicator->size : 1);
    sum.bytes = fmax(sum.bytes, cost.bytes);
    sum.shared_seconds += share * cost.shared_seconds;
    sum.row_seconds += share * cost.row_seconds;
  }
  return sum;
}

/* A failure changes nothing. */
static qv_status use_device(qv_tensor_runner *runner, qv_device device, uint64_t host_limit) {
  qv_contractor_options options = runner->options;
  options.device = device;
  options.memory_limit = device == QV_DEVICE_CUDA
                             ? gpu_limit(options.context)
                             : host_limit - QV_MIN(runner->host_bytes, host_limit);
  qv_contractor *contractor = NULL;
  QV_TRY(qv_contractor_create(&options, runner->plan->contractions, runner->plan->contraction_count,
                              &contractor));
  uint64_t bytes = qv_contractor_workspace_bytes(contractor);
  if (bytes > options.memory_limit) {
    qv_contractor_destroy(contractor);
    return qv_status_create(
        QV_CODE_OUT_OF_MEMORY, "the tensors take %s, and the memory limit leaves them %s",
        qv_size_format((double)bytes).text, qv_size_format((double)options.memory_limit).text);
  }
  if (runner->contractor) qv_contractor_destroy(runner->contractor);
  runner->contractor = contractor;
  runner->options = options;
  return QV_OK;
}

static void size_chunks(qv_tensor_runner *runner, uint64_t limit) {
  const qv_tensor_plan *plan = runner->plan;
  double row =
      qv_tensor_row_bytes(plan) + (runner->communicator ? 3 : 1) * qv_tensor_task_bytes(plan);
  double rows = fmin(floor(fmin((double)limit / 16, CHUNK_BYTES) / row), CHUNK_ROWS);
  runner->chunk_rows = (size_t)fmax(rows < 64 ? rows : rows - fmod(rows, 64), 1);
  runner->host_bytes = (uint64_t)((double)runner->chunk_rows * row) +
                       2 * plan->stock.entry_counts[false] * sizeof(double);
}

static qv_status start_runner(qv_tensor_runner *runner, const qv_tensor_limits *limits) {
  qv_executable *executable = runner->executable;
  qv_context *context = executable->context;
  const qv_tensor_plan *plan = runner->plan;
  const qv_communicator *ranks = context->options.communicator;
  runner->options = limits->device;
  runner->answer_offsets = calloc(plan->contraction_count + 1, sizeof(size_t));
  runner->rank_lengths = calloc(ranks ? ranks->size : 1, sizeof(size_t));
  if (context->backend->gpu) runner->own_pool = qv_pool_create(context->options.threads);
  if (!runner->answer_offsets || !runner->rank_lengths ||
      (context->backend->gpu && !runner->own_pool))
    return qv_status_out_of_memory();
  uint64_t tasks = 0;
  for (size_t i = 0; i < plan->contraction_count; i++) {
    runner->answer_offsets[i + 1] =
        runner->answer_offsets[i] + qv_answer_length(&plan->contractions[i]);
    tasks += plan->facts[i].task_count;
  }
  if (tasks > 1) runner->communicator = ranks;
  size_chunks(runner, limits->host_bytes);
  runner->costs[context->backend->gpu != NULL] = cost_on(runner, limits->device.device);
  QV_TRY(qv_tensor_find_constants(runner));
  executable->parameter_count = plan->base.parameter_count;
  for (const qv_result *r = plan->base.results; r < plan->base.results + plan->base.result_count;
       r++)
    QV_TRY(qv_executable_add_result(executable, r->kind, r->columns, limits->device.precision));
  qv_context_begin_turn(context);
  return qv_context_end_turn(context,
                             use_device(runner, limits->device.device, executable->memory_limit));
}

qv_status qv_tensor_create(qv_executable *executable, const qv_program *program,
                           const qv_request *request, qv_tensor_terms terms) {
  qv_context *context = executable->context;
  qv_tensor_limits limits;
  QV_TRY(find_limits(executable, request, terms, &limits));
  qv_trace_span span = qv_trace_begin(context->options.trace, "plan contractions");
  qv_tensor_runner *runner = executable->state = calloc(1, sizeof *runner);
  qv_status status = runner ? qv_tensor_plan_create(program, request, &limits, &runner->plan)
                            : qv_status_out_of_memory();
  if (runner && status == QV_OK) {
    runner->executable = executable;
    status = start_runner(runner, &limits);
  }
  qv_trace_end(span);
  return qv_communicator_agree(context->options.communicator, status);
}

static qv_status create(qv_executable *executable, const qv_program *program,
                        const qv_request *request, const qv_geometry *geometry) {
  (void)geometry;
  return qv_tensor_create(executable, program, request,
                          (qv_tensor_terms){.seconds = HOPELESS_SECONDS});
}

static void destroy(qv_executable *executable) {
  qv_tensor_runner *r = executable->state;
  if (!r) return;
  if (r->contractor) qv_contractor_destroy(r->contractor);
  qv_pool_destroy(r->own_pool);
  qv_tensor_plan_destroy(r->plan);
  void *blocks[] = {r->constants,    r->answer_offsets, r->rank_lengths,  r->tasks.data,
                    r->tables.data,  r->fetched.data,   r->span.data,     r->values.data,
                    r->entries.data, r->matrices.data,  r->own_sums.data, r->all_sums.data,
                    r->answers.data, r->columns.data,   r->packed.data,   r};
  for (size_t i = 0; i < QV_LENGTH(blocks); i++) free(blocks[i]);
}

static bool is_on_gpu(const qv_tensor_runner *runner) {
  return runner->options.device == QV_DEVICE_CUDA;
}

static qv_executable_info describe(const qv_executable *executable) {
  const qv_tensor_runner *runner = executable->state;
  const qv_tensor_plan *plan = runner->plan;
  const qv_result *first = plan->base.results;
  qv_contraction_cost cost = runner->costs[is_on_gpu(runner)];
  uint64_t workspace = is_on_gpu(runner) ? 0 : qv_contractor_workspace_bytes(runner->contractor);
  uint64_t least = qv_contractor_least_bytes(runner->contractor);
  qv_executable_info info = {
      .result_bits = first->kind == QV_RESULT_PROBS ? first->bits : 0,
      .element_size = qv_element_size(QV_RESULT_PROBS, runner->options.precision),
      .min_workspace_bytes = runner->host_bytes + (is_on_gpu(runner) ? 0 : least),
      .workspace_bytes = runner->host_bytes + workspace,
      .row_multiple = 1,
      .device = runner->options.device,
      .min_gpu_bytes = is_on_gpu(runner) ? least : 0,
      .ranks = runner->communicator ? runner->communicator->size : 1,
      .method = QV_METHOD_TENSOR,
      .networks = plan->network_count,
      .contractions = plan->contraction_count,
      .row_seconds = cost.row_seconds,
      .shared_seconds = cost.shared_seconds,
      .plan_digest = plan->digest | 1};
  for (size_t i = 0; i < plan->contraction_count; i++) {
    info.simulated_qubits = QV_MAX(info.simulated_qubits, plan->facts[i].width);
    info.slices += plan->facts[i].task_count * plan->facts[i].task_slices;
    info.row_operations += 4 * share_of(plan, i) * plan->facts[i].products;
  }
  info.state_bytes = (uint64_t)2 * info.element_size << info.simulated_qubits;
  return info;
}

/* The slices stay as they are, since they decide the bits. */
static qv_status limit_memory(qv_executable *executable, uint64_t bytes) {
  qv_tensor_runner *runner = executable->state;
  qv_executable_info info = describe(executable);
  if (bytes < info.min_workspace_bytes)
    return qv_status_create(
        QV_CODE_OUT_OF_MEMORY, "a slice of width %u takes %s, and the memory limit is %s",
        info.simulated_qubits, qv_size_format((double)info.min_workspace_bytes).text,
        qv_size_format((double)bytes).text);
  return bytes >= info.workspace_bytes ? QV_OK : use_device(runner, QV_DEVICE_CPU, bytes);
}

static double seconds_for(qv_contraction_cost cost, uint64_t rows) {
  return cost.shared_seconds + (double)rows * cost.row_seconds;
}

/* The plan fits the host, so a GPU that cannot take it is no error. */
static void choose_device(qv_executable *executable, uint64_t rows) {
  const double unrivalled_seconds = 1e-3;
  qv_tensor_runner *runner = executable->state;
  qv_context *context = executable->context;
  double on_cpu = seconds_for(runner->costs[false], rows), gain = 0;
  if (on_cpu > unrivalled_seconds && !runner->lacks_gpu) {
    if (runner->costs[true].bytes == 0) runner->costs[true] = cost_on(runner, QV_DEVICE_CUDA);
    gain = on_cpu - seconds_for(runner->costs[true], rows);
  }
  bool wants_gpu =
      qv_auto_gpu_repays(context, gain) && runner->costs[true].bytes <= (double)gpu_limit(context);
  if (wants_gpu == is_on_gpu(runner)) return;
  qv_status status =
      use_device(runner, wants_gpu ? QV_DEVICE_CUDA : QV_DEVICE_CPU, executable->memory_limit);
  runner->lacks_gpu |= wants_gpu && status != QV_OK;
  qv_status_destroy(status);
}

static void expect_rows(qv_executable *executable, uint64_t rows, bool at_least) {
  qv_tensor_runner *runner = executable->state;
  if (at_least && runner->expected_rows >= rows) return;
  runner->expected_rows = rows;
  if (rows) choose_device(executable, rows);
}

static qv_status run_counted(qv_tensor_runner *runner, const qv_run *run) {
  qv_context *context = runner->executable->context;
  qv_run_count count = qv_run_count_begin(context, is_on_gpu(runner));
  return qv_run_count_end(count, run, &runner->has_run, qv_tensor_run(runner, run));
}

static qv_status run_rows(qv_executable *executable, const qv_run *run) {
  qv_tensor_runner *runner = executable->state;
  if (!qv_context_chooses(executable->context)) return run_counted(runner, run);
  if (!runner->expected_rows) choose_device(executable, run->inputs.rows);
  runner->expected_rows -= QV_MIN(runner->expected_rows, run->inputs.rows);
  qv_status status = run_counted(runner, run);
  qv_code code = qv_status_code(status);
  if (!is_on_gpu(runner) || runner->communicator ||
      (code != QV_CODE_OUT_OF_MEMORY && code != QV_CODE_UNAVAILABLE))
    return status;
  /* A GPU that is full or out of reach leaves the work to the CPU. */
  runner->lacks_gpu = true;
  choose_device(executable, run->inputs.rows);
  if (is_on_gpu(runner)) return status;
  qv_status_destroy(status);
  return run_counted(runner, run);
}

const qv_method qv_tensor_method = {takes,        create,      destroy, describe,
                                    limit_memory, expect_rows, run_rows};

/* The sites that run circuits: batches, and the ops of a tape. */
#include "call/frame.h"
#include "program/request.h"

#include <string.h>
#include <sys/random.h>

static qv_status plan(qv_function *function, size_t index, uint64_t rows) {
  const qv_image_circuit *circuit = &function->image->circuits[index];
  qv_request request = circuit->request ? *circuit->request : (qv_request){0};
  request.likely_rows = rows;
  double started_at = qv_now();
  QV_TRY(qv_executable_create(function->context, circuit->program, &request,
                              &function->executables[index]));
  function->report.plan_seconds += qv_now() - started_at;
  function->report.counts.plans++;
  return QV_OK;
}

/* States get the memory that the call's arrays leave. */
static qv_status share_memory(const qv_heap *heap, qv_executable *executable) {
  uint64_t left = heap->limit - heap->live_bytes;
  qv_executable_info info = qv_executable_describe(executable);
  if (info.workspace_bytes <= left) return QV_OK;
  if (info.min_workspace_bytes <= left) return qv_executable_limit_memory(executable, left);
  return qv_status_create(
      QV_CODE_OUT_OF_MEMORY, "the circuit needs %s; the memory limit is %s, and arrays take %s",
      qv_size_format((double)info.min_workspace_bytes).text,
      qv_size_format((double)heap->limit).text, qv_size_format((double)heap->live_bytes).text);
}

static qv_status take_rows(qv_function *function, uint64_t rows, qv_randomness *out_randomness) {
  uint64_t *seed = &function->randomness.seed;
  if (!function->is_seeded && getentropy(seed, sizeof *seed))
    return qv_status_create(QV_CODE_UNAVAILABLE, "the system gives no random seed for the shots");
  function->is_seeded = true;
  *out_randomness = function->randomness;
  function->randomness.first_row += rows;
  return QV_OK;
}

static uint64_t count_rows(const qv_mapped_view *result, size_t batch_rank) {
  uint64_t rows = 1;
  for (size_t b = 0; b < batch_rank; b++) rows *= (uint64_t)result->view->shape[result->axes[b]];
  return rows;
}

/* A short run reports no progress itself, so a loop of them is cancelled between two. Compiled code
 * has no unsigned integers, so its samples get their type here. */
static qv_status begin_run(qv_function *function, const qv_site *site) {
  const qv_call *call = function->call;
  if (call->progress && !call->progress(call->progress_user, 0))
    return qv_status_create(QV_CODE_CANCELLED, "the run was cancelled");
  for (size_t i = 0; i < site->array_count; i++)
    if (function->views[i].dtype == QV_DTYPE_INT64) function->views[i].dtype = QV_DTYPE_UINT64;
  return QV_OK;
}

qv_status qv_perform_batch(qv_function *function, const qv_site *site) {
  QV_TRY(begin_run(function, site));
  qv_mapped_view *mapped = function->mapped;
  for (size_t i = 0; i < site->array_count; i++)
    mapped[i] = (qv_mapped_view){&function->views[i], site->axes + (i * site->loop_count)};
  uint64_t rows =
      site->count < site->array_count ? count_rows(&mapped[site->count], site->loop_count) : 0;
  if (!function->executables[site->index]) QV_TRY(plan(function, site->index, rows));
  qv_executable *executable = function->executables[site->index];
  if (function->heap.live_bytes) QV_TRY(share_memory(&function->heap, executable));
  qv_executable_set_progress(executable, function->call->progress, function->call->progress_user);
  qv_randomness randomness = {0};
  if (function->image->circuits[site->index].has_shots)
    QV_TRY(take_rows(function, rows, &randomness));
  return qv_executable_map_seeded(executable, site->loop_count, mapped, site->count,
                                  mapped + site->count, site->array_count - site->count, randomness,
                                  &function->report.counts);
}

static qv_status set_shots(qv_function *function, int64_t shots) {
  QV_REQUIRE(shots >= 0, "a circuit cannot take %lld shots", (long long)shots);
  qv_randomness randomness = {0};
  QV_TRY(take_rows(function, 1, &randomness));
  return qv_tape_set_shots(function->tape, (uint64_t)shots, randomness);
}

static qv_status add_gate(qv_function *function, const qv_site *site, const qv_word *scalars) {
  qv_gate_kind kind = (qv_gate_kind)site->index;
  size_t angle_count = qv_gate_describe(kind)->operand_count;
  size_t qubit_count = site->scalar_count - angle_count - site->count;
  for (size_t i = 0; i < site->count; i++)
    function->control_values[i] = scalars[qubit_count + i].integer != 0;
  qv_tape_gate gate = {.kind = kind,
                       .qubits = &scalars->integer,
                       .target_count = qubit_count - site->count,
                       .control_count = site->count,
                       .control_values = function->control_values,
                       .angles = &scalars[qubit_count + site->count].real,
                       .matrix = site->array_count ? function->views : NULL,
                       .location = site->location};
  return qv_tape_add_gate(function->tape, &gate);
}

static qv_status add_term(qv_function *function, const qv_site *site, const qv_word *scalars) {
  qv_tape_term term = {.coefficient = scalars[0].real,
                       .qubits = &scalars[1].integer,
                       .qubit_count = site->scalar_count - 1,
                       .paulis = site->text,
                       .matrices = function->views,
                       .matrix_count = site->array_count,
                       .location = site->location};
  return qv_tape_add_term(function->tape, &term);
}

static qv_status run_tape(qv_function *function, const qv_site *site) {
  QV_TRY(begin_run(function, site));
  return qv_tape_run(function->tape, function->views, site->array_count, &function->report.counts);
}

qv_status qv_perform_tape(qv_function *function, const qv_site *site, const qv_word *scalars) {
  if (!function->tape) QV_TRY(qv_tape_create(function->context, &function->tape));
  qv_tape *tape = function->tape;
  const int64_t *integers = &scalars->integer;
  switch (site->kind) {
  case QV_SITE_TAPE_BEGIN:
    return qv_tape_begin(tape, *integers, site->location);
  case QV_SITE_TAPE_SHOTS:
    return set_shots(function, *integers);
  case QV_SITE_TAPE_PREPARE:
    return qv_tape_prepare_state(tape, integers, site->scalar_count, function->views,
                                 site->location);
  case QV_SITE_TAPE_GATE:
    return add_gate(function, site, scalars);
  case QV_SITE_TAPE_BEGIN_ADJOINT:
    return qv_tape_begin_adjoint(tape);
  case QV_SITE_TAPE_END_ADJOINT:
    return qv_tape_end_adjoint(tape);
  case QV_SITE_TAPE_TERM:
    return add_term(function, site, scalars);
  case QV_SITE_TAPE_RESULT:
    return qv_tape_add_result(tape, (qv_result_kind)site->index, integers, site->scalar_count,
                              site->location);
  default:
    return run_tape(function, site);
  }
}

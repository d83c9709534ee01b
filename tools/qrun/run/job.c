#include "run/job.h"

#include "base/prose.h"
#include "output/outputs.h"
#include "run/budget.h"
#include "run/stream.h"

typedef struct job {
  const qv_command *command;
  const qv_lowered *circuit;
  const qv_selection *selection;
  qv_run_device *device;
  qv_run_profile *profile;
  qv_diagnostic_sink sink;

  qv_inputs inputs;
  qv_grid grid;
  qv_executable *executable;
  qv_budget budget;
  qv_destination destination;
} job;

static const qv_result_format *const formats[] = {[QV_FORMAT_BARS] = &qv_result_as_bars,
                                                  [QV_FORMAT_NPY] = &qv_result_as_npy,
                                                  [QV_FORMAT_CSV] = &qv_result_as_csv,
                                                  [QV_FORMAT_JSON] = &qv_result_as_json};

/* The declaration that does most to make the state large. */
static qv_spot largest_register(const job *j) {
  const qv_register *largest = NULL;
  for (size_t i = 0; i < j->circuit->qubit_register_count; i++)
    if (!largest || j->circuit->qubit_registers[i].size >= largest->size)
      largest = &j->circuit->qubit_registers[i];
  return largest ? qv_spot_at(largest->location) : qv_spot_file(j->command->program);
}

static bool succeeded(const job *j, qv_status status) {
  if (status == QV_OK) return true;
  qv_spot spot = qv_spot_at(qv_status_location(status));
  bool is_too_large = qv_status_code(status) == QV_CODE_OUT_OF_MEMORY && j->device->context;
  qv_say(j->sink, QV_SEVERITY_ERROR, is_too_large ? largest_register(j) : spot, "%s",
         qv_status_message(status));
  if (is_too_large)
    qv_say(j->sink, QV_SEVERITY_NOTE, QV_NOWHERE,
           "--memory-limit sets the limit; --qubits, --outcome and --precision f32 need less");
  qv_status_destroy(status);
  return false;
}

static bool plan(job *j) {
  if (!succeeded(j, qv_run_device_open(j->device)) ||
      !succeeded(j, qv_executable_create(j->device->context, j->circuit->program,
                                         j->selection->request, &j->executable)))
    return false;
  j->profile->counts.plans = 1;
  return true;
}

/* The rows decide which device `auto` takes, and the device what a run needs. */
static void choose_device(job *j) {
  qv_executable_expect_rows(j->executable, j->grid.rows);
  j->profile->executable = qv_executable_describe(j->executable);
  qv_run_profile_move(j->profile, qv_context_profile(j->device->context).start_wait_seconds,
                      QV_STAGE_PLAN, QV_STAGE_WAIT);
}

static bool share_memory(job *j) {
  qv_executable_info info = qv_executable_describe(j->executable);
  uint64_t limit = qv_context_describe(j->device->context).memory_limit;
  /* The default is all that is free, and the writers and the page tables need a little of it. */
  if (!j->command->context.memory_limit) limit -= limit / 32;
  j->budget = qv_budget_share(limit, &info, j->inputs.count, j->grid.rows);
  size_t chunk_rows = j->profile->chunk_rows = j->budget.chunk_rows;
  if (chunk_rows) {
    j->profile->counts.runs = j->grid.rows / chunk_rows + (j->grid.rows % chunk_rows != 0);
    return succeeded(j, qv_executable_limit_memory(j->executable, j->budget.workspace_bytes));
  }
  return succeeded(
      j, qv_status_create(QV_CODE_OUT_OF_MEMORY,
                          "one row needs %s for its state and %s for its results, but the memory "
                          "limit is %s",
                          qv_phrase_bytes((double)info.min_workspace_bytes).text,
                          qv_phrase_bytes((double)qv_budget_row_bytes(&info, j->inputs.count)).text,
                          qv_phrase_bytes((double)limit).text));
}

static bool write_result(job *j) {
  const qv_command *command = j->command;
  qv_executable_info info = qv_executable_describe(j->executable);
  qv_result_shape shape = {.inputs = j->inputs.list,
                           .input_count = j->inputs.count,
                           .rows = j->grid.rows,
                           .columns = info.columns,
                           .element_size = info.element_size,
                           .bit_names = j->selection->bit_names,
                           .bit_count = j->selection->bit_count,
                           .outcomes = command->outcome_count ? j->selection->outcomes : NULL};
  const qv_result_format *format = formats[command->outputs[0].format];
  uint32_t threads = qv_context_describe(j->device->context).threads;
  /* Only an array is written by one thread, which would leave the other cores idle. */
  bool has_idle_cores =
      info.device == QV_DEVICE_CUDA || (threads > 1 && format == &qv_result_as_npy);
  qv_row_stream stream = {.grid = &j->grid,
                          .context = j->device->context,
                          .executable = j->executable,
                          .chunk_rows = j->budget.chunk_rows,
                          .overlaps = j->budget.has_spare_chunk && has_idle_cores &&
                                      !command->context.synchronous,
                          .shape = &shape,
                          .format = format,
                          .destination = &j->destination,
                          .threads = threads,
                          .profile = j->profile,
                          .sink = j->sink};
  if (!qv_destination_open(&j->destination, command->outputs[0].path, j->sink)) return false;
  j->destination.advice = "; ask for less with --qubits or --outcome";
  return qv_destination_reserve(&j->destination, format->size(&shape), format->size_is_exact) &&
         qv_row_stream_run(&stream) && qv_destination_commit(&j->destination);
}

static bool run(job *j) {
  const qv_command *command = j->command;
  qv_run_profile *profile = j->profile;
  qv_run_profile_enter(profile, QV_STAGE_PARSE);
  if (!qv_outputs_check(command, j->sink) ||
      !qv_grid_open(&j->grid, command->sources, command->source_count, &j->inputs, j->sink))
    return false;
  qv_run_profile_enter(profile, QV_STAGE_PLAN);
  if (!plan(j)) return false;
  qv_run_profile_enter(profile, QV_STAGE_PARSE);
  if (!qv_grid_load(&j->grid)) return false;
  qv_run_profile_enter(profile, QV_STAGE_PLAN);
  profile->rows = j->grid.rows;
  choose_device(j);
  if (!share_memory(j)) return false;
  qv_run_profile_enter(profile, QV_STAGE_WRITE);
  return write_result(j);
}

bool qv_job_run(const qv_command *command, const qv_lowered *circuit, const qv_selection *selection,
                qv_run_device *device, qv_diagnostic_sink sink) {
  job j = {.command = command,
           .circuit = circuit,
           .selection = selection,
           .device = device,
           .profile = device->profile,
           .sink = sink,
           .inputs = qv_inputs_create(circuit->inputs, circuit->input_count)};
  bool ok = run(&j);
  qv_destination_close(&j.destination);
  qv_run_profile_enter(j.profile, QV_STAGE_COUNT);
  qv_executable_destroy(j.executable);
  qv_grid_destroy(&j.grid);
  qv_inputs_destroy(&j.inputs);
  return ok;
}

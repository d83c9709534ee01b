#include "run/job.h"

#include "base/descriptor.h"
#include "base/heap.h"
#include "base/prose.h"
#include "output/outputs.h"
#include "ranks/together.h"
#include "run/budget.h"
#include "run/explain.h"
#include "run/stream.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct job {
  const qv_command *command;
  const qv_lowered *circuit;
  const qv_selection *selection;
  const qv_team *team;
  qv_run_device *device;
  qv_run_profile *profile;
  qv_diagnostic_sink sink;

  qv_inputs inputs;
  qv_grid grid;
  qv_states states;
  qv_input *shown_inputs; /* the circuit's, and which of several initial states a row has */
  qv_result_shape shape;
  qv_row_layout layout;
  uint64_t seed;
  qv_checkpoint checkpoint;
  qv_hand *hands; /* of each rank */
  qv_plot plot;
  qv_executable *executable;
  qv_budget budget;
  qv_destination destination, plot_file;
} job;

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
    qv_say(j->sink, QV_SEVERITY_NOTE, QV_NOWHERE, "--memory-limit sets the limit; %s",
           qv_selection_advice(j->selection));
  if (is_too_large && j->device->options.local_ranks > 1 && !j->command->context.memory_limit)
    qv_say(j->sink, QV_SEVERITY_NOTE, QV_NOWHERE,
           "the %" PRIu32 " ranks on this machine divide its memory; fewer would each have more",
           j->device->options.local_ranks);
  qv_status_destroy(status);
  return false;
}

static const qv_program *program_of(const job *j) {
  return j->selection->prepared ? j->selection->prepared : j->circuit->program;
}

/* What the flags leave open, a resumed run chooses as the earlier one did. */
static bool follow_earlier_run(job *j) {
  const qv_journal_head *earlier = qv_checkpoint_earlier_run(&j->checkpoint);
  if (!earlier) return true;
  if (j->command->shots && !j->command->has_seed) j->seed = earlier->seed;
  if (!succeeded(j, qv_run_device_open(j->device))) return false;
  qv_context_options options = j->device->options, in_force = j->profile->context;
  if (earlier->plan_digest && !j->command->context.memory_limit &&
      earlier->memory_limit < in_force.memory_limit) {
    options.memory_limit = earlier->memory_limit;
    options.gpu_memory_limit = in_force.gpu_memory_limit;
  }
  return succeeded(j, qv_run_device_reopen(j->device, options));
}

static bool plan(job *j) {
  const qv_request *request = j->selection->request;
  qv_run_profile_enter(j->profile, QV_STAGE_PLAN);
  j->profile->counts.plans++;
  if (qv_team_is_many(j->team))
    return succeeded(j, qv_team_order_plan(j->team, program_of(j), request, j->grid.rows, j->device,
                                           &j->executable));
  return succeeded(j, qv_run_device_open(j->device)) &&
         succeeded(
             j, qv_executable_create(j->device->context, program_of(j), request, &j->executable));
}

/* The rows decide which device `auto` takes, and the device what a run needs. */
static void choose_device(job *j) {
  if (!qv_team_is_many(j->team)) qv_executable_expect_rows(j->executable, j->grid.rows);
  j->profile->executable = qv_executable_describe(j->executable);
  qv_run_profile_move(j->profile, qv_context_profile(j->device->context).start_wait_seconds,
                      QV_STAGE_PLAN, QV_STAGE_WAIT);
}

/* With fewer threads or more, `auto` may choose otherwise than it did for the earlier run. */
static bool keep_earlier_device(job *j) {
  const qv_journal_head *earlier = qv_checkpoint_earlier_run(&j->checkpoint);
  if (!earlier || earlier->device == j->profile->executable.device ||
      j->profile->context.device != QV_DEVICE_AUTO)
    return true;
  qv_executable_destroy(j->executable);
  j->executable = NULL;
  qv_context_options options = j->device->options;
  options.device = earlier->device;
  if (!succeeded(j, qv_run_device_reopen(j->device, options)) || !plan(j)) return false;
  choose_device(j);
  return true;
}

static const qv_states *states_of(const job *j) {
  return j->command->initial_state ? &j->states : NULL;
}

static bool load_rows(job *j) {
  qv_run_profile_enter(j->profile, QV_STAGE_PARSE);
  if (!qv_grid_load(&j->grid)) return false;
  if (!states_of(j)) return true;
  j->grid.spare_columns = j->states.array.rows > 1;
  return qv_states_join(&j->states, &j->grid, j->command->crosses_states);
}

static void shape_result(job *j) {
  const qv_selection *selection = j->selection;
  size_t count = j->inputs.count;
  j->shown_inputs = qv_heap_zeroed(count + 1, sizeof *j->shown_inputs);
  for (size_t i = 0; i < count; i++) j->shown_inputs[i] = j->inputs.list[i];
  j->shown_inputs[count].name = "initial_state";
  j->shape = (qv_result_shape){
      .inputs = j->shown_inputs,
      .input_count = count + j->grid.spare_columns,
      .rows = j->grid.rows,
      .quantity = selection->quantity,
      .columns = selection->observables ? selection->observable_count
                                        : qv_executable_result_columns(j->executable, 0),
      .element_size = j->command->precision == QV_PRECISION_F32 ? sizeof(float) : sizeof(double),
      .bit_names = selection->bit_names,
      .bit_count = selection->bit_count,
      .outcomes = selection->outcome_count ? selection->outcomes : NULL,
      .outcome_count = selection->outcome_count,
      .observables = selection->observables,
      .gradient_inputs = selection->gradient_inputs,
      .gradient_count = selection->gradient_count,
      .shots = j->command->shots,
      .seed = j->seed};
  j->layout = qv_row_stream_layout(&j->shape, &j->grid, states_of(j));
}

static qv_status keep_budget(job *j, uint64_t row_bytes) {
  qv_budget budget = j->budget;
  if (!qv_team_is_many(j->team))
    return qv_executable_limit_memory(j->executable, budget.workspace_bytes);
  qv_prepare_order order = {j->layout, j->grid.rows, budget.chunk_rows, budget.workspace_bytes};
  if (budget.window_rows)
    order.workspace_bytes += (budget.window_rows - budget.chunk_rows) * row_bytes;
  j->hands = qv_heap_zeroed(j->team->communicator.size, sizeof *j->hands);
  return qv_team_order_prepare(j->team, order, budget.workspace_bytes, j->executable, j->hands);
}

static bool share_memory(job *j) {
  qv_executable_info info = qv_executable_describe(j->executable);
  uint64_t limit = qv_context_describe(j->device->context).memory_limit;
  /* The default is all that is free, and the writers and the page tables need a little of it. */
  if (!j->command->context.memory_limit) limit -= limit / 32;
  bool tallies = j->command->outputs[0].format != QV_FORMAT_NPY || j->shape.outcomes;
  double fixed = qv_row_layout_fixed_bytes(&j->layout) + qv_plot_bytes(&j->plot) +
                 (tallies ? qv_tally_bytes(&j->shape) : 0);
  double row = qv_row_layout_row_bytes(&j->layout);
  uint32_t hands = info.ranks > 1 ? 1 : j->team->communicator.size;
  if (fixed + row < fmin((double)limit, 0x1p62)) {
    uint64_t left = limit - (uint64_t)fixed;
    j->budget = hands > 1 ? qv_budget_deal(left, &info, (uint64_t)row, j->grid.rows, hands)
                          : qv_budget_share(left, &info, (uint64_t)row, j->grid.rows);
  }
  j->profile->chunk_rows = j->budget.chunk_rows;
  if (j->budget.chunk_rows) return succeeded(j, keep_budget(j, (uint64_t)row));
  return succeeded(
      j, qv_status_create(QV_CODE_OUT_OF_MEMORY,
                          "one row needs %s for its state and %s for its results%s, but the memory "
                          "limit is %s",
                          qv_phrase_bytes((double)info.min_workspace_bytes).text,
                          qv_phrase_bytes(fixed + row).text, j->plot.shape ? " and the plot" : "",
                          qv_phrase_bytes((double)limit).text));
}

static bool write_plot(job *j) {
  const char *path = qv_input_file_name(j->command->program), *slash = strrchr(path, '/');
  qv_prose svg = qv_plot_draw(&j->plot, slash ? slash + 1 : path, j->sink);
  bool ok = qv_descriptor_write(j->plot_file.fd, svg.text, svg.length) ||
            qv_destination_fail(&j->plot_file);
  free(svg.text);
  return ok;
}

static bool begin_checkpoint(job *j) {
  qv_run_subject subject = {program_of(j), j->selection->request, &j->grid, states_of(j),
                            &j->shape};
  qv_executable_info info = qv_executable_describe(j->executable);
  return qv_checkpoint_begin(&j->checkpoint, subject, &j->layout, &info, &j->profile->context);
}

static bool write_result(job *j) {
  const qv_command *command = j->command;
  const qv_result_format *format = qv_result_format_for(&j->shape, command->outputs[0].format);
  uint32_t threads = qv_context_describe(j->device->context).threads;
  /* Only arrays and counts are written by one thread, which would leave the other cores idle. */
  bool has_idle_cores =
      j->budget.window_rows || qv_executable_describe(j->executable).device == QV_DEVICE_CUDA ||
      (threads > 1 && (format == &qv_result_as_npy || qv_result_is_counted(&j->shape)));
  qv_row_stream stream = {.grid = &j->grid,
                          .states = states_of(j),
                          .plot = command->plot ? &j->plot : NULL,
                          .context = j->device->context,
                          .executable = j->executable,
                          .checkpoint = &j->checkpoint,
                          .layout = &j->layout,
                          .team = j->team,
                          .window_rows = j->budget.window_rows,
                          .hands = j->hands,
                          .chunk_rows = j->budget.chunk_rows,
                          .overlaps = j->budget.has_spare_chunk && has_idle_cores &&
                                      !command->context.synchronous,
                          .shape = &j->shape,
                          .format = format,
                          .destination = &j->destination,
                          .threads = threads,
                          .profile = j->profile,
                          .sink = j->sink};
  if (!qv_destination_open(&j->destination, command->outputs[0].path, j->sink) ||
      (command->plot && !qv_destination_open(&j->plot_file, command->plot, j->sink)))
    return false;
  if (!j->shape.observables && j->shape.quantity != QV_QUANTITY_AMPLITUDES)
    j->destination.advice = "; ask for less with --qubits or --outcome";
  return qv_destination_reserve(&j->destination, format->size(&j->shape), format->size_is_exact) &&
         begin_checkpoint(j) && qv_row_stream_run(&stream) && (!command->plot || write_plot(j)) &&
         qv_destinations_commit((qv_destination *[]){&j->destination, &j->plot_file}, 2);
}

/* JSON, the terminal and a profile show the seed. An array and a table have no place for it. */
static void tell_seed(const job *j) {
  const qv_command *command = j->command;
  qv_format format = command->outputs[0].format;
  if (command->shots && !command->has_seed && !command->profile &&
      (format == QV_FORMAT_NPY || format == QV_FORMAT_CSV))
    qv_say(j->sink, QV_SEVERITY_NOTE, QV_NOWHERE, "--seed %" PRIu64 " repeats these shots",
           j->seed);
}

static bool run(job *j) {
  const qv_command *command = j->command;
  qv_run_profile *profile = j->profile;
  profile->shots = command->shots;
  qv_run_profile_enter(profile, QV_STAGE_PARSE);
  if (!qv_outputs_check(command, j->sink) ||
      !qv_checkpoint_open(&j->checkpoint, command, j->sink) ||
      !qv_grid_open(&j->grid, command->sources, command->source_count, &j->inputs, j->sink) ||
      (states_of(j) &&
       !qv_states_open(&j->states, command, j->selection->prepared_qubits, j->sink)))
    return false;
  if (!follow_earlier_run(j)) return false;
  /* A plan that fails should not wait for a long table, but ranks plan by the number of rows. */
  if (!(qv_team_is_many(j->team) ? load_rows(j) && plan(j) : plan(j) && load_rows(j))) return false;
  qv_run_profile_enter(profile, QV_STAGE_PLAN);
  profile->rows = j->grid.rows;
  profile->seed = j->seed;
  choose_device(j);
  if (!keep_earlier_device(j)) return false;
  shape_result(j);
  if ((command->plot && !qv_plot_create(&j->plot, &j->shape, &j->grid)) || !share_memory(j))
    return false;
  if (command->explains) return qv_explain_plan(j->executable, j->grid.rows, j->sink);
  qv_run_profile_enter(profile, QV_STAGE_PARSE);
  if (states_of(j) && !qv_states_check(&j->states)) return false;
  qv_run_profile_enter(profile, QV_STAGE_WRITE);
  if (!write_result(j)) return false;
  qv_checkpoint_finish(&j->checkpoint, j->destination.fd);
  tell_seed(j);
  /* Other ranks' rows and an earlier run's count too. */
  double error_estimate = profile->executable.error_estimate;
  profile->executable = qv_executable_describe(j->executable);
  profile->executable.error_estimate = fmax(profile->executable.error_estimate, error_estimate);
  qv_explain_error(command, &profile->executable, j->sink);
  return true;
}

bool qv_job_run(const qv_command *command, const qv_lowered *circuit, const qv_selection *selection,
                const qv_team *team, qv_run_device *device, qv_diagnostic_sink sink) {
  job j = {.command = command,
           .circuit = circuit,
           .selection = selection,
           .team = team,
           .seed = command->seed,
           .device = device,
           .profile = device->profile,
           .sink = sink,
           .inputs = qv_inputs_create(circuit->inputs, circuit->input_count)};
  bool ok = run(&j);
  qv_checkpoint_close(&j.checkpoint);
  qv_destination_close(&j.destination);
  qv_destination_close(&j.plot_file);
  qv_run_profile_enter(j.profile, QV_STAGE_COUNT);
  qv_executable_destroy(j.executable);
  qv_plot_destroy(&j.plot);
  qv_states_close(&j.states);
  free(j.hands);
  free(j.shown_inputs);
  qv_grid_destroy(&j.grid);
  qv_inputs_destroy(&j.inputs);
  return ok;
}

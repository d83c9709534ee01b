#include "run/job.h"

#include "base/descriptor.h"
#include "base/heap.h"
#include "base/prose.h"
#include "output/outputs.h"
#include "run/explain.h"
#include "run/job_plan.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const qv_states *states_of(const qv_job *j) {
  return j->command->initial_state ? &j->states : NULL;
}

static bool load_rows(qv_job *j) {
  qv_run_profile_enter(j->profile, QV_STAGE_PARSE);
  if (!qv_grid_load(&j->grid)) return false;
  if (!states_of(j)) return true;
  j->grid.spare_columns = j->states.array.rows > 1;
  return qv_states_join(&j->states, &j->grid, j->command->crosses_states);
}

static void shape_result(qv_job *j) {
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

static bool write_plot(qv_job *j) {
  const char *path = qv_input_file_name(j->command->program), *slash = strrchr(path, '/');
  qv_prose svg = qv_plot_draw(&j->plot, slash ? slash + 1 : path, j->sink);
  bool ok = qv_descriptor_write(j->plot_file.fd, svg.text, svg.length) ||
            qv_destination_fail(&j->plot_file);
  free(svg.text);
  return ok;
}

static bool begin_checkpoint(qv_job *j) {
  qv_run_subject subject = {j->sources, qv_job_program(j), j->selection->request,
                            &j->grid,   states_of(j),      &j->shape};
  qv_executable_info info = qv_executable_describe(j->executable);
  return qv_checkpoint_begin(&j->checkpoint, subject, &j->layout, &info, &j->profile->context);
}

static bool write_result(qv_job *j) {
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
                          .ranks_print = j->ranks_print,
                          .printed_format = command->outputs[0].format,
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
static void tell_seed(const qv_job *j) {
  const qv_command *command = j->command;
  qv_format format = command->outputs[0].format;
  if (command->shots && !command->has_seed && !command->profile &&
      (format == QV_FORMAT_NPY || format == QV_FORMAT_CSV))
    qv_say(j->sink, QV_SEVERITY_NOTE, QV_NOWHERE, "--seed %" PRIu64 " repeats these shots",
           j->seed);
}

/* The default limit is a rank's share of what is free, and so not that of one process. */
static void tell_limit(const qv_job *j) {
  const qv_executable_info *info = &j->profile->executable;
  if (j->device->options.local_ranks > 1 && !j->has_limit && info->device == QV_DEVICE_CPU &&
      info->slices > info->contractions)
    qv_say(j->sink, QV_SEVERITY_NOTE, QV_NOWHERE,
           "the slices follow the free memory; --memory-limit %" PRIu64
           " repeats these bits on any number of ranks",
           j->profile->context.memory_limit);
}

static bool run(qv_job *j) {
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
  if (!qv_job_follow_earlier_run(j)) return false;
  /* A plan that fails should not wait for a long table, but ranks plan by the number of rows. */
  if (!(qv_team_is_many(j->team) ? load_rows(j) && qv_job_plan(j) : qv_job_plan(j) && load_rows(j)))
    return false;
  qv_run_profile_enter(profile, QV_STAGE_PLAN);
  profile->rows = j->grid.rows;
  profile->seed = j->seed;
  if (!qv_job_choose_device(j)) return false;
  shape_result(j);
  if ((command->plot && !qv_plot_create(&j->plot, &j->shape, &j->grid)) || !qv_job_share_memory(j))
    return false;
  if (command->explains) return qv_explain_plan(j->executable, j->grid.rows, j->sink);
  qv_run_profile_enter(profile, QV_STAGE_PARSE);
  if (states_of(j) && !qv_states_check(&j->states)) return false;
  qv_run_profile_enter(profile, QV_STAGE_WRITE);
  if (!write_result(j)) return false;
  qv_checkpoint_finish(&j->checkpoint, j->destination.fd);
  tell_seed(j);
  tell_limit(j);
  /* Other ranks' rows and an earlier run's count too. */
  double error_estimate = profile->executable.error_estimate;
  profile->executable = qv_executable_describe(j->executable);
  profile->executable.error_estimate = fmax(profile->executable.error_estimate, error_estimate);
  qv_explain_error(command, &profile->executable, j->sink);
  return true;
}

bool qv_job_run(const qv_command *command, const qv_lowered *circuit, const qv_hasher *sources,
                const qv_selection *selection, const qv_team *team, qv_run_device *device,
                qv_diagnostic_sink sink) {
  qv_job j = {.command = command,
              .circuit = circuit,
              .sources = sources,
              .selection = selection,
              .team = team,
              .seed = command->seed,
              .has_limit = command->context.memory_limit != 0,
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

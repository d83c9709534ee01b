#include "run/job_plan.h"

#include "base/heap.h"
#include "layouts.h"
#include "program/request.h"
#include "program/traits.h"
#include "ranks/together.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The declaration that does most to make the state large. */
static qv_spot largest_register(const qv_job *j) {
  const qv_register *largest = NULL;
  for (size_t i = 0; i < j->circuit->qubit_register_count; i++)
    if (!largest || j->circuit->qubit_registers[i].size >= largest->size)
      largest = &j->circuit->qubit_registers[i];
  return largest ? qv_spot_at(largest->location) : qv_spot_file(j->command->program);
}

static void note(const qv_job *j, const char *text) {
  qv_say(j->sink, QV_SEVERITY_NOTE, QV_NOWHERE, "%s", text);
}

/* Names only the remedies that this run can take. */
static void advise(const qv_job *j) {
  const qv_command *command = j->command;
  const qv_program *program = qv_job_program(j);
  qv_say(j->sink, QV_SEVERITY_NOTE, QV_NOWHERE, "--memory-limit sets the limit; %s",
         qv_selection_advice(j->selection));
  if (command->method == QV_METHOD_TENSOR) return;
  bool is_beyond_states = qv_program_exceeds_states(program);
  if (!is_beyond_states && command->compression == 0 && !command->wants_gradient)
    note(j, "--compress lets a state pass the limit, and so do enough ranks under mpirun, if the "
            "circuit measures only at its end");
  if (is_beyond_states && command->shots)
    note(j, "--shots needs a state vector; without it, the tensor method may serve");
  else if (is_beyond_states && command->wants_gradient)
    note(j, "--grad needs a state vector; without it, the tensor method may serve");
  else if (qv_program_is_dynamic(program) && !command->shots && !command->wants_gradient)
    note(j, "a circuit that measures before its end goes to tensor networks only with --method "
            "tensor");
}

static bool succeeded(const qv_job *j, qv_status status) {
  if (status == QV_OK) return true;
  qv_spot spot = qv_spot_at(qv_status_location(status));
  bool is_too_large = qv_status_code(status) == QV_CODE_OUT_OF_MEMORY && j->device->context;
  qv_say(j->sink, QV_SEVERITY_ERROR, is_too_large ? largest_register(j) : spot, "%s",
         qv_status_message(status));
  if (is_too_large) advise(j);
  if (is_too_large && j->device->options.local_ranks > 1 && !j->has_limit)
    qv_say(j->sink, QV_SEVERITY_NOTE, QV_NOWHERE,
           "the %" PRIu32 " ranks on this machine divide its memory; fewer would each have more",
           j->device->options.local_ranks);
  qv_status_destroy(status);
  return false;
}

bool qv_job_follow_earlier_run(qv_job *j) {
  const qv_journal_head *earlier = qv_checkpoint_earlier_run(&j->checkpoint);
  if (!earlier) return true;
  if (j->command->shots && !j->command->has_seed) j->seed = earlier->seed;
  if (!succeeded(j, qv_run_device_open(j->device))) return false;
  qv_context_options options = j->device->options, in_force = j->profile->context;
  if (earlier->plan_digest && !j->has_limit && earlier->memory_limit < in_force.memory_limit) {
    j->has_limit = true;
    options.memory_limit = earlier->memory_limit;
    options.gpu_memory_limit = in_force.gpu_memory_limit;
  }
  return succeeded(j, qv_run_device_reopen(j->device, options));
}

bool qv_job_plan(qv_job *j) {
  qv_request *request = j->selection->request;
  request->likely_rows = qv_grid_guess_rows(&j->grid);
  qv_run_profile_enter(j->profile, QV_STAGE_PLAN);
  j->profile->counts.plans++;
  if (qv_team_is_many(j->team))
    return succeeded(j, qv_team_order_plan(j->team, qv_job_program(j), request, j->grid.rows,
                                           j->device, &j->executable));
  return succeeded(j, qv_run_device_open(j->device)) &&
         succeeded(j, qv_executable_create(j->device->context, qv_job_program(j), request,
                                           &j->executable));
}

/* The rows decide which device `auto` takes, and the device what a run needs. */
static bool let_choose(qv_job *j) {
  if (!succeeded(j, qv_executable_set_batch_rows(j->executable, j->grid.rows))) return false;
  if (!qv_team_is_many(j->team)) qv_executable_expect_rows(j->executable, j->grid.rows);
  j->profile->executable = qv_executable_describe(j->executable);
  qv_run_profile_move(j->profile, qv_context_profile(j->device->context).start_wait_seconds,
                      QV_STAGE_PLAN, QV_STAGE_WAIT);
  return true;
}

static bool plan_again(qv_job *j, qv_context_options options) {
  qv_executable_destroy(j->executable);
  j->executable = NULL;
  return succeeded(j, qv_run_device_reopen(j->device, options)) && qv_job_plan(j) && let_choose(j);
}

bool qv_job_choose_device(qv_job *j) {
  if (!let_choose(j)) return false;
  /* With fewer threads or more, `auto` may choose otherwise than it did for the earlier run. */
  const qv_journal_head *earlier = qv_checkpoint_earlier_run(&j->checkpoint);
  if (!earlier || earlier->device == j->profile->executable.device ||
      j->profile->context.device != QV_DEVICE_AUTO)
    return true;
  qv_context_options options = j->device->options;
  options.device = earlier->device;
  return plan_again(j, options);
}

/* No less than a row takes as CSV or JSON. */
static double row_text_bytes(const qv_result_shape *shape) {
  const double number_bytes = 32;
  double cells = (double)qv_result_cell_count(shape), keys = (double)qv_result_name_room(shape);
  double inputs = number_bytes;
  for (size_t i = 0; i < shape->input_count; i++)
    inputs += number_bytes + (double)strlen(shape->inputs[i].name);
  /* Counts may have a column for each of 4,096 outcomes, or repeat the inputs on each line. */
  if (qv_result_is_counted(shape))
    return 2 * 4096 + fmin(cells, (double)shape->shots) * (inputs + keys + number_bytes) +
           (double)shape->outcome_count * (keys + number_bytes);
  return inputs + cells * (keys + number_bytes);
}

/* Text takes several times the room of its numbers, so that is for a limit with room to spare. */
static void let_ranks_print(qv_job *j, const qv_executable_info *info) {
  qv_budget *budget = &j->budget;
  qv_format format = j->command->outputs[0].format;
  if (!budget->window_rows || (format != QV_FORMAT_CSV && format != QV_FORMAT_JSON)) return;
  double bytes = (double)(budget->window_rows + budget->chunk_rows) * row_text_bytes(&j->shape);
  j->ranks_print = bytes + (double)info->workspace_bytes <= (double)budget->workspace_bytes;
}

static qv_status keep_budget(qv_job *j, uint64_t row_bytes) {
  qv_budget budget = j->budget;
  if (!qv_team_is_many(j->team))
    return qv_executable_limit_memory(j->executable, budget.workspace_bytes);
  qv_prepare_order order = {j->layout, j->grid.rows, budget.chunk_rows, budget.workspace_bytes};
  if (budget.window_rows)
    order.workspace_bytes += (budget.window_rows - budget.chunk_rows) * row_bytes;
  j->hands = qv_heap_zeroed(j->team->communicator.size, sizeof *j->hands);
  return qv_team_order_prepare(j->team, order, budget.workspace_bytes, j->executable, j->hands);
}

/* A state that the runtime has kept whole may not fit beside all that qrun holds. Planned for what
 * that leaves, it runs in pieces. */
static bool leave_room(qv_job *j, double for_state) {
  bool may_be_cut = j->command->compression > 0 || qv_team_is_many(j->team);
  if (!may_be_cut || j->selection->gradient_count || for_state < 1 ||
      (double)qv_executable_describe(j->executable).min_workspace_bytes <= for_state)
    return true;
  qv_context_options options = j->device->options;
  options.memory_limit = (uint64_t)(for_state + qv_budget_result_bytes(j->executable));
  options.gpu_memory_limit = j->profile->context.gpu_memory_limit;
  return plan_again(j, options);
}

bool qv_job_share_memory(qv_job *j) {
  uint64_t limit = qv_context_describe(j->device->context).memory_limit;
  /* The default is all that is free, and the writers and the page tables need a little of it. */
  if (!j->has_limit) limit -= limit / 32;
  bool tallies = j->command->outputs[0].format != QV_FORMAT_NPY || j->shape.outcomes;
  double fixed = qv_row_layout_fixed_bytes(&j->layout) + qv_plot_bytes(&j->plot) +
                 (tallies ? qv_tally_bytes(&j->shape) : 0);
  double row = qv_row_layout_row_bytes(&j->layout);
  if (!leave_room(j, (double)limit - fixed - row)) return false;
  qv_executable_info info = qv_executable_describe(j->executable);
  uint32_t hands = info.ranks > 1 ? 1 : j->team->communicator.size;
  if (fixed + row < fmin((double)limit, 0x1p62)) {
    uint64_t left = limit - (uint64_t)fixed;
    j->budget = hands > 1 ? qv_budget_deal(left, &info, (uint64_t)row, j->grid.rows, hands)
                          : qv_budget_share(left, &info, (uint64_t)row, j->grid.rows);
  }
  let_ranks_print(j, &info);
  j->profile->chunk_rows = j->budget.chunk_rows;
  if (j->budget.chunk_rows) return succeeded(j, keep_budget(j, (uint64_t)row));
  return succeeded(
      j,
      qv_status_create(QV_CODE_OUT_OF_MEMORY,
                       "one row needs %s for its state and %s for its results%s%s, but the memory "
                       "limit is %s",
                       qv_phrase_bytes((double)info.min_workspace_bytes).text,
                       qv_phrase_bytes(fixed + row).text,
                       j->selection->prepared ? " and its initial state" : "",
                       j->plot.shape ? " and the plot" : "", qv_phrase_bytes((double)limit).text));
}

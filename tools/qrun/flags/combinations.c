#include "flags/combinations.h"

#include "base/say.h"

/* Each of these returns what is wrong, or NULL. */

static const char *state_fault(const qv_command *c) {
  if (!c->wants_state) return NULL;
  if (c->observable_count) return "a run has one result: ask for --state or for observables";
  if (c->shots) return "shots cannot give the state; drop --shots or --state";
  if (c->wants_gradient) return "--grad is of real results; use --expval in place of --state";
  if (c->qubits || c->outcome_count)
    return "--state is of all qubits; drop --qubits and --outcome, or drop --state for their "
           "probabilities";
  if (c->plot) return "--plot draws real results; drop --state to draw the probabilities";
  return NULL;
}

static const char *amplitude_fault(const qv_command *c) {
  if (!c->amplitude_count) return NULL;
  if (c->wants_state || c->observable_count)
    return "a run has one result: ask for --amplitude, --state or observables";
  if (c->shots) return "shots cannot give an amplitude; drop --shots, or use --outcome";
  if (c->wants_gradient) return "--grad is of real results; use --outcome in place of --amplitude";
  if (c->qubits || c->outcome_count)
    return "--amplitude is of all qubits; drop --qubits and --outcome, which choose probabilities";
  if (c->plot) return "--plot draws real results; use --outcome in place of --amplitude";
  return NULL;
}

static const char *method_fault(const qv_command *c) {
  if (c->explains && c->action == QV_ACTION_DESCRIBE) return "ask for --describe or for --explain";
  if (c->part_count && c->method != QV_METHOD_TENSOR)
    return "--part chooses among the slices of tensor networks; add --method tensor";
  if (c->search_seconds > 0 && c->method == QV_METHOD_STATEVECTOR)
    return "--search-time is for the tensor method; drop it or --method statevector";
  if (c->method != QV_METHOD_TENSOR) return NULL;
  if (c->shots) return "the tensor method draws no shots; drop --shots or --method tensor";
  if (c->wants_gradient)
    return "the tensor method takes no derivatives; drop --grad or --method tensor";
  return NULL;
}

static const char *result_fault(const qv_command *c) {
  bool picks_outcomes = c->qubits || c->outcome_count;
  if (c->observable_count && picks_outcomes)
    return "--qubits and --outcome choose probabilities, and an observable names its own qubits, "
           "as in 'Z0 Z2' or matrix.npy:0,2; drop them";
  if (c->wants_gradient && c->shots)
    return "--grad is exact, and shots have no derivative; drop --shots or --grad";
  if (c->wants_gradient && !c->observable_count && !picks_outcomes)
    return "--grad needs something to differentiate; add --expval OBSERVABLE, or choose "
           "probabilities with --outcome or --qubits";
  return NULL;
}

static const char *initial_state_fault(const qv_command *c) {
  if (c->initial_state || !(c->initial_qubits || c->normalizes || c->crosses_states)) return NULL;
  return "--initial-qubits, --normalize and --each-state are for initial states; add "
         "--initial-state FILE";
}

/* How many rows a file has shows only later. */
static const char *plot_fault(const qv_command *c) {
  if (!c->plot) return NULL;
  if (c->action == QV_ACTION_DESCRIBE) return "--describe runs nothing, and takes no --plot";
  size_t sweeps = 0, files = 0;
  for (const qv_source_flag *flag = c->sources; flag < c->sources + c->source_count; flag++) {
    sweeps += flag->kind == QV_SOURCE_SWEEP && flag->sweep.count > 1;
    files += flag->kind == QV_SOURCE_TABLE || flag->kind == QV_SOURCE_STATES;
  }
  if (sweeps > 2) return "--plot draws one sweep or two; fix the other inputs with --set";
  if (sweeps + files == 0)
    return "--plot needs something that varies; add --sweep NAME=START:STOP:COUNT, with a COUNT "
           "of 2 or more";
  return NULL;
}

static const char *resume_fault(const qv_command *c) {
  if (!c->resumes) return NULL;
  if (c->skips_checkpoint) return "--resume needs a checkpoint; drop it or --no-checkpoint";
  if (c->action == QV_ACTION_DESCRIBE) return "--describe runs nothing, and takes no --resume";
  if (c->checkpoint || (c->output_count && !qv_output_is_stream(c->outputs[0].path)) ||
      (c->plot && !qv_output_is_stream(c->plot)))
    return NULL;
  return "--resume keeps finished rows beside the result's file, and there is none; add -o FILE, "
         "or name a place as in --resume=sweep.checkpoint";
}

bool qv_command_check_combinations(const qv_command *command, qv_diagnostic_sink sink) {
  const char *fault = state_fault(command);
  if (!fault) fault = amplitude_fault(command);
  if (!fault) fault = method_fault(command);
  if (!fault) fault = result_fault(command);
  if (!fault) fault = initial_state_fault(command);
  if (!fault) fault = plot_fault(command);
  if (!fault) fault = resume_fault(command);
  return !fault || QV_SAY_ERROR(sink, QV_NOWHERE, "%s", fault);
}

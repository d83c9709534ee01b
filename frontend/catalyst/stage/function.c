/* The ops at a function's top level stay where they are. Only those that hold a tape's ops are
 * unrolled, and they go once the tape has become a call. */
#include "stage/function.h"

#include "stage/outcomes.h"
#include "stage/recording.h"

enum {
  /* Code that is already unrolled costs no more than reading it did. */
  STEPS_PER_TOP_LEVEL_OP = 16,
  /* Past this, LLVM would take longer over the unrolled classical code than batching saves. */
  MAX_CODE_SIZE = 10000,
};

typedef struct top_level_op {
  MlirOperation op;
  bool is_classical, is_staged;
} top_level_op;

typedef struct stager {
  qv_trace trace;
  qv_recording recording;
  QV_ARRAY(top_level_op) ops;
  size_t tape_start;
  bool is_recording;
  bool has_staged_last;  /* the last tape that began is now a call */
  bool is_tape_reused;   /* such a tape has ops after its run */
  bool has_lost_outcome; /* of a tape that stays one */
  qv_staged_function staged;
} stager;

static void bind_opaque(stager *self, MlirValue value) {
  qv_trace_bind(&self->trace, (qv_scope){0}, value, qv_trace_add_opaque(&self->trace, value));
}

static void bind_arguments(stager *self, MlirBlock body, const MlirAttribute *constants) {
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); i++) {
    bind_opaque(self, mlirBlockGetArgument(body, i));
    if (!constants[i].ptr) continue;
    qv_node *node = qv_node_at(&self->trace, (qv_node_id)i);
    node->kind = QV_NODE_CONSTANT;
    node->constant = constants[i];
  }
}

static void finish_tape(stager *self, MlirOperation run) {
  qv_staged_circuit built = {.stand_ins = self->recording.stand_ins};
  built.circuit = qv_recording_build(&self->recording, run, &built.call);
  self->recording.stand_ins = (qv_op_list){0};
  QV_PUSH(self->staged.circuits, built);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(run); i++) {
    MlirValue old = mlirOperationGetResult(run, i), result = mlirOperationGetResult(built.call, i);
    if (!mlirTypeEqual(mlirValueGetType(old), mlirValueGetType(result)))
      result = qv_emit(qv_builder_before(run), "tensor.cast", mlirValueGetType(old), 1, &result);
    mlirValueReplaceAllUsesOfWith(old, result);
    bind_opaque(self, result);
  }
  for (size_t i = self->tape_start; i < self->ops.count; i++)
    self->ops.items[i].is_staged |= qv_trace_facts(&self->trace, self->ops.items[i].op).has_tape_op;
  self->is_recording = false;
  self->has_staged_last = true;
}

static void visit(stager *self, MlirOperation op) {
  qv_trace *trace = &self->trace;
  qv_op_facts facts = qv_trace_facts(trace, op);
  qv_scope scope = {.guard = QV_NONE, .anchor = op};
  if (trace->steps_left > 0) trace->steps_left += STEPS_PER_TOP_LEVEL_OP;
  /* A linalg op on buffers has no results, and neither has a terminator. */
  bool is_classical = !facts.has_tape_op && !facts.has_effect && mlirOperationGetNumResults(op);
  QV_PUSH(self->ops, (top_level_op){.op = op, .is_classical = is_classical});
  if (is_classical) {
    qv_node_id first = qv_trace_add_op(trace, scope, op, facts);
    for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
      qv_node_at(trace, first + (qv_node_id)i)->value = mlirOperationGetResult(op, i);
    return;
  }
  qv_op_class op_class = facts.code == QV_CODE_TAPE ? (qv_op_class)facts.detail : QV_OP_OTHER;
  if (op_class == QV_OP_TAPE_BEGIN) {
    qv_recording_clear(&self->recording);
    self->tape_start = self->ops.count - 1;
    self->is_recording = true;
    self->has_staged_last = false;
  }
  self->is_tape_reused |= facts.has_tape_op && self->has_staged_last;
  if (facts.has_tape_op && self->is_recording) {
    scope.recording = &self->recording;
    scope.max_trips = INT64_MAX;
    if (qv_unroll(trace, scope, op)) {
      if (op_class == QV_OP_TAPE_RUN) finish_tape(self, op);
      return;
    }
    self->is_recording = false;
    self->has_lost_outcome |= self->recording.stand_ins.count != 0;
    self->staged.has_error = self->recording.has_error;
    self->staged.has_undecided_tape |= trace->steps_left > 0;
  }
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    bind_opaque(self, mlirOperationGetResult(op, i));
}

/* It goes backwards, so that what only a tape read is dead by the time that it is reached. */
static void erase_tapes(stager *self) {
  for (size_t at = self->ops.count; at--;) {
    top_level_op entry = self->ops.items[at];
    bool is_dead = entry.is_classical || entry.is_staged;
    for (intptr_t i = 0; i < mlirOperationGetNumResults(entry.op); i++) {
      MlirValue result = mlirOperationGetResult(entry.op, i);
      if (qv_is_unused(result)) continue;
      is_dead = entry.is_staged;
      if (!entry.is_staged) continue;
      qv_node_id node = qv_trace_find(&self->trace, (qv_scope){0}, result);
      mlirValueReplaceAllUsesOfWith(result, qv_residual(&self->trace, node, entry.op));
    }
    if (is_dead) mlirOperationDestroy(entry.op);
  }
}

qv_staged_function qv_stage_function(qv_ops *ops, MlirOperation function,
                                     const MlirAttribute *constants, qv_naming naming) {
  stager self = {.recording.naming = naming, .staged.function = mlirOperationClone(function)};
  qv_trace_init(&self.trace, ops);
  self.recording.trace = &self.trace;
  MlirBlock body = qv_body(self.staged.function);
  bind_arguments(&self, body, constants);
  QV_EACH_OP(op, body) {
    visit(&self, op);
    if (self.staged.has_error) break;
  }
  bool is_staged = self.staged.circuits.count && !self.staged.has_error && !self.is_tape_reused &&
                   !self.has_lost_outcome && !self.recording.stand_ins.count;
  if (is_staged) erase_tapes(&self);
  for (size_t i = 0; i < self.staged.circuits.count; i++) {
    qv_staged_circuit *built = &self.staged.circuits.items[i];
    if (is_staged && !qv_return_outcomes(ops, built)) {
      self.staged.has_error = true;
      is_staged = false;
    }
    free(built->stand_ins.items);
  }
  if (!is_staged || self.trace.code_size > MAX_CODE_SIZE) qv_staged_function_discard(&self.staged);
  qv_recording_clear(&self.recording);
  qv_trace_clear(&self.trace);
  free(self.ops.items);
  return self.staged;
}

void qv_staged_function_discard(qv_staged_function *staged) {
  if (staged->function.ptr) mlirOperationDestroy(staged->function);
  for (size_t i = 0; i < staged->circuits.count; i++)
    mlirOperationDestroy(staged->circuits.items[i].circuit);
  free(staged->circuits.items);
  *staged = (qv_staged_function){.has_undecided_tape = staged->has_undecided_tape,
                                 .has_error = staged->has_error};
}

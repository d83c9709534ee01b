/* The plans that give each basis's probabilities. Bases without matrices share one, whose angles
 * are parameters. Each plan runs the circuit, or else starts from a state that a first one left. */
#include "base/error.h"
#include "shots/sampler.h"

/* A kept state doubles a row's memory, which larger ones should not have to find. */
enum { MAX_KEPT_QUBITS = 24 };

/* Without its measurements, so that gates may follow. */
static qv_status copy_circuit(const qv_program *program, qv_program **out_copy) {
  QV_TRY(qv_program_copy(program, out_copy));
  qv_program *copy = *out_copy;
  for (size_t i = 0; i < copy->events.count; i++)
    copy->qubits[copy->events.data[i].qubit].measured = false;
  copy->events.count = 0;
  return QV_OK;
}

static qv_status start_from_state(const qv_sampling *sampling, uint32_t qubit_count,
                                  qv_program **out_program) {
  uint32_t qubits[MAX_KEPT_QUBITS];
  for (uint32_t i = 0; i < qubit_count; i++) qubits[i] = i;
  QV_TRY(qv_program_create(qubit_count, 0, (uint32_t)sampling->state_columns, out_program));
  return qv_program_prepare_state(*out_program, qubits, qubit_count, 0, (qv_location){0});
}

qv_status qv_sampling_write_basis(const qv_sampling *sampling, const qv_program *circuit,
                                  size_t basis, qv_program **out_program) {
  QV_TRY(sampling->state_columns ? start_from_state(sampling, circuit->qubit_count, out_program)
                                 : copy_circuit(circuit, out_program));
  qv_program *program = *out_program;
  uint32_t first_angle = program->parameter_count;
  uint64_t first_gate = (uint64_t)first_angle + sampling->basis_angles;
  QV_REQUIRE(first_gate + sampling->survey->gate_values <= UINT32_MAX,
             "the program has too many parameters to be measured with shots");
  program->parameter_count = (uint32_t)(first_gate + sampling->survey->gate_values);
  return !sampling->survey->bases.data[basis].turned
             ? qv_survey_turn_any(sampling->survey, first_angle, program)
             : qv_survey_turn(sampling->survey, basis, (uint32_t)first_gate, program);
}

static qv_status plan_result(const qv_sampler *self, const qv_program *program, qv_requested result,
                             qv_plan **out_plan) {
  qv_request request = {.precision = self->request->precision, .results = {&result, 1, 1}};
  if (self->sampling->plans.count == 1) {
    request.checked = self->wanted;
    request.checked_count = self->sampling->front.result_count;
  }
  return qv_plan_create(program, &request, self->geometry, self->memory_limit, out_plan);
}

/* The place is made first, so that the arena's jump loses nothing. */
static qv_plan **next_plan(qv_sampler *self) {
  QV_PUSH(self->arena, self->sampling->plans, NULL);
  return &self->sampling->plans.data[self->sampling->plans.count - 1];
}

static qv_status add_plan(qv_sampler *self, size_t basis) {
  const qv_survey *survey = self->sampling->survey;
  qv_requested probs = {.kind = QV_RESULT_PROBS,
                        .has_qubits = true,
                        .qubits = survey->qubits,
                        .qubit_count = survey->qubit_count};
  qv_plan **plan = next_plan(self);
  if (self->lacks_plans) return QV_OK;
  qv_program *program = NULL;
  qv_status status = qv_sampling_write_basis(self->sampling, self->program, basis, &program);
  if (status == QV_OK) status = plan_result(self, program, probs, plan);
  qv_program_destroy(program);
  return status;
}

/* Loads and stores count as four operations. */
static double work_of(const qv_plan *plan) {
  double work = 0;
  for (size_t i = plan->shared_pass_count; i < plan->pass_count; i++)
    work += qv_pass_share(plan, i) * (plan->passes[i].operations + 4);
  return ldexp(work, plan->live_qubits);
}

/* A kept state has all qubits, and each basis loads and turns it. */
static bool gains_by_keeping_state(const qv_sampler *self, const qv_plan *first) {
  const qv_survey *survey = self->sampling->survey;
  int qubits = (int)self->program->qubit_count;
  if (qubits > MAX_KEPT_QUBITS) return false;
  double bases = (double)survey->bases.count, circuit = work_of(first);
  return ldexp(circuit, qubits - first->live_qubits) +
             ldexp((bases + 1) * (4.0 * survey->qubit_count + 24), qubits) <
         bases * circuit;
}

static qv_status add_state_plan(qv_sampler *self) {
  qv_sampling *sampling = self->sampling;
  qv_plan_destroy(sampling->plans.data[0]);
  sampling->plans.count = 0;
  sampling->state_columns = UINT64_C(2) << self->program->qubit_count;
  return plan_result(self, self->program, (qv_requested){.kind = QV_RESULT_STATE}, next_plan(self));
}

static void write_angles(qv_sampler *self) {
  qv_sampling *sampling = self->sampling;
  const qv_survey *survey = sampling->survey;
  if (survey->bases.count == 1) return;
  sampling->basis_angles = 2 * (size_t)survey->qubit_count;
  sampling->angle_count = survey->bases.count * sampling->basis_angles;
  double *angles = QV_NEW(self->arena, double, sampling->angle_count);
  for (size_t i = 0; i < survey->bases.count; i++)
    qv_survey_angles(survey, i, angles + i * sampling->basis_angles);
  sampling->angles = angles;
}

/* It ends early if it adds the plan of a kept state, and is then called again. */
static qv_status plan_bases(qv_sampler *self) {
  qv_sampling *sampling = self->sampling;
  size_t shared = QV_NO_PLAN, count = sampling->survey->bases.count;
  for (size_t i = 0; i < count; i++) {
    bool shares = !sampling->survey->bases.data[i].turned;
    self->basis_plans[i] = shares && shared != QV_NO_PLAN ? shared : sampling->plans.count;
    if (self->basis_plans[i] == sampling->plans.count) QV_TRY(add_plan(self, i));
    if (shares) shared = self->basis_plans[i];
    if (i == 0 && !self->lacks_plans && !sampling->state_columns &&
        gains_by_keeping_state(self, sampling->plans.data[0]))
      return add_state_plan(self);
  }
  return QV_OK;
}

qv_status qv_sampler_plan(qv_sampler *self) {
  qv_sampling *sampling = self->sampling;
  size_t bases = sampling->survey->bases.count;
  self->basis_plans = QV_NEW(self->scratch, size_t, bases);
  write_angles(self);
  QV_TRY(plan_bases(self));
  if (self->lacks_plans) return QV_OK;
  if (sampling->state_columns) QV_TRY(plan_bases(self));
  if (sampling->state_columns) sampling->operations = work_of(sampling->plans.data[0]);
  for (size_t i = 0; i < bases; i++)
    sampling->operations += work_of(sampling->plans.data[self->basis_plans[i]]);
  return QV_OK;
}

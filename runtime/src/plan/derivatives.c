/* Checks a request's derivatives, sizes them, and says where each column comes from. */
#include "base/error.h"
#include "plan/planner.h"

/* Of all derivatives. It keeps a row's bytes from overflowing. */
#define MAX_COLUMNS 0x1p56

static size_t count_parameters(const qv_planner *planner, const qv_requested *asked) {
  return asked->parameters ? asked->parameter_count : planner->program->parameter_count;
}

static uint32_t parameter_at(const qv_requested *asked, size_t i) {
  return asked->parameters ? asked->parameters[i] : (uint32_t)i;
}

static const qv_requested *asked_derivative(const qv_planner *planner, size_t i) {
  const qv_request *request = planner->request;
  return &request->results.data[request->results.count - planner->gradient->derivative_count + i];
}

static qv_status claim_parameters(qv_planner *planner, size_t number) {
  const qv_requested *asked = asked_derivative(planner, number);
  uint32_t count = planner->program->parameter_count, stamp = (uint32_t)number + 1;
  for (size_t i = 0; i < count_parameters(planner, asked); i++) {
    uint32_t parameter = parameter_at(asked, i);
    QV_REQUIRE(parameter < count, "a derivative is by parameter %u; the program has %u", parameter,
               count);
    QV_REQUIRE(planner->parameter_stamps[parameter] != stamp,
               "a derivative names parameter %u twice", parameter);
    planner->parameter_stamps[parameter] = stamp;
  }
  return QV_OK;
}

qv_status qv_plan_derivatives(qv_planner *planner, size_t count) {
  qv_plan *plan = planner->plan;
  qv_gradient *gradient = QV_NEW(&plan->arena, qv_gradient, 1);
  plan->gradient = planner->gradient = gradient;
  gradient->derivative_count = count;
  gradient->has_cotangents = asked_derivative(planner, 0)->kind == QV_RESULT_VJP;
  size_t values = 0;
  for (size_t i = 0; i < planner->wanted_count; i++) values += planner->results[i].columns;
  gradient->round_count = gradient->has_cotangents ? 1 : values;
  if (gradient->has_cotangents) {
    if (values > UINT32_MAX - plan->parameter_count)
      return qv_status_create(QV_CODE_UNSUPPORTED,
                              "a row would have %zu cotangents, and tables hold at most %u columns",
                              values, UINT32_MAX);
    plan->parameter_count += (uint32_t)values;
  }

  planner->parameter_stamps = QV_NEW(planner->scratch, uint32_t, planner->program->parameter_count);
  for (size_t i = 0; i < count; i++) {
    QV_TRY(claim_parameters(planner, i));
    const qv_requested *asked = asked_derivative(planner, i);
    size_t parameters = count_parameters(planner, asked);
    if ((double)parameters * (double)count * (double)gradient->round_count > MAX_COLUMNS)
      return qv_status_create(QV_CODE_OUT_OF_MEMORY,
                              "a Jacobian of %zu values by %zu parameters fits no memory", values,
                              parameters);
    planner->results[planner->wanted_count + i] =
        (qv_result){.kind = asked->kind,
                    .columns = gradient->round_count * parameters,
                    .offset = {QV_NO_VALUE, 0}};
  }
  return QV_OK;
}

static qv_partial partial_by(const qv_planner *planner, const uint32_t *inputs,
                             uint32_t parameter) {
  const qv_preparation *preparation = &planner->program->preparation;
  uint64_t part = (uint64_t)parameter - preparation->first_column;
  bool is_part = qv_is_prepared(planner) && part < QV_BIT(preparation->qubit_count + 1);
  return (qv_partial){inputs[parameter] ? inputs[parameter] - 1 : QV_NO_VALUE,
                      is_part ? part : QV_NO_PART};
}

void qv_plan_partials(qv_planner *planner) {
  qv_plan *plan = planner->plan;
  qv_gradient *gradient = planner->gradient;
  /* For each parameter, its value plus one. */
  uint32_t *inputs = QV_NEW(planner->scratch, uint32_t, planner->program->parameter_count);
  for (uint32_t i = 0; i < plan->input_count; i++)
    if (planner->values.data[i].a < planner->program->parameter_count)
      inputs[planner->values.data[i].a] = i + 1;

  qv_derivative *derivatives = QV_NEW(&plan->arena, qv_derivative, gradient->derivative_count);
  for (size_t i = 0; i < gradient->derivative_count; i++) {
    const qv_requested *asked = asked_derivative(planner, i);
    size_t count = count_parameters(planner, asked);
    qv_partial *partials = QV_NEW(&plan->arena, qv_partial, count);
    for (size_t j = 0; j < count; j++) {
      partials[j] = partial_by(planner, inputs, parameter_at(asked, j));
      gradient->reaches_source |= partials[j].part != QV_NO_PART;
    }
    derivatives[i] =
        (qv_derivative){plan->result_count - gradient->derivative_count + i, count, partials};
  }
  gradient->derivatives = derivatives;
}

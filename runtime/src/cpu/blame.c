/* Finds the first row with a number that is not finite, once a run has met one. */
#include "base/error.h"
#include "cpu/job.h"

#include <math.h>

double qv_inputs_read(const qv_inputs *inputs, size_t row, size_t column) {
  const qv_table *table = qv_inputs_find(inputs, &column);
  return *qv_table_entry(table, row, column);
}

static const char *fault_of(double value) { return isnan(value) ? "not a number" : "infinite"; }

void qv_find_values(const qv_plan *plan, const qv_inputs *inputs, size_t row, double *values) {
  for (size_t i = 0; i < plan->value_count; i++) {
    const qv_node *node = &plan->values[i];
    if (node->kind == QV_NODE_CONSTANT)
      values[i] = node->constant;
    else if (node->kind == QV_NODE_PARAMETER)
      values[i] = inputs ? qv_inputs_read(inputs, row, node->a) : NAN;
    else
      values[i] = qv_operator_evaluate(node->op, values[node->a], values[node->b]);
  }
}

qv_status qv_check_amplitudes(const qv_source *source, const qv_inputs *inputs, size_t row) {
  for (size_t i = 0; i < source->columns; i++) {
    double value = qv_inputs_read(inputs, row, source->first_column + i);
    if (isfinite(value)) continue;
    qv_status status = qv_status_create(
        QV_CODE_NON_FINITE, "amplitude %zu of the prepared state is %s", i / 2, fault_of(value));
    return qv_status_locate(status, source->location, (int64_t)row);
  }
  return QV_OK;
}

qv_status qv_check_values(const qv_plan *plan, const double *values, size_t stride, size_t row) {
  for (const qv_value_use *use = plan->uses; use < plan->uses + plan->use_count; use++) {
    double value = values[use->value * stride];
    if (isfinite(value)) continue;
    qv_status status = use->gate ? qv_status_create(QV_CODE_NON_FINITE, "%s of '%s' is %s",
                                                    use->role, use->gate, fault_of(value))
                                 : qv_status_create(QV_CODE_NON_FINITE, "%s of an observable is %s",
                                                    use->role, fault_of(value));
    return qv_status_locate(status, use->location, (int64_t)row);
  }
  return QV_OK;
}

qv_status qv_job_blame(const qv_job *job, qv_seat *seat) {
  const qv_source *source = job->runner->plan->source;
  for (size_t batch = 0; batch < job->batches; batch++) {
    bool is_finite = qv_job_evaluate(job, seat, batch);
    for (size_t lane = 0; lane < seat->batch.rows; lane++) {
      size_t row = seat->batch.first_row + lane, lanes = QV_BIT(job->runner->kernels->lane_bits);
      if (source) QV_TRY(qv_check_amplitudes(source, &job->run->inputs, row));
      if (!is_finite) QV_TRY(qv_check_values(job->runner->plan, seat->values + lane, lanes, row));
    }
  }
  return qv_status_create(QV_CODE_INVALID_ARGUMENT, "the table changed during the run");
}

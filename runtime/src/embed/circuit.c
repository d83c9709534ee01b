/* The calls of an embedded circuit. */
#include "base/error.h"
#include "embed/embedded.h"
#include "program/request.h"
#include "qvmap/executable.h"

#include <math.h>

static const char no_circuit[] = "the embedded program is a module's function, and no circuit";

qv_status qv_embedded_program(const qv_embedded *embedded, qv_program **out_program) {
  QV_REQUIRE_POINTER(out_program);
  *out_program = NULL;
  QV_REQUIRE_POINTER(embedded);
  qv_package package;
  QV_TRY(qv_package_read(embedded->bytes, embedded->size, &package));
  *out_program = package.program;
  package.program = NULL;
  qv_package_clear(&package);
  QV_REQUIRE(*out_program, "%s", no_circuit);
  return QV_OK;
}

static qv_status check_whole(const qv_whole_input *input, double value) {
  if (value >= input->least && value <= input->most && value == trunc(value)) return QV_OK;
  return qv_status_create(isfinite(value) ? QV_CODE_INVALID_ARGUMENT : QV_CODE_NON_FINITE,
                          "input '%s' is %.17g, and must be a whole number from %.0f to %.0f",
                          input->name, value, input->least, input->most);
}

static qv_status check_inputs(const qv_embedded *embedded, qv_table table) {
  const qv_package *package = &embedded->package;
  if (!package->whole_input_count || !table.data || qv_embedded_finds_on_gpu(embedded, table.data))
    return QV_OK;
  for (size_t row = 0; row < table.rows; row++)
    for (size_t i = 0; i < package->whole_input_count; i++) {
      const qv_whole_input *input = &package->whole_inputs[i];
      qv_status status = check_whole(input, table.data[(row * table.columns) + input->column]);
      if (status != QV_OK) return qv_status_locate(status, input->location, (int64_t)row);
    }
  return QV_OK;
}

/* Sizes that overflow are the run's to refuse. */
static qv_status check_apart(qv_table table, qv_slice out) {
  uintptr_t params = (uintptr_t)table.data, probs = (uintptr_t)out.data;
  size_t distance = params < probs ? probs - params : params - probs, bytes;
  size_t columns = params < probs ? table.columns : out.columns;
  QV_REQUIRE(!params || !probs || !table.columns ||
                 __builtin_mul_overflow(table.rows, columns, &bytes) ||
                 __builtin_mul_overflow(bytes, sizeof(double), &bytes) || bytes <= distance,
             "the probabilities would overlap the parameters");
  return QV_OK;
}

static qv_status plan_circuit(qv_embedded *embedded, size_t rows) {
  qv_embedded_offer_kernels(embedded);
  qv_status status =
      qv_executable_create(embedded->context, embedded->package.program,
                           &(qv_request){.likely_rows = rows}, &embedded->executable);
  qv_embedded_withdraw_kernels(embedded);
  return status;
}

static qv_status run_circuit(qv_embedded *embedded, size_t rows, const double *params,
                             double *out_probs) {
  QV_TRY(qv_embedded_load(embedded));
  const qv_package *package = &embedded->package;
  QV_REQUIRE(package->program, "%s", no_circuit);
  if (!embedded->executable) QV_TRY(plan_circuit(embedded, rows));
  size_t inputs = qv_program_parameter_count(package->program);
  size_t outputs = package->result_bits < 63 ? (size_t)1 << package->result_bits : 0;
  qv_table table = {params, rows, inputs, (ptrdiff_t)inputs, 1};
  qv_slice out = {out_probs, rows, outputs, (ptrdiff_t)outputs};
  QV_TRY(check_apart(table, out));
  QV_TRY(check_inputs(embedded, table));
  return qv_executable_probs(embedded->executable, table, out);
}

qv_status qv_embedded_probs(qv_embedded *embedded, size_t rows, const double *params,
                            double *out_probs) {
  QV_REQUIRE_POINTER(embedded);
  pthread_mutex_lock(&embedded->turn);
  qv_status status = run_circuit(embedded, rows, params, out_probs);
  pthread_mutex_unlock(&embedded->turn);
  return status;
}

/* Which requests the tensor method takes, and when QV_METHOD_AUTO gives it one. The choice reads
 * neither the rows nor the threads, so a row's bits do not depend on them. */
#include "base/error.h"
#include "tensor/tensor.h"

#include <math.h>
#include <stdlib.h>

/* A state vector that is quicker than this for a row, on a core, is kept without a look. */
#define SHORT_SECONDS 2e-3
enum { FEW_QUBITS = 16 };

#define PLANNING_SHARE 0.15 /* of the state vector's time for one row */
#define MARGIN 3.0          /* both estimates are rough */
#define GATE_SECONDS 0.6e-6 /* to read one, and to put it into a network */

/* Nobody who has not asked for the method expects to wait longer for a row. */
#define UNASKED_SECONDS 3600.0

qv_status qv_request_check_method(const qv_request *request) {
  const qv_approach *approach = &request->approach;
  if (approach->method != QV_METHOD_TENSOR) {
    QV_REQUIRE(approach->part_bits == 0, "only the tensor method has parts");
    return QV_OK;
  }
  if (request->shots || qv_request_has_derivatives(request))
    return qv_status_create(QV_CODE_UNSUPPORTED,
                            "the tensor method gives no %s; use the state vector",
                            request->shots ? "shots" : "derivatives");
  for (size_t i = 0; approach->part_bits && i < request->results.count; i++)
    if (request->results.data[i].kind == QV_RESULT_VARIANCE)
      return qv_status_create(QV_CODE_UNSUPPORTED,
                              "a variance is not a sum over slices, and so has no parts");
  return QV_OK;
}

/* In nanoseconds of a core. 0 keeps it, and UINT64_MAX is for one that does not fit. */
static uint64_t state_vector_cost(qv_status status, const qv_executable *executable) {
  /* An allocation that happened to fail says nothing of the state's size. */
  if (status == qv_status_out_of_memory()) return 0;
  if (status != QV_OK) return qv_status_code(status) == QV_CODE_OUT_OF_MEMORY ? UINT64_MAX : 0;
  const qv_executable_info *info = &executable->bound.info;
  double amplitudes = ldexp(1, (int)info->simulated_qubits);
  /* A result that is nearly as large as the state is no cheaper from a network. */
  if (info->simulated_qubits <= FEW_QUBITS ||
      64 * (double)executable->bound.plan->columns > amplitudes)
    return 0;
  double cost = amplitudes * (0.085 * info->operations_per_amplitude + 2 * (double)info->passes);
  return (uint64_t)fmin(cost, 0x1p63);
}

/* False if there is no use in trying. */
static bool find_terms(const qv_context *context, const qv_program *program, uint64_t cost,
                       qv_tensor_terms *out_terms) {
  *out_terms = (qv_tensor_terms){.seconds = UNASKED_SECONDS};
  if (cost == UINT64_MAX) return true;
  double seconds = 1e-9 * (double)cost;
  /* Planning is the host's work, whichever device runs the state vector. */
  double waited = context->options.device == QV_DEVICE_CPU ? seconds : seconds / QV_CORES_A_GPU;
  out_terms->core_seconds = seconds / MARGIN;
  out_terms->planning_seconds = PLANNING_SHARE * waited;
  return waited > SHORT_SECONDS &&
         GATE_SECONDS * (double)program->gates.count < out_terms->planning_seconds;
}

/* Takes both. A network that fails for another reason than its width adds nothing to the first. */
static qv_status explain_both(qv_status first, qv_status second) {
  if (first == QV_OK || qv_status_code(second) != QV_CODE_UNSUPPORTED) {
    qv_status_destroy(second);
    return first;
  }
  return qv_status_join(first, second);
}

qv_status qv_tensor_offer(qv_context *context, const qv_program *program, const qv_request *request,
                          qv_status status, qv_executable **executable) {
  if (request->approach.method != QV_METHOD_AUTO || program->is_dynamic || request->shots ||
      qv_request_has_derivatives(request))
    return status;
  uint64_t slack = 0;
  qv_status refusal = qv_communicator_least(
      context->options.communicator, UINT64_MAX - state_vector_cost(status, *executable), &slack);
  qv_tensor_terms terms;
  if (refusal != QV_OK) {
    qv_executable_destroy(*executable);
    *executable = NULL;
    return qv_status_first(refusal, status);
  }
  if (!find_terms(context, program, UINT64_MAX - slack, &terms)) return status;

  qv_executable *tensors = qv_executable_start(context, &qv_tensor_method);
  refusal =
      tensors ? qv_tensor_create(tensors, program, request, terms) : qv_status_out_of_memory();
  qv_executable_destroy(refusal == QV_OK ? *executable : tensors);
  if (refusal != QV_OK) return explain_both(status, refusal);
  qv_status_destroy(status);
  *executable = tensors;
  return QV_OK;
}

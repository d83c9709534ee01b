/* When pieces replace what another method made. */
#include "base/error.h"
#include "pieces/pieces.h"

/* Planning pieces does not repay beside a quicker contraction. */
#define LONG_CONTRACTION_SECONDS 1.0

typedef enum verdict { TOO_LARGE, SLOW, GOOD } verdict;

static double row_bytes(const qv_executable *executable) {
  double bytes = 0;
  for (size_t i = 0; i < executable->results.count; i++)
    bytes += (double)executable->results.data[i].columns *
             (double)executable->results.data[i].element_size;
  return bytes;
}

static verdict judge(const qv_pieces_order *order, qv_status status,
                     const qv_executable *executable) {
  if (status != QV_OK) return qv_status_code(status) == QV_CODE_OUT_OF_MEMORY ? TOO_LARGE : GOOD;
  qv_executable_info info = qv_executable_describe(executable);
  if (info.method == QV_METHOD_TENSOR)
    return info.shared_seconds + info.row_seconds > LONG_CONTRACTION_SECONDS ? SLOW : GOOD;
  /* The caller needs room for a row of results too. */
  double bytes = (double)info.min_workspace_bytes + row_bytes(executable);
  return bytes > (double)order->context->options.memory_limit ? TOO_LARGE : GOOD;
}

/* A state that fits one memory has already lost to the contraction, and must lose on any ranks. */
static bool is_faster(const qv_executable *pieces, const qv_executable *other) {
  qv_executable_info info = qv_executable_describe(pieces), rival = qv_executable_describe(other);
  return info.state_bytes > pieces->memory_limit &&
         (!other || info.row_seconds < rival.shared_seconds + rival.row_seconds);
}

/* Ranks differ in their memory and their threads, and must still all choose alike. */
static qv_status choose(const qv_pieces_order *order, qv_status *status, qv_executable **executable,
                        qv_executable **out_pieces) {
  const qv_communicator *ranks = order->context->options.communicator;
  uint64_t worst, gains = 1;
  QV_TRY(qv_communicator_least(ranks, judge(order, *status, *executable), &worst));
  if (worst == GOOD) return QV_OK;
  qv_status refusal = qv_pieces_create(order, out_pieces);
  if (refusal != QV_OK) {
    if (*status != QV_OK)
      *status = qv_status_join(*status, refusal);
    else
      qv_status_destroy(refusal);
    return QV_OK;
  }
  if (worst == SLOW)
    QV_TRY(qv_communicator_least(ranks, is_faster(*out_pieces, *executable), &gains));
  if (!gains) return QV_OK;
  qv_executable *other = *executable;
  *executable = *out_pieces;
  *out_pieces = other;
  qv_status_destroy(*status);
  *status = QV_OK;
  return QV_OK;
}

qv_status qv_pieces_offer(const qv_pieces_order *order, qv_status status,
                          qv_executable **executable) {
  const qv_communicator *ranks = order->context->options.communicator;
  const qv_approach *approach = &order->request->approach;
  if ((!ranks && approach->compression == 0) || approach->method == QV_METHOD_TENSOR) return status;
  qv_executable *spare = NULL;
  qv_status broken = choose(order, &status, executable, &spare);
  qv_executable_destroy(spare);
  status = broken ? qv_status_first(broken, status) : qv_communicator_agree(ranks, status);
  if (status == QV_OK) return QV_OK;
  qv_executable_destroy(*executable);
  *executable = NULL;
  return status;
}

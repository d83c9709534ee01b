#include "ranks/together.h"

#include "base/heap.h"
#include "program/request.h"
#include "run/budget.h"
#include "run/packed.h"

#include <stdlib.h>

/* Rows are dealt out if they keep this share of the ranks' time busy. */
#define BUSY_ENOUGH 0.8

typedef struct planning {
  const qv_team *team;
  const qv_program *program;
  qv_request request;
  qv_run_device *device;
  qv_context_options options;
  qv_executable **executable;
} planning;

static bool differs_among_ranks(const qv_team *team, uint64_t value) {
  return qv_team_least(team, value) != ~qv_team_least(team, ~value);
}

static bool are_few(uint64_t rows, uint64_t ranks) {
  uint64_t rounds = rows / ranks + (rows % ranks != 0);
  return (double)rows < BUSY_ENOUGH * (double)(rounds * ranks);
}

static qv_status create(const planning *p) {
  qv_executable_destroy(*p->executable);
  *p->executable = NULL;
  qv_status status = qv_run_device_reopen(p->device, p->options);
  if (status == QV_OK) status = qv_context_wait_until_started(p->device->context);
  status = qv_team_agree(p->team, status);
  if (status != QV_OK) return status;
  return qv_team_agree(
      p->team, qv_executable_create(p->device->context, p->program, &p->request, p->executable));
}

/* Whole, and with its results. A state that must be compressed for one rank may be exact on all,
 * and has more room there. */
static bool holds_row(const planning *p) {
  qv_executable_info info = qv_executable_describe(*p->executable);
  double bytes = (double)info.min_workspace_bytes + qv_budget_result_bytes(*p->executable);
  return qv_team_least(p->team, !info.piece_qubits && bytes <= (double)p->options.memory_limit);
}

static qv_status create_with_room(planning *p, uint64_t rows) {
  const qv_communicator *all = &p->team->communicator;
  p->options.communicator = are_few(rows, all->size) ? all : NULL;
  qv_status status = create(p);
  if (!p->options.communicator &&
      (status == QV_OK ? !holds_row(p) : qv_status_code(status) == QV_CODE_OUT_OF_MEMORY)) {
    qv_status_destroy(status);
    p->options.communicator = all;
    status = create(p);
  }
  /* All the rows and not a rank's share, so that AUTO chooses as it would for one process. */
  if (status == QV_OK) qv_executable_expect_rows(*p->executable, rows);
  return status;
}

qv_status qv_team_plan(const qv_team *team, const qv_plan_order *order, const qv_program *program,
                       const qv_request *request, qv_status so_far, qv_run_device *device,
                       qv_executable **out_executable) {
  planning p = {team,   program,         request ? *request : (qv_request){0},
                device, device->options, out_executable};
  p.request.batch_rows = order->rows;
  p.options.device = order->device;
  p.options.memory_limit = order->memory_limit;
  qv_status status = qv_team_agree(team, so_far);
  if (status == QV_OK) status = create_with_room(&p, order->rows);
  if (status != QV_OK || !differs_among_ranks(team, qv_executable_describe(*out_executable).device))
    return status;
  /* Else a row's bits would depend on the rank that it was dealt to. */
  p.options.device = QV_DEVICE_CPU;
  return create_with_room(&p, order->rows);
}

qv_status qv_team_prepare(const qv_team *team, const qv_prepare_order *order, qv_status so_far,
                          qv_executable *executable, qv_hand *out_hands) {
  qv_status status = qv_team_agree(team, so_far);
  if (status == QV_OK)
    status = qv_team_agree(team, qv_executable_limit_memory(executable, order->workspace_bytes));
  if (status != QV_OK) return status;
  qv_executable_info info = qv_executable_describe(executable);
  if (differs_among_ranks(team, info.method) || differs_among_ranks(team, info.plan_digest))
    return qv_status_create(QV_CODE_UNSUPPORTED,
                            "the ranks have planned differently, and would not agree bit for bit; "
                            "name a --method and a --memory-limit that all can keep");
  uint32_t count = team->communicator.size;
  qv_hand own = {.pace = qv_pace_start(info.row_multiple, order->chunk_rows, info.row_seconds)};
  qv_hand *hands = out_hands ? out_hands : qv_heap_zeroed(count, sizeof *hands);
  qv_team_gather(team, &own, sizeof own, hands);
  if (!out_hands) free(hands);
  return QV_OK;
}

qv_status qv_team_order_plan(const qv_team *team, const qv_program *program,
                             const qv_request *request, uint64_t rows, qv_run_device *device,
                             qv_executable **out_executable) {
  qv_packed gates, asked = qv_pack_request(request);
  qv_status status = qv_pack_program(program, true, &gates);
  qv_order order = {
      .kind = QV_ORDER_PLAN,
      .plan = {gates.size, asked.size, rows, device->options.device, device->options.memory_limit}};
  if (status == QV_OK)
    qv_order_all(team, &order,
                 (qv_message[]){{0, gates.bytes, gates.size}, {0, asked.bytes, asked.size}}, 2);
  free(gates.bytes);
  free(asked.bytes);
  if (status != QV_OK) return status;
  return qv_team_plan(team, &order.plan, program, request, QV_OK, device, out_executable);
}

qv_status qv_team_order_prepare(const qv_team *team, qv_prepare_order order,
                                uint64_t own_workspace_bytes, qv_executable *executable,
                                qv_hand *out_hands) {
  qv_order_all(team, &(qv_order){.kind = QV_ORDER_PREPARE, .prepare = order}, NULL, 0);
  order.workspace_bytes = own_workspace_bytes;
  return qv_team_prepare(team, &order, QV_OK, executable, out_hands);
}

#include "ranks/worker.h"

#include "base/heap.h"
#include "output/printer.h"
#include "qvmap/program_format.h"
#include "ranks/sent_shape.h"
#include "ranks/together.h"
#include "run/packed.h"

#include <stdlib.h>

typedef struct worker {
  const qv_team *team;
  qv_run_profile profile;
  qv_run_device device;
  qv_executable *executable;
  qv_row_layout layout;
  qv_chunk_room room;
  qv_sent_shape result;
  qv_printer printer;
} worker;

static void plan(worker *w, const qv_plan_order *order) {
  qv_packed gates = {qv_heap_zeroed(order->program_bytes, 1), order->program_bytes};
  qv_packed asked = {qv_heap_zeroed(order->request_bytes, 1), order->request_bytes};
  qv_team_receive(w->team,
                  (qv_message[]){{0, gates.bytes, gates.size}, {0, asked.bytes, asked.size}}, 2);
  qv_program *program = NULL;
  qv_request *request = NULL;
  qv_status status = qv_program_deserialize(gates.bytes, gates.size, &program);
  if (status == QV_OK) status = qv_unpack_request(asked, &request);
  free(gates.bytes);
  free(asked.bytes);
  qv_status_destroy(
      qv_team_plan(w->team, order, program, request, status, &w->device, &w->executable));
  qv_program_destroy(program);
  qv_request_destroy(request);
}

static void prepare(worker *w, const qv_prepare_order *order) {
  w->layout = order->layout;
  bool pins = qv_executable_describe(w->executable).device == QV_DEVICE_CUDA &&
              order->rows / w->team->communicator.size > order->chunk_rows;
  qv_status status = qv_chunk_room_create(&w->room, &w->layout, order->chunk_rows,
                                          pins ? w->device.context : NULL);
  qv_status_destroy(qv_team_prepare(w->team, order, status, w->executable, NULL));
}

static void start_printing(worker *w, const qv_print_order *order) {
  qv_packed shape = {qv_heap_zeroed(order->shape_bytes, 1), order->shape_bytes};
  qv_team_receive(w->team, &(qv_message){0, shape.bytes, shape.size}, 1);
  w->result = qv_unpack_shape(shape);
  qv_printer_open(&w->printer, &w->result.shape, order->format, w->profile.context.threads);
}

static void compute(worker *w, const qv_rows_order *order) {
  qv_chunk chunk = qv_take_rows(w->team, order, &w->room);
  double start = qv_trace_now();
  qv_status status = qv_chunk_compute(&chunk, &w->room, w->executable);
  qv_result_chunk result = qv_chunk_result(&chunk);
  size_t text_bytes = status == QV_OK ? qv_printer_print(&w->printer, &result) : 0;
  double seconds = qv_trace_now() - start;
  qv_run_profile_count(&w->profile, chunk.rows, seconds);
  /* Of a row that all share, the leader has the results, or the same failure. */
  if (qv_executable_describe(w->executable).ranks > 1)
    qv_status_destroy(status);
  else
    qv_answer_rows(w->team, &chunk,
                   qv_status_row(status) < 0 ? qv_team_sign(w->team, status) : status, seconds,
                   w->printer.view, text_bytes);
}

void qv_worker_serve(const qv_team *team, qv_context_options options) {
  worker w = {.team = team, .profile = qv_run_profile_start(NULL)};
  w.device = qv_run_device_start(options, &w.profile);
  for (qv_order order = {0}; order.kind != QV_ORDER_END;) {
    qv_team_await(team, 0);
    qv_team_receive(team, &(qv_message){0, &order, sizeof order}, 1);
    if (order.kind == QV_ORDER_PLAN) plan(&w, &order.plan);
    if (order.kind == QV_ORDER_PREPARE) prepare(&w, &order.prepare);
    if (order.kind == QV_ORDER_PRINT) start_printing(&w, &order.print);
    if (order.kind == QV_ORDER_ROWS) compute(&w, &order.rows);
  }
  qv_printer_close(&w.printer);
  qv_sent_shape_destroy(&w.result);
  qv_chunk_room_destroy(&w.room);
  qv_executable_destroy(w.executable);
  qv_run_device_close(&w.device);
  qv_rank_report report = qv_run_profile_report(&w.profile, team->host);
  qv_team_send(team, &(qv_message){0, &report, sizeof report}, 1);
}

void qv_workers_dismiss(qv_team *team, qv_run_profile *profile) {
  if (!qv_team_is_many(team) || team->is_dismissed) return;
  team->is_dismissed = true;
  qv_order_all(team, &(qv_order){.kind = QV_ORDER_END}, NULL, 0);
  profile->rank_count = team->communicator.size;
  qv_rank_report *reports = profile->ranks = qv_heap_zeroed(profile->rank_count, sizeof *reports);
  reports[0] = qv_run_profile_report(profile, team->host);
  for (uint32_t rank = 1; rank < profile->rank_count; rank++) {
    qv_team_await(team, rank);
    qv_team_receive(team, &(qv_message){rank, &reports[rank], sizeof *reports}, 1);
  }
}

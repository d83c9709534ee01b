#include "ranks/orders.h"

#include "base/heap.h"

#include <stdlib.h>

static qv_message part_of(const qv_chunk *chunk, qv_chunk_part part, uint32_t peer) {
  return (qv_message){peer, chunk->parts[part], qv_chunk_bytes(chunk, part)};
}

static void order_range(const qv_team *team, uint32_t first, uint32_t end, const qv_order *order,
                        const qv_message *attached, size_t count) {
  qv_message *messages = qv_heap_zeroed(end - first, (count + 1) * sizeof *messages);
  qv_message *next = messages;
  for (uint32_t peer = first; peer < end; peer++) {
    *next++ = (qv_message){peer, (void *)order, sizeof *order};
    for (size_t i = 0; i < count; i++)
      *next++ = (qv_message){peer, attached[i].data, attached[i].bytes};
  }
  qv_team_send(team, messages, (size_t)(next - messages));
  free(messages);
}

void qv_order_all(const qv_team *team, const qv_order *order, const qv_message *attached,
                  size_t count) {
  order_range(team, 1, team->communicator.size, order, attached, count);
}

void qv_order_rows(const qv_team *team, uint32_t worker, const qv_chunk *chunk, bool is_first) {
  qv_message attached[] = {part_of(chunk, QV_CHUNK_INPUTS, 0), part_of(chunk, QV_CHUNK_STATES, 0)};
  if (is_first) attached[1].bytes += (size_t)qv_row_layout_fixed_bytes(chunk->layout);
  qv_order order = {.kind = QV_ORDER_ROWS, .rows = {chunk->first, chunk->rows, attached[1].bytes}};
  if (worker == QV_ANY_RANK)
    qv_order_all(team, &order, attached, 2);
  else
    order_range(team, worker, worker + 1, &order, attached, 2);
}

qv_chunk qv_take_rows(const qv_team *team, const qv_rows_order *order, const qv_chunk_room *room) {
  qv_chunk chunk = qv_chunk_at(room, 0, order->first, order->rows);
  qv_message attached[] = {part_of(&chunk, QV_CHUNK_INPUTS, 0),
                           {0, chunk.parts[QV_CHUNK_STATES], order->state_bytes}};
  qv_team_receive(team, attached, 2);
  return chunk;
}

void qv_answer_rows(const qv_team *team, const qv_chunk *chunk, qv_status status, double seconds,
                    const char *text, size_t text_bytes) {
  qv_answer answer = {status != QV_OK, seconds, chunk->error_estimate, text_bytes};
  qv_message messages[] = {{0, &answer, sizeof answer},
                           part_of(chunk, QV_CHUNK_VALUES, 0),
                           part_of(chunk, QV_CHUNK_DERIVATIVES, 0),
                           {0, (void *)text, text_bytes}};
  qv_status_parcel parcel;
  if (status != QV_OK) {
    qv_status_pack(status, &parcel);
    messages[1] = (qv_message){0, &parcel, sizeof parcel};
  }
  qv_team_send(team, messages, status == QV_OK ? 3 + (text_bytes > 0) : 2);
  qv_status_destroy(status);
}

qv_status qv_take_answer(const qv_team *team, uint32_t worker, qv_chunk *chunk,
                         double *out_seconds) {
  qv_answer answer;
  qv_team_receive(team, &(qv_message){worker, &answer, sizeof answer}, 1);
  *out_seconds = answer.seconds;
  chunk->error_estimate = answer.error_estimate;
  if (answer.has_failed) {
    qv_status_parcel parcel;
    qv_team_receive(team, &(qv_message){worker, &parcel, sizeof parcel}, 1);
    return qv_status_unpack(&parcel);
  }
  qv_message results[] = {part_of(chunk, QV_CHUNK_VALUES, worker),
                          part_of(chunk, QV_CHUNK_DERIVATIVES, worker)};
  qv_team_receive(team, results, 2);
  if (!answer.text_bytes) return QV_OK;
  chunk->text = qv_chunk_text_create(answer.text_bytes);
  qv_team_receive(team, &(qv_message){worker, chunk->text->bytes, answer.text_bytes}, 1);
  return QV_OK;
}

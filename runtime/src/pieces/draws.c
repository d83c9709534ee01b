#include "pieces/draws.h"

#include "base/error.h"
#include "shots/sampling.h"

/* As qv_urn_draw. It leaves what is left for the levels below. */
static uint64_t descend(const double *urn, int bits, double *rest) {
  uint64_t node = 1;
  for (int level = 0; level < bits; level++) {
    double left = urn[2 * node];
    bool goes_right = *rest >= left && urn[2 * node + 1] > 0;
    if (goes_right) *rest -= left;
    node = 2 * node + goes_right;
  }
  return node ^ QV_BIT(bits);
}

static uint64_t find_piece(const qv_travel *travel, uint64_t shot, double *out_rest) {
  const qv_drawing *drawing = travel->drawing;
  *out_rest = qv_uniform(drawing->draws, shot) * drawing->top[1];
  return descend(drawing->top, travel->journey->qubits - travel->journey->piece_bits, out_rest);
}

bool qv_drawing_wants(const qv_travel *travel, uint64_t origin) {
  return travel->drawing->firsts[origin >> travel->journey->piece_bits] < travel->drawing->shots;
}

void qv_drawing_take(const qv_travel *travel, uint64_t origin) {
  const qv_drawing *drawing = travel->drawing;
  int bits = travel->journey->piece_bits;
  double *urn = (double *)travel->space->in, rest;
  size_t element_size = travel->leg->binding.info.element_size;
  for (uint64_t i = 0; i < QV_BIT(bits); i++)
    urn[QV_BIT(bits) + i] = qv_real_at(travel->space->out, element_size, i);
  qv_urn_sum(urn, 1, 2, (uint32_t)bits);
  /* Compression has changed the piece's weight since the top was summed. */
  uint64_t piece = origin >> bits;
  double weight = drawing->top[QV_BIT(travel->journey->qubits - bits) + piece];
  double scale = travel->journey->compression > 0 ? urn[1] / weight : 1;
  for (uint64_t shot = drawing->firsts[piece]; shot < drawing->shots; shot = drawing->nexts[shot]) {
    find_piece(travel, shot, &rest);
    rest *= scale;
    drawing->indices[shot] |= descend(urn, bits, &rest);
  }
}

qv_status qv_drawing_run(qv_travel *travel, qv_drawing *drawing) {
  int low = travel->journey->piece_bits, high = travel->journey->qubits - low;
  const qv_slice leaves = {.data = drawing->top + QV_BIT(high)};
  travel->drawing = drawing;
  travel->results = &leaves;
  travel->element_size = sizeof(double);
  qv_status status = qv_travel_run(travel);
  travel->results = NULL;
  QV_TRY(status);
  qv_urn_sum(drawing->top, 1, 2, (uint32_t)high);
  if (!qv_urn_is_sound(drawing->top)) return qv_sampling_blame((int64_t)travel->row);
  for (uint64_t i = 0; i < QV_BIT(high); i++) drawing->firsts[i] = drawing->shots;
  for (uint64_t shot = drawing->shots; shot-- > 0;) {
    double rest;
    uint64_t piece = find_piece(travel, shot, &rest);
    drawing->indices[shot] = piece << low;
    drawing->nexts[shot] = drawing->firsts[piece];
    drawing->firsts[piece] = shot;
  }
  QV_TRY(qv_travel_draw(travel));
  return qv_exchange_merge(travel, QV_MERGE_OR, drawing->indices, drawing->shots);
}

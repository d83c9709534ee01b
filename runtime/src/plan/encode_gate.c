/* Rotations and controlled flips: ops that mix each amplitude with one partner. */
#include "plan/encoder.h"

/* Makes sure that an op before this rotation can take back the growth that it causes. */
static void cover_by_rescale(qv_encoder *encoder, qv_slot tangent) {
  qv_planner *planner = encoder->planner;
  /* Half as many leave room for a prepared state's own norm. */
  uint32_t most = QV_ROTATIONS_PER_RESCALE / (qv_is_prepared(planner) ? 2 : 1);
  if (!encoder->rescale_is_open ||
      encoder->rescales.data[encoder->rescales.count - 1].count == most) {
    qv_slot slot = qv_slot_reserve(&encoder->slots);
    uint32_t *table = QV_NEW(&planner->plan->arena, uint32_t, 1);
    table[0] = qv_slot_address(&encoder->slots, slot);
    /* As a group's first op it is skipped once for a whole sweep. Phases do not mind its place. */
    size_t place = encoder->rescale_is_open ? encoder->op_count : 0;
    for (size_t i = encoder->op_count++; i > place; i--) encoder->ops[i] = encoder->ops[i - 1];
    encoder->ops[place] = (qv_op){.code = QV_OP_CODE(QV_OP_RESCALE, 0, 0), .table = table};
    QV_PUSH(planner->scratch, encoder->rescales, (qv_rescale){.slot = slot});
    encoder->rescale_is_open = true;
  }
  qv_rescale *rescale = &encoder->rescales.data[encoder->rescales.count - 1];
  rescale->tangents[rescale->count++] = tangent;
}

bool qv_share_offset(qv_op *op, unsigned flip) {
  int offset = -1;
  for (unsigned k = 0; k < QV_MAX_REGISTERS; k++) {
    if (k & flip & -flip || !(op->active >> k & 1)) continue;
    if (offset >= 0 && op->offsets[k] != offset) return false;
    offset = op->offsets[k];
  }
  op->offsets[0] = (uint16_t)QV_MAX(offset, 0);
  return true;
}

static qv_op_kind choose_kind(qv_primitive primitive, bool scaled, qv_op *op, unsigned flip) {
  if (primitive == QV_PRIMITIVE_FLIP) return QV_OP_MIX_REAL;
  if (primitive == QV_PRIMITIVE_ROTATE_X) return scaled ? QV_OP_ROTATE_X : QV_OP_MIX_IMAG;
  if (qv_share_offset(op, flip)) return scaled ? QV_OP_ROTATE_Y_HALVES : QV_OP_MIX_HALVES;
  return scaled ? QV_OP_ROTATE_Y : QV_OP_MIX_REAL;
}

qv_slot *qv_tabulate_gate(qv_encoder *encoder, const qv_frame_op *gate, qv_slot one, qv_slot zero,
                          qv_slot idle, qv_index *out_index) {
  qv_slots *slots = &encoder->slots;
  qv_index_start(encoder, gate, out_index);
  qv_table_form target = {0};
  if (gate->primitive == QV_PRIMITIVE_ROTATE_Y)
    target = qv_index_add_form(encoder, out_index, gate->forms[gate->condition_count]);
  qv_slot *table = QV_NEW(&encoder->planner->plan->arena, qv_slot, QV_BIT(out_index->forms.rank));
  for (size_t entry = 0; entry < QV_BIT(out_index->forms.rank); entry++) {
    unsigned active =
        qv_active_lanes(encoder, out_index->conditions, out_index->condition_count, entry);
    qv_slot mix = qv_slot_select(slots, qv_form_lanes(encoder, target, entry), one, zero);
    table[entry] = qv_slot_select(slots, active, mix, idle);
  }
  return table;
}

static void add_gate(qv_encoder *encoder, const qv_frame_op *gate, const qv_index *index,
                     qv_slot *table, bool scaled) {
  qv_planner *planner = encoder->planner;
  qv_op *op = qv_encoder_add_op(encoder, index, table, QV_SLOT_ONE, scaled ? 2 : 4);
  unsigned flip =
      (unsigned)qv_span_coordinates(&encoder->registers, qv_vector_part(planner, gate->flips[0]));
  op->lane_flip = (uint8_t)qv_lane_part(planner, gate->flips[0]);
  qv_op_kind kind = choose_kind(gate->primitive, scaled, op, flip);
  op->code = (uint16_t)QV_OP_CODE(kind, op->lane_flip != 0, flip);
}

static qv_slot negated(qv_slots *slots, qv_slot a) {
  return qv_slot_product(slots, a, qv_slot_constant(slots, -1, 0));
}

/* With its shrinking, a fork grows all amplitudes as its other angle does. */
static void encode_fork(qv_encoder *encoder, const qv_frame_op *gate) {
  qv_slots *slots = &encoder->slots;
  qv_slot tangents[] = {qv_slot_tangent(slots, gate->other_angle),
                        qv_slot_tangent(slots, gate->angle)};
  cover_by_rescale(encoder, tangents[0]);
  qv_omit_cosine(encoder->planner, gate->other_angle);
  qv_index index;
  index.forms.rank = index.test_count = 0;
  qv_table_form condition = qv_index_add_form(encoder, &index, gate->forms[0]);
  qv_table_form target = qv_index_add_form(encoder, &index, gate->forms[1]);
  qv_slot *table = QV_NEW(&encoder->planner->plan->arena, qv_slot, QV_BIT(index.forms.rank));
  for (size_t entry = 0; entry < QV_BIT(index.forms.rank); entry++) {
    qv_slot one =
        qv_slot_select(slots, qv_form_lanes(encoder, condition, entry), tangents[1], tangents[0]);
    table[entry] =
        qv_slot_select(slots, qv_form_lanes(encoder, target, entry), one, negated(slots, one));
  }
  add_gate(encoder, gate, &index, table, true);
}

void qv_encode_gate(qv_encoder *encoder, const qv_frame_op *gate) {
  if (gate->forks) {
    encode_fork(encoder, gate);
    return;
  }
  qv_planner *planner = encoder->planner;
  qv_slots *slots = &encoder->slots;
  bool about_y = gate->primitive == QV_PRIMITIVE_ROTATE_Y;
  /* A controlled rotation must keep its cosine: it does not scale all amplitudes alike. */
  bool scaled = gate->condition_count == 0;

  /* The coefficient where the target is 1, and where it is 0. */
  qv_slot one = gate->primitive == QV_PRIMITIVE_FLIP ? qv_slot_constant(slots, 0, 1)
                : scaled                             ? qv_slot_tangent(slots, gate->angle)
                                                     : qv_slot_cis(slots, gate->angle);
  qv_slot zero = !about_y ? one : scaled ? negated(slots, one) : qv_slot_conjugate(slots, one);
  if (scaled && planner->is_backward) {
    encoder->notes[encoder->op_count].tangent = one;
  } else if (scaled) {
    cover_by_rescale(encoder, one);
    qv_omit_cosine(planner, gate->angle);
  }

  qv_index index;
  qv_slot *table = qv_tabulate_gate(encoder, gate, one, zero, QV_SLOT_ONE, &index);
  add_gate(encoder, gate, &index, table, scaled);
}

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

static unsigned register_flip(const qv_encoder *encoder, const qv_frame_op *gate) {
  return (unsigned)qv_span_coordinates(&encoder->registers,
                                       qv_vector_part(encoder->planner, gate->flips[0]));
}

static void add_gate(qv_encoder *encoder, const qv_frame_op *gate, const qv_index *index,
                     qv_slot *table, bool scaled) {
  qv_planner *planner = encoder->planner;
  qv_op *op = qv_encoder_add_op(encoder, index, table, QV_SLOT_ONE, scaled ? 2 : 4);
  unsigned flip = register_flip(encoder, gate);
  op->lane_flip = (uint8_t)qv_lane_part(planner, gate->flips[0]);
  qv_op_kind kind = choose_kind(gate->primitive, scaled, op, flip);
  op->code = (uint16_t)QV_OP_CODE(kind, op->lane_flip != 0, flip);
}

static qv_slot negated(qv_slots *slots, qv_slot a) {
  return qv_slot_product(slots, a, qv_slot_constant(slots, -1, 0));
}

/* The slots of a Y rotation with one condition, by the values of that and of the target. */
static qv_slot *tabulate_both_ways(qv_encoder *encoder, const qv_frame_op *gate,
                                   const qv_slot by_values[2][2], qv_index *out_index) {
  qv_slots *slots = &encoder->slots;
  out_index->forms.rank = out_index->test_count = 0;
  qv_table_form condition = qv_index_add_form(encoder, out_index, gate->forms[0]);
  qv_table_form target = qv_index_add_form(encoder, out_index, gate->forms[1]);
  qv_slot *table = QV_NEW(&encoder->planner->plan->arena, qv_slot, QV_BIT(out_index->forms.rank));
  for (size_t entry = 0; entry < QV_BIT(out_index->forms.rank); entry++) {
    unsigned ones = qv_form_lanes(encoder, target, entry);
    qv_slot fails = qv_slot_select(slots, ones, by_values[0][1], by_values[0][0]);
    qv_slot holds = qv_slot_select(slots, ones, by_values[1][1], by_values[1][0]);
    table[entry] = qv_slot_select(slots, qv_form_lanes(encoder, condition, entry), holds, fails);
  }
  return table;
}

/* All amplitudes grow as by the other angle alone, a fork's with its shrinking. */
static qv_slot take_other_angle(qv_encoder *encoder, const qv_frame_op *gate) {
  qv_slot tangent = qv_slot_tangent(&encoder->slots, gate->other_angle);
  cover_by_rescale(encoder, tangent);
  qv_omit_cosine(encoder->planner, gate->other_angle);
  return tangent;
}

static void encode_fork(qv_encoder *encoder, const qv_frame_op *gate) {
  qv_slots *slots = &encoder->slots;
  qv_slot other = take_other_angle(encoder, gate), own = qv_slot_tangent(slots, gate->angle);
  const qv_slot by_values[2][2] = {{negated(slots, other), other}, {negated(slots, own), own}};
  qv_index index;
  qv_slot *table = tabulate_both_ways(encoder, gate, by_values, &index);
  add_gate(encoder, gate, &index, table, true);
}

/* Where the condition is the same in all lanes, and in all sets or else in all registers. */
typedef struct division {
  bool is_test;
  unsigned holding;   /* the registers in which it holds, or in a set that passes the test all */
  unsigned firsts[2]; /* a pair's lower register of either kind */
} division;

/* False unless there is one, in which the pairs of each kind agree in their target. */
static bool divide(const qv_encoder *encoder, const qv_frame_op *gate, division *out) {
  const qv_planner *planner = encoder->planner;
  uint64_t condition = qv_vector_part(planner, gate->forms[0]);
  uint64_t target = qv_vector_part(planner, gate->forms[1]);
  unsigned flip = register_flip(encoder, gate), seen[2] = {0};
  *out = (division){0};
  for (unsigned k = QV_BIT(encoder->registers.rank); k-- > 0;) {
    uint64_t vector = qv_combine(encoder->registers.basis, k);
    bool holds = qv_parity(condition & vector) ^ !!(gate->forms[0] & QV_FORM_NOT);
    out->holding |= (unsigned)holds << k;
    if (k & flip & -flip) continue;
    out->firsts[holds] = k;
    seen[holds] |= 1U << qv_parity(target & vector);
  }
  out->is_test = !seen[0] || !seen[1];
  if (out->is_test) out->holding = QV_BIT(QV_BIT(encoder->registers.rank)) - 1;
  for (int i = 0; !out->is_test && i < encoder->direction_count; i++)
    if (qv_parity(condition & encoder->directions[i])) return false;
  return !qv_lane_part(planner, gate->forms[0]) && seen[0] != 3 && seen[1] != 3;
}

static void encode_carrier(qv_encoder *encoder, const qv_frame_op *gate) {
  qv_slots *slots = &encoder->slots;
  qv_slot tangent = take_other_angle(encoder, gate), plain = qv_slot_of_tangent(slots, tangent);
  qv_slot both = qv_slot_product(slots, plain, qv_slot_cis(slots, gate->angle));
  division d;
  bool divides = divide(encoder, gate, &d);
  const qv_slot by_values[2][2] = {
      {divides ? negated(slots, tangent) : qv_slot_conjugate(slots, plain),
       divides ? tangent : plain},
      {qv_slot_conjugate(slots, both), both}};
  qv_index index;
  qv_slot *table = tabulate_both_ways(encoder, gate, by_values, &index);
  if (!divides) {
    add_gate(encoder, gate, &index, table, false);
    return;
  }
  if (d.is_test) index.tests[index.test_count++] = gate->forms[0] ^ QV_FORM_NOT;
  qv_op *op = qv_encoder_add_op(encoder, &index, table, QV_SLOT_ONE, 3 << d.is_test);
  const uint16_t offsets[] = {op->offsets[d.firsts[1]], op->offsets[d.firsts[0]]};
  op->offsets[0] = offsets[0];
  op->offsets[1] = offsets[1];
  op->active = (uint8_t)d.holding;
  op->lane_flip = (uint8_t)qv_lane_part(encoder->planner, gate->flips[0]);
  op->code =
      (uint16_t)QV_OP_CODE(QV_OP_MIX_OR_ROTATE, op->lane_flip != 0, register_flip(encoder, gate));
}

void qv_encode_gate(qv_encoder *encoder, const qv_frame_op *gate) {
  if (gate->forks || gate->carries) {
    (gate->forks ? encode_fork : encode_carrier)(encoder, gate);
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

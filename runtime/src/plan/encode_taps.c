/* Taps: ops that add products of the two states into bins, and the words that read those. */
#include "plan/encoder.h"

#include <math.h>

static uint32_t add_bins(qv_encoder *encoder, size_t count) {
  encoder->bin_count += count;
  return (uint32_t)(encoder->bin_count - count);
}

void qv_add_tap_word(qv_encoder *encoder, qv_tap_word word) {
  QV_PUSH(encoder->planner->scratch, encoder->tap_words, word);
}

static qv_tap_word word_of(const qv_encoder *encoder, uint32_t bin, uint32_t value, double factor) {
  return (qv_tap_word){
      .factor = factor, .bin = bin, .sum = value, .lanes = (uint16_t)encoder->slots.all_lanes};
}

/* Gives the op one bin, for all of its products. */
static void add_one_bin(qv_encoder *encoder, qv_op *op, qv_scaled angle) {
  op->bin = add_bins(encoder, 1);
  qv_add_tap_word(encoder, word_of(encoder, op->bin, angle.value, -2 * angle.factor));
}

/* Where lanes are rows, lane 0 stands for all, and only the factor has a sign. */
static void add_signed_word(qv_encoder *encoder, qv_tap_word word) {
  if (word.negated_lanes & 1) {
    word.factor *= -1;
    word.negated_lanes ^= word.lanes;
  }
  qv_add_tap_word(encoder, word);
}

/* All pairs of a set have one weight, which the word of their bin applies once for a whole tile. */
static void add_bins_for_halves(qv_encoder *encoder, qv_op *op, const qv_frame_op *gate,
                                qv_index *index) {
  qv_table_form target = qv_index_add_form(encoder, index, gate->forms[gate->condition_count]);
  op->bin = add_bins(encoder, (size_t)op->mask + 1);
  for (uint32_t bin = 0; bin <= op->mask; bin++) {
    if (bin & ~op->mask) continue;
    size_t entry = bin ^ op->offsets[0];
    qv_tap_word word = word_of(encoder, op->bin + bin, gate->angle.value, -2 * gate->angle.factor);
    word.lanes &= qv_active_lanes(encoder, index->conditions, index->condition_count, entry);
    word.negated_lanes = word.lanes & ~qv_form_lanes(encoder, target, entry);
    add_signed_word(encoder, word);
  }
}

void qv_encode_gate_tap(qv_encoder *encoder, const qv_frame_op *gate) {
  qv_planner *planner = encoder->planner;
  qv_slots *slots = &encoder->slots;
  bool about_y = gate->primitive == QV_PRIMITIVE_ROTATE_Y, everywhere = !gate->condition_count;
  qv_slot zero = about_y ? qv_slot_constant(slots, -1, 0) : QV_SLOT_ONE;
  qv_index index;
  qv_slot *table = qv_tabulate_gate(encoder, gate, QV_SLOT_ONE, zero, QV_SLOT_ZERO, &index);
  qv_op *op = qv_encoder_add_op(encoder, &index, table, QV_SLOT_ZERO, 2);
  unsigned flip =
      (unsigned)qv_span_coordinates(&encoder->registers, qv_vector_part(planner, gate->flips[0]));
  op->lane_flip = (uint8_t)qv_lane_part(planner, gate->flips[0]);
  qv_op_kind kind = everywhere ? QV_OP_TAP_X : QV_OP_TAP_X_SOME;
  if (about_y && qv_share_offset(op, flip))
    kind = everywhere ? QV_OP_TAP_Y_HALVES : QV_OP_TAP_SOME_HALVES;
  else if (about_y)
    kind = everywhere ? QV_OP_TAP_Y : QV_OP_TAP_Y_SOME;
  if (kind == QV_OP_TAP_Y_HALVES || kind == QV_OP_TAP_SOME_HALVES)
    add_bins_for_halves(encoder, op, gate, &index);
  else
    add_one_bin(encoder, op, gate->angle);
  op->flip = (uint8_t)flip;
  bool has_any_flip = kind == QV_OP_TAP_X_SOME || kind == QV_OP_TAP_Y_SOME;
  op->code = (uint16_t)QV_OP_CODE(kind, op->lane_flip != 0, has_any_flip ? 0 : flip);
}

typedef struct term {
  const qv_table_form *conditions;
  int condition_count;
  qv_angle angle;
} term;

/* The sum of the factors of the terms that hold, lane by lane. */
static qv_slot weight_slot(qv_encoder *encoder, const term *terms, size_t count, size_t entry) {
  double weights[QV_MAX_LANES] = {0};
  for (const term *t = terms; t < terms + count; t++)
    for (unsigned lanes = qv_active_lanes(encoder, t->conditions, t->condition_count, entry); lanes;
         lanes &= lanes - 1)
      weights[__builtin_ctz(lanes)] += t->angle.factor;
  qv_slot slot = qv_slot_constant(&encoder->slots, weights[0], 0);
  for (unsigned lane = 1; encoder->slots.all_lanes >> lane; lane++)
    if (weights[lane] != weights[0])
      slot = qv_slot_select(&encoder->slots, 1U << lane,
                            qv_slot_constant(&encoder->slots, weights[lane], 0), slot);
  return slot;
}

/* For phases that all take one value. */
static void weigh_phases(qv_encoder *encoder, const qv_index *index, const term *terms,
                         size_t count, uint32_t value) {
  qv_slot *table = QV_NEW(&encoder->planner->plan->arena, qv_slot, QV_BIT(index->forms.rank));
  for (size_t entry = 0; entry < QV_BIT(index->forms.rank); entry++)
    table[entry] = weight_slot(encoder, terms, count, entry);
  qv_op *op = qv_encoder_add_op(encoder, index, table, QV_SLOT_ZERO, 3);
  add_one_bin(encoder, op, (qv_scaled){value, -1});
  op->code = QV_OP_CODE(qv_acts_everywhere(encoder, op) ? QV_OP_TAP_PHASE : QV_OP_TAP_X_SOME, 0, 0);
}

/* A bin for each entry. A condition is (1 - s) / 2 for a sign s, so a product of c of them takes
 * 2^c entries of the bins' Walsh-Hadamard transform. */
static void bin_phases(qv_encoder *encoder, const qv_index *index, const term *terms,
                       size_t count) {
  qv_planner *planner = encoder->planner;
  size_t size = QV_BIT(index->forms.rank), first_word = encoder->tap_words.count;
  qv_op *op = qv_encoder_add_op(encoder, index, NULL, QV_SLOT_ZERO, 3);
  op->code = QV_OP_CODE(QV_OP_TAP_BINS, 0, 0);
  op->bin = add_bins(encoder, size);
  for (const term *t = terms; t < terms + count; t++) {
    for (uint64_t subset = 0; subset < QV_BIT(t->condition_count); subset++) {
      double factor = ldexp(qv_parity(subset) ? -2 : 2, -t->condition_count) * t->angle.factor;
      qv_tap_word word = word_of(encoder, 0, t->angle.value, factor);
      for (int i = 0; i < t->condition_count; i++) {
        if (!(subset >> i & 1)) continue;
        word.bin ^= (uint32_t)t->conditions[i].entry_bits;
        word.negated_lanes ^= (uint16_t)t->conditions[i].lanes;
      }
      add_signed_word(encoder, word);
    }
  }
  size_t word_count = encoder->tap_words.count - first_word;
  uint32_t *bins = QV_NEW(planner->scratch, uint32_t, word_count);
  for (size_t i = 0; i < word_count; i++) {
    bins[i] = encoder->tap_words.data[first_word + i].bin;
    encoder->tap_words.data[first_word + i].bin += op->bin;
  }
  qv_add_folds(planner, bins, word_count, index->forms.rank, op->bin, &encoder->tap_folds);
}

void qv_encode_phase_taps(qv_encoder *encoder, const qv_frame_op *const *phases, size_t count) {
  term terms[QV_MAX_TABLE_PHASES];
  qv_table_form forms[QV_MAX_TABLE_PHASES][QV_MAX_TABLE_CONDITIONS];
  qv_index index;
  if (count == 1) {
    qv_index_start(encoder, phases[0], &index);
    weigh_phases(encoder, &index,
                 &(term){index.conditions, index.condition_count, phases[0]->angle}, 1,
                 phases[0]->angle.value);
    return;
  }
  index.forms.rank = index.test_count = 0;
  bool has_one_value = true;
  for (size_t i = 0; i < count; i++) {
    for (uint32_t j = 0; j < phases[i]->condition_count; j++)
      forms[i][j] = qv_index_add_form(encoder, &index, phases[i]->forms[j]);
    terms[i] = (term){forms[i], (int)phases[i]->condition_count, phases[i]->angle};
    has_one_value &= phases[i]->angle.value == phases[0]->angle.value;
  }
  if (has_one_value)
    weigh_phases(encoder, &index, terms, count, phases[0]->angle.value);
  else
    bin_phases(encoder, &index, terms, count);
}

void qv_finish_taps(qv_encoder *encoder, qv_pass *pass) {
  qv_planner *planner = encoder->planner;
  qv_arena *arena = &planner->plan->arena;
  /* A word has no lanes if its conditions hold in none, or if its tap has joined its twin. */
  size_t word_count = 0;
  for (size_t i = 0; i < encoder->tap_words.count; i++)
    if (encoder->tap_words.data[i].lanes)
      encoder->tap_words.data[word_count++] = encoder->tap_words.data[i];
  encoder->tap_words.count = word_count;
  qv_taps taps = {.bin_count = encoder->bin_count,
                  .folds = QV_KEEP(arena, encoder->tap_folds),
                  .fold_count = encoder->tap_folds.count,
                  .word_count = encoder->tap_words.count,
                  .part_bits = QV_MIN(pass->state_bits - pass->tile_bits, QV_MIN_PART_BITS)};
  QV_ARRAY(uint32_t) values = {0};
  qv_memo sums = {.arena = planner->scratch};
  for (size_t i = 0; taps.part_bits && i < taps.word_count; i++) {
    qv_tap_word *word = &encoder->tap_words.data[i];
    uint32_t *sum = qv_memo_find(&sums, qv_digest_of(0, word->sum, 0, 0, 0, 0));
    if (*sum == QV_MEMO_NONE) {
      *sum = (uint32_t)values.count;
      QV_PUSH(planner->scratch, values, word->sum);
    }
    word->sum = *sum;
  }
  taps.words = QV_KEEP(arena, encoder->tap_words);
  taps.values = QV_KEEP(arena, values);
  taps.sum_count = values.count;
  pass->taps = qv_arena_copy(arena, &taps, 1, sizeof taps);
  encoder->bin_count = encoder->tap_folds.count = encoder->tap_words.count = 0;
}

/* A dense matrix, which is a group of its own. */
#include "plan/encoder.h"

#include <math.h>

/* Adds the words for the two bins of one of the matrix's entries. */
static void tap_entry(qv_encoder *encoder, const uint32_t *values, unsigned lanes, size_t bin) {
  for (uint32_t part = 0; part < 2; part++)
    if (values[part] != QV_NO_VALUE)
      qv_add_tap_word(encoder, (qv_tap_word){.factor = 2,
                                             .bin = (uint32_t)bin + part,
                                             .sum = values[part],
                                             .step = (uint32_t)encoder->rescales.count,
                                             .lanes = (uint16_t)lanes});
}

/* The coefficient of the amplitude whose targets differ by `difference`, lane by lane. */
static qv_slot entry_slot(qv_encoder *encoder, const qv_frame_op *gate, const qv_index *index,
                          const qv_table_form *targets, size_t entry, size_t difference) {
  unsigned left = qv_active_lanes(encoder, index->conditions, index->condition_count, entry);
  qv_slot slot = difference ? QV_SLOT_ZERO : QV_SLOT_ONE;
  while (left) {
    unsigned lane = left & -left, alike = left;
    size_t row = 0;
    for (uint32_t i = 0; i < gate->target_count; i++) {
      unsigned ones = qv_form_lanes(encoder, targets[i], entry);
      row |= (size_t)((ones & lane) != 0) << i;
      alike &= ones & lane ? ones : ~ones;
    }
    size_t place = 2 * ((row << gate->target_count) + (row ^ difference));
    const uint32_t *values = &gate->entries[place];
    if (gate->tapped)
      tap_entry(encoder, &gate->tapped[place], alike,
                encoder->bin_count + 2 * ((entry << gate->target_count) + difference));
    slot = qv_slot_select(&encoder->slots, alike,
                          qv_slot_values(&encoder->slots, values[0], values[1]), slot);
    left &= ~alike;
  }
  return slot;
}

void qv_encode_matrix(qv_encoder *encoder, const qv_frame_op *gate) {
  qv_planner *planner = encoder->planner;
  qv_arena *arena = &planner->plan->arena;
  qv_index index;
  qv_index_start(encoder, gate, &index);
  qv_table_form targets[QV_MATRIX_MAX_TARGETS];
  for (uint32_t i = 0; i < gate->target_count; i++)
    targets[i] = qv_index_add_form(encoder, &index, gate->forms[gate->condition_count + i]);
  qv_op fields = {0};
  qv_index_install(encoder, &index, &fields);

  size_t size = (size_t)1 << gate->target_count, entries = (size_t)1 << index.forms.rank;
  uint32_t *table = QV_NEW(arena, uint32_t, entries *size);
  uint8_t *flips = QV_NEW(arena, uint8_t, size), *lane_flips = QV_NEW(arena, uint8_t, size);
  for (size_t d = 0; d < size; d++) {
    uint64_t flip = qv_combine(gate->flips, d);
    flips[d] = (uint8_t)qv_span_coordinates(&encoder->registers, qv_vector_part(planner, flip));
    lane_flips[d] = (uint8_t)qv_lane_part(planner, flip);
    for (size_t entry = 0; entry < entries; entry++)
      table[entry * size + d] =
          qv_slot_address(&encoder->slots, entry_slot(encoder, gate, &index, targets, entry, d));
  }
  qv_cursor *places = QV_NEW(arena, qv_cursor, QV_BIT(encoder->registers.rank));
  for (size_t i = 0; i < QV_BIT(encoder->registers.rank); i++) {
    uint64_t vector = qv_combine(encoder->registers.basis, i);
    places[i] = (qv_cursor){qv_address(planner, vector), qv_index_entry(&index, vector)};
  }
  qv_dense dense = {.rank = encoder->registers.rank,
                    .target_count = (int)gate->target_count,
                    .places = places,
                    .flips = flips,
                    .lane_flips = lane_flips,
                    .table = table,
                    .mask = fields.mask,
                    .test_mask = fields.test_mask,
                    .test_value = fields.test_value,
                    .taps = gate->taps,
                    .bin = (uint32_t)encoder->bin_count};
  if (gate->taps) encoder->bin_count += 2 * entries * size;
  encoder->dense = qv_arena_copy(arena, &dense, 1, sizeof dense);
  encoder->operations += ldexp((gate->taps ? 6 : 4) * (double)size, -index.test_count);
}

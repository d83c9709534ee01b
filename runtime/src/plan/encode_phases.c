/* A table of phases: one complex product for each amplitude, however many gates it stands for. */
#include "plan/encoder.h"

#include <string.h>

typedef struct term {
  qv_slot factors[2];
  const qv_table_form *conditions;
  int condition_count;
  int level; /* the bits of an entry's number that it depends on are below this */
} term;

static term make_term(qv_encoder *encoder, const qv_frame_op *op, const qv_table_form *conditions,
                      int count) {
  term t = {.conditions = conditions, .condition_count = count};
  qv_slots_of_phase(&encoder->slots, op, t.factors);
  for (int i = 0; i < count; i++)
    while (conditions[i].entry_bits >> t.level) t.level++;
  return t;
}

/* The table doubles with each bit, so an entry takes about one product, and not one a term. */
static void fill(qv_encoder *encoder, const term *terms, size_t count, int bits, qv_slot *table) {
  qv_slots *slots = &encoder->slots;
  table[0] = QV_SLOT_ONE;
  for (int level = 0; level <= bits; level++) {
    size_t size = (size_t)1 << level;
    memcpy(table + size / 2, table, size / 2 * sizeof *table);
    for (size_t entry = 0; entry < size; entry++) {
      qv_slot factor = QV_SLOT_ONE;
      for (const term *t = terms; t < terms + count; t++) {
        if (t->level != level) continue;
        unsigned lanes = qv_active_lanes(encoder, t->conditions, t->condition_count, entry);
        qv_slot own = qv_slot_select(slots, lanes, t->factors[1], t->factors[0]);
        factor = qv_slot_product(slots, factor, own);
      }
      table[entry] = qv_slot_product(slots, table[entry], factor);
    }
  }
}

static qv_slot *new_table(qv_encoder *encoder, const term *terms, size_t count, int bits) {
  qv_slot *table = QV_NEW(&encoder->planner->plan->arena, qv_slot, QV_BIT(bits));
  fill(encoder, terms, count, bits, table);
  return table;
}

qv_slot *qv_tabulate_phases(qv_encoder *encoder, const qv_frame_op *const *phases, size_t count,
                            qv_index *out_index) {
  term terms[QV_MAX_TABLE_PHASES];
  qv_table_form forms[QV_MAX_TABLE_PHASES][QV_MAX_TABLE_CONDITIONS];
  out_index->forms.rank = out_index->test_count = 0;
  for (size_t i = 0; i < count; i++) {
    for (uint32_t j = 0; j < phases[i]->condition_count; j++)
      forms[i][j] = qv_index_add_form(encoder, out_index, phases[i]->forms[j]);
    terms[i] = make_term(encoder, phases[i], forms[i], (int)phases[i]->condition_count);
  }
  return new_table(encoder, terms, count, out_index->forms.rank);
}

void qv_encode_phases(qv_encoder *encoder, const qv_frame_op *const *phases, size_t count) {
  qv_index index;
  qv_slot *table;
  if (count == 1 && !phases[0]->start) {
    qv_index_start(encoder, phases[0], &index);
    term only = make_term(encoder, phases[0], index.conditions, index.condition_count);
    table = new_table(encoder, &only, 1, index.forms.rank);
  } else {
    table = qv_tabulate_phases(encoder, phases, count, &index);
  }
  qv_op *op = qv_encoder_add_op(encoder, &index, table, QV_SLOT_ONE, 4);
  op->code = QV_OP_CODE(qv_acts_everywhere(encoder, op) ? QV_OP_PHASE : QV_OP_PHASE_SOME, 0, 0);
}

/* From a survey's outcomes to the columns of samples and frequencies. */
#include "plan/planner.h"
#include "shots/sampler.h"

#include <stdlib.h>

static void add_columns(qv_sampler *self, const qv_requested *wanted, qv_reading *reading) {
  qv_sampling *sampling = self->sampling;
  const qv_survey *survey = sampling->survey;
  for (size_t i = 0; i < ((size_t)survey->qubit_count + 1) * reading->words; i++)
    QV_PUSH(self->arena, sampling->masks, 0);
  uint64_t *masks = sampling->masks.data + reading->first_mask;
  bool is_straight = true;
  for (size_t bit = 0; bit < wanted->qubit_count; bit++) {
    bool is_reversed = self->request->bit_order == QV_BIT_ORDER_MSB;
    uint32_t qubit = wanted->qubits[is_reversed ? wanted->qubit_count - 1 - bit : bit];
    size_t place = survey->places[qubit];
    if (place || self->known[qubit] == QV_QUBIT_ONE)
      masks[place * reading->words + bit / 64] |= QV_BIT(bit % 64);
    is_straight = is_straight && place == bit + 1;
  }
  if (is_straight) reading->straight = QV_BIT(wanted->qubit_count) - 1;
}

/* False if no outcome gives these bits. */
static bool find_outcome(const qv_sampler *self, const bool *bits, uint64_t *out_outcome) {
  uint64_t ones = 0, zeros = 0;
  for (size_t i = 0; i < self->wanted->qubit_count; i++) {
    uint32_t qubit = self->wanted->qubits[i];
    int place = self->sampling->survey->places[qubit];
    if (place)
      *(bits[i] ? &ones : &zeros) |= QV_BIT(place - 1);
    else if (bits[i] != (self->known[qubit] == QV_QUBIT_ONE))
      return false;
  }
  *out_outcome = ones;
  return !(ones & zeros);
}

static int compare_outcomes(const void *left, const void *right) {
  const uint64_t *a = left, *b = right;
  return (*a > *b) - (*a < *b);
}

static void add_picks(qv_sampler *self, qv_reading *reading) {
  const qv_request *request = self->request;
  qv_sampling *sampling = self->sampling;
  for (size_t i = 0; i < request->outcome_count; i++) {
    size_t width = request->outcome_width;
    uint64_t outcome;
    if (!find_outcome(self, width ? request->outcome_bits.data + i * width : NULL, &outcome))
      continue;
    QV_PUSH(self->arena, sampling->masks, outcome);
    QV_PUSH(self->arena, sampling->masks, i);
    reading->pick_count++;
  }
  if (reading->pick_count)
    qsort(sampling->masks.data + reading->first_mask, reading->pick_count, 2 * sizeof(uint64_t),
          compare_outcomes);
}

void qv_sampler_add_readings(qv_sampler *self, uint64_t *cells) {
  qv_sampling *sampling = self->sampling;
  for (size_t i = 0; i < sampling->front.result_count; i++) {
    const qv_requested *wanted = &self->wanted[i];
    if (qv_is_observable(wanted->kind)) continue;
    qv_reading reading = {.first_mask = sampling->masks.count,
                          .counts = *cells,
                          .result = (uint32_t)i,
                          .words = (uint32_t)qv_sample_words(wanted->qubit_count),
                          .is_samples = wanted->kind == QV_RESULT_SAMPLES,
                          .has_picks =
                              self->request->outcome_count && !self->request->results.count};
    if (reading.has_picks)
      add_picks(self, &reading);
    else
      add_columns(self, wanted, &reading);
    if (!reading.is_samples) *cells += sampling->front.results[i].columns;
    QV_PUSH(self->arena, sampling->readings, reading);
  }
}

/* What a row starts from: its values, and its prepared state. */
#include "base/error.h"
#include "cpu/inputs.h"
#include "pieces/travel.h"

#include <math.h>

qv_status qv_travel_start(qv_travel *travel) {
  const qv_source *source = travel->journey->outline.source;
  travel->norm = !source;
  travel->drift = 0;
  if (source) {
    QV_TRY(qv_check_amplitudes(source, &travel->inputs, travel->row));
    for (size_t i = 0; i < source->columns; i++)
      travel->norm = hypot(travel->norm,
                           qv_inputs_read(&travel->inputs, travel->row, source->first_column + i));
  }
  qv_find_values(&travel->journey->outline, &travel->inputs, travel->row, travel->space->values);
  return qv_check_values(&travel->journey->outline, travel->space->values, 1, travel->row);
}

bool qv_travel_load_first(const qv_travel *travel, uint64_t origin) {
  const qv_journey *journey = travel->journey;
  const qv_leg *leg = travel->leg;
  const qv_source *source = journey->outline.source;
  if (origin & ~leg->started) return false;
  if (!source) return true;
  double *piece = (double *)travel->space->in;
  for (uint64_t place = 0; place < QV_BIT(leg->loaded_bits); place++) {
    uint64_t index = origin | qv_index_of_place(&leg->in, place);
    size_t column = source->first_column + 2 * qv_combine(journey->prepared_bits, index);
    for (size_t part = 0; part < 2; part++)
      piece[2 * place + part] = qv_inputs_read(&travel->inputs, travel->row, column + part);
  }
  return true;
}

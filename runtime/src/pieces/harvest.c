/* Adds each piece's part of the results, in the order of the pieces and then of the ranks. */
#include "base/error.h"
#include "pieces/travel.h"

#include <math.h>
#include <string.h>

static char *row_of(const qv_travel *travel, size_t result) {
  const qv_slice *out = &travel->results[result];
  return (char *)out->data +
         (ptrdiff_t)travel->row * out->row_stride * (ptrdiff_t)travel->element_size;
}

static void add_real(char *row, size_t element_size, size_t column, double value) {
  if (element_size == sizeof(double))
    ((double *)row)[column] += value;
  else
    ((float *)row)[column] += (float)value;
}

void qv_harvest_clear(const qv_travel *travel) {
  const qv_plan *outline = &travel->journey->outline;
  for (size_t i = 0; i < outline->result_count; i++)
    memset(row_of(travel, i), 0, outline->results[i].columns * travel->element_size);
  memset(travel->space->sums, 0, outline->sum_count * sizeof(double));
}

static bool is_in_piece(const qv_leg *leg, const qv_harvest *harvest, const qv_pick *pick,
                        uint64_t origin) {
  return !((pick->index ^ origin) & harvest->columns.measured & ~leg->local);
}

bool qv_harvest_wants(const qv_travel *travel, uint64_t origin) {
  const qv_leg *leg = travel->leg;
  const qv_harvest *harvest = leg->harvests.data;
  /* A result with picks is the only one. */
  if (!harvest || !harvest->columns.has_picks) return true;
  for (size_t i = 0; i < harvest->columns.pick_count; i++)
    if (is_in_piece(leg, harvest, &harvest->columns.picks[i], origin)) return true;
  return false;
}

/* From the numbers that a piece has for a result, to the result's row. */
typedef struct sheaf {
  const char *from;
  char *to;
  size_t from_size, to_size, width;
  int bits;
  uint8_t positions[QV_MAX_DIMENSIONS]; /* of each bit of a number's place in `from` */
} sheaf;

static inline void add_column(const sheaf *s, uint64_t place, uint64_t column) {
  for (size_t i = 0; i < s->width; i++)
    add_real(s->to, s->to_size, column * s->width + i,
             qv_real_at(s->from, s->from_size, place * s->width + i));
}

static void add_all(const sheaf *s, const qv_seed_term *columns, uint64_t origin) {
  uint64_t steps[QV_MAX_DIMENSIONS + 1] = {0};
  for (int i = 0; i < s->bits; i++)
    steps[i] = columns->bit_columns[s->positions[i]] ^ (i ? steps[i - 1] : 0);
  uint64_t column = columns->first_column ^ qv_combine(columns->bit_columns, origin);
  for (uint64_t place = 0; place < QV_BIT(s->bits); place++) {
    add_column(s, place, column);
    column ^= steps[__builtin_ctzll(place + 1)];
  }
}

static void reap(const qv_travel *travel, const qv_harvest *harvest, uint64_t origin) {
  const qv_leg *leg = travel->leg;
  const qv_seed_term *columns = &harvest->columns;
  sheaf s = {.from = travel->space->slices[harvest->own_result].data,
             .to = row_of(travel, harvest->result),
             .from_size = leg->binding.info.element_size,
             .to_size = travel->element_size,
             .width = harvest->of_amplitudes ? 2 : 1};
  for (int i = 0; i < travel->journey->piece_bits; i++)
    if (harvest->of_amplitudes || columns->measured >> leg->out.positions[i] & 1)
      s.positions[s.bits++] = leg->out.positions[i];
  if (!columns->has_picks) add_all(&s, columns, origin);
  for (size_t i = 0; i < columns->pick_count; i++) {
    const qv_pick *pick = &columns->picks[i];
    if (!is_in_piece(leg, harvest, pick, origin)) continue;
    uint64_t place = 0;
    for (int bit = 0; bit < s.bits; bit++) place |= (pick->index >> s.positions[bit] & 1) << bit;
    add_column(&s, place, pick->column);
  }
}

void qv_harvest_piece(const qv_travel *travel, uint64_t origin) {
  const qv_leg *leg = travel->leg;
  for (size_t i = 0; i < leg->harvests.count; i++) reap(travel, &leg->harvests.data[i], origin);
  const qv_slice *sums = travel->space->slices + leg->binding.plan->result_count - leg->sums.count;
  for (size_t i = 0; i < leg->sums.count; i++)
    travel->space->sums[leg->sums.data[i]] +=
        qv_real_at(sums[i].data, leg->binding.info.element_size, 0);
}

static double observe(const qv_travel *travel, const qv_result *result) {
  const double *sums = travel->space->sums + result->sum;
  if (result->kind == QV_RESULT_EXPVAL) return sums[0] + qv_travel_value(travel, result->offset);
  double variance = sums[1] - sums[0] * sums[0];
  return variance < 0 && !travel->journey->outline.source ? 0 : variance;
}

qv_status qv_harvest_finish(const qv_travel *travel) {
  const qv_plan *outline = &travel->journey->outline;
  qv_merge sum = travel->element_size == sizeof(double) ? QV_MERGE_SUM_F64 : QV_MERGE_SUM_F32;
  QV_TRY(qv_exchange_merge(travel, QV_MERGE_SUM_F64, travel->space->sums, outline->sum_count));
  for (size_t i = 0; i < outline->result_count; i++) {
    const qv_result *result = &outline->results[i];
    if (qv_is_observable(result->kind))
      add_real(row_of(travel, i), travel->element_size, 0, observe(travel, result));
    else
      QV_TRY(qv_exchange_merge(travel, sum, row_of(travel, i), result->columns));
  }
  return QV_OK;
}

/* Gates keep the distance d between two states of norm n. An amplitude then differs by at most d,
 * the root of a probability too, and <H> by |H| d (2n + d). |H| is at most the sum of its weights.
 */
static double error_of(const qv_travel *travel, size_t number, const double *norms) {
  const qv_result *result = &travel->journey->outline.results[number];
  double d = travel->drift, n = travel->norm, share = d * (2 * n + d);
  if (result->kind == QV_RESULT_STATE) return d;
  if (result->kind == QV_RESULT_PROBS) {
    double largest = 0;
    for (size_t i = 0; i < result->columns; i++)
      largest = fmax(largest, qv_real_at(row_of(travel, number), travel->element_size, i));
    return d * (2 * sqrt(largest) + d);
  }
  double h = norms[result->sum], of_mean = h * share;
  return result->kind == QV_RESULT_EXPVAL ? of_mean : of_mean * (h + 2 * h * n * n + of_mean);
}

double qv_harvest_error(const qv_travel *travel) {
  const qv_journey *journey = travel->journey;
  if (travel->drift == 0) return 0;
  double *norms = travel->space->sums + journey->outline.sum_count, error = 0;
  memset(norms, 0, journey->outline.sum_count * sizeof *norms);
  for (size_t i = 0; i < journey->words.count; i++)
    norms[journey->words.data[i].sum] +=
        fabs(qv_travel_value(travel, journey->words.data[i].weight));
  for (size_t i = 0; i < journey->outline.result_count; i++)
    error = fmax(error, error_of(travel, i, norms));
  return error;
}

/* Lays out a row's record, and lists the steps. Nothing here depends on threads, rows or memory. */
#include "shots/sampler.h"

/* How finely a device wants a row's work cut. */
typedef struct grain {
  uint32_t sum_depth, deal_depth;
  uint64_t least_part, most_parts;
} grain;

static const grain cpu_grain = {10, 8, 1024, 4096}, gpu_grain = {3, 2, QV_URN_HANDFUL, 1 << 14};

enum { LINE_CELLS = 16, MOST_PART_SUMS = 1 << 17 };

/* Nanoseconds on a core. */
#define BINOMIAL_TIME 60.0
#define DRAW_TIME 5.0
#define LEVEL_TIME 1.0
#define TERM_TIME 1.0

static const grain *grain_of(const qv_sampler *self) {
  return self->geometry->lists_actions ? &gpu_grain : &cpu_grain;
}

static uint64_t divide_up(uint64_t a, uint64_t b) { return a / b + (a % b != 0); }

static uint64_t take_cells(qv_record_layout *layout, uint64_t cells) {
  uint64_t first = layout->length;
  layout->length += divide_up(cells, LINE_CELLS) * LINE_CELLS;
  return first;
}

static void add_step(qv_sampler *self, qv_shot_step step, qv_shot_step_kind kind, uint64_t items,
                     double item_nanoseconds) {
  qv_sampling *sampling = self->sampling;
  if (items == 0) return;
  step.kind = kind;
  step.items = items;
  step.item_nanoseconds = item_nanoseconds;
  QV_PUSH(self->arena, sampling->steps, step);
  sampling->rounds.data[sampling->rounds.count - 1].step_count++;
  sampling->step_nanoseconds += (double)items * item_nanoseconds;
}

/* In f32 the plan writes to `narrow`, from where a step brings its result to `round.to`. */
static void add_round(qv_sampler *self, qv_round round, uint64_t narrow) {
  qv_sampling *sampling = self->sampling;
  qv_shot_step widen = {.from = narrow, .to = round.to};
  bool is_f32 = sampling->precision == QV_PRECISION_F32;
  round.first_step = sampling->steps.count;
  if (is_f32) round.to = narrow;
  QV_PUSH(self->arena, sampling->rounds, round);
  if (is_f32) add_step(self, widen, QV_SHOT_WIDEN, round.columns, 0.5);
}

static double outcome_time(const qv_sampling *sampling, const qv_shot_step *step) {
  double time = 2.0 * step->reading_count;
  for (uint32_t i = 0; i < step->tally_count; i++)
    time += TERM_TIME * (sampling->survey->tallies.data[step->first_tally + i].term_count + 1);
  return time;
}

/* Samples need each shot. Other results need only how many had each outcome. */
static bool prefers_dealing(const qv_sampling *sampling, const qv_shot_step *step) {
  for (uint32_t i = 0; i < step->reading_count; i++)
    if (sampling->readings.data[i].is_samples) return false;
  int bits = (int)sampling->survey->qubit_count;
  double each = outcome_time(sampling, step);
  return ldexp(BINOMIAL_TIME + each, bits) <
         (double)sampling->shots * (DRAW_TIME + LEVEL_TIME * bits + each);
}

static void cut_into_parts(const qv_sampler *self, qv_shot_step *step) {
  const qv_sampling *sampling = self->sampling;
  uint64_t all = step->deals ? QV_BIT(sampling->survey->qubit_count) : sampling->shots;
  uint64_t most = step->tally_count ? QV_MIN(grain_of(self)->most_parts,
                                             divide_up(MOST_PART_SUMS, step->tally_count))
                                    : all;
  uint64_t least = grain_of(self)->least_part;
  step->part_length = divide_up(divide_up(all, most), least) * least;
  step->parts = divide_up(all, step->part_length);
}

static qv_shot_step step_of_basis(const qv_sampler *self, size_t number) {
  const qv_sampling *sampling = self->sampling;
  const qv_survey_basis *basis = &sampling->survey->bases.data[number];
  qv_shot_step step = {.basis = (uint32_t)number,
                       .first_tally = basis->first_tally,
                       .tally_count = basis->tally_count,
                       .reading_count = number ? 0 : (uint32_t)sampling->readings.count};
  step.deals = prefers_dealing(sampling, &step);
  cut_into_parts(self, &step);
  return step;
}

static void add_urn_steps(qv_sampler *self, qv_shot_step step) {
  uint32_t bits = self->sampling->survey->qubit_count, level = bits;
  do {
    step.depth = QV_MIN(level, grain_of(self)->sum_depth);
    level -= step.depth;
    add_step(self, step, QV_SHOT_SUM, QV_BIT(level), (double)QV_BIT(step.depth));
  } while (level > 0);
  for (; step.deals && level < bits; level += step.depth) {
    step.depth = (bits - level - 1) % grain_of(self)->deal_depth + 1;
    add_step(self, step, QV_SHOT_DEAL, QV_BIT(level), ldexp(BINOMIAL_TIME, (int)step.depth));
  }
}

static void add_basis(qv_sampler *self, size_t basis) {
  const qv_sampling *sampling = self->sampling;
  uint32_t bits = sampling->survey->qubit_count;
  /* Floats fit where the urn's sums will be. */
  add_round(self,
            (qv_round){.plan = self->basis_plans[basis],
                       .reads_state = sampling->state_columns > 0,
                       .first_angle = basis * sampling->basis_angles,
                       .to = sampling->layout.urn + QV_BIT(bits),
                       .columns = QV_BIT(bits)},
            sampling->layout.urn);
  qv_shot_step step = step_of_basis(self, basis);
  add_urn_steps(self, step);
  double each = outcome_time(sampling, &step) + (step.deals ? 1 : DRAW_TIME + LEVEL_TIME * bits);
  double all = (double)(step.deals ? QV_BIT(bits) : sampling->shots);
  add_step(self, step, QV_SHOT_TALLY, step.parts, each * all / (double)step.parts);
  add_step(self, step, QV_SHOT_FOLD, step.tally_count, 2 * (double)step.parts);
}

static void add_last_steps(qv_sampler *self) {
  const qv_sampling *sampling = self->sampling;
  for (size_t i = 0; i < sampling->readings.count; i++) {
    const qv_reading *reading = &sampling->readings.data[i];
    if (!reading->is_samples)
      add_step(self, (qv_shot_step){.from = reading->counts, .result = reading->result},
               QV_SHOT_FREQUENCIES, sampling->front.results[reading->result].columns, 2);
  }
  if (sampling->readings.count < sampling->front.result_count)
    add_step(self, (qv_shot_step){0}, QV_SHOT_ESTIMATES, sampling->front.result_count, 5);
}

static double values_time(const qv_survey *survey) {
  double time = 5 * (double)survey->nodes.count;
  for (size_t i = 0; i < survey->factors.count; i++)
    if (survey->factors.data[i].varies)
      time += ldexp(30, 3 * (int)survey->factors.data[i].qubit_count);
  return time;
}

void qv_sampler_add_rounds(qv_sampler *self) {
  qv_sampling *sampling = self->sampling;
  const qv_survey *survey = sampling->survey;
  qv_record_layout *layout = &sampling->layout;
  layout->sums = layout->values + survey->value_count;
  layout->parts = layout->sums + 2 * sampling->front.result_count;
  qv_sampler_add_readings(self, &layout->parts);
  uint64_t part_cells = 0;
  for (size_t i = 0; i < survey->bases.count; i++) {
    qv_shot_step step = step_of_basis(self, i);
    part_cells = QV_MAX(part_cells, 2 * step.parts * step.tally_count);
  }
  take_cells(layout, layout->parts + part_cells);
  uint64_t narrow_state = sampling->precision == QV_PRECISION_F32 ? sampling->state_columns / 2 : 0;
  layout->urn = take_cells(layout, QV_MAX(2 * QV_BIT(survey->qubit_count), narrow_state));
  layout->state = take_cells(layout, sampling->state_columns);

  add_round(self,
            (qv_round){.plan = sampling->state_columns ? 0 : QV_NO_PLAN,
                       .to = layout->state,
                       .columns = sampling->state_columns},
            layout->urn);
  add_step(self, (qv_shot_step){.to = layout->sums}, QV_SHOT_CLEAR, layout->parts - layout->sums,
           0.5);
  add_step(self, (qv_shot_step){0}, QV_SHOT_VALUES, survey->value_count > 0, values_time(survey));
  for (size_t i = 0; i < survey->bases.count; i++) add_basis(self, i);
  add_last_steps(self);
}

/* What happens to a row between its simulations, for C and for the GPU's kernels.
 *
 * Each row in flight has a *record* of 8-byte cells. A step is a number of *items* for each row,
 * which may run in any order and at once; it needs all earlier steps of its row. */
#ifndef QV_SHOTS_STEPS_H
#define QV_SHOTS_STEPS_H

#include "shots/tally.h"

typedef enum qv_shot_step_kind {
  QV_SHOT_CLEAR,       /* an item is a cell from `to` on */
  QV_SHOT_VALUES,      /* of the survey; each device has its own arithmetic */
  QV_SHOT_WIDEN,       /* a float from `from` on, to a cell from `to` on */
  QV_SHOT_SUM,         /* `depth` levels of the urn, up to a node of the level with `items` nodes */
  QV_SHOT_DEAL,        /* the same, downwards */
  QV_SHOT_TALLY,       /* a part of the shots, or if the step deals of the outcomes */
  QV_SHOT_FOLD,        /* a tally's parts */
  QV_SHOT_FREQUENCIES, /* a column of `result`, from the counts at `from` */
  QV_SHOT_ESTIMATES,   /* a result */
} qv_shot_step_kind;

typedef struct qv_shot_step {
  uint64_t items, from, to;
  uint64_t parts, part_length; /* of a tally, and of its fold */
  uint32_t kind, depth, result;
  uint32_t basis, first_tally, tally_count;
  uint32_t reading_count;
  uint32_t deals; /* the basis's shots are dealt to the outcomes, and not drawn one by one */
  double item_nanoseconds; /* roughly, on a core */
} qv_shot_step;

/* Samples or frequencies. An outcome's column is `words` masks from `first_mask` on, XOR as many
 * more for each of its bits that is 1. With picks, the masks are instead pairs of an outcome and a
 * column, ascending. */
typedef struct qv_reading {
  uint64_t first_mask, pick_count;
  uint64_t counts;   /* the first cell, for frequencies */
  uint64_t straight; /* if not 0, the column is these bits of the outcome */
  uint32_t result, words;
  uint32_t is_samples, has_picks;
} qv_reading;

/* A result or a table, at the first row in flight. Strides are in bytes. */
typedef struct qv_shot_buffer {
  char *data;
  int64_t row_stride, column_stride;
  uint64_t end_column; /* of a table, with those before it */
} qv_shot_buffer;

/* In cells. */
typedef struct qv_record_layout {
  uint64_t values, sums, parts, urn, state, length;
} qv_record_layout;

typedef struct qv_shot_job {
  qv_tally_tables tables;
  const qv_reading *readings;
  const uint64_t *masks;
  const qv_shot_buffer *results;
  double *records;
  qv_record_layout layout;
  uint64_t shots, seed, first_row; /* the number that the first record's shots come from */
  uint32_t bits, is_f32;
  uint32_t shares_rows; /* a row's items may run at once */
} qv_shot_job;

QV_EVERYWHERE char *qv_shot_row(qv_shot_buffer buffer, uint64_t row) {
  return buffer.data + (int64_t)row * buffer.row_stride;
}

QV_EVERYWHERE void qv_shot_write(const qv_shot_job *job, char *row, uint64_t column, double value) {
  if (job->is_f32)
    ((float *)row)[column] = (float)value;
  else
    ((double *)row)[column] = value;
}

QV_EVERYWHERE void qv_shot_count(const qv_shot_job *job, uint64_t *count, double shots) {
  if (!job->shares_rows) {
    *count += (uint64_t)(int64_t)shots;
    return;
  }
#ifdef __CUDA_ARCH__
  atomicAdd((unsigned long long *)count, (unsigned long long)shots);
#else
  __atomic_fetch_add(count, (uint64_t)(int64_t)shots, __ATOMIC_RELAXED);
#endif
}

QV_EVERYWHERE uint64_t qv_reading_word(const qv_shot_job *job, const qv_reading *reading,
                                       uint64_t outcome, uint32_t word) {
  if (reading->straight) return outcome & reading->straight;
  const uint64_t *masks = job->masks + reading->first_mask + word;
  uint64_t column = masks[0];
  for (uint64_t bit = 0; bit < job->bits; bit++)
    column ^= masks[(bit + 1) * reading->words] & (0 - (outcome >> bit & 1));
  return column;
}

QV_EVERYWHERE void qv_count_picks(const qv_shot_job *job, const qv_reading *reading,
                                  uint64_t *counts, uint64_t outcome, double shots) {
  const uint64_t *pairs = job->masks + reading->first_mask;
  uint64_t low = 0;
  for (uint64_t high = reading->pick_count; low < high;) {
    uint64_t middle = (low + high) / 2;
    if (pairs[2 * middle] < outcome)
      low = middle + 1;
    else
      high = middle;
  }
  for (; low < reading->pick_count && pairs[2 * low] == outcome; low++)
    qv_shot_count(job, counts + pairs[2 * low + 1], shots);
}

QV_EVERYWHERE void qv_read_handful(const qv_shot_job *job, const qv_reading *shared, uint64_t row,
                                   const qv_handful *handful, uint64_t first_shot, uint32_t count) {
  const qv_reading reading = *shared;
  if (reading.is_samples) {
    uint64_t *out = (uint64_t *)qv_shot_row(job->results[reading.result], row);
    out += first_shot * reading.words;
    for (uint32_t word = 0; word < reading.words; word++)
      for (uint64_t i = 0; i < count; i++)
        out[i * reading.words + word] = qv_reading_word(job, &reading, handful->outcomes[i], word);
    return;
  }
  uint64_t *counts = (uint64_t *)job->records + row * job->layout.length + reading.counts;
  for (uint32_t i = 0; i < count; i++)
    if (reading.has_picks)
      qv_count_picks(job, &reading, counts, handful->outcomes[i], handful->shots[i]);
    else
      qv_shot_count(job, counts + qv_reading_word(job, &reading, handful->outcomes[i], 0),
                    handful->shots[i]);
}

/* Each of these takes up to a handful from `*next` on, before `end`, and returns how many. */

QV_EVERYWHERE uint32_t qv_take_drawn(const double *urn, uint32_t bits, qv_draws draws,
                                     uint64_t *next, uint64_t end, qv_handful *out_handful) {
  uint32_t count = (uint32_t)(end - *next < QV_URN_HANDFUL ? end - *next : QV_URN_HANDFUL);
  qv_urn_draw(urn, bits, draws, *next, out_handful->outcomes);
  for (uint32_t i = 0; i < QV_URN_HANDFUL; i++) out_handful->shots[i] = i < count;
  *next += count;
  return count;
}

QV_EVERYWHERE uint32_t qv_take_dealt(const double *leaves, uint64_t *next, uint64_t end,
                                     qv_handful *out_handful) {
  uint32_t count = 0;
  for (; *next < end && count < QV_URN_HANDFUL; ++*next) {
    out_handful->outcomes[count] = *next;
    out_handful->shots[count] = leaves[*next];
    count += leaves[*next] > 0;
  }
  for (uint32_t i = count; i < QV_URN_HANDFUL; i++) {
    out_handful->outcomes[i] = 0;
    out_handful->shots[i] = 0;
  }
  return count;
}

QV_EVERYWHERE void qv_tally_part(const qv_shot_job *job, const qv_shot_step *step, uint64_t row,
                                 qv_draws draws, uint64_t part) {
  double *record = job->records + row * job->layout.length;
  double *sums = record + job->layout.parts + 2 * part * step->tally_count;
  const double *urn = record + job->layout.urn;
  uint64_t outcomes = (uint64_t)1 << job->bits, all = step->deals ? outcomes : job->shots;
  uint64_t next = part * step->part_length;
  uint64_t end = all - next < step->part_length ? all : next + step->part_length;
  for (uint32_t i = 0; i < 2 * step->tally_count; i++) sums[i] = 0;
  qv_handful handful = {{0}, {0}};
  while (next < end) {
    uint64_t first = next;
    uint32_t count = step->deals ? qv_take_dealt(urn + outcomes, &next, end, &handful)
                                 : qv_take_drawn(urn, job->bits, draws, &next, end, &handful);
    for (uint32_t i = 0; i < step->reading_count; i++)
      qv_read_handful(job, &job->readings[i], row, &handful, first, count);
    for (uint64_t i = 0; i < step->tally_count; i++)
      qv_tally_add(&job->tables, &job->tables.tallies[step->first_tally + i],
                   record + job->layout.values, &handful, sums + 2 * i);
  }
}

QV_EVERYWHERE void qv_fold_tally(const qv_shot_job *job, const qv_shot_step *step, double *record,
                                 uint64_t number) {
  qv_basis_tally tally = job->tables.tallies[step->first_tally + number];
  const double *part = record + job->layout.parts + 2 * number;
  double sum = 0, squares = 0;
  for (uint64_t i = 0; i < step->parts; i++) {
    sum += part[2 * i * step->tally_count];
    squares += part[2 * i * step->tally_count + 1];
  }
  record[job->layout.sums + tally.sum] += sum;
  if (tally.squares) record[job->layout.sums + tally.sum + 1] += squares;
}

/* False if no shot can be drawn from the finished urn. Later steps then write no meaning. */
QV_EVERYWHERE bool qv_sum_urn(const qv_shot_job *job, const qv_shot_step *step, double *urn,
                              uint64_t first, uint64_t end) {
  qv_urn_sum(urn, step->items + first, step->items + end, step->depth);
  if (step->items > 1) return true;
  bool is_sound = qv_urn_is_sound(urn);
  if (step->deals) urn[1] = is_sound ? (double)job->shots : 0;
  return is_sound;
}

/* Each of these runs the items from `first` to `end` of one row. */

QV_EVERYWHERE void qv_deal_step_run(const qv_shot_job *job, const qv_shot_step *step, uint64_t row,
                                    uint64_t first, uint64_t end) {
  qv_urn_deal(job->records + row * job->layout.length + job->layout.urn, step->items + first,
              step->items + end, step->depth,
              qv_draws_of(job->seed, job->first_row + row, step->basis));
}

QV_EVERYWHERE void qv_tally_step_run(const qv_shot_job *job, const qv_shot_step *step, uint64_t row,
                                     uint64_t first, uint64_t end) {
  qv_draws draws = qv_draws_of(job->seed, job->first_row + row, step->basis);
  for (uint64_t i = first; i < end; i++) qv_tally_part(job, step, row, draws, i);
}

/* Any other but the values. False as for qv_sum_urn. */
QV_EVERYWHERE bool qv_plain_step_run(const qv_shot_job *job, const qv_shot_step *step, uint64_t row,
                                     uint64_t first, uint64_t end) {
  double *record = job->records + row * job->layout.length, shots = (double)job->shots;
  if (step->kind == QV_SHOT_SUM) return qv_sum_urn(job, step, record + job->layout.urn, first, end);
  if (step->kind == QV_SHOT_CLEAR) {
    memset(record + step->to + first, 0, (end - first) * sizeof *record);
  } else if (step->kind == QV_SHOT_WIDEN) {
    const float *from = (const float *)(record + step->from);
    for (uint64_t i = first; i < end; i++) record[step->to + i] = from[i];
  } else if (step->kind == QV_SHOT_FOLD) {
    for (uint64_t i = first; i < end; i++) qv_fold_tally(job, step, record, i);
  } else if (step->kind == QV_SHOT_FREQUENCIES) {
    const int64_t *counts = (const int64_t *)(record + step->from);
    char *out = qv_shot_row(job->results[step->result], row);
    for (uint64_t i = first; i < end; i++) qv_shot_write(job, out, i, (double)counts[i] / shots);
  } else if (step->kind == QV_SHOT_ESTIMATES) {
    for (uint64_t i = first; i < end; i++)
      if (job->tables.estimates[i].kind != QV_ESTIMATE_NONE)
        qv_shot_write(
            job, qv_shot_row(job->results[i], row), 0,
            qv_estimate_of(job->tables.estimates[i], record + job->layout.sums + 2 * i, shots));
  }
  return true;
}

#endif

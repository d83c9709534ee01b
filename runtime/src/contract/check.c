/* Measures the error that packing put into the answers.
 *
 * How much an entry's rounding moves the answer depends on the interference in all later steps, and
 * no norm that the run sees tells it: charging each step for its cancellation was measured to
 * overstate the error 10^5 times. So the contraction is done again, with a bit less to each part,
 * and in f32 where the bound allows, which takes about half the time. The two answers differ by
 * about twice the first one's error. */
#include "base/error.h"
#include "contract/executor.h"

#include <math.h>

/* For Gaussian errors, the first answer's passes this many differences once in 180 times. */
#define DIFFERENCES 6

/* That takes a difference that is small by chance, which this catches: each packed tensor is taken
 * to move the answer by at least this many bounds, relative to it. */
#define LEAST_BOUNDS 10

/* Leaves that are rounded to f32 move an answer as much as packing into this many bits does. */
enum { MOST_SINGLE_BITS = 17 };

/* An answer beyond 2^this, or its inverse, is brought to 1 for the range of f32. */
enum { SAFE_EXPONENT = 50 };

qv_packing qv_check_packing(qv_packing packing, qv_precision *precision) {
  if (packing.bits <= MOST_SINGLE_BITS) *precision = QV_PRECISION_F32;
  packing.bits += packing.bits > 2 ? -1 : 1;
  return packing;
}

static const qv_recipe *recipe_of(const qv_contractor *c, const qv_contraction_task *task) {
  return &c->recipes.data[task->contraction];
}

static size_t rows_of(const qv_recipe *recipe, const qv_contractor_run *run) {
  return recipe->varies ? run->entries.rows : 1;
}

static size_t row_length(const qv_recipe *recipe) {
  return 2 * QV_BIT(recipe->contraction->output_count);
}

static bool is_checked(const qv_contractor *c, const qv_contraction_task *task) {
  return task->errors && recipe_of(c, task)->packing.bits;
}

qv_status qv_check_prepare(qv_contractor *c, const qv_contractor_run *run,
                           qv_contractor_run *out_run) {
  const qv_contraction_task *end = run->tasks + run->task_count;
  size_t tasks = 0, sums = 0;
  for (const qv_contraction_task *task = run->tasks; task < end; task++) {
    if (!is_checked(c, task)) continue;
    tasks++;
    sums += rows_of(recipe_of(c, task), run) * row_length(recipe_of(c, task));
  }
  *out_run = *run;
  out_run->task_count = tasks;
  if (!tasks) return QV_OK;
  if (!QV_RESIZE(c->check_tasks, tasks) || !QV_RESIZE(c->check_sums, sums))
    return qv_status_out_of_memory();
  qv_contraction_task *next = c->check_tasks.data;
  out_run->tasks = next;
  double *room = c->check_sums.data;
  for (const qv_contraction_task *task = run->tasks; task < end; task++) {
    if (!is_checked(c, task)) continue;
    *next++ =
        (qv_contraction_task){task->contraction, task->first_slice, task->slice_count, room, NULL};
    room += rows_of(recipe_of(c, task), run) * row_length(recipe_of(c, task));
  }
  return QV_OK;
}

static double largest_entry(const double *sums, size_t length) {
  double largest = 0;
  for (size_t i = 0; i < length; i += 2) largest = fmax(largest, hypot(sums[i], sums[i + 1]));
  return largest;
}

double qv_check_leaf_exponent(const qv_contractor *c, const qv_contractor_run *run) {
  const qv_contraction_task *task = run->tasks;
  while (!is_checked(c, task)) task++;
  const qv_recipe *recipe = recipe_of(c, task);
  double largest = largest_entry(task->sums, rows_of(recipe, run) * row_length(recipe));
  if (!isnormal(largest) || fabs(logb(largest)) < SAFE_EXPONENT) return 0;
  return -logb(largest) / recipe->contraction->leaf_count;
}

static double estimate(const qv_recipe *recipe, const double *first, const double *second,
                       double scale) {
  double difference = 0, packed = 0;
  for (size_t i = 0; i < row_length(recipe); i += 2) {
    double own = hypot(scale * second[i] - first[i], scale * second[i + 1] - first[i + 1]);
    difference = isnan(own) ? INFINITY : fmax(difference, own);
  }
  for (uint32_t i = 0; i < recipe->stage_count; i++)
    packed += (double)recipe->stages[i].packed.tensors;
  double bound = 0.5 / qv_pack_levels((uint32_t)recipe->packing.bits);
  return fmax(DIFFERENCES * difference,
              LEAST_BOUNDS * bound * sqrt(packed) * largest_entry(first, row_length(recipe)));
}

void qv_check_compare(const qv_contractor *c, const qv_contractor_run *run) {
  const double *second = c->check_sums.data;
  for (const qv_contraction_task *task = run->tasks; task < run->tasks + run->task_count; task++) {
    if (!is_checked(c, task)) continue;
    const qv_recipe *recipe = recipe_of(c, task);
    double scale = exp2(-c->check->leaf_exponent * recipe->contraction->leaf_count);
    for (size_t row = 0; row < rows_of(recipe, run); row++, second += row_length(recipe))
      task->errors[row] = estimate(recipe, task->sums + row * row_length(recipe), second, scale);
  }
}

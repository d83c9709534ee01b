/* Cuts a run into chunks of rows, and their tasks into convoys. */
#include "base/error.h"
#include "contract/executor.h"

#include <math.h>

static size_t groups_of(const qv_recipe *recipe, size_t rows) {
  return ((rows - 1) >> recipe->row_bits) + 1;
}

/* Packing must lower the peak, so it admits no more copies than there would be without it. */
static uint64_t copies_with_room(const qv_contractor *c, const qv_recipe *recipe) {
  uint64_t notes = c->passengers.count * sizeof(qv_tile_passenger) +
                   c->item_count * sizeof(qv_tile_item) + c->answer_bytes +
                   qv_notes_bytes(recipe, 0);
  uint64_t arena = QV_MAX(c->arena_bytes, c->unpacked_bytes);
  if (notes > c->notes_budget || arena > c->arena_budget) return 0;
  uint64_t each = QV_MAX(recipe->arena_bytes, recipe->unpacked_arena_bytes);
  return QV_MIN((c->notes_budget - notes) / recipe->answer_bytes,
                each ? (c->arena_budget - arena) / each : UINT64_MAX);
}

/* Seats `copies`, in as many convoys as that takes. */
static qv_status board(qv_contractor *c, qv_passenger next, uint64_t copies) {
  const qv_recipe *recipe = next.recipe;
  while (copies) {
    uint64_t room = copies_with_room(c, recipe);
    if (!room && c->passengers.count) {
      QV_TRY(qv_run_convoy(c));
      continue;
    }
    if (!QV_RESERVE(c->passengers, 1)) return qv_status_out_of_memory();
    next.copies = QV_MIN(QV_MAX(room, 1), copies);
    next.arena = c->arena_bytes;
    next.answers = c->answer_bytes;
    c->passengers.data[c->passengers.count++] = next;
    c->arena_bytes += next.copies * recipe->arena_bytes;
    c->unpacked_bytes += next.copies * recipe->unpacked_arena_bytes;
    c->answer_bytes += next.copies * recipe->answer_bytes;
    c->item_count += recipe->stage_count;
    c->convoy_cycles += (double)next.copies * recipe->cycles;
    if (recipe->contraction->sliced_count)
      next.first_slice += next.copies;
    else
      next.first_row += next.copies << recipe->row_bits;
    copies -= next.copies;
  }
  return QV_OK;
}

static qv_status board_task(qv_contractor *c, const qv_contraction_task *task) {
  const qv_recipe *recipe = &c->recipes.data[task->contraction];
  size_t first = c->entries.first_row, rows = recipe->varies ? c->entries.rows : first == 0;
  qv_passenger next = {
      .task = task, .recipe = recipe, .first_row = first, .first_slice = task->first_slice};
  if (!rows) return QV_OK;
  if (!recipe->contraction->sliced_count) return board(c, next, groups_of(recipe, rows));
  for (; next.first_row < first + rows; next.first_row++) QV_TRY(board(c, next, task->slice_count));
  return QV_OK;
}

static qv_status run_chunks(qv_contractor *c, size_t rows) {
  const qv_contractor_run *run = c->run;
  for (size_t first = 0; first < rows; first += c->chunk_rows) {
    c->entries = qv_lay_out_entries(c, first, QV_MIN(c->chunk_rows, rows - first));
    if (!QV_RESIZE(c->cargo, c->entries.end)) return qv_status_out_of_memory();
    qv_pack_entries(c);
    for (size_t i = 0; i < run->task_count; i++) QV_TRY(board_task(c, &run->tasks[i]));
    if (c->passengers.count) QV_TRY(qv_run_convoy(c));
  }
  return QV_OK;
}

static double cycles_of(const qv_contractor *c, const qv_contractor_run *run) {
  double cycles = 0;
  for (const qv_contraction_task *task = run->tasks; task < run->tasks + run->task_count; task++) {
    const qv_recipe *recipe = &c->recipes.data[task->contraction];
    size_t groups = groups_of(recipe, recipe->varies ? run->entries.rows : 1);
    cycles += recipe->cycles * (double)task->slice_count * (double)groups;
  }
  return cycles;
}

/* Its progress starts at `share`. */
static qv_status run_part(qv_contractor *c, const qv_contractor_run *run, double share,
                          double all_cycles) {
  size_t rows = 1;
  for (size_t i = 0; i < run->task_count; i++)
    if (c->recipes.data[run->tasks[i].contraction].varies) rows = run->entries.rows;
  c->run = run;
  c->all_cycles = all_cycles;
  c->launch_share[1] = share;
  c->convoy_cycles = 0;
  c->passengers.count = c->arena_bytes = c->unpacked_bytes = c->answer_bytes = c->item_count = 0;
  QV_TRY(c->device->enter(c));
  return c->device->leave(c, run_chunks(c, rows));
}

qv_status qv_contractor_run_tasks(qv_contractor *contractor, const qv_contractor_run *run) {
  qv_contractor *c = contractor;
  if (!run->task_count) return QV_OK;
  qv_contractor_run second;
  QV_TRY(qv_check_prepare(c, run, &second));
  double cycles = cycles_of(c, run) + cycles_of(c->check, &second);
  QV_TRY(run_part(c, run, 0, cycles));
  if (!second.task_count) return QV_OK;
  c->check->leaf_exponent = qv_check_leaf_exponent(c, run);
  QV_TRY(run_part(c->check, &second, c->launch_share[1], cycles));
  qv_check_compare(c, run);
  return QV_OK;
}

qv_status qv_contractor_report(const qv_contractor *c, double share) {
  const qv_contractor_run *run = c->run;
  double fraction = c->launch_share[0] + share * (c->launch_share[1] - c->launch_share[0]);
  if (!run->progress || run->progress(run->progress_user, fmin(fraction, 1))) return QV_OK;
  return qv_status_create(QV_CODE_CANCELLED, "the run was cancelled");
}

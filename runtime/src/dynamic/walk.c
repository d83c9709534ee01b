#include "dynamic/walk.h"

#include "base/error.h"
#include "host/map.h"

#define BYTES_A_REPORT 16e6

static bool report(void *opaque, double of_executable) {
  qv_walker *walker = opaque;
  (void)of_executable;
  walker->unreported_bytes = 0;
  walker->reported = fmin(fmax(walker->reported, walker->done), 1);
  return walker->run->progress(walker->run->progress_user, walker->reported);
}

qv_status qv_walker_execute(qv_walker *walker, size_t number) {
  qv_executable *executable = walker->tree->executables.data[number];
  const qv_run *run = walker->run;
  qv_executable_set_progress(executable, run->progress ? report : NULL, walker);
  qv_status status = qv_executable_submit(
      executable, walker->tables.data, walker->tables.count, walker->slices.data,
      walker->slices.count, &(qv_submit_options){.stream = run->stream, .synchronous = true});
  walker->counts.runs++;
  if (walker->releases[number])
    status = qv_status_first(status,
                             qv_executable_limit_memory(executable, walker->budget.for_executable));
  int64_t row = qv_status_row(status);
  return row < 0 ? status
                 : qv_status_with_row(status,
                                      (int64_t)(walker->first_row + walker->batch.data[row].row));
}

static qv_status count_batch(qv_walker *walker, size_t level) {
  enum { BYTES_A_BRANCH = 256 };
  size_t count = walker->batch.count;
  walker->counts.branches += count;
  if (!walker->run->progress) return QV_OK;
  for (size_t i = 0; i < count; i++) walker->done += walker->batch.data[i].share;
  walker->unreported_bytes +=
      (double)count *
      (double)(qv_state_bytes(walker->tree->segments.data[level].width) + BYTES_A_BRANCH);
  if (walker->unreported_bytes < BYTES_A_REPORT || report(walker, 0)) return QV_OK;
  return qv_status_create(QV_CODE_CANCELLED, "the run was cancelled");
}

qv_status qv_run_segment(qv_walker *walker, size_t level, qv_room *states) {
  const qv_segment *segment = &walker->tree->segments.data[level];
  size_t count = walker->batch.count, columns = (size_t)2 << segment->width,
         outcomes = (size_t)1 << segment->closed;
  QV_TRY(qv_room_reserve(walker, &walker->readings, QV_MEMORY_PINNED,
                         count * outcomes * sizeof(double)));
  QV_TRY(qv_room_reserve(walker, states, walker->state_kind, count * columns * sizeof(double)));
  if (!QV_RESIZE(walker->slices, 2)) return qv_status_out_of_memory();
  walker->slices.data[0] = (qv_slice){states->data, count, columns, (ptrdiff_t)columns};
  walker->slices.data[1] = (qv_slice){walker->readings.data, count, outcomes, (ptrdiff_t)outcomes};
  return qv_walker_execute(walker, segment->executable);
}

static qv_status open_fork(qv_walker *walker, size_t level) {
  if (walker->depth == walker->forks.count) {
    if (!QV_RESERVE(walker->forks, 1)) return qv_status_out_of_memory();
    walker->forks.data[walker->forks.count++] = (qv_fork){0};
  }
  qv_fork *fork = &walker->forks.data[walker->depth++];
  walker->counts.most_forks = QV_MAX(walker->counts.most_forks, walker->depth);
  QV_TRY(qv_run_segment(walker, level, &fork->states));
  qv_words spare = fork->bits;
  fork->bits = walker->bits;
  walker->bits = spare;
  fork->level = level;
  fork->next = 0;
  fork->is_evicted = false;
  return qv_split_batch(walker, fork, (const double *)walker->readings.data);
}

static qv_status run_batch(qv_walker *walker, size_t level) {
  QV_TRY(level + 1 < walker->tree->segments.count ? open_fork(walker, level)
                                                  : qv_add_leaves(walker));
  return count_batch(walker, level);
}

/* A fork's children go in equal batches, so a batch forks twice only once it has doubled. A fork
 * ends as its last batch starts, so a line of single batches takes the memory of one. */
static qv_status descend(qv_walker *walker) {
  walker->depth = 0;
  QV_TRY(qv_ferry_in(walker));
  QV_TRY(qv_load_roots(walker));
  QV_TRY(run_batch(walker, 0));
  while (walker->depth) {
    qv_fork *fork = &walker->forks.data[walker->depth - 1];
    size_t level = fork->level + 1, left = fork->children.count - fork->next;
    size_t capacity = fork->is_evicted ? 1 : walker->capacities[level];
    if (left <= capacity) walker->depth--;
    if (left == 0) continue;
    size_t batches = (left - 1) / capacity + 1;
    QV_TRY(qv_load_batch(walker, fork, (left - 1) / batches + 1));
    QV_TRY(run_batch(walker, level));
  }
  return QV_OK;
}

qv_status qv_close_round(qv_walker *walker) {
  qv_finish_results(walker);
  return qv_ferry_out(walker);
}

static qv_status run_round(qv_walker *walker) {
  QV_TRY(qv_open_sinks(walker));
  QV_TRY(descend(walker));
  return qv_close_round(walker);
}

/* A row before the one that failed may fail at a deeper level. */
static qv_status find_first_failure(qv_walker *walker, qv_status status) {
  while (qv_status_row(status) > (int64_t)walker->first_row) {
    walker->rows = (size_t)qv_status_row(status) - walker->first_row;
    qv_status earlier = run_round(walker);
    if (earlier == QV_OK) break;
    qv_status_destroy(status);
    status = earlier;
  }
  return status;
}

static void begin(qv_walker *walker, const qv_run *run, size_t first, size_t end) {
  walker->run = run;
  walker->first_row = first;
  walker->rows = walker->run_rows = end - first;
  walker->stretch = (qv_stretch){0};
  walker->done = walker->reported = 0;
}

qv_status qv_open_round(qv_walker *walker, const qv_run *run) {
  begin(walker, run, 0, run->inputs.rows);
  QV_TRY(qv_open_sinks(walker));
  return qv_load_roots(walker);
}

qv_status qv_walk_stretch(qv_walker *walker, const qv_run *run, const qv_walker *opener, size_t row,
                          qv_stretch stretch) {
  begin(walker, run, row, row + 1);
  walker->stretch = stretch;
  for (size_t i = 0; i < walker->tree->results.count; i++) {
    qv_outlet *sink = &walker->sinks[i];
    *sink = opener->sinks[i];
    sink->data = (uint64_t *)sink->data + (ptrdiff_t)row * sink->row_stride;
  }
  return descend(walker);
}

qv_status qv_walk_rows(qv_walker *walker, const qv_run *run, size_t first, size_t end) {
  qv_context *context = walker->context;
  /* The host reads and writes pinned memory that earlier work may still use. */
  if (context->backend->gpu)
    QV_TRY(context->backend->gpu->block(context->device, run->stream->native, NULL));
  for (begin(walker, run, first, end); walker->first_row < end; walker->first_row += walker->rows) {
    walker->rows = QV_MIN(walker->capacities[0], end - walker->first_row);
    qv_status status = run_round(walker);
    if (status) return find_first_failure(walker, status);
  }
  return QV_OK;
}

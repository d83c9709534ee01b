#include "resume/slices.h"

#include "base/descriptor.h"
#include "base/heap.h"
#include "base/say.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define LONG_ROW_SECONDS 2.0
/* Rows of one chunk do some work once for all. */
#define MAX_SHARED_PART 0.1

extern const char qv_build_identity[];

/* As it lies in the file. */
typedef struct kept_sums {
  uint64_t plan, tasks_done;
  double sums[];
} kept_sums;

/* Another build may scale or order its sums otherwise. */
static uint64_t key_of(const qv_slice_sums *sums) {
  return sums->plan ^ crc32_z(0, (const Bytef *)qv_build_identity, strlen(qv_build_identity));
}

static size_t bytes_of(const qv_slice_sums *sums) {
  return sizeof(kept_sums) + sums->count * sizeof(double);
}

static bool has_slices_of(const qv_checkpoint *c, uint64_t row) {
  return c->command->resumes && c->journal.partial.bytes && c->journal.partial.row == row;
}

bool qv_checkpoint_wants_row_alone(const qv_checkpoint *c, uint64_t row,
                                   const qv_executable_info *info) {
  return has_slices_of(c, row) ||
         (c->path && info->slices > info->contractions && info->row_seconds >= LONG_ROW_SECONDS &&
          info->shared_seconds <= MAX_SHARED_PART * info->row_seconds);
}

void qv_checkpoint_restore_slices(const qv_checkpoint *c, uint64_t row, qv_slice_sums *sums) {
  if (!has_slices_of(c, row)) return;
  const qv_journal_partial *partial = &c->journal.partial;
  kept_sums *kept = qv_heap_zeroed(bytes_of(sums), 1);
  if (partial->bytes == bytes_of(sums) &&
      qv_descriptor_read_at(c->fd, partial->offset, kept, bytes_of(sums)) &&
      kept->plan == key_of(sums)) {
    sums->tasks_done = kept->tasks_done;
    memcpy(sums->sums, kept->sums, sums->count * sizeof(double));
    qv_say(c->sink, QV_SEVERITY_NOTE, qv_spot_file(c->path),
           "%s goes on with %d%% of its slices done", qv_phrase_row(row).text,
           (int)(100 * (double)sums->tasks_done / (double)sums->task_count));
  } else {
    qv_say(c->sink, QV_SEVERITY_WARNING, qv_spot_file(c->path),
           "the finished slices of %s are from another build or plan, so that row starts anew",
           qv_phrase_row(row).text);
  }
  free(kept);
}

void qv_checkpoint_save_slices(qv_checkpoint *c, uint64_t row, const qv_slice_sums *sums) {
  kept_sums *kept = qv_heap_zeroed(bytes_of(sums), 1);
  kept->plan = key_of(sums);
  kept->tasks_done = sums->tasks_done;
  memcpy(kept->sums, sums->sums, sums->count * sizeof(double));
  qv_checkpoint_save_partial(c, row, (double)sums->tasks_done / (double)sums->task_count, kept,
                             bytes_of(sums));
  free(kept);
}

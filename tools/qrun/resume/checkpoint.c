#include "resume/checkpoint.h"

#include "output/draft.h"
#include "output/outputs.h"
#include "resume/changes.h"
#include "resume/place.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* A run without --resume starts to save after this time, if it is going to take that long. */
#define FIRST_SAVE_SECONDS 0.5
#define LONG_RUN_SECONDS 3.0
/* Faster results take nearly as long to save and read back as to compute. */
#define MAX_BYTES_A_SECOND 32e6
/* Text may take many times the room of the numbers, and the checkpoint must not crowd it out. */
#define MAX_DISK_SHARE (1.0 / 16)
/* Less work than this is not worth a question, or a file that nobody asked for. */
#define PRECIOUS_SECONDS 60.0
/* The ranks of a job that was killed take a moment to follow their launcher. */
#define LOCK_PATIENCE_SECONDS 3.0
#define SYNC_SECONDS 10.0

static qv_spot spot_of(const qv_checkpoint *c) { return qv_spot_file(c->path); }

static bool fail(const qv_checkpoint *c, const char *action) {
  const char *cause = errno == EWOULDBLOCK ? "another run is using it"
                      : errno == ESPIPE    ? "it is no regular file"
                                           : strerror(errno);
  return QV_SAY_ERROR(c->sink, spot_of(c), "cannot %s the checkpoint: %s", action, cause);
}

static qv_phrase name_work(const qv_checkpoint *c) {
  return c->journal.rows ? qv_phrase_count(c->journal.rows, "finished row")
                         : (qv_phrase){"a row's finished slices"};
}

static void let_go(qv_checkpoint *c) {
  qv_drafts_set_last_words(NULL);
  if (c->fd >= 0) close(c->fd);
  c->fd = -1;
  c->is_waiting = c->is_saving = c->is_of_this_run = c->is_replaceable = false;
}

static void remove_file(qv_checkpoint *c) {
  qv_checkpoint_remove(c->path, c->fd);
  let_go(c);
}

static bool open_to_resume(qv_checkpoint *c) {
  c->fd = qv_checkpoint_take(c->path, c->command, false, LOCK_PATIENCE_SECONDS);
  if (c->fd < 0) return errno == ENOENT || fail(c, "open");
  if (!qv_journal_scan(&c->journal, c->fd, &c->found)) return fail(c, "read");
  if (c->found == QV_JOURNAL_NEWER)
    return QV_SAY_ERROR(c->sink, spot_of(c),
                        "the checkpoint is of format %" PRIu32 ", and this qrun reads up to %d; "
                        "resume with a newer one, or delete the file",
                        c->journal.head.version, QV_JOURNAL_VERSION);
  return c->found != QV_JOURNAL_FOREIGN ||
         QV_SAY_ERROR(
             c->sink, spot_of(c),
             "this is no checkpoint of qrun's; name another with --resume=FILE, or delete it");
}

bool qv_checkpoint_open(qv_checkpoint *checkpoint, const qv_command *command,
                        qv_diagnostic_sink sink) {
  *checkpoint = (qv_checkpoint){.command = command, .sink = sink, .fd = -1};
  if (command->skips_checkpoint || command->explains) return true;
  char *path = checkpoint->path = qv_checkpoint_path(command);
  if (command->resumes)
    return qv_outputs_check_checkpoint(command, path, sink) && open_to_resume(checkpoint);
  checkpoint->is_waiting = path && qv_outputs_check_checkpoint(command, path, qv_silent_sink);
  return true;
}

const qv_journal_head *qv_checkpoint_earlier_run(const qv_checkpoint *c) {
  return c->command->resumes && c->journal.has_work ? &c->journal.head : NULL;
}

static bool take_digests(qv_checkpoint *c) {
  if (!c->has_digests) c->has_digests = qv_fingerprint_take(&c->subject, &c->head, c->sink);
  return c->has_digests;
}

static void start_saving(qv_checkpoint *c) {
  c->is_saving = c->is_of_this_run = true;
  c->is_waiting = false;
  qv_prose_add(&c->last_words,
               "%s: note: the finished rows are here; the same command with --resume goes on\n",
               c->path);
  qv_drafts_set_last_words(c->last_words.text);
}

static bool start_afresh(qv_checkpoint *c) {
  if (c->found == QV_JOURNAL_DAMAGED)
    qv_say(c->sink, QV_SEVERITY_WARNING, spot_of(c),
           "the checkpoint is damaged beyond use; starting from the first row");
  else
    qv_say(c->sink, QV_SEVERITY_NOTE, spot_of(c),
           "no finished rows are here yet; starting from the first");
  if (c->fd < 0) c->fd = qv_checkpoint_take(c->path, c->command, true, 0);
  if (c->fd < 0) return fail(c, "create");
  start_saving(c);
  qv_journal_destroy(&c->journal);
  return qv_journal_start(&c->journal, c->fd, &c->head) || fail(c, "write");
}

static bool describe_changes(qv_prose *text, const qv_checkpoint *c) {
  return qv_describe_changes(text, &c->journal.head, &c->head, c->command->part_count > 1);
}

static bool go_on(qv_checkpoint *c) {
  const qv_journal *journal = &c->journal;
  qv_prose changes = {0};
  if (describe_changes(&changes, c)) {
    qv_say(c->sink, QV_SEVERITY_ERROR, spot_of(c), "cannot resume, since %s", changes.text);
    qv_say(c->sink, QV_SEVERITY_NOTE, spot_of(c),
           "repeat the earlier run's inputs and flags, or delete this file to start anew");
    free(changes.text);
    return false;
  }
  if (qv_arithmetic_differs(&journal->head, &c->head))
    qv_say(c->sink, QV_SEVERITY_WARNING, spot_of(c),
           "its rows are from %s, and the rest will be from %s, which may round differently",
           qv_phrase_text(journal->head.arithmetic).text,
           strcmp(journal->head.arithmetic, c->head.arithmetic) != 0 ? c->head.arithmetic
                                                                     : "another build of it");
  qv_prose lost = {0};
  if (journal->lost_bytes)
    qv_prose_add(&lost, "; another %s are damaged or cut short, and are computed again",
                 qv_phrase_bytes((double)journal->lost_bytes).text);
  qv_say(c->sink, QV_SEVERITY_NOTE, spot_of(c), "resuming with %" PRIu64 " of %s finished%s",
         journal->rows, qv_phrase_count(c->head.rows, "row").text, lost.text ? lost.text : "");
  free(lost.text);
  start_saving(c);
  return true;
}

/* The flag may have been forgotten, so much work is never thrown away unasked. */
static void meet_leftover(qv_checkpoint *c) {
  c->fd = qv_checkpoint_take(c->path, c->command, false, 0);
  if (c->fd < 0 && errno == ENOENT) return;
  if (c->fd < 0 || !qv_journal_scan(&c->journal, c->fd, &c->found) ||
      c->found == QV_JOURNAL_FOREIGN || c->found == QV_JOURNAL_NEWER) {
    let_go(c);
  } else if (c->journal.seconds < PRECIOUS_SECONDS) {
    c->is_replaceable = true;
  } else {
    qv_prose changes = {0};
    c->is_waiting = false;
    c->is_of_this_run = take_digests(c) && !describe_changes(&changes, c);
    free(changes.text);
    qv_say(c->sink, QV_SEVERITY_WARNING, spot_of(c),
           "this holds %s of an earlier run, so the present one saves none; %s", name_work(c).text,
           c->is_of_this_run ? "--resume would go on from them"
                             : "delete it, or --resume with that run's inputs and flags");
  }
}

bool qv_checkpoint_begin(qv_checkpoint *c, qv_run_subject subject, const qv_row_layout *layout,
                         const qv_executable_info *info, const qv_context_options *context) {
  c->subject = subject;
  c->head = (qv_journal_head){
      .rows = subject.shape->rows,
      .value_bytes = (uint64_t)qv_row_layout_part_bytes(layout, QV_CHUNK_VALUES),
      .derivative_bytes = (uint64_t)qv_row_layout_part_bytes(layout, QV_CHUNK_DERIVATIVES),
      .seed = layout->seed,
      .plan_digest = info->plan_digest ^ (info->method == QV_METHOD_TENSOR ? UINT64_C(1) << 63 : 0),
      .memory_limit = context->memory_limit,
      .ranks = info->ranks,
      .device = info->device};
  (void)snprintf(c->head.arithmetic, sizeof c->head.arithmetic, "qvmap %s on %s", qv_version(),
                 info->device == QV_DEVICE_CUDA ? "cuda" : context->instruction_set);
  bool ok = true;
  if (c->is_waiting)
    meet_leftover(c);
  else if (c->command->resumes)
    ok = take_digests(c) && (qv_checkpoint_earlier_run(c) ? go_on(c) : start_afresh(c));
  c->started = c->last_save = c->last_sync = qv_trace_now();
  return ok;
}

uint64_t qv_checkpoint_stretch(const qv_checkpoint *c, uint64_t first, bool *out_is_restored) {
  *out_is_restored = false;
  return c->command->resumes ? qv_journal_stretch(&c->journal, first, out_is_restored) : UINT64_MAX;
}

bool qv_checkpoint_restore(const qv_checkpoint *c, qv_chunk *chunk) {
  return qv_journal_read(&c->journal, chunk) || fail(c, "read");
}

static double result_bytes(const qv_checkpoint *c, double rows) {
  return rows * (double)(c->head.value_bytes + c->head.derivative_bytes);
}

static bool is_worth_saving(const qv_checkpoint *c, double rows_done, double seconds) {
  return rows_done < (double)c->head.rows && seconds >= FIRST_SAVE_SECONDS &&
         seconds * (double)c->head.rows >= LONG_RUN_SECONDS * rows_done &&
         result_bytes(c, rows_done) <= MAX_BYTES_A_SECOND * seconds;
}

static bool has_room(const qv_checkpoint *c) {
  char *folder = qv_path_folder(c->path);
  struct statvfs disk;
  bool is_known = statvfs(folder, &disk) == 0 && disk.f_blocks;
  free(folder);
  return !is_known || result_bytes(c, (double)c->head.rows) <=
                          MAX_DISK_SHARE * (double)disk.f_bavail * (double)disk.f_frsize;
}

static void start_unasked(qv_checkpoint *c) {
  c->is_waiting = false;
  if (!has_room(c) || !take_digests(c)) return;
  if (c->fd < 0) {
    c->fd = qv_checkpoint_take(c->path, c->command, true, 0);
    /* What has come there meanwhile is someone else's. */
    if (c->fd < 0 || lseek(c->fd, 0, SEEK_END) != 0) {
      let_go(c);
      return;
    }
  }
  qv_journal_destroy(&c->journal);
  if (qv_journal_start(&c->journal, c->fd, &c->head))
    start_saving(c);
  else
    remove_file(c);
}

static void stop_saving(qv_checkpoint *c) {
  const char *cause = strerror(errno);
  c->is_saving = false;
  if (!c->command->resumes) remove_file(c);
  qv_say(c->sink, QV_SEVERITY_WARNING, spot_of(c),
         "cannot write the checkpoint: %s; the run goes on without saving", cause);
}

/* Whether to save now. The seconds are those since the last time. */
static bool begin_save(qv_checkpoint *c, double rows_done, double *out_seconds) {
  if (!c->is_waiting && !c->is_saving) return false;
  double now = qv_trace_now();
  *out_seconds = now - c->last_save;
  c->last_save = now;
  if (c->is_waiting && is_worth_saving(c, rows_done, now - c->started)) start_unasked(c);
  return c->is_saving;
}

static void end_save(qv_checkpoint *c, bool is_written) {
  if (!is_written) {
    stop_saving(c);
  } else if (c->last_save - c->last_sync >= SYNC_SECONDS) {
    /* The machine may go down too. */
    (void)fdatasync(c->fd);
    c->last_sync = qv_trace_now();
  }
}

void qv_checkpoint_save(qv_checkpoint *c, const qv_chunk *chunk) {
  double seconds;
  if (!chunk->is_restored && begin_save(c, (double)(chunk->first + chunk->rows), &seconds))
    end_save(c, qv_journal_append(&c->journal, chunk, seconds));
}

void qv_checkpoint_save_partial(qv_checkpoint *c, uint64_t row, double share, const void *bytes,
                                size_t size) {
  double seconds;
  if (begin_save(c, (double)row + share, &seconds))
    end_save(c, qv_journal_append_partial(&c->journal, row, bytes, size, seconds));
}

void qv_checkpoint_finish(qv_checkpoint *c, int result_fd) {
  if (!c->is_of_this_run && !c->is_replaceable) return;
  /* A crash must not take both the result and the rows that it came from. */
  if (c->journal.seconds >= PRECIOUS_SECONDS) (void)fdatasync(result_fd);
  remove_file(c);
}

void qv_checkpoint_close(qv_checkpoint *c) {
  if (!c->command) return;
  if (c->is_of_this_run && c->last_words.text) {
    if (c->journal.has_work && (c->command->resumes || c->journal.seconds >= PRECIOUS_SECONDS))
      qv_say(c->sink, QV_SEVERITY_NOTE, spot_of(c), "this keeps %s for --resume",
             name_work(c).text);
    else
      remove_file(c);
  }
  let_go(c);
  qv_journal_destroy(&c->journal);
  free(c->last_words.text);
  free(c->path);
  *c = (qv_checkpoint){0};
}

/* Keeps a run's finished rows in a file, and takes them back for --resume.
 *
 * Nobody knows beforehand which run will be killed, so one without the flag keeps a checkpoint too,
 * once it has turned out to be long and if that costs it little. Such a one never fails the run. */
#ifndef QV_QRUN_RESUME_CHECKPOINT_H
#define QV_QRUN_RESUME_CHECKPOINT_H

#include "base/prose.h"
#include "resume/fingerprint.h"

typedef struct qv_checkpoint {
  const qv_command *command;
  qv_diagnostic_sink sink;
  char *path; /* NULL if the run keeps none */
  int fd;     /* locked, or -1 */
  qv_journal journal;
  qv_journal_state found;
  qv_run_subject subject;
  qv_journal_head head; /* of this run */
  bool has_digests;
  bool is_waiting; /* to see whether the run is long */
  bool is_saving;
  bool is_of_this_run; /* so a success makes it needless */
  bool is_replaceable; /* it is an earlier run's, and holds little work */
  double started, last_save, last_sync;
  qv_prose last_words;
} qv_checkpoint;

/* Those that return a bool have reported a failure. */

/* With --resume, reads what an earlier run left. Close it after a failure too. */
bool qv_checkpoint_open(qv_checkpoint *checkpoint, const qv_command *command,
                        qv_diagnostic_sink sink);

/* What the run to be continued had chosen, and this one should too; or NULL. */
const qv_journal_head *qv_checkpoint_earlier_run(const qv_checkpoint *checkpoint);

/* Refuses to continue a run of anything else. */
bool qv_checkpoint_begin(qv_checkpoint *checkpoint, qv_run_subject subject,
                         const qv_row_layout *layout, const qv_executable_info *info,
                         const qv_context_options *context);

/* The most rows that a chunk from `first` on may have, and whether it is to be restored. */
uint64_t qv_checkpoint_stretch(const qv_checkpoint *checkpoint, uint64_t first,
                               bool *out_is_restored);
bool qv_checkpoint_restore(const qv_checkpoint *checkpoint, qv_chunk *chunk);

/* Takes every chunk, in order. It may run on another thread than the two above. */
void qv_checkpoint_save(qv_checkpoint *checkpoint, const qv_chunk *chunk);

/* Takes what is done of the next row, which is this share of it. */
void qv_checkpoint_save_partial(qv_checkpoint *checkpoint, uint64_t row, double share,
                                const void *bytes, size_t size);

/* Removes the file, once the result in `result_fd` has taken its place. */
void qv_checkpoint_finish(qv_checkpoint *checkpoint, int result_fd);

void qv_checkpoint_close(qv_checkpoint *checkpoint);

#endif

/* Digests of all that decides a run's results. All but the sources' are of what the files mean, and
 * not of their bytes or names. Checkpoints hold them, so every release must compute the same. */
#ifndef QV_QRUN_RESUME_FINGERPRINT_H
#define QV_QRUN_RESUME_FINGERPRINT_H

#include "cache/digest.h"
#include "frontend/includes.h"
#include "input/states.h"
#include "output/result.h"
#include "resume/journal.h"

/* Starts on the sources with the flags that say what is made of them. A compile that is given the
 * result adds the files' texts. */
qv_includes qv_fingerprint_sources(const qv_command *command, qv_hasher *out_sources);

/* It borrows all of these. */
typedef struct qv_run_subject {
  const qv_hasher *sources;
  const qv_program *program;
  const qv_request *request;
  const qv_grid *grid;
  const qv_states *states; /* NULL without initial states */
  const qv_result_shape *shape;
} qv_run_subject;

/* Sets the head's digests. It reads every table, while another thread may too. False after an
 * error, which it has reported. */
bool qv_fingerprint_take(const qv_run_subject *subject, qv_journal_head *head,
                         qv_diagnostic_sink sink);

#endif

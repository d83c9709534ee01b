/* Digests of all that decides a run's results. They are of what the files mean, and not of their
 * bytes or names, so a comment in the circuit or a table that has moved changes none. */
#ifndef QV_QRUN_RESUME_FINGERPRINT_H
#define QV_QRUN_RESUME_FINGERPRINT_H

#include "input/states.h"
#include "output/result.h"
#include "resume/journal.h"

/* It borrows all of these. */
typedef struct qv_run_subject {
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

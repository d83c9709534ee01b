#include "trial.h"

#include "helpers.h"
#include "pieces/pieces.h"

#include <string.h>

typedef struct job {
  pieces_trial *trial;
  qv_status statuses[TEST_MAX_RANKS];
} job;

static void run_rank(const qv_communicator *ranks, void *user) {
  job *self = user;
  pieces_trial *t = self->trial;
  qv_context *context;
  CHECK_OK(qv_context_create(&(qv_context_options){.device = QV_DEVICE_CPU,
                                                   .threads = QV_MAX(t->threads, 1),
                                                   .memory_limit = t->memory_limit,
                                                   .communicator = ranks},
                             &context));
  qv_executable *executable = NULL;
  qv_status status = t->piece_bits
                         ? qv_pieces_create(&(qv_pieces_order){context, t->program, t->request,
                                                               NULL, t->piece_bits},
                                            &executable)
                         : qv_executable_create(context, t->program, t->request, &executable);
  if (status == QV_OK && t->run) status = t->run(executable, ranks->rank, t->user);
  self->statuses[ranks->rank] = status;
  if (ranks->rank == 0) {
    t->info = qv_executable_describe(executable);
    t->profile = qv_context_profile(context);
  }
  qv_executable_destroy(executable);
  qv_context_destroy(context);
}

void run_pieces_trial(pieces_trial *trial) {
  job self = {.trial = trial};
  trial->traffic = run_on_thread_ranks(QV_MAX(trial->ranks, 1), run_rank, &self);
  trial->status = self.statuses[0];
  for (uint32_t rank = 1; rank < trial->ranks; rank++) {
    qv_status own = self.statuses[rank];
    CHECK(qv_status_code(own) == qv_status_code(trial->status) &&
              strcmp(qv_status_message(own), qv_status_message(trial->status)) == 0,
          "rank %u says '%s', and rank 0 '%s'", rank, qv_status_message(own),
          qv_status_message(trial->status));
    qv_status_destroy(own);
  }
}

#include "ranks/team.h"

#include "base/error.h"
#include "base/say.h"
#include "output/draft.h"
#include "plugin/place.h"
#include "qvmap/trace.h"
#include "ranks/launch.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LONGEST_NAP_SECONDS 2e-3
#define NAP_SHARE 0.1

enum { LEADER_SPEAKS_SECONDS = 2 };

static qv_status start_mpi(qv_team *team, qv_launch launched) {
  /* MPI's own plugins look for its symbols. */
  void *library = qv_plugin_open(QV_MPI_MODULE_FILE, RTLD_NOW | RTLD_GLOBAL);
  const qv_mpi_module *mpi = library ? dlsym(library, QV_MPI_MODULE_TABLE_NAME) : NULL;
  if (!mpi)
    return qv_status_create(QV_CODE_UNAVAILABLE,
                            "%lu ranks were started, but this qrun cannot use MPI (%s); build it "
                            "with Open MPI installed, start one process, or " QV_ALONE_ADVICE,
                            launched.size, qv_plugin_error());
  QV_TRY(mpi->start(qv_status_create, &team->communicator));
  if (team->communicator.size == launched.size) {
    team->mpi = mpi;
    return QV_OK;
  }
  mpi->stop();
  return qv_status_create(QV_CODE_UNAVAILABLE,
                          "%lu ranks were started, but MPI finds %" PRIu32
                          "; use the mpirun of the MPI that qrun was built with, or srun "
                          "--mpi=pmix, or " QV_ALONE_ADVICE,
                          launched.size, team->communicator.size);
}

bool qv_team_join(qv_team *team, qv_diagnostic_sink sink) {
  *team = (qv_team){.communicator.size = 1, .sink = sink};
  qv_launch launched = qv_launch_find();
  if (launched.size < 2) return true;
  (void)gethostname(team->host, sizeof team->host - 1);
  qv_launch_watch watch = qv_launch_watch_start(launched);
  qv_status status = start_mpi(team, launched);
  qv_launch_watch_stop(watch);
  /* As a rule rank 0 fails alike, and the launcher then ends the others before they repeat it. */
  if (status != QV_OK && launched.rank != 0) sleep(LEADER_SPEAKS_SECONDS);
  return qv_say_status(sink, QV_NOWHERE, status);
}

void qv_team_leave(qv_team *team) {
  if (team->mpi) team->mpi->stop();
  team->mpi = NULL;
}

void qv_team_abort(const qv_team *team) {
  qv_drafts_abandon();
  team->mpi->abort(EXIT_FAILURE);
  _exit(EXIT_FAILURE);
}

static void require(const qv_team *team, qv_status status) {
  if (!qv_say_status(team->sink, QV_NOWHERE, qv_team_sign(team, status))) qv_team_abort(team);
}

void qv_team_send(const qv_team *team, const qv_message *messages, size_t count) {
  require(team, team->communicator.exchange(team->communicator.user, messages, count, NULL, 0));
}

void qv_team_receive(const qv_team *team, const qv_message *messages, size_t count) {
  require(team, team->communicator.exchange(team->communicator.user, NULL, 0, messages, count));
}

void qv_team_gather(const qv_team *team, const void *mine, size_t bytes, void *out_all) {
  require(team, team->communicator.all_gather(team->communicator.user, mine, bytes, out_all));
}

uint64_t qv_team_least(const qv_team *team, uint64_t value) {
  require(team, qv_communicator_least(&team->communicator, value, &value));
  return value;
}

uint32_t qv_team_probe(const qv_team *team, uint32_t from) {
  uint32_t peer;
  require(team, team->mpi->probe(from, &peer));
  return peer;
}

void qv_team_nap(double waiting_since) {
  double seconds = fmin(NAP_SHARE * (qv_trace_now() - waiting_since), LONGEST_NAP_SECONDS);
  usleep((useconds_t)(1e6 * seconds));
}

void qv_team_await(const qv_team *team, uint32_t from) {
  for (double since = qv_trace_now(); qv_team_probe(team, from) == QV_ANY_RANK;) qv_team_nap(since);
}

qv_status qv_team_sign(const qv_team *team, qv_status status) {
  if (status == QV_OK) return QV_OK;
  qv_status signed_status = qv_status_locate(
      qv_status_create(qv_status_code(status), "rank %" PRIu32 " on %s: %s",
                       team->communicator.rank, team->host, qv_status_message(status)),
      qv_status_location(status), qv_status_row(status));
  qv_status_destroy(status);
  return signed_status;
}

qv_status qv_team_agree(const qv_team *team, qv_status status) {
  bool spares_some = qv_team_least(team, status != QV_OK) == 0;
  return qv_communicator_agree(&team->communicator,
                               spares_some ? qv_team_sign(team, status) : status);
}

#include "ranks/module.h"

static qv_status_maker create_status;
/* NOLINTNEXTLINE(readability-identifier-naming): it stands in for the function */
#define qv_status_create create_status

#include "qvmap/mpi_communicator.h"

static MPI_Comm world;

static qv_status start(qv_status_maker create, qv_communicator *out_communicator) {
  create_status = create;
  int provided = 0;
  world = MPI_COMM_WORLD;
  int code = MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
  if (code == MPI_SUCCESS) code = MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
  if (code != MPI_SUCCESS) return qv_mpi_status(code);
  if (provided < MPI_THREAD_FUNNELED)
    return create_status(QV_CODE_UNAVAILABLE, "this MPI does not allow a process any threads");
  return qv_communicator_from_mpi(&world, out_communicator);
}

static qv_status probe(uint32_t from, uint32_t *out_peer) {
  int is_waiting = 0, source = from == QV_ANY_RANK ? MPI_ANY_SOURCE : (int)from;
  MPI_Status message;
  int code = MPI_SUCCESS;
  /* Open MPI looks first and then takes in what has come, so only the second look is up to date. */
  for (int look = 0; look < 2 && code == MPI_SUCCESS && !is_waiting; look++)
    code = MPI_Iprobe(source, QV_MPI_TAG, world, &is_waiting, &message);
  *out_peer = is_waiting ? (uint32_t)message.MPI_SOURCE : QV_ANY_RANK;
  return qv_mpi_status(code);
}

static void stop(void) { (void)MPI_Finalize(); }

static void abort_job(int exit_status) { (void)MPI_Abort(world, exit_status); }

const qv_mpi_module QV_MPI_MODULE_TABLE = {start, probe, stop, abort_job};

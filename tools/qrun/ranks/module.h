/* All that qrun takes of MPI. It is a module of its own, which only a launched qrun loads, so that
 * no other needs the library or pays for its start. */
#ifndef QV_QRUN_RANKS_MODULE_H
#define QV_QRUN_RANKS_MODULE_H

#include "qvmap/communicator.h"

#define QV_MPI_MODULE_FILE "qvmap_mpi.so"
#define QV_MPI_MODULE_TABLE qv_mpi_module_1
#define QV_MPI_MODULE_TABLE_NAME "qv_mpi_module_1"

#define QV_ANY_RANK UINT32_MAX

typedef qv_status (*qv_status_maker)(qv_code code, const char *format, ...);

/* Only the thread that called `start` may call the others, and the communicator's. */
typedef struct qv_mpi_module {
  /* The module has no runtime of its own, and makes its statuses with `create`. */
  qv_status (*start)(qv_status_maker create, qv_communicator *out_communicator);
  /* Sets *out_peer to a rank whose message is waiting, or to QV_ANY_RANK. It does not block. */
  qv_status (*probe)(uint32_t from, uint32_t *out_peer);
  void (*stop)(void);
  /* Ends every rank. */
  void (*abort)(int exit_status);
} qv_mpi_module;

extern __attribute__((visibility("default"))) const qv_mpi_module QV_MPI_MODULE_TABLE;

#endif

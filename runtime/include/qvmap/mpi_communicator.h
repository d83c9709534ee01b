/* A qv_communicator over MPI. It is all inline, so the program that includes it brings the MPI of
 * its choice, and libqvmap links none. qvmap/qvmap.h leaves it out. The functions whose names start
 * with qv_mpi_ are private, and may change. */
#ifndef QVMAP_MPI_COMMUNICATOR_H
#define QVMAP_MPI_COMMUNICATOR_H

#include "qvmap/communicator.h"

#include <mpi.h>
#include <stdlib.h>

#define QV_MPI_TAG 0

/* MPI counts in int, so a longer message goes in pieces. All ranks need the same number. */
#ifndef QV_MPI_PIECE_BYTES
#define QV_MPI_PIECE_BYTES ((size_t)1 << 30)
#endif

static inline qv_status qv_mpi_status(int code) {
  if (code == MPI_SUCCESS) return QV_OK;
  char text[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  (void)MPI_Error_string(code, text, &length);
  return qv_status_create(QV_CODE_IO, "MPI failed: %s", text);
}

/* An empty message is one piece, so that it still arrives. */
static inline size_t qv_mpi_count_pieces(const qv_message *messages, size_t count) {
  size_t pieces = count;
  for (size_t i = 0; i < count; i++) pieces += messages[i].bytes / QV_MPI_PIECE_BYTES;
  return pieces;
}

static inline int qv_mpi_start(MPI_Comm world, const qv_message *message, bool sends,
                               MPI_Request **next) {
  int code = MPI_SUCCESS, peer = (int)message->peer;
  for (size_t at = 0; code == MPI_SUCCESS && at <= message->bytes; at += QV_MPI_PIECE_BYTES) {
    size_t left = message->bytes - at;
    int bytes = (int)(left < QV_MPI_PIECE_BYTES ? left : QV_MPI_PIECE_BYTES);
    void *data = at ? (char *)message->data + at : message->data;
    code = sends ? MPI_Isend(data, bytes, MPI_BYTE, peer, QV_MPI_TAG, world, (*next)++)
                 : MPI_Irecv(data, bytes, MPI_BYTE, peer, QV_MPI_TAG, world, (*next)++);
  }
  return code;
}

static inline qv_status qv_mpi_exchange(void *user, const qv_message *sends, size_t send_count,
                                        const qv_message *receives, size_t receive_count) {
  MPI_Comm world = *(MPI_Comm *)user;
  size_t count =
      qv_mpi_count_pieces(sends, send_count) + qv_mpi_count_pieces(receives, receive_count);
  MPI_Request few[64];
  MPI_Request *requests = count <= 64 ? few : (MPI_Request *)malloc(count * sizeof(MPI_Request));
  if (!requests) return qv_status_create(QV_CODE_OUT_OF_MEMORY, "out of memory");
  MPI_Request *next = requests;
  int code = MPI_SUCCESS;
  for (size_t i = 0; code == MPI_SUCCESS && i < receive_count; i++)
    code = qv_mpi_start(world, &receives[i], false, &next);
  for (size_t i = 0; code == MPI_SUCCESS && i < send_count; i++)
    code = qv_mpi_start(world, &sends[i], true, &next);
  for (MPI_Request *request = requests; code == MPI_SUCCESS && request < next; request++)
    code = MPI_Wait(request, MPI_STATUS_IGNORE);
  if (requests != few) free((void *)requests);
  return qv_mpi_status(code);
}

static inline qv_status qv_mpi_all_gather(void *user, const void *mine, size_t bytes,
                                          void *out_all) {
  MPI_Comm world = *(MPI_Comm *)user;
  if (bytes < QV_MPI_PIECE_BYTES)
    return qv_mpi_status(
        MPI_Allgather(mine, (int)bytes, MPI_BYTE, out_all, (int)bytes, MPI_BYTE, world));
  int rank = 0, size = 0;
  qv_status status = qv_mpi_status(MPI_Comm_rank(world, &rank));
  if (status == QV_OK) status = qv_mpi_status(MPI_Comm_size(world, &size));
  for (int step = 0; status == QV_OK && step < size; step++) {
    uint32_t to = (uint32_t)((rank + step) % size), from = (uint32_t)((rank + size - step) % size);
    qv_message send = {to, (void *)mine, bytes};
    qv_message receive = {from, (char *)out_all + from * bytes, bytes};
    status = qv_mpi_exchange(user, &send, 1, &receive, 1);
  }
  return status;
}

/* `world` outlives the table, and carries no other messages: MPI_Comm_dup makes such a one. */
static inline qv_status qv_communicator_from_mpi(MPI_Comm *world,
                                                 qv_communicator *out_communicator) {
  int rank = 0, size = 0;
  int code = MPI_Comm_rank(*world, &rank);
  if (code == MPI_SUCCESS) code = MPI_Comm_size(*world, &size);
  qv_communicator filled = {(uint32_t)rank,  (uint32_t)size,    (void *)world,
                            qv_mpi_exchange, qv_mpi_all_gather, {0}};
  *out_communicator = filled;
  return qv_mpi_status(code);
}

#endif

/* What ranks decide together, on top of a communicator's two functions. */
#include "qvmap/communicator.h"

#include "base/array.h"
#include "base/error.h"
#include "base/parcel.h"

#include <stdio.h>
#include <stdlib.h>

/* For most jobs on the stack, so that ranks without memory can still agree on that. */
enum { FEW_RANKS = 1024 };

qv_status qv_communicator_least(const qv_communicator *communicator, uint64_t value,
                                uint64_t *out_least) {
  QV_REQUIRE_POINTER(out_least);
  *out_least = value;
  if (!communicator || communicator->size < 2) return QV_OK;
  uint64_t few[FEW_RANKS];
  uint64_t *all = communicator->size <= FEW_RANKS ? few : malloc(communicator->size * sizeof *all);
  if (!all) return qv_status_out_of_memory();
  qv_status status = communicator->all_gather(communicator->user, &value, sizeof value, all);
  for (uint32_t rank = 0; status == QV_OK && rank < communicator->size; rank++)
    *out_least = QV_MIN(*out_least, all[rank]);
  if (all != few) free(all);
  return status;
}

void qv_status_pack(qv_status status, qv_status_parcel *out_parcel) {
  qv_location place = qv_status_location(status);
  *out_parcel = (qv_status_parcel){.row = qv_status_row(status),
                                   .code = qv_status_code(status),
                                   .line = place.line,
                                   .column = place.column,
                                   .has_file = place.file != NULL};
  (void)snprintf(out_parcel->message, sizeof out_parcel->message, "%s", qv_status_message(status));
  (void)snprintf(out_parcel->file, sizeof out_parcel->file, "%s", place.file ? place.file : "");
}

qv_status qv_status_unpack(const qv_status_parcel *parcel) {
  qv_location place = {parcel->has_file ? parcel->file : NULL, parcel->line, parcel->column};
  return qv_status_locate(qv_status_create((qv_code)parcel->code, "%s", parcel->message), place,
                          parcel->row);
}

/* Along a binomial tree: in each round, the ranks that know tell as many again. */
static qv_status spread(const qv_communicator *c, uint32_t root, qv_status_parcel *packed) {
  uint64_t size = c->size, place = (c->rank + size - root) % size;
  for (uint64_t known = 1; known < size; known *= 2) {
    qv_message message = {.data = packed, .bytes = sizeof *packed};
    if (place < known && place + known < size) {
      message.peer = (uint32_t)((c->rank + known) % size);
      QV_TRY(c->exchange(c->user, &message, 1, NULL, 0));
    } else if (place >= known && place < 2 * known) {
      message.peer = (uint32_t)((c->rank + size - known) % size);
      QV_TRY(c->exchange(c->user, NULL, 0, &message, 1));
    }
  }
  return QV_OK;
}

static qv_status sign(qv_status status, uint32_t rank) {
  qv_status named = qv_status_locate(
      qv_status_create(qv_status_code(status), "rank %u: %s", rank, qv_status_message(status)),
      qv_status_location(status), qv_status_row(status));
  qv_status_destroy(status);
  return named;
}

static qv_status agree(const qv_communicator *communicator, qv_status status, bool names_rank) {
  if (!communicator || communicator->size < 2) return status;
  uint64_t first;
  qv_status broken = qv_communicator_least(
      communicator, status == QV_OK ? UINT64_MAX : communicator->rank, &first);
  if (broken != QV_OK || first == UINT64_MAX) return qv_status_first(status, broken);
  uint64_t all_have_failed = true;
  if (names_rank) broken = qv_communicator_least(communicator, status != QV_OK, &all_have_failed);
  if (broken != QV_OK) return qv_status_first(status, broken);
  if (!all_have_failed && first == communicator->rank) status = sign(status, communicator->rank);
  qv_status_parcel packed;
  qv_status_pack(status, &packed);
  broken = spread(communicator, (uint32_t)first, &packed);
  if (broken != QV_OK || first == communicator->rank) return qv_status_first(status, broken);
  qv_status_destroy(status);
  return qv_status_unpack(&packed);
}

qv_status qv_communicator_agree(const qv_communicator *communicator, qv_status status) {
  return agree(communicator, status, false);
}

qv_status qv_communicator_agree_by_name(const qv_communicator *communicator, qv_status status) {
  return agree(communicator, status, true);
}

/* A failure as plain bytes, for another rank. */
#ifndef QV_BASE_PARCEL_H
#define QV_BASE_PARCEL_H

#include "qvmap/communicator.h"

/* Longer texts are cut: telling of a failure must not need an allocation of unknown size. */
typedef struct qv_status_parcel {
  int64_t row;
  uint32_t code, line, column, has_file;
  char message[2048], file[1024];
} qv_status_parcel;

void qv_status_pack(qv_status status, qv_status_parcel *out_parcel);
QV_MUST_USE qv_status qv_status_unpack(const qv_status_parcel *parcel);

/* As qv_communicator_agree, but a failure that spares some ranks names the one that it is from. */
QV_MUST_USE qv_status qv_communicator_agree_by_name(const qv_communicator *communicator,
                                                    qv_status status);

#endif

/* A program and a request as bytes, to be sent to other ranks or digested. */
#ifndef QV_QRUN_RUN_PACKED_H
#define QV_QRUN_RUN_PACKED_H

#include "qvmap/program.h"
#include "qvmap/request.h"

/* The caller frees the bytes, after a failure too. */
typedef struct qv_packed {
  void *bytes;
  size_t size;
} qv_packed;

QV_MUST_USE qv_status qv_pack_program(const qv_program *program, bool keeps_places,
                                      qv_packed *out_packed);
qv_packed qv_pack_request(const qv_request *request);

/* Destroy the request after a failure too. */
QV_MUST_USE qv_status qv_unpack_request(qv_packed packed, qv_request **out_request);

#endif

/* A request as bytes. Object files hold the first form, and checkpoints a digest of the second, so
 * what either gives for a request of today must not change. */
#ifndef QV_FORMAT_REQUEST_RECORDS_H
#define QV_FORMAT_REQUEST_RECORDS_H

#include "base/arena.h"
#include "format/bytes.h"
#include "qvmap/request.h"

enum { QV_SECTION_REQUEST = 2 };

extern const qv_format qv_request_format;

/* Its shots and its list of results, which is all that lowering sets. A reader's lists go into the
 * arena. */
void qv_put_results(qv_sink *sink, const qv_request *request);
qv_status qv_take_results(qv_byte_source *source, qv_arena *arena, qv_request *request);

/* All of it, as a frame. Destroy the request after a failure too. */
void qv_put_request(qv_sink *sink, const qv_request *request);
qv_status qv_read_request(const void *bytes, size_t size, qv_request **out_request);

#endif

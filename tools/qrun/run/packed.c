#include "run/packed.h"

#include "base/heap.h"
#include "format/request_records.h"
#include "qvmap/program_format.h"

qv_status qv_pack_program(const qv_program *program, bool keeps_places, qv_packed *out_packed) {
  uint32_t flags = keeps_places ? 0 : QV_SERIALIZE_WITHOUT_LOCATIONS;
  *out_packed = (qv_packed){0};
  size_t size;
  qv_status status = qv_program_serialize(program, flags, NULL, 0, &size);
  if (status != QV_OK) return status;
  out_packed->bytes = qv_heap_zeroed(size, 1);
  return qv_program_serialize(program, flags, out_packed->bytes, size, &out_packed->size);
}

qv_packed qv_pack_request(const qv_request *request) {
  qv_sink measure = {0};
  qv_put_request(&measure, request);
  qv_sink sink = {.data = qv_heap_zeroed(measure.size, 1), .capacity = measure.size};
  qv_put_request(&sink, request);
  return (qv_packed){sink.data, sink.size};
}

qv_status qv_unpack_request(qv_packed packed, qv_request **out_request) {
  return qv_read_request(packed.bytes, packed.size, out_request);
}

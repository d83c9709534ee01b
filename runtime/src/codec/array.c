/* The public calls: they check their arguments, and find where the work is to be done. */
#include "auto/auto.h"
#include "base/error.h"
#include "codec/site.h"

#include <math.h>

/* A little less than the root of 1/2. With it on each part, the modulus keeps the bound. */
#define SHARE_OF_A_PART 0.70710678

size_t qv_compress_capacity(const qv_dense_type *type) {
  if (!type) return 0;
  qv_reals reals = {0};
  qv_status status = qv_reals_of(type, &reals);
  bool is_valid = status == QV_OK;
  qv_status_destroy(status);
  return is_valid ? qv_header_bytes(type->rank) + qv_codec_capacity(reals.count, reals.precision)
                  : 0;
}

static qv_status check_buffers(const qv_codec_job *job) {
  QV_REQUIRE(job->array || !job->array_bytes, "the array is NULL");
  QV_REQUIRE(job->compressed || !job->compressed_bytes, "the compressed array is NULL");
  QV_REQUIRE(job->compressed_bytes <= PTRDIFF_MAX, "%zu bytes reach beyond the address space",
             job->compressed_bytes);
  uintptr_t array = (uintptr_t)job->array, compressed = (uintptr_t)job->compressed;
  QV_REQUIRE(!job->array_bytes || !job->compressed_bytes ||
                 array + job->array_bytes <= compressed ||
                 compressed + job->compressed_bytes <= array,
             "the array and its compressed form overlap");
  return QV_OK;
}

static qv_status look_on_gpu(qv_context *context, const char *data, const char *name,
                             bool *out_is_there) {
  if (context->backend->gpu) return qv_codec_on_gpu->holds(context, data, out_is_there);
  *out_is_there = qv_is_beyond_host(context, data);
  return *out_is_there ? qv_auto_reach(context, data, name) : QV_OK;
}

static qv_status find_site(const qv_codec_job *job, const qv_codec_site **out_site) {
  qv_context *context = job->context;
  *out_site = &qv_codec_on_host;
  QV_TRY(check_buffers(job));
  bool has_array = false, has_compressed = false;
  if (job->array_bytes) QV_TRY(look_on_gpu(context, job->array, "the array", &has_array));
  if (job->compressed_bytes)
    QV_TRY(look_on_gpu(context, job->compressed, "the compressed array", &has_compressed));
  if (!has_array && !has_compressed) return qv_stream_synchronize(job->stream);
  QV_REQUIRE(has_array == has_compressed || !job->array_bytes || !job->compressed_bytes,
             "the %s lies on a GPU and the %s on the host; copy one of them",
             has_array ? "array" : "compressed array", has_array ? "compressed array" : "array");
  QV_REQUIRE((uintptr_t)job->compressed % sizeof(uint64_t) == 0,
             "on a GPU, a compressed array must be aligned to 8 bytes");
  QV_REQUIRE(!has_array || (uintptr_t)job->array % job->reals.real_bytes == 0,
             "on a GPU, this array must be aligned to %zu bytes", job->reals.real_bytes);
  *out_site = qv_codec_on_gpu;
  return QV_OK;
}

/* Halving first keeps a range that passes the largest double. */
static double fraction_of_range(double fraction, double low, double high) {
  if (low > high) return 0;
  double part = isinf(high - low) ? 2 * (fraction * (high / 2 - low / 2)) : fraction * (high - low);
  return fmin(part, DBL_MAX);
}

static double absolute_bound(double fraction, qv_codec_range range, bool is_complex) {
  if (!is_complex)
    return fraction_of_range(fraction, fmin(range.low[0], range.low[1]),
                             fmax(range.high[0], range.high[1]));
  return fmax(fraction_of_range(fraction, range.low[0], range.high[0]),
              fraction_of_range(fraction, range.low[1], range.high[1]));
}

static qv_status compress(const qv_codec_job *job, const qv_dense_type *type,
                          qv_compress_options options, size_t *out_bytes) {
  const qv_codec_site *site;
  QV_TRY(find_site(job, &site));
  double bound = fabs(options.bound); /* of -0 */
  bool is_complex = job->reals.per_element == 2;
  if (options.bound_kind == QV_BOUND_RELATIVE) {
    qv_codec_range range;
    QV_TRY(site->survey(job, &range));
    bound = absolute_bound(bound, range, is_complex);
  }
  qv_codec_header header = qv_header_create(type, bound);
  if (is_complex) bound = bound < DBL_MIN ? 0 : bound * SHARE_OF_A_PART;
  QV_TRY(site->encode(job, &header, (qv_codec_bound){.absolute = bound}, out_bytes));
  if (*out_bytes <= job->compressed_bytes) return QV_OK;
  return qv_status_create(QV_CODE_OUT_OF_MEMORY,
                          "the compressed array takes %zu bytes, and there is room for %zu",
                          *out_bytes, job->compressed_bytes);
}

qv_status qv_compress(qv_context *context, const qv_dense_type *type, const void *array,
                      const qv_compress_options *options, void *out_compressed, size_t capacity,
                      size_t *out_bytes) {
  QV_REQUIRE_POINTER(out_bytes);
  *out_bytes = 0;
  QV_REQUIRE_POINTER(context);
  QV_REQUIRE_POINTER(type);
  qv_compress_options chosen = options ? *options : (qv_compress_options){0};
  QV_REQUIRE_KNOWN(chosen);
  QV_REQUIRE(isfinite(chosen.bound) && chosen.bound >= 0,
             "the error bound is %g; it must be finite, and 0 or more", chosen.bound);
  QV_REQUIRE((unsigned)chosen.bound_kind <= QV_BOUND_RELATIVE, "there is no kind of bound %d",
             (int)chosen.bound_kind);
  qv_codec_job job = {.context = context,
                      .stream = chosen.stream,
                      .array = (char *)array,
                      .compressed = out_compressed,
                      .compressed_bytes = capacity};
  QV_TRY(qv_stream_resolve(context, &job.stream));
  QV_TRY(qv_reals_of(type, &job.reals));
  job.array_bytes = job.reals.count * job.reals.real_bytes;
  job.header_bytes = qv_header_bytes(type->rank);
  qv_context_begin_turn(context);
  return qv_context_end_turn(context, compress(&job, type, chosen, out_bytes));
}

/* Completes a job that has only its compressed bytes. */
static qv_status describe(qv_codec_job *job, qv_compressed_info *out_info) {
  const qv_codec_site *site;
  qv_codec_header header = {0};
  QV_TRY(qv_stream_resolve(job->context, &job->stream));
  QV_TRY(find_site(job, &site));
  job->header_bytes = QV_MIN(job->compressed_bytes, sizeof header);
  if (job->header_bytes) QV_TRY(site->fetch(job, &header));
  QV_TRY(qv_header_read(&header, job->compressed_bytes, out_info, &job->reals));
  job->header_bytes = qv_header_bytes(header.rank);
  return QV_OK;
}

qv_status qv_compressed_describe(qv_context *context, const void *compressed, size_t bytes,
                                 qv_stream *stream, qv_compressed_info *out_info) {
  QV_REQUIRE_POINTER(context);
  QV_REQUIRE_POINTER(out_info);
  qv_codec_job job = {.context = context,
                      .stream = stream,
                      .compressed = (char *)compressed,
                      .compressed_bytes = bytes};
  qv_context_begin_turn(context);
  return qv_context_end_turn(context, describe(&job, out_info));
}

static qv_status decompress(qv_codec_job *job, qv_dtype dtype, size_t first, size_t count,
                            void *out_elements) {
  qv_compressed_info info = {0};
  QV_TRY(describe(job, &info));
  QV_REQUIRE(dtype == info.type.dtype, "the compressed array is of %s, not of %s",
             qv_dtype_name(info.type.dtype),
             qv_dtype_name(dtype) ? qv_dtype_name(dtype) : "an unknown type");
  QV_REQUIRE(first <= info.elements && count <= info.elements - first,
             "%zu elements from number %zu on pass the end of an array of %zu", count, first,
             info.elements);
  if (count == 0) return QV_OK;
  job->array = out_elements;
  job->array_bytes = count * qv_dtype_size(dtype);
  const qv_codec_site *site;
  QV_TRY(find_site(job, &site));
  return site->decode(job, first * job->reals.per_element);
}

qv_status qv_decompress(qv_context *context, const void *compressed, size_t bytes, qv_dtype dtype,
                        size_t first, size_t count, void *out_elements, qv_stream *stream) {
  QV_REQUIRE_POINTER(context);
  qv_codec_job job = {.context = context,
                      .stream = stream,
                      .compressed = (char *)compressed,
                      .compressed_bytes = bytes};
  qv_context_begin_turn(context);
  return qv_context_end_turn(context, decompress(&job, dtype, first, count, out_elements));
}

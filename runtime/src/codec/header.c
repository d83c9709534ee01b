#include "codec/header.h"

#include "base/array.h"
#include "base/error.h"
#include "format/bytes.h"

#include <inttypes.h>
#include <math.h>

_Static_assert(sizeof(qv_codec_header) == QV_MAX_HEADER_WORDS * sizeof(uint64_t) &&
                   offsetof(qv_codec_header, bytes) == QV_HEADER_SIZE_WORD * sizeof(uint64_t),
               "the GPU's encoder writes the header as words");

#define MAGIC "\x89QVZ\r\n\x1a\n"

/* The index reaches 256 GiB, and an array that does not shrink grows a little. */
#define MAX_ARRAY_BYTES (UINT64_C(255) << 30)

/* By their numbers in the format. */
static const qv_dtype dtypes[] = {QV_DTYPE_FLOAT64, QV_DTYPE_FLOAT32, QV_DTYPE_COMPLEX128,
                                  QV_DTYPE_COMPLEX64};

static uint32_t number_of(qv_dtype dtype) {
  uint32_t number = 0;
  while (number < QV_LENGTH(dtypes) && dtypes[number] != dtype) number++;
  return number;
}

qv_status qv_reals_of(const qv_dense_type *type, qv_reals *out_reals) {
  uint32_t number = number_of(type->dtype);
  const char *name = qv_dtype_name(type->dtype);
  QV_REQUIRE(number < QV_LENGTH(dtypes),
             "only float64, float32, complex128 and complex64 can be compressed, not %s",
             name ? name : "an unknown type");
  QV_REQUIRE(type->rank <= QV_CODEC_MAX_RANK, "an array has at most %d axes, not %zu",
             QV_CODEC_MAX_RANK, type->rank);
  double elements = 1;
  for (size_t axis = 0; axis < type->rank; axis++) {
    QV_REQUIRE(type->shape[axis] >= 0, "axis %zu has the length %" PRId64, axis, type->shape[axis]);
    elements = type->shape[axis] ? elements * (double)type->shape[axis] : 0;
  }
  double bytes = elements * (double)qv_dtype_size(type->dtype);
  if (bytes > (double)MAX_ARRAY_BYTES)
    return qv_status_create(QV_CODE_UNSUPPORTED,
                            "an array of %s is too large; compress it in parts of at most %s",
                            qv_size_format(bytes).text, qv_size_format(MAX_ARRAY_BYTES).text);
  bool is_f32 = number % 2;
  size_t per_element = 1 + number / 2;
  *out_reals = (qv_reals){.precision = is_f32 ? QV_PRECISION_F32 : QV_PRECISION_F64,
                          .real_bytes = is_f32 ? sizeof(float) : sizeof(double),
                          .per_element = per_element,
                          .count = (size_t)elements * per_element};
  return QV_OK;
}

static uint32_t checksum_of(const qv_codec_header *header) {
  size_t start = offsetof(qv_codec_header, dtype);
  return qv_checksum((const uint8_t *)header + start, qv_header_bytes(header->rank) - start);
}

qv_codec_header qv_header_create(const qv_dense_type *type, double bound) {
  qv_codec_header header = {.version = QV_CODEC_FORMAT_VERSION,
                            .dtype = number_of(type->dtype),
                            .rank = (uint32_t)type->rank,
                            .bound = bound};
  memcpy(header.magic, MAGIC, sizeof header.magic);
  memcpy(header.shape, type->shape, type->rank * sizeof *type->shape);
  header.checksum = checksum_of(&header);
  return header;
}

static qv_status check_frame(const qv_codec_header *header, size_t bytes) {
  QV_REQUIRE(memcmp(header->magic, MAGIC, sizeof header->magic) == 0,
             "these %zu bytes are not a compressed array", bytes);
  QV_REQUIRE(bytes >= qv_header_bytes(0), "the compressed array is cut short, at %zu bytes", bytes);
  if (header->version != QV_CODEC_FORMAT_VERSION)
    return qv_status_create(
        QV_CODE_UNSUPPORTED,
        "the compressed array has format version %u, and this qvmap reads version %d",
        header->version, QV_CODEC_FORMAT_VERSION);
  QV_REQUIRE(header->bytes == bytes,
             "the compressed array %s: it has %zu bytes, and its header says %" PRIu64,
             bytes < header->bytes ? "is cut short" : "has bytes to spare", bytes, header->bytes);
  return QV_OK;
}

static bool read_type(const qv_codec_header *header, qv_dense_type *out_type, qv_reals *out_reals) {
  if (header->rank > QV_CODEC_MAX_RANK || header->checksum != checksum_of(header) ||
      header->dtype >= QV_LENGTH(dtypes))
    return false;
  *out_type = (qv_dense_type){.dtype = dtypes[header->dtype], .rank = header->rank};
  memcpy(out_type->shape, header->shape, header->rank * sizeof *header->shape);
  qv_status status = qv_reals_of(out_type, out_reals);
  bool is_valid = status == QV_OK;
  qv_status_destroy(status);
  return is_valid;
}

qv_status qv_header_read(const qv_codec_header *header, size_t bytes, qv_compressed_info *out_info,
                         qv_reals *out_reals) {
  QV_TRY(check_frame(header, bytes));
  /* With room for the index, a few bytes cannot make a reader allocate much. */
  QV_REQUIRE(read_type(header, &out_info->type, out_reals) && isfinite(header->bound) &&
                 header->bound >= 0 &&
                 qv_header_bytes(header->rank) +
                         qv_block_count(out_reals->count) * sizeof(uint64_t) <=
                     bytes,
             "the compressed array is damaged in its header");
  out_info->elements = out_reals->count / out_reals->per_element;
  out_info->bound = header->bound;
  out_info->format_version = header->version;
  return QV_OK;
}

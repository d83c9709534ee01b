/* Checks that an image's tables agree with each other, in all that the host takes for granted. */
#include "base/error.h"
#include "embed/image_format.h"

enum { ANY = UINT32_MAX };

typedef struct site_form {
  uint32_t least_scalars, most_scalars, least_arrays, most_arrays;
  bool has_text;
} site_form;

static const site_form forms[QV_SITE_TAPE_RUN + 1] = {
    [QV_SITE_ALLOCATE] = {0, QV_VIEW_MAX_RANK, 0, 0, false},
    [QV_SITE_FREE] = {0, 0, 1, 1, false},
    [QV_SITE_COPY] = {0, 0, 2, 2, false},
    [QV_SITE_RESULT] = {0, 0, 1, 1, false},
    [QV_SITE_PRODUCT] = {0, 0, 3, 3, false},
    [QV_SITE_BATCH] = {0, 0, 1, ANY, false},
    [QV_SITE_FAIL] = {0, 0, 0, 0, true},
    [QV_SITE_CHECK_EQUAL] = {2, 2, 0, 0, true},
    [QV_SITE_CHECK_WINDOW] = {4, 4, 0, 0, true},
    [QV_SITE_TAPE_BEGIN] = {1, 1, 0, 0, false},
    [QV_SITE_TAPE_SHOTS] = {1, 1, 0, 0, false},
    [QV_SITE_TAPE_PREPARE] = {0, ANY, 1, 1, false},
    [QV_SITE_TAPE_GATE] = {0, ANY, 0, 1, false},
    [QV_SITE_TAPE_TERM] = {1, ANY, 0, ANY, true},
    [QV_SITE_TAPE_RESULT] = {0, ANY, 0, 0, false},
    [QV_SITE_TAPE_RUN] = {0, 0, 0, ANY, false},
};

static qv_status check_index(uint32_t index, size_t count, const char *what) {
  QV_REQUIRE(index < count, "there is no %s %u", what, index);
  return QV_OK;
}

/* Compiled code has no unsigned integers, so only the elements' sizes must agree. */
static qv_status check_type(qv_site_array array, const qv_shape *type) {
  QV_REQUIRE(array.rank == type->rank && qv_dtype_size(array.dtype) == qv_dtype_size(type->dtype),
             "an array is of %s with %u axes, and should be of %s with %zu",
             qv_dtype_name(array.dtype), array.rank, qv_dtype_name(type->dtype), type->rank);
  return QV_OK;
}

/* The arrays from `first_whole` on run along every loop. */
static qv_status check_axes(const qv_site *site, size_t first_whole) {
  for (size_t i = 0; i < site->array_count; i++)
    for (size_t loop = 0; loop < site->loop_count; loop++) {
      int32_t axis = site->axes[(i * site->loop_count) + loop];
      QV_REQUIRE(axis >= (i < first_whole ? -1 : 0) && axis < (int32_t)site->arrays[i].rank,
                 "array %zu has no axis %d", i, axis);
    }
  return QV_OK;
}

static qv_status check_product(const qv_site *site) {
  qv_dtype dtype = site->arrays[0].dtype;
  QV_REQUIRE(site->loop_count == QV_LOOP_COUNT, "a product has %u loops", site->loop_count);
  QV_REQUIRE(site->arrays[1].dtype == dtype && site->arrays[2].dtype == dtype &&
                 (dtype == QV_DTYPE_FLOAT64 || dtype == QV_DTYPE_FLOAT32 ||
                  dtype == QV_DTYPE_COMPLEX128 || dtype == QV_DTYPE_COMPLEX64),
             "a product's arrays are not of one real or complex type");
  return check_axes(site, site->array_count);
}

static qv_status check_gate(const qv_site *site) {
  const qv_gate_info *gate = qv_gate_describe((qv_gate_kind)site->index);
  if (!gate)
    return qv_status_create(QV_CODE_UNSUPPORTED,
                            "compiled code has gate %u, which qvmap %s does not know; use a newer "
                            "libqvmap",
                            site->index, qv_version());
  QV_REQUIRE(site->scalar_count >= gate->operand_count + (2 * (uint64_t)site->count),
             "%u numbers are too few for '%s' with %u controls", site->scalar_count, gate->name,
             site->count);
  return QV_OK;
}

static qv_status check_meaning(const qv_image *image, const qv_site *site) {
  switch (site->kind) {
  case QV_SITE_ARGUMENT:
    QV_TRY(check_index(site->index, image->argument_count, "argument"));
    return check_type(site->yields, &image->arguments[site->index]);
  case QV_SITE_CONSTANT:
    QV_TRY(check_index(site->index, image->constant_count, "constant"));
    return check_type(site->yields, &image->constants[site->index].view);
  case QV_SITE_ALLOCATE:
    QV_REQUIRE(site->scalar_count == site->yields.rank, "%u extents are given for %u axes",
               site->scalar_count, site->yields.rank);
    return QV_OK;
  case QV_SITE_COPY:
    return check_type(site->arrays[1],
                      &(qv_shape){.dtype = site->arrays[0].dtype, .rank = site->arrays[0].rank});
  case QV_SITE_RESULT:
    QV_TRY(check_index(site->index, image->result_count, "result"));
    return check_type(site->arrays[0], &image->results[site->index]);
  case QV_SITE_PRODUCT:
    return check_product(site);
  case QV_SITE_BATCH:
    QV_TRY(check_index(site->index, image->circuit_count, "circuit"));
    QV_REQUIRE(site->count < site->array_count, "a batch has no result");
    return check_axes(site, site->count);
  case QV_SITE_TAPE_GATE:
    return check_gate(site);
  default:
    return QV_OK;
  }
}

static qv_status check_site(const qv_image *image, const qv_site *site) {
  site_form form = forms[site->kind];
  QV_REQUIRE(site->scalar_count >= form.least_scalars && site->scalar_count <= form.most_scalars &&
                 site->array_count >= form.least_arrays && site->array_count <= form.most_arrays,
             "its kind cannot take %u numbers and %u arrays", site->scalar_count,
             site->array_count);
  QV_REQUIRE(site->text || !form.has_text, "its text is missing");
  if (site->is_result) QV_TRY(check_index(site->result, image->result_count, "result"));
  return check_meaning(image, site);
}

qv_status qv_image_fault_in(const char *table, size_t row, qv_status status) {
  if (qv_status_code(status) != QV_CODE_INVALID_ARGUMENT) return status;
  qv_status placed = qv_status_create(QV_CODE_INVALID_ARGUMENT, "%s %zu: %s", table, row,
                                      qv_status_message(status));
  qv_status_destroy(status);
  return placed;
}

qv_status qv_image_check(const qv_image *image) {
  for (size_t i = 0; i < image->site_count; i++)
    QV_TRY(qv_image_fault_in("site", i, check_site(image, &image->sites[i])));
  return qv_script_check(image);
}

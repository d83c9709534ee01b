#include "call/array_text.h"

#include "call/element.h"
#include "output/pieces.h"

#include <math.h>
#include <string.h>

typedef struct job {
  const char *data;
  qv_npy_type type;
  /* The axes before the first of extent 0. If there is such an axis, each item is an empty list. */
  size_t rank;
  bool is_empty;
  size_t spans[QV_VIEW_MAX_RANK + 1]; /* the items under one index of the axis before */
} job;

static job describe(const qv_view *array) {
  job j = {.data = array->data, .type = qv_element_type(array->dtype)};
  while (j.rank < array->rank && array->shape[j.rank] > 0) j.rank++;
  j.is_empty = j.rank < array->rank;
  j.spans[j.rank] = 1;
  for (size_t i = j.rank; i-- > 0;) j.spans[i] = j.spans[i + 1] * (size_t)array->shape[i];
  return j;
}

static qv_number item(const job *j, size_t index) {
  return qv_element_read(j->type, j->data + index * j->type.size);
}

static char *render_csv(const void *user, size_t first, size_t count, char *out) {
  const job *j = user;
  size_t width = j->spans[j->rank > 0];
  for (size_t i = first; i < first + count; i++) {
    out = qv_element_write_number(out, j->type.kind, item(j, i));
    *out++ = (i + 1) % width ? ',' : '\n';
  }
  return out;
}

bool qv_array_write_csv(const qv_view *array, int fd, uint32_t threads) {
  job j = describe(array);
  qv_pieces pieces = {qv_element_count(array), QV_ELEMENT_MAX_TEXT, render_csv, &j};
  return qv_pieces_write(&pieces, fd, threads);
}

/* JSON has no word for what is not finite; these are Python's. A whole number gets a point, so that
 * it reads back as a float. */
static char *render_json_float(char *out, long double value) {
  if (isnan(value)) return stpcpy(out, "NaN");
  if (isinf(value)) return stpcpy(out, value < 0 ? "-Infinity" : "Infinity");
  char *end = qv_element_write_text(out, 'f', value);
  *end = '\0';
  return strpbrk(out, ".e") ? end : stpcpy(end, ".0");
}

static char *render_json_item(const job *j, size_t index, char *out) {
  if (j->is_empty) return stpcpy(out, "[]");
  qv_number number = item(j, index);
  if (j->type.kind == 'b') return stpcpy(out, number.real != 0 ? "true" : "false");
  if (j->type.kind == 'f') return render_json_float(out, number.real);
  if (j->type.kind != 'c') return qv_element_write_text(out, j->type.kind, number.real);
  out = render_json_float(stpcpy(out, "["), number.real);
  return stpcpy(render_json_float(stpcpy(out, ","), number.imaginary), "]");
}

/* How many lists start, or end, just before this item. */
static size_t lists_at(const job *j, size_t index) {
  size_t count = 0;
  while (count < j->rank && index % j->spans[j->rank - 1 - count] == 0) count++;
  return count;
}

static char *render_json(const void *user, size_t first, size_t count, char *out) {
  const job *j = user;
  size_t lists = lists_at(j, first);
  for (size_t i = first; i < first + count; i++) {
    out = (char *)memset(out, '[', lists) + lists;
    out = render_json_item(j, i, out);
    lists = lists_at(j, i + 1);
    out = (char *)memset(out, ']', lists) + lists;
    if (i + 1 < j->spans[0]) *out++ = ',';
    if (lists > 0 || j->rank == 0) *out++ = '\n';
  }
  return out;
}

bool qv_array_write_json(const qv_view *array, int fd, uint32_t threads) {
  job j = describe(array);
  qv_pieces pieces = {j.spans[0], QV_ELEMENT_MAX_TEXT + 2 * j.rank, render_json, &j};
  return qv_pieces_write(&pieces, fd, threads);
}

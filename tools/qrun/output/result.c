#include "output/result.h"

#include "base/heap.h"

#include <string.h>

char *qv_result_write_label(const qv_result_shape *shape, size_t outcome, char *out) {
  size_t count = shape->bit_count;
  if (shape->outcomes) return mempcpy(out, shape->outcomes[outcome], count);
  while (count--) *out++ = (char)('0' + ((outcome >> count) & 1));
  return out;
}

char *qv_result_write_name(const qv_result_shape *shape, size_t cell, char *out) {
  bool is_counted = qv_result_is_counted(shape);
  if (!is_counted && cell >= shape->columns) {
    size_t derivative = cell - shape->columns, count = shape->gradient_count;
    out = stpcpy(qv_result_write_name(shape, derivative / count, stpcpy(out, "d(")), ")/d(");
    out = stpcpy(out, shape->inputs[shape->gradient_inputs[derivative % count]].name);
  } else if (shape->quantity == QV_QUANTITY_OBSERVABLES) {
    return mempcpy(out, shape->observables[cell], strlen(shape->observables[cell]));
  } else if (shape->quantity == QV_QUANTITY_AMPLITUDES) {
    out = qv_result_write_label(shape, cell / 2, stpcpy(out, cell % 2 ? "im(" : "re("));
  } else {
    out = qv_result_write_label(shape, cell, stpcpy(out, is_counted ? "count(" : "p("));
  }
  *out++ = ')';
  return out;
}

size_t qv_result_name_room(const qv_result_shape *shape) {
  size_t value = shape->bit_count + strlen("count()"), input = 0;
  for (size_t i = 0; shape->quantity == QV_QUANTITY_OBSERVABLES && i < shape->columns; i++)
    if (strlen(shape->observables[i]) > value) value = strlen(shape->observables[i]);
  for (size_t i = 0; i < shape->gradient_count; i++) {
    size_t length = strlen(shape->inputs[shape->gradient_inputs[i]].name);
    if (length > input) input = length;
  }
  return value + input + sizeof "d()/d()";
}

char *qv_result_name(const qv_result_shape *shape, size_t cell) {
  char *name = qv_heap_zeroed(qv_result_name_room(shape), 1);
  *qv_result_write_name(shape, cell, name) = '\0';
  return name;
}

const qv_result_format *qv_result_format_for(const qv_result_shape *shape, qv_format format) {
  bool is_counted = qv_result_is_counted(shape);
  if (format == QV_FORMAT_NPY) return &qv_result_as_npy;
  if (format == QV_FORMAT_CSV) return is_counted ? &qv_result_as_csv_counts : &qv_result_as_csv;
  if (format == QV_FORMAT_JSON) return is_counted ? &qv_result_as_json_counts : &qv_result_as_json;
  bool has_signs = shape->quantity == QV_QUANTITY_OBSERVABLES || shape->gradient_count;
  return has_signs ? &qv_result_as_numbers : &qv_result_as_bars;
}

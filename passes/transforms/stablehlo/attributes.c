/* Reads attributes. StableHLO's own are opaque without its dialect, so they are parsed as text. */
#include "transforms/stablehlo/op.h"

#include <ctype.h>
#include <inttypes.h>

static bool is_i64(MlirType type) {
  return mlirTypeIsAInteger(type) && mlirIntegerTypeIsSignless(type) &&
         mlirIntegerTypeGetWidth(type) == 64;
}

static bool check_size(MlirOperation op, const char *name, int64_t number) {
  return (number >= -QV_MAX_NUMBER && number <= QV_MAX_NUMBER) ||
         qv_reject(op, "has too large a number in '%s'", name);
}

bool qv_read_number(MlirOperation op, const char *name, int64_t *out_number) {
  MlirAttribute number = qv_attribute(op, name);
  MlirType type =
      number.ptr && mlirAttributeIsAInteger(number) ? mlirAttributeGetType(number) : (MlirType){0};
  if (!type.ptr || !mlirTypeIsAInteger(type) || !mlirIntegerTypeIsSignless(type) ||
      mlirIntegerTypeGetWidth(type) > 64)
    return qv_reject(op, "needs an integer '%s'", name);
  *out_number = mlirIntegerAttrGetValueInt(number);
  return check_size(op, name, *out_number);
}

bool qv_read_axis(MlirOperation op, const char *name, MlirValue tensor, int64_t *out_axis) {
  qv_list axes = {.name = name, .count = 1};
  bool ok = qv_read_number(op, name, axes.at) && qv_check_axes(op, &axes, qv_rank(tensor), false);
  *out_axis = axes.at[0];
  return ok;
}

/* Lists are arrays today, and were dense tensors in older versions. Negative for anything else. */
static int64_t length_of(MlirAttribute list) {
  if (!list.ptr) return -1;
  if (mlirAttributeIsADenseI64Array(list)) return mlirDenseArrayGetNumElements(list);
  bool is_dense = mlirAttributeIsADenseIntElements(list) &&
                  is_i64(mlirShapedTypeGetElementType(mlirAttributeGetType(list)));
  return is_dense ? mlirElementsAttrGetNumElements(list) : -1;
}

static int64_t entry_of(MlirAttribute list, int64_t position) {
  return mlirAttributeIsADenseI64Array(list) ? mlirDenseI64ArrayGetElement(list, position)
                                             : mlirDenseElementsAttrGetInt64Value(list, position);
}

bool qv_read_list(MlirOperation op, const char *name, int64_t count, qv_list *out_list) {
  MlirAttribute list = qv_attribute(op, name);
  int64_t length = length_of(list);
  *out_list = (qv_list){.name = name};
  if (length < 0 || length > QV_MAX_RANK)
    return qv_reject(op, "needs '%s', an array of at most %d i64", name, QV_MAX_RANK);
  if (count != QV_ANY_COUNT && length != count)
    return qv_reject(op, "needs %" PRId64 " entries in '%s'", count, name);
  for (int64_t i = 0; i < length; i++) {
    qv_list_add(out_list, entry_of(list, i));
    if (!check_size(op, name, out_list->at[i])) return false;
  }
  return true;
}

bool qv_read_factors(MlirOperation op, const char *name, int64_t count, qv_list *out_list) {
  *out_list = (qv_list){.name = name};
  while (out_list->count < count) qv_list_add(out_list, 1);
  if (qv_attribute(op, name).ptr && !qv_read_list(op, name, count, out_list)) return false;
  for (int64_t i = 0; i < count; i++)
    if (out_list->at[i] < 1) return qv_reject(op, "needs positive '%s'", name);
  return true;
}

bool qv_read_padding(MlirOperation op, int64_t count, qv_list *out_low, qv_list *out_high) {
  MlirAttribute pairs = qv_attribute(op, "padding");
  *out_low = *out_high = (qv_list){.name = "padding", .count = count};
  if (!pairs.ptr) return true;
  if (length_of(pairs) != 2 * count)
    return qv_reject(op, "needs %" PRId64 " pairs of i64 in 'padding'", count);
  for (int64_t i = 0; i < count; i++) {
    out_low->at[i] = entry_of(pairs, 2 * i);
    out_high->at[i] = entry_of(pairs, (2 * i) + 1);
    if (!check_size(op, "padding", out_low->at[i]) || !check_size(op, "padding", out_high->at[i]))
      return false;
  }
  return true;
}

typedef struct reader {
  const char *at, *end;
} reader;

/* Null for an attribute that is missing or not opaque. */
static reader text_of(MlirOperation op, const char *name) {
  MlirAttribute attribute = qv_attribute(op, name);
  if (!attribute.ptr || !mlirAttributeIsAOpaque(attribute)) return (reader){0};
  MlirStringRef data = mlirOpaqueAttrGetData(attribute);
  return data.length ? (reader){data.data, data.data + data.length} : (reader){0};
}

static bool take(reader *text, const char *word) {
  while (text->at < text->end && isspace((unsigned char)*text->at)) text->at++;
  size_t length = strlen(word);
  if ((size_t)(text->end - text->at) < length || memcmp(text->at, word, length) != 0) return false;
  text->at += length;
  return true;
}

int qv_read_word(MlirOperation op, const char *name, const char *const *words, size_t count) {
  reader text = text_of(op, name);
  if (!text.at) return -1;
  while (text.at < text.end && !isspace((unsigned char)*text.at)) text.at++;
  for (size_t i = 0; i < count; i++) {
    reader rest = text;
    if (take(&rest, words[i]) && take(&rest, "") && rest.at == rest.end) return (int)i;
  }
  return -1;
}

static bool take_axis(reader *text, qv_list *list) {
  int64_t sign = take(text, "-") ? -1 : 1;
  const char *start = text->at;
  int64_t axis = 0;
  for (; text->at < text->end && isdigit((unsigned char)*text->at) && axis <= INT32_MAX; text->at++)
    axis = (axis * 10) + (*text->at - '0');
  if (text->at == start || list->count == QV_MAX_RANK) return false;
  qv_list_add(list, sign * axis);
  return true;
}

static bool take_list(reader *text, qv_list *list) {
  if (!take(text, "[")) return false;
  if (take(text, "]")) return true;
  do {
    if (!take_axis(text, list)) return false;
  } while (take(text, ","));
  return take(text, "]");
}

static bool is_number(const qv_list *field) { return strcmp(field->name, "index_vector_dim") == 0; }

static bool take_fields(reader *text, qv_list *fields, size_t count) {
  unsigned seen = 0;
  if (take(text, ">")) return true;
  do {
    size_t field = 0;
    while (field < count && !take(text, fields[field].name)) field++;
    if (field == count || (seen & (1U << field)) || !take(text, "=")) return false;
    seen |= 1U << field;
    if (!(is_number(&fields[field]) ? take_axis : take_list)(text, &fields[field])) return false;
  } while (take(text, ","));
  return take(text, ">");
}

bool qv_read_fields(MlirOperation op, const char *name, const char *kind, qv_list *fields,
                    size_t count) {
  reader text = text_of(op, name);
  if (!text.at) return qv_fail(op, "a %s needs '%s = #stablehlo.%s<...>'", kind, name, kind);
  if (!take(&text, kind) || !take(&text, "<") || !take_fields(&text, fields, count))
    return qv_fail(op, "cannot read '%s' at '%.*s'", name, (int)(text.end - text.at), text.at);
  for (size_t i = 0; i < count; i++)
    if (is_number(&fields[i])) fields[i].count = 1;
  return true;
}

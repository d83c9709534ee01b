/* A list of passes as text, in which ours stand among MLIR's. */
#include "passes/pipeline.h"

#include "support/upstream.h"

#include <ctype.h>

static MlirStringRef trimmed(const char *start, const char *end) {
  while (start < end && isspace((unsigned char)*start)) start++;
  while (start < end && isspace((unsigned char)end[-1])) end--;
  return mlirStringRefCreate(start, (size_t)(end - start));
}

typedef struct place {
  MlirOpPassManager module;
  bool is_in_function;
  MlirStringRef *unknown;
} place;

static bool add_list(place where, MlirStringRef list);

/* Whether `element` is anchor(list). */
static bool match_nested(MlirStringRef element, const char *anchor, MlirStringRef *out_list) {
  size_t length = strlen(anchor);
  const char *end = element.data + element.length;
  if (element.length < length + 2 || memcmp(element.data, anchor, length) != 0 ||
      element.data[length] != '(' || end[-1] != ')')
    return false;
  *out_list = trimmed(element.data + length + 1, end - 1);
  return true;
}

static bool add_upstream(place where, MlirStringRef element) {
  MlirOpPassManager manager =
      where.is_in_function ? mlirOpPassManagerGetNestedUnder(where.module, qv_ref("func.func"))
                           : where.module;
  return qv_add_upstream(manager, element);
}

/* The C API cannot put our passes into MLIR's registry, so MLIR parses only what is not ours. Ours
 * visit every function anyway, so one that stands in func.func(...) runs on the module. */
static bool add_element(place where, MlirStringRef element) {
  MlirStringRef list;
  if (!where.is_in_function && match_nested(element, "builtin.module", &list))
    return add_list(where, list);
  if (!where.is_in_function && match_nested(element, "func.func", &list))
    return add_list((place){where.module, true, where.unknown}, list);
  if (!element.length || qv_pipeline_add(where.module, element) || add_upstream(where, element))
    return true;
  *where.unknown = element;
  return false;
}

static bool add_list(place where, MlirStringRef list) {
  const char *start = list.data;
  const char *end = list.data + list.length;
  int depth = 0;
  for (const char *c = start; c < end; c++) {
    depth += (*c == '(' || *c == '{') - (*c == ')' || *c == '}');
    if (*c != ',' || depth) continue;
    if (!add_element(where, trimmed(start, c))) return false;
    start = c + 1;
  }
  return add_element(where, trimmed(start, end));
}

bool qv_pipeline_add_text(MlirOpPassManager manager, const char *text, MlirStringRef *out_unknown) {
  return add_list((place){manager, false, out_unknown}, qv_ref(text));
}

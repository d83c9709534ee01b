#include "schedule.h"

#include "mlir-c/Transforms.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* Upstream passes that keep the qv dialect's rules. */
static const struct {
  qv_pass pass;
  void (*register_pass)(void);
} upstream[] = {
    {{"canonicalize", "MLIR's canonicalizer", NULL}, mlirRegisterTransformsCanonicalizer},
    {{"cse", "MLIR's elimination of common subexpressions", NULL}, mlirRegisterTransformsCSE},
    {{"symbol-dce", "MLIR's removal of unused functions", NULL}, mlirRegisterTransformsSymbolDCE},
};
enum { UPSTREAM_COUNT = sizeof upstream / sizeof *upstream };

bool qopt_describe_pass(size_t index, qv_pass *out_pass) {
  size_t own = 0;
  while (qv_pipeline_pass(own)) own++;
  if (index < own)
    *out_pass = *qv_pipeline_pass(index);
  else if (index == own)
    *out_pass = (qv_pass){QV_PIPELINE_NAME, "All of the above, in order", NULL};
  else if (index <= own + UPSTREAM_COUNT)
    *out_pass = upstream[index - own - 1].pass;
  else
    return false;
  return true;
}

static MlirStringRef trimmed(const char *start, const char *end) {
  while (start < end && isspace((unsigned char)*start)) start++;
  while (start < end && isspace((unsigned char)end[-1])) end--;
  return mlirStringRefCreate(start, (size_t)(end - start));
}

static void ignore(MlirStringRef text, void *user) {
  (void)text;
  (void)user;
}

typedef struct place {
  MlirOpPassManager module;
  bool is_in_function;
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
  MlirOpPassManager manager = where.is_in_function
                                  ? mlirOpPassManagerGetNestedUnder(
                                        where.module, mlirStringRefCreateFromCString("func.func"))
                                  : where.module;
  return mlirLogicalResultIsSuccess(mlirOpPassManagerAddPipeline(manager, element, ignore, NULL));
}

/* The C API cannot put our passes into MLIR's registry, so MLIR parses only what is not ours. Ours
 * visit every function anyway, so one that stands in func.func(...) runs on the module. */
static bool add_element(place where, MlirStringRef element) {
  MlirStringRef list;
  if (!where.is_in_function && match_nested(element, "builtin.module", &list))
    return add_list(where, list);
  if (!where.is_in_function && match_nested(element, "func.func", &list))
    return add_list((place){where.module, true}, list);
  if (!element.length || qv_pipeline_add(where.module, element) || add_upstream(where, element))
    return true;
  fprintf(stderr, "qopt: error: '%.*s' is not a pass or a pipeline; %s\n", (int)element.length,
          element.data,
          memmem(element.data, element.length, "(qv-", 4)
              ? "the qv passes stand in builtin.module(...) or func.func(...)"
              : "--list-passes names them");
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

MlirPassManager qopt_schedule(MlirContext context, const qopt_options *options,
                              MlirOpPrintingFlags flags) {
  for (size_t i = 0; i < UPSTREAM_COUNT; i++) upstream[i].register_pass();
  MlirPassManager manager =
      mlirPassManagerCreateOnOperation(context, mlirStringRefCreateFromCString("builtin.module"));
  for (size_t i = 0; i < options->step_count; i++) {
    if (add_list((place){.module = mlirPassManagerGetAsOpPassManager(manager)},
                 mlirStringRefCreateFromCString(options->steps[i])))
      continue;
    mlirPassManagerDestroy(manager);
    return (MlirPassManager){0};
  }
  if (options->print_before_all || options->print_after_all)
    mlirPassManagerEnableIRPrinting(manager, options->print_before_all, options->print_after_all,
                                    false, false, false, flags, mlirStringRefCreate("", 0));
  if (options->timing) mlirPassManagerEnableTiming(manager);
  return manager;
}

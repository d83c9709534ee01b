#include "call/signature.h"

#include "base/say.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

qv_phrase qv_phrase_array(const char *dtype, size_t rank, const int64_t *shape) {
  qv_prose text = {0};
  qv_prose_add(&text, "%s", dtype);
  for (size_t i = 0; i < rank; i++) {
    qv_prose_add(&text, i ? ", " : "[");
    qv_prose_add(&text, shape[i] < 0 ? "?" : "%" PRId64, shape[i]);
  }
  if (rank) qv_prose_add(&text, "]");
  qv_phrase phrase;
  int most = (int)(sizeof phrase.text - sizeof "...]");
  (void)snprintf(phrase.text, sizeof phrase.text, "%.*s%s", most, text.text,
                 text.length > (size_t)most ? "...]" : "");
  free(text.text);
  return phrase;
}

qv_phrase qv_phrase_type(const qv_array_type *type) {
  return qv_phrase_array(qv_dtype_name(type->dtype), type->rank, type->shape);
}

static void add_list(qv_prose *text, const char *title, const qv_array_type *types, size_t count) {
  qv_prose_add(text, "%s: %zu\n", title, count);
  for (size_t i = 0; i < count; i++)
    qv_prose_add(text, "%5zu  %s\n", i + 1, qv_phrase_type(&types[i]).text);
}

void qv_signature_describe(qv_prose *text, const qv_function_info *function) {
  qv_prose_add(text, "function: %s\n", qv_phrase_text(function->name).text);
  add_list(text, "arguments", function->arguments, function->argument_count);
  add_list(text, "results", function->results, function->result_count);
}

/* "'f' takes 2 arguments, float64[3] and int64" */
static qv_prose describe_list(const char *name, const char *verb, const char *noun,
                              const qv_array_type *types, size_t count) {
  qv_prose text = {0};
  qv_prose_add(&text, "'%s' %s %s%s", qv_phrase_text(name).text, verb,
               qv_phrase_count(count, noun).text, count ? " (" : "");
  for (size_t i = 0; i < count; i++)
    qv_prose_add_item(&text, i, count, qv_phrase_type(&types[i]).text);
  if (count) qv_prose_add(&text, ")");
  return text;
}

bool qv_signature_check(const qv_function_info *function, const qv_command *command,
                        qv_diagnostic_sink sink) {
  qv_prose text;
  if (command->argument_count != function->argument_count) {
    text = describe_list(function->name, "takes", "argument", function->arguments,
                         function->argument_count);
    qv_prose_add(&text, ", but the command has %zu --arg", command->argument_count);
  } else if (command->output_count && command->output_count != function->result_count) {
    text =
        describe_list(function->name, "has", "result", function->results, function->result_count);
    qv_prose_add(&text, ", but the command has %zu -o", command->output_count);
    if (command->output_count < function->result_count)
      qv_prose_add(&text, "; -o /dev/null discards a result");
  } else {
    return true;
  }
  /* The place would bring its source line, which in exported IR is long and says no more. */
  qv_say(sink, QV_SEVERITY_ERROR, qv_spot_file(command->program), "%s", text.text);
  free(text.text);
  return false;
}

#include "input/gradient_inputs.h"

#include "base/heap.h"
#include "base/prose.h"
#include "base/say.h"

#include <stdlib.h>
#include <string.h>

typedef struct choice {
  const qv_inputs *inputs;
  qv_diagnostic_sink sink;
  bool *is_named; /* for each input */
  size_t last;
  bool is_out_of_order;
} choice;

/* The comma of "w[0,1]" is part of the name. The caller frees it. */
static char *take_name(const char **rest) {
  const char *start = *rest + strspn(*rest, " "), *end = start;
  for (bool in_brackets = false; *end && (in_brackets || *end != ','); end++)
    if (*end == '[' || *end == ']') in_brackets = *end == '[';
  *rest = *end ? end + 1 : NULL;
  while (end > start && end[-1] == ' ') end--;
  return qv_heap_text(start, (size_t)(end - start));
}

static bool choose(choice *c, const char *name) {
  qv_input_list named = qv_inputs_find_all(c->inputs, name);
  bool ok = named.count > 0;
  if (!ok) {
    qv_prose message = {0};
    qv_inputs_describe_unknown(c->inputs, name, &message);
    qv_say(c->sink, QV_SEVERITY_ERROR, QV_NOWHERE, "--grad: %s", message.text);
    free(message.text);
  }
  for (size_t i = 0; ok && i < named.count; i++) {
    size_t input = named.inputs[i];
    ok = !c->is_named[input] || QV_SAY_ERROR(c->sink, QV_NOWHERE, "--grad: '%s' is listed twice",
                                             c->inputs->list[input].name);
    c->is_named[input] = true;
    c->is_out_of_order |= input < c->last;
    c->last = input;
  }
  free(named.inputs);
  return ok;
}

size_t qv_gradient_inputs_find(const qv_inputs *inputs, const char *names, uint32_t *out_inputs,
                               qv_diagnostic_sink sink) {
  if (inputs->count == 0)
    return QV_SAY_ERROR(sink, QV_NOWHERE,
                        "--grad: the circuit has no inputs; declare an angle as 'input float a;'");
  choice c = {.inputs = inputs, .sink = sink};
  c.is_named = qv_heap_zeroed(inputs->count, sizeof *c.is_named);
  bool ok = true;
  for (const char *rest = names; ok && rest;) {
    char *name = take_name(&rest);
    ok = choose(&c, name);
    free(name);
  }
  size_t count = 0;
  for (uint32_t i = 0; ok && i < inputs->count; i++)
    if (!names || c.is_named[i]) out_inputs[count++] = i;
  if (ok && c.is_out_of_order)
    qv_say(sink, QV_SEVERITY_WARNING, QV_NOWHERE,
           "--grad: the derivatives come in declaration order, with '%s' first",
           inputs->list[out_inputs[0]].name);
  free(c.is_named);
  return count;
}

#include "input/inputs.h"

#include "base/heap.h"
#include "base/prose.h"
#include "base/spelling.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

/* The spellings of one name share a key. The keys are sorted. */
struct qv_input_key {
  char *text;
  size_t input;
};

static char *normalise(const char *name, size_t length) {
  uint8_t *normal = NULL;
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): the options are bit flags
  utf8proc_option_t nfkc = UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_IGNORE;
  if (utf8proc_map((const uint8_t *)name, (ptrdiff_t)length, &normal, nfkc) >= 0)
    return (char *)normal;
  /* What is not UTF-8 is most likely Latin-1, as a spreadsheet on Windows saves it. */
  uint8_t *utf8 = qv_heap_zeroed(length + 1, 2);
  ptrdiff_t size = 0;
  for (size_t i = 0; i < length; i++) size += utf8proc_encode_char((uint8_t)name[i], utf8 + size);
  if (utf8proc_map(utf8, size, &normal, nfkc) < 0) return (char *)utf8;
  free(utf8);
  return (char *)normal;
}

/* Qiskit's spelling is the key: "w[0][1]", "w[0, 1]" and "_w_0__1_" have the same. */
static char *make_key(const char *name, size_t length) {
  char *normal = normalise(name, length);
  if (!strchr(normal, '[')) return normal;
  char *key = qv_heap_zeroed(strlen(normal) + 1, 2);
  char *out = key;
  *out++ = '_';
  for (const char *at = normal; *at; at++) {
    if (*at == ',') *out++ = '_';
    if (*at != ' ') *out++ = (char)(strchr("[],", *at) ? '_' : *at);
  }
  free(normal);
  return key;
}

static int compare_keys(const void *a, const void *b) {
  return strcmp(((const qv_input_key *)a)->text, ((const qv_input_key *)b)->text);
}

qv_inputs qv_inputs_create(const qv_input *list, size_t count) {
  qv_input_key *keys = qv_heap_zeroed(count, sizeof *keys);
  for (size_t i = 0; i < count; i++)
    keys[i] = (qv_input_key){make_key(list[i].name, strlen(list[i].name)), i};
  qsort(keys, count, sizeof *keys, compare_keys);
  return (qv_inputs){list, count, keys};
}

void qv_inputs_destroy(qv_inputs *inputs) {
  for (size_t i = 0; i < inputs->count; i++) free(inputs->keys[i].text);
  free(inputs->keys);
  *inputs = (qv_inputs){0};
}

size_t qv_inputs_find(const qv_inputs *inputs, const char *name, size_t length) {
  qv_input_key wanted = {.text = make_key(name, length)};
  const qv_input_key *first =
      bsearch(&wanted, inputs->keys, inputs->count, sizeof wanted, compare_keys);
  free(wanted.text);
  if (!first) return QV_NO_INPUT;
  while (first > inputs->keys && compare_keys(first - 1, first) == 0) first--;
  const qv_input_key *key = first;
  for (; key < inputs->keys + inputs->count && compare_keys(key, first) == 0; key++) {
    const char *declared = inputs->list[key->input].name;
    if (strlen(declared) == length && memcmp(declared, name, length) == 0) return key->input;
  }
  return key == first + 1 ? first->input : QV_NO_INPUT;
}

/* False if `name`, with up to `rank` more indices after it, names nothing. */
static bool collect(const qv_inputs *inputs, const char *name, int rank, qv_input_list *list) {
  size_t input = qv_inputs_find(inputs, name, strlen(name));
  if (input != QV_NO_INPUT) {
    list->inputs = qv_heap_reserve(list->inputs, &list->capacity, list->count + 1, sizeof input);
    list->inputs[list->count++] = input;
    return true;
  }
  size_t before = list->count;
  bool goes_on = rank > 0;
  for (size_t index = 0; goes_on; index++) {
    qv_prose element = {0};
    qv_prose_add(&element, "%s[%zu]", name, index);
    goes_on = collect(inputs, element.text, rank - 1, list);
    list->is_array |= goes_on;
    free(element.text);
  }
  return list->count > before;
}

qv_input_list qv_inputs_find_all(const qv_inputs *inputs, const char *name) {
  enum { MAX_RANK = 7 }; /* OpenQASM's */
  qv_input_list list = {0};
  collect(inputs, name, MAX_RANK, &list);
  return list;
}

const char *qv_inputs_suggest(const qv_inputs *inputs, const char *name) {
  qv_spelling spelling = {.typed = name};
  for (size_t i = 0; i < inputs->count; i++) qv_spelling_offer(&spelling, inputs->list[i].name);
  return spelling.best;
}

void qv_inputs_describe_unknown(const qv_inputs *inputs, const char *name, qv_prose *message) {
  const char *guess = qv_inputs_suggest(inputs, name);
  qv_prose_add(message, "unknown input '%s'; ", qv_phrase_text(name).text);
  if (guess) {
    qv_prose_add(message, "did you mean '%s'?", guess);
    return;
  }
  qv_prose_add(message, "the circuit has %s", inputs->count ? "" : "none");
  for (size_t i = 0; i < inputs->count; i++)
    qv_prose_add_item(message, i, inputs->count, inputs->list[i].name);
}

const char *qv_input_requirement(const qv_input *input, double value) {
  if (!isfinite(value)) return "a finite number";
  if (qv_input_is_real(input)) return NULL;
  if (input->type == QV_INPUT_BOOL)
    return value == 0 || value == 1 ? NULL : "0, 1, true or false, since it is a bool";
  if (input->type == QV_INPUT_UINT && (value < 0 || value != trunc(value)))
    return "a whole number from 0 up, since it is a uint";
  if (value != trunc(value)) return "a whole number, since it is an int";
  double count = input->width ? exp2(input->width) : INFINITY;
  if (input->type == QV_INPUT_UINT && value >= count) return "below 2^n, since it is a uint[n]";
  if (input->type == QV_INPUT_INT && (value < -count / 2 || value >= count / 2))
    return "from -2^(n-1) to below 2^(n-1), since it is an int[n]";
  return fabs(value) < 0x1p53 ? NULL : "below 2^53 in size, to be exact";
}

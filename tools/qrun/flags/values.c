#include "flags/values.h"

#include "base/decimal.h"
#include "base/formula.h"
#include "base/heap.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_THREADS = 4096 };

typedef struct span {
  const char *text;
  size_t length;
} span;

static span trim(span s) {
  for (; s.length && s.text[0] == ' '; s.length--) s.text++;
  while (s.length && s.text[s.length - 1] == ' ') s.length--;
  return s;
}

static span whole(const char *text) { return trim((span){text, strlen(text)}); }

static size_t count_parts(span s, char separator) {
  size_t count = 1;
  for (size_t i = 0; i < s.length; i++) count += s.text[i] == separator;
  return count;
}

static span take_part(span *rest, char separator) {
  span part = {rest->text, 0};
  while (part.length < rest->length && part.text[part.length] != separator) part.length++;
  size_t taken = part.length + (part.length < rest->length);
  *rest = (span){rest->text + taken, rest->length - taken};
  return trim(part);
}

static bool is_word(span s, const char *word) {
  return s.length == strlen(word) && strncasecmp(s.text, word, s.length) == 0;
}

static bool read_real(span s, double *out_value) {
  qv_formula formula;
  if (!qv_formula_evaluate(s.text, s.length, &formula)) return false;
  *out_value = formula.value;
  return true;
}

/* Takes 1e6 too. */
static bool read_whole_number(span s, double least, double most, uint64_t *out_number) {
  double value = 0;
  if (qv_decimal_read(s.text, s.text + s.length, &value) != s.text + s.length) return false;
  if (!(value >= least && value <= most) || value != trunc(value)) return false;
  *out_number = (uint64_t)value;
  return true;
}

static bool take_name(span *rest, qv_source_flag *flag) {
  if (count_parts(*rest, '=') < 2) return false;
  span name = take_part(rest, '=');
  flag->name = qv_heap_text(name.text, name.length);
  *rest = trim(*rest);
  return name.length > 0;
}

const char *qv_flag_parse_set(const char *text, qv_source_flag *out_flag) {
  *out_flag = (qv_source_flag){.kind = QV_SOURCE_SET, .argument = text};
  span rest = whole(text);
  if (!take_name(&rest, out_flag)) return "expected NAME=VALUE, such as gamma=0.5";
  if (count_parts(rest, '=') > 1) return "each input takes a --set of its own";
  if (rest.length >= 2 && rest.text[0] == '[' && rest.text[rest.length - 1] == ']')
    rest = (span){rest.text + 1, rest.length - 2};
  out_flag->value_count = count_parts(rest, ',');
  out_flag->values = qv_heap_zeroed(out_flag->value_count, sizeof(double));
  for (size_t i = 0; i < out_flag->value_count; i++) {
    span value = take_part(&rest, ',');
    if (is_word(value, "true") || is_word(value, "false")) {
      out_flag->values[i] = is_word(value, "true");
      out_flag->has_truth = true;
    } else if (!read_real(value, &out_flag->values[i])) {
      return "the value is not a number; write it like 0.25, -1e-3 or pi/2";
    }
  }
  return NULL;
}

const char *qv_flag_parse_sweep(const char *text, qv_source_flag *out_flag) {
  *out_flag = (qv_source_flag){.kind = QV_SOURCE_SWEEP, .argument = text};
  span rest = whole(text);
  qv_sweep *sweep = &out_flag->sweep;
  if (!take_name(&rest, out_flag) || count_parts(rest, ':') != 3)
    return "expected NAME=START:STOP:COUNT, such as gamma=0:pi:64";
  if (!read_real(take_part(&rest, ':'), &sweep->start))
    return "START is not a number; write it like 0.25, -1e-3 or pi/2";
  if (!read_real(take_part(&rest, ':'), &sweep->stop))
    return "STOP is not a number; write it like 0.25, -1e-3 or pi/2";
  if (!read_whole_number(trim(rest), 1, 0x1p53, &sweep->count))
    return "COUNT is the number of points, a whole number from 1 up";
  return NULL;
}

void qv_source_flag_destroy(qv_source_flag *flag) {
  free(flag->name);
  free(flag->values);
  *flag = (qv_source_flag){0};
}

const char *qv_source_flag_spelling(const qv_source_flag *flag) {
  if (flag->kind == QV_SOURCE_TABLE) return "--params";
  if (flag->kind == QV_SOURCE_STATES) return "--initial-state";
  return flag->kind == QV_SOURCE_SET ? "--set" : "--sweep";
}

double qv_sweep_value(const qv_sweep *sweep, uint64_t index) {
  if (index == 0) return sweep->start;
  if (index + 1 == sweep->count) return sweep->stop;
  /* A statement of its own, so that it is rounded and not fused with the sum. */
  double offset = (double)index * ((sweep->stop - sweep->start) / (double)(sweep->count - 1));
  return sweep->start + offset;
}

const char *qv_flag_parse_qubits(const char *text, uint32_t **out_qubits, size_t *out_count) {
  span rest = whole(text);
  *out_count = count_parts(rest, ',');
  uint32_t *qubits = *out_qubits = qv_heap_zeroed(*out_count, sizeof *qubits);
  for (size_t i = 0; i < *out_count; i++) {
    span part = take_part(&rest, ',');
    if (part.length && part.text[0] == '$') part = (span){part.text + 1, part.length - 1};
    uint64_t qubit = 0;
    if (!read_whole_number(part, 0, UINT32_MAX, &qubit))
      return "expected qubit numbers with commas between them, such as 0,2,5";
    qubits[i] = (uint32_t)qubit;
    for (size_t earlier = 0; earlier < i; earlier++)
      if (qubits[earlier] == qubit) return "a qubit is listed twice";
  }
  return NULL;
}

/* Three dots become one. */
static bool parse_bits(const char *text, char **out_bits) {
  char *bits = *out_bits = qv_heap_zeroed(strlen(text) + 1, 1);
  if (strncmp(text, "0b", 2) == 0) text += 2;
  for (; *text && strchr("01 _.", *text); text++) {
    if (*text == '.') {
      if (bits == *out_bits || strchr(*out_bits, '.') || strncmp(text, "...", 3) != 0) break;
      text += 2;
    }
    if (!strchr(" _", *text)) *bits++ = *text;
  }
  return !*text && bits != *out_bits;
}

const char *qv_flag_parse_outcome(const char *text, char **out_bits) {
  return parse_bits(text, out_bits) ? NULL : "expected a string of 0s and 1s, such as 0110";
}

const char *qv_flag_parse_amplitude(const char *text, char **out_bits) {
  return parse_bits(text, out_bits) ? NULL
                                    : "expected a 0 or 1 for each qubit, such as 0110 or 0...01";
}

const char *qv_flag_parse_method(const char *text, qv_method_kind *out_method) {
  static const char *const names[] = {[QV_METHOD_AUTO] = "auto",
                                      [QV_METHOD_STATEVECTOR] = "statevector",
                                      [QV_METHOD_TENSOR] = "tensor"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    *out_method = (qv_method_kind)i;
    if (strcasecmp(text, names[i]) == 0) return NULL;
  }
  return "expected auto, statevector or tensor";
}

const char *qv_flag_parse_bound(const char *text, double *out_bound) {
  if (read_real(whole(text), out_bound) && *out_bound >= 0 && *out_bound < 1) return NULL;
  return "expected an error bound below 1, relative to the size of the values, such as 1e-4";
}

const char *qv_flag_parse_seconds(const char *text, double *out_seconds) {
  if (read_real(whole(text), out_seconds) && *out_seconds > 0 && *out_seconds <= 1e6) return NULL;
  return "expected seconds, above 0 and up to a million";
}

const char *qv_flag_parse_part(const char *text, uint64_t *out_index, uint64_t *out_count) {
  span rest = whole(text);
  if (count_parts(rest, '/') != 2 ||
      !read_whole_number(take_part(&rest, '/'), 0, 0x1p53, out_index) ||
      !read_whole_number(trim(rest), 1, 0x1p53, out_count))
    return "expected INDEX/COUNT, such as 0/64";
  if (*out_count & (*out_count - 1)) return "COUNT must be a power of two";
  return *out_index < *out_count ? NULL : "INDEX counts from 0, and must be below COUNT";
}

const char *qv_flag_parse_shots(const char *text, uint64_t *out_shots) {
  if (read_whole_number(whole(text), 1, 0x1p53, out_shots)) return NULL;
  return "expected a whole number from 1 to 2^53; without --shots, results are exact";
}

const char *qv_flag_parse_seed(const char *text, uint64_t *out_seed) {
  span digits = whole(text);
  bool is_hex = strncasecmp(digits.text, "0x", 2) == 0;
  char *end = NULL;
  errno = 0;
  *out_seed = strtoull(digits.text, &end, is_hex ? 16 : 10);
  if (isdigit((unsigned char)*digits.text) && end == digits.text + digits.length && !errno)
    return NULL;
  return "expected a whole number from 0 to 2^64 - 1";
}

const char *qv_flag_parse_size(const char *text, uint64_t *out_bytes) {
  static const char units[] = "KMGTP";
  const char *fault = "expected a size such as 512M or 8G";
  double bytes = 0;
  const char *unit = qv_decimal_read(text, text + strlen(text), &bytes);
  if (!unit) return fault;
  unit += strspn(unit, " ");
  const char *prefix = *unit ? strchr(units, toupper((unsigned char)*unit)) : NULL;
  if (prefix) {
    bytes = ldexp(bytes, 10 * (int)(prefix - units + 1));
    unit += unit[1] == 'i' ? 2 : 1;
  }
  if (*unit == 'B' || *unit == 'b') unit++;
  if (*unit || !(bytes >= 1 && bytes < 0x1p63)) return fault;
  *out_bytes = (uint64_t)bytes;
  return NULL;
}

const char *qv_flag_parse_threads(const char *text, uint32_t *out_threads) {
  uint64_t threads = 0;
  if (!read_whole_number(whole(text), 1, MAX_THREADS, &threads))
    return "expected a whole number from 1 to 4096";
  *out_threads = (uint32_t)threads;
  return NULL;
}

static const char *parse_gpus(span rest, uint64_t *out_gpus) {
  for (size_t left = count_parts(rest, ','); left > 0; left--) {
    span part = take_part(&rest, ',');
    if (part.length > 5 && strncasecmp(part.text, "cuda:", 5) == 0)
      part = (span){part.text + 5, part.length - 5};
    uint64_t number = 0;
    if (!read_whole_number(part, 0, 63, &number))
      return "expected GPU numbers from 0 to 63, such as cuda:1 or cuda:0,2, or cuda:all";
    if (*out_gpus >> number & 1) return "a GPU is listed twice";
    *out_gpus |= (uint64_t)1 << number;
  }
  return NULL;
}

const char *qv_flag_parse_device(const char *text, qv_device *out_device, uint64_t *out_gpus) {
  *out_gpus = 0;
  *out_device = QV_DEVICE_CUDA;
  if (strcasecmp(text, "auto") == 0)
    *out_device = QV_DEVICE_AUTO;
  else if (strcasecmp(text, "cpu") == 0)
    *out_device = QV_DEVICE_CPU;
  else if (strcasecmp(text, "cuda:all") == 0)
    *out_gpus = QV_ALL_GPUS;
  else if (strncasecmp(text, "cuda:", 5) == 0)
    return parse_gpus(whole(text + 5), out_gpus);
  else if (strcasecmp(text, "cuda") != 0)
    return "expected auto, cpu or cuda, or GPUs by number, such as cuda:0,2";
  return NULL;
}

#include "run/selection.h"

#include "base/heap.h"
#include "base/prose.h"
#include "base/say.h"
#include "input/gradient_inputs.h"
#include "input/observable.h"
#include "input/qubits.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Their amplitudes are parameters of the program, which has fewer than 2^32. */
enum { MAX_PREPARED_QUBITS = 30 };

enum { MAX_SHOTS_TO_COUNT = 1 << 22 };

static char *element_name(const qv_register *owner, uint32_t offset) {
  qv_prose name = {0};
  qv_prose_add(&name, "%s", owner->name);
  if (owner->indexed) qv_prose_add(&name, "[%" PRIu32 "]", offset);
  return name.text;
}

char *qv_registers_element_name(const qv_register *registers, uint32_t index) {
  for (; index >= registers->size; registers++) index -= registers->size;
  return element_name(registers, index);
}

static bool succeeded(qv_status status, qv_diagnostic_sink sink) {
  return qv_say_status(sink, QV_NOWHERE, status);
}

/* `qubits` is NULL for all. */
static void name_qubits(qv_selection *selection, const qv_lowered *circuit, const uint32_t *qubits,
                        size_t count) {
  selection->is_of_qubits = true;
  selection->bit_names = (char **)qv_heap_zeroed(count, sizeof(char *));
  for (size_t i = 0; qubits && i < count; i++)
    selection->bit_names[selection->bit_count++] =
        qv_registers_element_name(circuit->qubit_registers, qubits[i]);
  for (size_t r = 0; !qubits && r < circuit->qubit_register_count; r++)
    for (uint32_t i = 0; i < circuit->qubit_registers[r].size; i++)
      selection->bit_names[selection->bit_count++] = element_name(&circuit->qubit_registers[r], i);
}

static size_t count_written(const qv_program *program, uint32_t first, uint32_t count) {
  size_t written = 0;
  for (uint32_t i = 0; i < count; i++) written += qv_program_writes_bit(program, first + i);
  return written;
}

static void warn_of_unwritten_bits(const qv_program *program, const qv_register *bits,
                                   uint32_t first, bool is_of_qubits, qv_diagnostic_sink sink) {
  size_t unwritten = bits->size - count_written(program, first, bits->size);
  if (unwritten == 0) return;
  qv_prose names = {0};
  bool is_whole = unwritten == bits->size;
  if (is_whole) qv_prose_add(&names, "'%s'", bits->name);
  for (uint32_t i = 0, listed = 0; !is_whole && i < bits->size; i++) {
    if (qv_program_writes_bit(program, first + i)) continue;
    char *name = element_name(bits, i);
    qv_prose_add_item(&names, listed++, unwritten, name);
    free(name);
  }
  qv_say(sink, QV_SEVERITY_WARNING, qv_spot_at(bits->location),
         "%s %s never written, and left out of the result%s", names.text,
         is_whole || unwritten == 1 ? "is" : "are",
         is_of_qubits ? "; with nothing measured, that is over all qubits" : "");
  free(names.text);
}

static void select_default_bits(qv_selection *selection, const qv_lowered *circuit,
                                qv_diagnostic_sink sink) {
  const qv_program *program = circuit->program;
  size_t written = count_written(program, 0, qv_program_bit_count(program));
  bool of_qubits = written == 0;
  if (of_qubits) {
    name_qubits(selection, circuit, NULL, qv_program_qubit_count(program));
  } else {
    selection->bit_names = (char **)qv_heap_zeroed(written, sizeof(char *));
  }
  uint32_t first = 0;
  for (size_t r = 0; r < circuit->bit_register_count; r++) {
    const qv_register *bits = &circuit->bit_registers[r];
    warn_of_unwritten_bits(program, bits, first, of_qubits, sink);
    for (uint32_t i = 0; i < bits->size; i++)
      if (qv_program_writes_bit(program, first + i))
        selection->bit_names[selection->bit_count++] = element_name(bits, i);
    first += bits->size;
  }
}

/* Qiskit prints every declared bit, and those that nothing writes as 0. Drops them from `digits`.
 */
static bool drop_unwritten_bits(char *digits, const qv_lowered *circuit, qv_diagnostic_sink sink) {
  qv_phrase typed = qv_phrase_text(digits);
  char *out = digits;
  for (uint32_t bit = qv_program_bit_count(circuit->program); bit-- > 0; digits++) {
    if (qv_program_writes_bit(circuit->program, bit)) {
      *out++ = *digits;
    } else if (*digits == '1') {
      char *name = qv_registers_element_name(circuit->bit_registers, bit);
      qv_say(sink, QV_SEVERITY_ERROR, QV_NOWHERE,
             "--outcome %s has a 1 for %s, which is never written", typed.text, name);
      free(name);
      return false;
    }
  }
  *out = '\0';
  return true;
}

/* `digits` is the last of the selection's outcomes. */
static bool is_new(const qv_selection *selection, const char *digits, const char *flag,
                   qv_diagnostic_sink sink) {
  for (char **earlier = selection->outcomes; *earlier != digits; earlier++)
    if (strcmp(*earlier, digits) == 0)
      return QV_SAY_ERROR(sink, QV_NOWHERE, "%s %s is listed twice", flag,
                          qv_phrase_text(digits).text);
  return true;
}

/* A dot repeats the digit before it, until there are `count`. */
static char *fill_up(const char *typed, size_t count) {
  const char *dot = strchr(typed, '.');
  if (!dot) return qv_heap_text(typed, strlen(typed));
  size_t head = (size_t)(dot - typed), tail = strlen(dot + 1);
  if (count < head + tail) count = head + tail;
  char *digits = memset(qv_heap_zeroed(count + 1, 1), dot[-1], count);
  memcpy(digits, typed, head);
  memcpy(digits + count - tail, dot + 1, tail);
  return digits;
}

static bool add_outcome(qv_selection *selection, const char *typed, const qv_lowered *circuit,
                        qv_diagnostic_sink sink) {
  size_t count = selection->bit_count;
  char *digits = selection->outcomes[selection->outcome_count++] = fill_up(typed, count);
  size_t length = strlen(digits);
  if (length != count) {
    if (selection->is_of_qubits || length != qv_program_bit_count(circuit->program))
      return QV_SAY_ERROR(sink, QV_NOWHERE,
                          "--outcome %s has %s, but the result has %zu; --describe lists them",
                          qv_phrase_text(digits).text, qv_phrase_count(length, "bit").text, count);
    if (!drop_unwritten_bits(digits, circuit, sink)) return false;
  }
  return is_new(selection, digits, "--outcome", sink);
}

static bool request_outcome(qv_selection *selection, const char *digits, qv_diagnostic_sink sink) {
  size_t count = strlen(digits);
  bool *bits = qv_heap_zeroed(count, sizeof *bits);
  for (size_t i = 0; i < count; i++) bits[i] = digits[count - 1 - i] == '1';
  bool ok = succeeded((selection->quantity == QV_QUANTITY_AMPLITUDES
                           ? qv_request_add_amplitude
                           : qv_request_add_outcome)(selection->request, bits, count),
                      sink);
  free(bits);
  return ok;
}

static void reverse(char **names, size_t count) {
  for (size_t i = 0; i < count / 2; i++) {
    char *name = names[i];
    names[i] = names[count - 1 - i];
    names[count - 1 - i] = name;
  }
}

/* Counts are those of the shots that an array would hold, unless these are very many. Then the
 * runtime draws frequencies, which need no room for each shot, but f64 to give the counts back. */
static bool counts_by_frequencies(const qv_command *command, size_t bit_count) {
  bool keeps_shots = command->outputs[0].format == QV_FORMAT_NPY && !command->outcome_count;
  return !keeps_shots && command->shots > MAX_SHOTS_TO_COUNT && bit_count < 64 &&
         command->shots >> bit_count && command->precision == QV_PRECISION_F64;
}

static bool request_bits(qv_selection *selection, const qv_command *command, const uint32_t *qubits,
                         qv_diagnostic_sink sink) {
  qv_request *request = selection->request;
  size_t count = command->qubit_count;
  if (command->shots && counts_by_frequencies(command, selection->bit_count)) {
    selection->quantity = QV_QUANTITY_FREQUENCIES;
    return succeeded(qv_request_add_probs(request, qubits, count), sink);
  }
  if (command->shots) {
    selection->quantity = QV_QUANTITY_SAMPLES;
    return succeeded(qv_request_add_samples(request, qubits, count), sink);
  }
  bool ok = !qubits || succeeded(qv_request_set_qubits(request, qubits, count), sink);
  for (size_t i = 0; ok && i < selection->outcome_count; i++)
    ok = request_outcome(selection, selection->outcomes[i], sink);
  return ok;
}

static bool select_outcomes(qv_selection *selection, const qv_command *command,
                            const qv_lowered *circuit, qv_diagnostic_sink sink) {
  uint32_t *qubits = NULL;
  if (command->qubits) {
    qubits = qv_qubits_find(circuit, command->qubits, command->qubit_count, QV_BIT_ORDER_LSB,
                            "--qubits", sink);
    if (!qubits) return false;
    name_qubits(selection, circuit, qubits, command->qubit_count);
  } else {
    select_default_bits(selection, circuit, sink);
  }
  selection->outcomes = (char **)qv_heap_zeroed(command->outcome_count, sizeof(char *));
  bool ok = true;
  for (size_t i = 0; ok && i < command->outcome_count; i++)
    ok = add_outcome(selection, command->outcomes[i], circuit, sink);
  ok = ok && request_bits(selection, command, qubits, sink);
  free(qubits);
  if (ok && command->bit_order == QV_BIT_ORDER_MSB && command->outcome_count)
    qv_say(sink, QV_SEVERITY_WARNING, QV_NOWHERE,
           "--bit-order does not apply to --outcome, whose first bit is always the rightmost");
  return ok;
}

static bool add_amplitude(qv_selection *selection, const char *typed, qv_diagnostic_sink sink) {
  size_t count = selection->bit_count;
  char *digits = selection->outcomes[selection->outcome_count++] = fill_up(typed, count);
  size_t length = strlen(digits);
  if (length != count)
    return QV_SAY_ERROR(sink, QV_NOWHERE,
                        "--amplitude has %s, but the circuit has %s; 0...01 fills up with 0s",
                        qv_phrase_count(length, "bit").text, qv_phrase_count(count, "qubit").text);
  return is_new(selection, digits, "--amplitude", sink) && request_outcome(selection, digits, sink);
}

static bool select_amplitudes(qv_selection *selection, const qv_command *command,
                              const qv_lowered *circuit, qv_diagnostic_sink sink) {
  selection->quantity = QV_QUANTITY_AMPLITUDES;
  name_qubits(selection, circuit, NULL, qv_program_qubit_count(circuit->program));
  if (command->wants_state) return succeeded(qv_request_add_state(selection->request), sink);
  selection->outcomes = (char **)qv_heap_zeroed(command->amplitude_count, sizeof(char *));
  for (size_t i = 0; i < command->amplitude_count; i++)
    if (!add_amplitude(selection, command->amplitudes[i], sink)) return false;
  return true;
}

/* An observable that is listed again gets a number, since the names are keys. */
static void name_observable(qv_selection *selection, qv_observable_flag flag) {
  qv_prose name = {0};
  qv_prose_add(&name, "%s(", flag.is_variance ? "variance" : "expval");
  qv_prose_add_plain(&name, flag.argument);
  qv_prose_add(&name, ")");
  size_t earlier = 0;
  for (size_t i = 0; i < selection->observable_count; i++)
    earlier += strncmp(selection->observables[i], name.text, name.length) == 0;
  if (earlier) qv_prose_add(&name, ".%zu", earlier);
  selection->observables[selection->observable_count++] = name.text;
}

static bool select_result(qv_selection *selection, const qv_command *command,
                          const qv_lowered *circuit, qv_diagnostic_sink sink) {
  if (command->wants_state || command->amplitude_count)
    return select_amplitudes(selection, command, circuit, sink);
  if (!command->observable_count) return select_outcomes(selection, command, circuit, sink);
  selection->quantity = QV_QUANTITY_OBSERVABLES;
  selection->observables = (char **)qv_heap_zeroed(command->observable_count, sizeof(char *));
  for (size_t i = 0; i < command->observable_count; i++) {
    qv_observable_flag flag = command->observables[i];
    if (!qv_observable_request(selection->request, flag, circuit, command->bit_order, sink))
      return false;
    name_observable(selection, flag);
  }
  return true;
}

static bool select_gradient(qv_selection *selection, const qv_command *command,
                            const qv_lowered *circuit, qv_diagnostic_sink sink) {
  qv_inputs inputs = qv_inputs_create(circuit->inputs, circuit->input_count);
  uint32_t *chosen = selection->gradient_inputs = qv_heap_zeroed(inputs.count, sizeof *chosen);
  size_t count = qv_gradient_inputs_find(&inputs, command->gradient_names, chosen, sink);
  selection->gradient_count = count;
  qv_inputs_destroy(&inputs);
  return count && succeeded(qv_request_add_jacobian(selection->request, chosen, count), sink);
}

static bool prepare(qv_selection *selection, const qv_command *command, const qv_lowered *circuit,
                    qv_diagnostic_sink sink) {
  size_t count = selection->prepared_qubits = command->initial_qubits
                                                  ? command->initial_qubit_count
                                                  : qv_program_qubit_count(circuit->program);
  if (count > MAX_PREPARED_QUBITS)
    return QV_SAY_ERROR(sink, QV_NOWHERE,
                        "--initial-state takes at most %d qubits, not %zu; list the state's in "
                        "--initial-qubits",
                        MAX_PREPARED_QUBITS, count);
  uint32_t *qubits = qv_qubits_find(circuit, command->initial_qubits, count, command->bit_order,
                                    "--initial-qubits", sink);
  bool ok = qubits && succeeded(qv_program_copy_with_state(circuit->program, qubits, count,
                                                           &selection->prepared),
                                sink);
  free(qubits);
  return ok;
}

static bool choose_method(qv_request *request, const qv_command *command, qv_diagnostic_sink sink) {
  return succeeded(qv_request_set_method(request, command->method), sink) &&
         succeeded(qv_request_set_compression(request, command->compression), sink) &&
         succeeded(qv_request_set_search_time(request, command->search_seconds), sink) &&
         (!command->part_count ||
          succeeded(qv_request_set_part(request, command->part, command->part_count), sink));
}

/* A typical probability of n bits is 2^-n, and an amplitude is its root. */
static void warn_of_underflow(const qv_selection *selection, const qv_command *command,
                              qv_diagnostic_sink sink) {
  bool is_root = selection->quantity == QV_QUANTITY_AMPLITUDES;
  if (command->precision == QV_PRECISION_F32 && selection->outcome_count && !command->shots &&
      selection->bit_count >> is_root > -FLT_MIN_EXP)
    qv_say(sink, QV_SEVERITY_WARNING, QV_NOWHERE,
           "a typical %s of %zu bits is too small for f32, and comes out as 0; use --precision f64",
           is_root ? "amplitude" : "probability", selection->bit_count);
}

bool qv_selection_create(qv_selection *selection, const qv_command *command,
                         const qv_lowered *circuit, qv_diagnostic_sink sink) {
  *selection = (qv_selection){0};
  qv_bit_order order =
      command->outcome_count || command->amplitude_count ? QV_BIT_ORDER_LSB : command->bit_order;
  if (!succeeded(qv_request_create(&selection->request), sink) ||
      !succeeded(qv_request_set_precision(selection->request, command->precision), sink) ||
      !succeeded(qv_request_set_bit_order(selection->request, order), sink) ||
      !succeeded(qv_request_set_shots(selection->request, command->shots), sink) ||
      !choose_method(selection->request, command, sink) ||
      !select_result(selection, command, circuit, sink))
    return false;
  warn_of_underflow(selection, command, sink);
  if (order == QV_BIT_ORDER_LSB) reverse(selection->bit_names, selection->bit_count);
  return (!command->wants_gradient || select_gradient(selection, command, circuit, sink)) &&
         (!command->initial_state || prepare(selection, command, circuit, sink));
}

const char *qv_selection_advice(const qv_selection *selection) {
  if (selection->gradient_count) return "--grad=NAMES and --precision f32 need less";
  if (selection->quantity == QV_QUANTITY_PROBABILITIES)
    return "--qubits, --outcome and --precision f32 need less, and --shots holds no probabilities";
  if (selection->quantity == QV_QUANTITY_SAMPLES)
    return "fewer --shots, --qubits and --precision f32 need less";
  return "--precision f32 needs less";
}

void qv_selection_destroy(qv_selection *selection) {
  for (size_t i = 0; i < selection->bit_count; i++) free(selection->bit_names[i]);
  for (size_t i = 0; i < selection->outcome_count; i++) free(selection->outcomes[i]);
  for (size_t i = 0; i < selection->observable_count; i++) free(selection->observables[i]);
  free((void *)selection->observables);
  free(selection->gradient_inputs);
  qv_program_destroy(selection->prepared);
  free((void *)selection->bit_names);
  free((void *)selection->outcomes);
  qv_request_destroy(selection->request);
  *selection = (qv_selection){0};
}

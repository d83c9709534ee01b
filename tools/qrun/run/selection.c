#include "run/selection.h"

#include "base/heap.h"
#include "base/prose.h"
#include "base/say.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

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
  if (status == QV_OK) return true;
  qv_say(sink, QV_SEVERITY_ERROR, QV_NOWHERE, "%s", qv_status_message(status));
  qv_status_destroy(status);
  return false;
}

static bool find_qubit(const qv_lowered *circuit, uint32_t number, uint32_t *out_qubit,
                       qv_diagnostic_sink sink) {
  const qv_register *registers = circuit->qubit_registers;
  size_t count = circuit->qubit_register_count;
  if (count == 0 || registers[0].physical_number < 0) {
    *out_qubit = number;
    uint32_t qubits = qv_program_qubit_count(circuit->program);
    return number < qubits ||
           QV_SAY_ERROR(sink, count ? qv_spot_at(registers[count - 1].location) : QV_NOWHERE,
                        "--qubits: there is no qubit %" PRIu32
                        "; the circuit has %s, numbered from 0",
                        number, qv_phrase_count(qubits, "qubit").text);
  }
  for (*out_qubit = 0; *out_qubit < count; ++*out_qubit)
    if (registers[*out_qubit].physical_number == number) return true;
  qv_prose names = {0};
  for (size_t i = 0; i < count; i++) qv_prose_add_item(&names, i, count, registers[i].name);
  qv_say(sink, QV_SEVERITY_ERROR, QV_NOWHERE,
         "--qubits: there is no qubit $%" PRIu32 "; the circuit uses the physical qubits %s",
         number, names.text);
  free(names.text);
  return false;
}

static bool select_listed_qubits(qv_selection *selection, const qv_command *command,
                                 const qv_lowered *circuit, qv_diagnostic_sink sink) {
  size_t count = command->qubit_count;
  uint32_t *qubits = qv_heap_zeroed(count, sizeof *qubits);
  selection->is_of_qubits = true;
  selection->bit_names = (char **)qv_heap_zeroed(count, sizeof(char *));
  bool ok = true;
  for (size_t i = 0; ok && i < count; i++) {
    ok = find_qubit(circuit, command->qubits[i], &qubits[i], sink);
    if (ok)
      selection->bit_names[selection->bit_count++] =
          qv_registers_element_name(circuit->qubit_registers, qubits[i]);
  }
  ok = ok && succeeded(qv_request_set_qubits(selection->request, qubits, count), sink);
  free(qubits);
  return ok;
}

static size_t count_written(const qv_program *program, uint32_t first, uint32_t count) {
  size_t written = 0;
  for (uint32_t i = 0; i < count; i++) written += qv_program_bit_source(program, first + i) >= 0;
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
    if (qv_program_bit_source(program, first + i) >= 0) continue;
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
  bool of_qubits = selection->is_of_qubits = written == 0;
  selection->bit_names = (char **)qv_heap_zeroed(
      of_qubits ? qv_program_qubit_count(program) : written, sizeof(char *));
  for (size_t r = 0; of_qubits && r < circuit->qubit_register_count; r++)
    for (uint32_t i = 0; i < circuit->qubit_registers[r].size; i++)
      selection->bit_names[selection->bit_count++] = element_name(&circuit->qubit_registers[r], i);
  uint32_t first = 0;
  for (size_t r = 0; r < circuit->bit_register_count; r++) {
    const qv_register *bits = &circuit->bit_registers[r];
    warn_of_unwritten_bits(program, bits, first, of_qubits, sink);
    for (uint32_t i = 0; i < bits->size; i++)
      if (qv_program_bit_source(program, first + i) >= 0)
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
    if (qv_program_bit_source(circuit->program, bit) >= 0) {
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

static bool add_outcome(qv_selection *selection, const char *typed, const qv_lowered *circuit,
                        qv_diagnostic_sink sink) {
  size_t count = selection->bit_count;
  size_t length = strlen(typed);
  char *digits = selection->outcomes[selection->outcome_count++] = qv_heap_text(typed, length);
  if (length != count) {
    if (selection->is_of_qubits || length != qv_program_bit_count(circuit->program))
      return QV_SAY_ERROR(sink, QV_NOWHERE,
                          "--outcome %s has %s, but the result has %zu; --describe lists them",
                          qv_phrase_text(typed).text, qv_phrase_count(length, "bit").text, count);
    if (!drop_unwritten_bits(digits, circuit, sink)) return false;
  }
  for (char **earlier = selection->outcomes; *earlier != digits; earlier++)
    if (strcmp(*earlier, digits) == 0)
      return QV_SAY_ERROR(sink, QV_NOWHERE, "--outcome %s is listed twice",
                          qv_phrase_text(digits).text);
  bool *bits = qv_heap_zeroed(count, sizeof *bits);
  for (size_t i = 0; i < count; i++) bits[i] = digits[count - 1 - i] == '1';
  bool ok = succeeded(qv_request_add_outcome(selection->request, bits, count), sink);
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

bool qv_selection_create(qv_selection *selection, const qv_command *command,
                         const qv_lowered *circuit, qv_diagnostic_sink sink) {
  *selection = (qv_selection){0};
  if (!succeeded(qv_request_create(&selection->request), sink) ||
      !succeeded(qv_request_set_precision(selection->request, command->precision), sink) ||
      !succeeded(qv_request_set_bit_order(selection->request, command->bit_order), sink))
    return false;
  if (!command->qubits) {
    select_default_bits(selection, circuit, sink);
  } else if (!select_listed_qubits(selection, command, circuit, sink)) {
    return false;
  }
  selection->outcomes = (char **)qv_heap_zeroed(command->outcome_count, sizeof(char *));
  for (size_t i = 0; i < command->outcome_count; i++)
    if (!add_outcome(selection, command->outcomes[i], circuit, sink)) return false;
  bool is_msb = command->bit_order == QV_BIT_ORDER_MSB;
  if (is_msb && command->outcome_count)
    qv_say(sink, QV_SEVERITY_WARNING, QV_NOWHERE,
           "--bit-order does not apply to --outcome, whose first bit is always the rightmost");
  if (!is_msb || command->outcome_count) reverse(selection->bit_names, selection->bit_count);
  return true;
}

void qv_selection_destroy(qv_selection *selection) {
  for (size_t i = 0; i < selection->bit_count; i++) free(selection->bit_names[i]);
  for (size_t i = 0; i < selection->outcome_count; i++) free(selection->outcomes[i]);
  free((void *)selection->bit_names);
  free((void *)selection->outcomes);
  qv_request_destroy(selection->request);
  *selection = (qv_selection){0};
}

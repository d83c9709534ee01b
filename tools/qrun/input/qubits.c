#include "input/qubits.h"

#include "base/heap.h"
#include "base/prose.h"
#include "base/say.h"

#include <inttypes.h>
#include <stdlib.h>

static bool are_physical(const qv_lowered *circuit) {
  return circuit->qubit_register_count && circuit->qubit_registers[0].physical_number >= 0;
}

uint32_t *qv_qubits_physical_numbers(const qv_lowered *circuit) {
  if (!are_physical(circuit)) return NULL;
  uint32_t *numbers = qv_heap_zeroed(circuit->qubit_register_count, sizeof *numbers);
  for (size_t i = 0; i < circuit->qubit_register_count; i++)
    numbers[i] = (uint32_t)circuit->qubit_registers[i].physical_number;
  return numbers;
}

static bool find_qubit(const qv_lowered *circuit, uint32_t number, uint32_t *out_qubit,
                       const char *flag, qv_diagnostic_sink sink) {
  const qv_register *registers = circuit->qubit_registers;
  size_t count = circuit->qubit_register_count;
  if (!are_physical(circuit)) {
    *out_qubit = number;
    uint32_t qubits = qv_program_qubit_count(circuit->program);
    return number < qubits ||
           QV_SAY_ERROR(sink, count ? qv_spot_at(registers[count - 1].location) : QV_NOWHERE,
                        "%s: there is no qubit %" PRIu32 "; the circuit has %s, numbered from 0",
                        flag, number, qv_phrase_count(qubits, "qubit").text);
  }
  for (*out_qubit = 0; *out_qubit < count; ++*out_qubit)
    if (registers[*out_qubit].physical_number == number) return true;
  qv_prose names = {0};
  for (size_t i = 0; i < count; i++) qv_prose_add_item(&names, i, count, registers[i].name);
  qv_say(sink, QV_SEVERITY_ERROR, QV_NOWHERE,
         "%s: there is no qubit $%" PRIu32 "; the circuit uses the physical qubits %s", flag,
         number, names.text);
  free(names.text);
  return false;
}

uint32_t *qv_qubits_find(const qv_lowered *circuit, const uint32_t *numbers, size_t count,
                         qv_bit_order order, const char *flag, qv_diagnostic_sink sink) {
  uint32_t *qubits = qv_heap_zeroed(count, sizeof *qubits);
  for (size_t i = 0; i < count; i++) {
    uint32_t *qubit = &qubits[order == QV_BIT_ORDER_MSB ? count - 1 - i : i];
    *qubit = (uint32_t)i;
    if (numbers && !find_qubit(circuit, numbers[i], qubit, flag, sink)) {
      free(qubits);
      return NULL;
    }
  }
  return qubits;
}

#include "run/describe.h"

#include "input/inputs.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void add_inputs(qv_prose *text, const qv_lowered *circuit) {
  qv_prose_add(text, "inputs: %zu\n", circuit->input_count);
  for (size_t i = 0; i < circuit->input_count; i++)
    qv_prose_add(text, "%5zu  %s: %s\n", i, circuit->inputs[i].name,
                 qv_input_type_name(circuit->inputs[i].type));
}

/* Each stands under the number that --qubits takes for it. */
static void add_qubits(qv_prose *text, const qv_lowered *circuit) {
  qv_prose_add(text, "qubits: %" PRIu32 "\n", qv_program_qubit_count(circuit->program));
  int64_t number = 0;
  for (size_t r = 0; r < circuit->qubit_register_count; r++) {
    const qv_register *qubits = &circuit->qubit_registers[r];
    if (qubits->physical_number >= 0) number = qubits->physical_number;
    for (uint32_t i = 0; i < qubits->size; i++) {
      char *name = qv_registers_element_name(qubits, i);
      qv_prose_add(text, "%5" PRId64 "  %s\n", number++, name);
      free(name);
    }
  }
}

static void add_bits(qv_prose *text, const qv_lowered *circuit) {
  qv_prose_add(text, "bits: %" PRIu32 "\n", qv_program_bit_count(circuit->program));
  uint32_t bit = 0;
  for (size_t r = 0; r < circuit->bit_register_count; r++) {
    for (uint32_t i = 0; i < circuit->bit_registers[r].size; i++, bit++) {
      int64_t source = qv_program_bit_source(circuit->program, bit);
      char *name = qv_registers_element_name(&circuit->bit_registers[r], i);
      char *qubit =
          source < 0 ? NULL : qv_registers_element_name(circuit->qubit_registers, (uint32_t)source);
      const char *unmeasured =
          qv_program_writes_bit(circuit->program, bit) ? "assigned" : "never written";
      qv_prose_add(text, "%5" PRIu32 "  %s: %s%s\n", bit, name, qubit ? "measures " : unmeasured,
                   qubit ? qubit : "");
      free(qubit);
      free(name);
    }
  }
}

/* Returns the bytes of a row's values in an array. */
static double add_values(qv_prose *text, const qv_command *command, const qv_selection *selection) {
  size_t bits = selection->bit_count;
  double size = command->precision == QV_PRECISION_F32 ? 4 : 8;
  if (selection->observables) {
    qv_prose_add(text, "%s", qv_phrase_count(selection->observable_count, "observable").text);
    return size * (double)selection->observable_count;
  }
  qv_phrase of = qv_phrase_count(bits, selection->is_of_qubits ? "qubit" : "measured bit");
  if (command->amplitude_count) {
    qv_prose_add(text, "%s of %s", qv_phrase_count(command->amplitude_count, "amplitude").text,
                 of.text);
    return 2 * size * (double)command->amplitude_count;
  }
  if (command->outcome_count) {
    qv_prose_add(text, "%s of %s", qv_phrase_count(command->outcome_count, "outcome").text,
                 of.text);
    return (command->shots ? 8 : size) * (double)command->outcome_count;
  }
  if (command->shots) {
    qv_prose_add(text, "%s of %s", qv_phrase_count(command->shots, "shot").text, of.text);
    return 8 * (double)command->shots * fmax(1, ceil((double)bits / 64));
  }
  qv_prose_add(text, "2^%zu %s of %s", bits, command->wants_state ? "amplitudes" : "outcomes",
               of.text);
  return size * exp2((double)bits + command->wants_state);
}

static void add_result(qv_prose *text, const qv_command *command, const qv_selection *selection) {
  qv_prose_add(text, "result: ");
  double bytes = add_values(text, command, selection) * fmax(1, (double)selection->gradient_count);
  if (command->shots && (selection->observables || command->outcome_count))
    qv_prose_add(text, ", from %s", qv_phrase_count(command->shots, "shot").text);
  if (bytes < 0x1p70) qv_prose_add(text, ", %s a row", qv_phrase_bytes(bytes).text);
  qv_prose_add(text, "\n");
}

void qv_describe_circuit(qv_prose *text, const qv_command *command, const qv_lowered *circuit,
                         const qv_selection *selection) {
  add_inputs(text, circuit);
  add_qubits(text, circuit);
  add_bits(text, circuit);
  qv_prose_add(text, "gates after simplification: %zu\n", qv_program_gate_count(circuit->program));
  if (selection->prepared)
    qv_prose_add(text, "initial state: 2^%zu amplitudes\n", selection->prepared_qubits);
  add_result(text, command, selection);
  for (size_t i = 0; i < selection->observable_count; i++)
    qv_prose_add(text, "%5zu  %s\n", i, selection->observables[i]);
  if (selection->gradient_count)
    qv_prose_add(text, "derivatives by inputs: %zu\n", selection->gradient_count);
  for (size_t i = 0; i < selection->gradient_count; i++)
    qv_prose_add(text, "%5zu  %s\n", i, circuit->inputs[selection->gradient_inputs[i]].name);
}

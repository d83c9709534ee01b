/* Qubits: their registers, their names, and that an operation takes each only once. */
#include "interpreter/machine.h"

#include <string.h>

qv_qasm_value qv_qasm_add_qubits(qv_qasm_machine *machine, qv_qasm_register qubits) {
  qv_qasm_circuit *circuit = machine->circuit;
  const qv_qasm_register *first = circuit->qubit_registers.items;
  if (first && (first->physical_number < 0) != (qubits.physical_number < 0))
    qv_qasm_fail_with_note(
        machine->unit, qubits.place, first->place, "the other kind is here",
        "a program has either physical qubits such as $0 or declared ones, not both");
  if (machine->qubits.count + qubits.count > QV_QASM_MAX_ELEMENTS)
    qv_qasm_fail(machine->unit, qubits.place, "the program passes the limit of %d qubits",
                 QV_QASM_MAX_ELEMENTS);
  qubits.first = (uint32_t)machine->qubits.count;
  *QV_QASM_EXTEND(machine->unit, circuit->qubit_registers, 1) = qubits;
  memset(QV_QASM_EXTEND(machine->unit, machine->qubits, qubits.count), 0,
         qubits.count * sizeof *machine->qubits.items);
  return (qv_qasm_value){.type = {KIND_QUBITS, qubits.indexed ? qubits.count : 0},
                         .view = {NULL, qubits.first, qubits.count}};
}

qv_qasm_value qv_qasm_physical_qubit(qv_qasm_machine *machine,
                                     const qv_qasm_expression *expression) {
  qv_qasm_name *name = expression->name;
  if (machine->gate_depth > 0)
    QV_QASM_FAIL_HERE(machine, "a gate can act only on its own qubits; pass '%s' as an operand",
                      name->text);
  if (!name->global) {
    qv_qasm_value qubit = qv_qasm_add_qubits(
        machine, (qv_qasm_register){.name = name->text,
                                    .place = expression->place,
                                    .count = 1,
                                    .physical_number = (int64_t)expression->integer});
    name->global =
        qv_qasm_allocate(machine->unit, &machine->unit->lasting, 1, sizeof(qv_qasm_symbol));
    name->global->storage = qubit;
  }
  return name->global->storage;
}

qv_qasm_value qv_qasm_evaluate_qubits(qv_qasm_machine *machine,
                                      const qv_qasm_expression *expression) {
  qv_qasm_value value = qv_qasm_evaluate(machine, expression);
  if (value.type.kind != KIND_QUBITS)
    QV_QASM_FAIL_HERE(machine, "expected a qubit, found %s",
                      qv_qasm_describe(&machine->memory, &value));
  return value;
}

const char *qv_qasm_qubit_name(qv_qasm_machine *machine, uint32_t qubit) {
  const qv_qasm_register *holder = machine->circuit->qubit_registers.items;
  while (qubit >= holder->first + holder->count) holder++;
  return holder->indexed
             ? qv_qasm_format(machine->unit, "%s[%u]", holder->name, qubit - holder->first)
             : holder->name;
}

void qv_qasm_claim_qubit(qv_qasm_machine *machine, uint32_t qubit, qv_qasm_place place) {
  qv_qasm_spend(machine->unit, 1);
  if (machine->qubits.items[qubit] == machine->claims && !qv_qasm_rule_out_choice(machine))
    qv_qasm_fail(machine->unit, place, "qubit %s is given twice; the qubits must differ",
                 qv_qasm_qubit_name(machine, qubit));
  machine->qubits.items[qubit] = machine->claims;
}

/* Every limit on a program. docs/openqasm.md lists them for users. */
#ifndef QV_QASM_BOUNDS_H
#define QV_QASM_BOUNDS_H

enum {
  /* Brackets, blocks and calls together. It keeps the stack within a few megabytes. */
  QV_QASM_MAX_DEPTH = 4000,
  QV_QASM_MAX_INCLUDE_DEPTH = 64,
  QV_QASM_MAX_FILES = 4096,
  QV_QASM_MAX_FILE_BYTES = 1 << 30,
  /* Qubits in all, inputs in all, and the elements of one register or array. */
  QV_QASM_MAX_ELEMENTS = 1 << 20,
  /* Bits, scalars and array elements that are alive at once. */
  QV_QASM_MAX_CELLS = 1 << 21,
  QV_QASM_MAX_RANK = 7,
  QV_QASM_MAX_GATES = 10000000,
  /* A step is about one statement, operator or operand. Text earns steps of its own, so that only
   * what loops, calls and broadcasts multiply counts against the limit. */
  QV_QASM_MAX_STEPS = 50000000,
  QV_QASM_STEPS_PER_BYTE = 4,
  /* A fractional power diagonalises the gate, which takes 8^qubits operations. */
  QV_QASM_MAX_POWER_QUBITS = 6,
  /* Of one `while`, counting those that an input or a measurement may make the last. */
  QV_QASM_MAX_UNCERTAIN_TURNS = 1000,
  /* In one statement, which runs once for each combination of their values. */
  QV_QASM_MAX_VARYING_INDICES = 8,
  QV_QASM_MAX_WARNINGS = 50,
};

#endif

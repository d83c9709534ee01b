/* Tells segments that are the same program from those that are not. */
#include "dynamic/tree.h"

#include <string.h>

/* Each half is a bijection of its old self, and the two take the word in different ways. */
static void add(qv_digest *digest, uint64_t word) {
  digest->low = qv_scramble(digest->low ^ word) + 1;
  digest->high = qv_scramble(digest->high + digest->low) + word;
}

static void add_pair(qv_digest *digest, uint64_t high, uint32_t low) {
  add(digest, high << 32 | low);
}

static void add_place(qv_digest *digest, qv_location location) {
  add_pair(digest, location.line, location.column);
  for (const char *c = location.file; c && *c; c++) add(digest, (unsigned char)*c);
  add(digest, 0);
}

static void add_gate(qv_digest *digest, qv_gate gate) {
  add_pair(digest, gate.target_count, gate.kind);
  add(digest, gate.control_count);
  for (size_t i = 0; i < gate.target_count; i++) add(digest, gate.targets[i]);
  for (size_t i = 0; i < gate.control_count; i++)
    add_pair(digest, gate.controls[i].qubit, gate.controls[i].negated);
  for (size_t i = 0; i < gate.operand_count; i++) add(digest, gate.operands[i]);
  add_place(digest, gate.location);
}

qv_digest qv_program_digest(const qv_program *program) {
  qv_digest digest = {0};
  const qv_preparation *preparation = &program->preparation;
  add_pair(&digest, program->qubit_count, program->parameter_count);
  add_pair(&digest, preparation->first_column,
           preparation->qubits ? preparation->qubit_count + 1 : 0);
  for (uint32_t i = 0; preparation->qubits && i < preparation->qubit_count; i++)
    add(&digest, preparation->qubits[i]);
  add_place(&digest, preparation->location);
  add(&digest, program->nodes.count);
  for (size_t i = 0; i < program->nodes.count; i++) {
    const qv_node *node = &program->nodes.data[i];
    uint64_t constant;
    memcpy(&constant, &node->constant, sizeof constant);
    add_pair(&digest, node->kind, node->op);
    add_pair(&digest, node->a, node->b);
    add(&digest, constant);
  }
  add(&digest, program->gates.count);
  for (size_t i = 0; i < program->gates.count; i++) add_gate(&digest, qv_program_gate(program, i));
  for (size_t i = 0; i < program->checks.count; i++) {
    add(&digest, program->checks.data[i].value);
    add(&digest, (uintptr_t)program->checks.data[i].role);
    add_place(&digest, program->checks.data[i].location);
  }
  return digest;
}

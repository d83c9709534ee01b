#include "dynamic/writer.h"

#include "base/error.h"
#include "program/gate_table.h"

#include <math.h>

void qv_writer_start(qv_writer *writer, uint32_t qubits, uint32_t bits) {
  qv_script *script = writer->script;
  qv_expressions_begin_visit(&script->pool);
  writer->columns.count = 0;
  uint32_t parameters = writer->adds_columns ? 0 : script->program->parameter_count;
  QV_WRITE(writer, qv_program_create(qubits, bits, parameters, &writer->program));
  QV_WRITE(writer, qv_request_create(&writer->request));
  const qv_preparation *preparation = &script->program->preparation;
  if (preparation->qubits && !writer->adds_columns)
    QV_WRITE(writer,
             qv_program_prepare_state(writer->program, writer->places, preparation->qubit_count,
                                      preparation->first_column, preparation->location));
}

void qv_writer_clear(qv_writer *writer) {
  qv_program_destroy(writer->program);
  qv_request_destroy(writer->request);
  qv_status_destroy(writer->status);
  writer->program = NULL;
  writer->request = NULL;
  writer->status = QV_OK;
}

static qv_value copy_value(qv_writer *writer, qv_value value) {
  if (writer->status) return 0;
  qv_expressions *pool = &writer->script->pool;
  qv_expressions_list(pool, value, writer->adds_columns ? QV_AT_STORED : QV_AT_LEAVES);
  for (size_t i = 0; i < pool->listed.count; i++) {
    qv_expression *listed = &pool->all.data[pool->listed.data[i]];
    qv_node node = listed->node;
    bool is_input = node.kind == QV_NODE_PARAMETER || node.kind == QV_NODE_BIT || listed->is_stored;
    if (writer->adds_columns && is_input) {
      QV_PUSH(pool->arena, writer->columns, pool->listed.data[i]);
      node = (qv_node){.kind = QV_NODE_PARAMETER, .a = writer->program->parameter_count++};
    } else if (node.kind == QV_NODE_OPERATION) {
      node.a = pool->all.data[node.a].copy;
      node.b = pool->all.data[node.b].copy;
    }
    QV_WRITE(writer, qv_program_add_node(writer->program, node, &listed->copy));
  }
  return pool->all.data[value].copy;
}

static qv_value copy_kept(qv_writer *writer, qv_value value, qv_value condition) {
  return copy_value(
      writer, qv_express_operation(&writer->script->pool, QV_OPERATOR_KEEP, value, condition));
}

/* Where the condition fails, angles are 0 and a matrix is the identity. */
static const qv_value *copy_operands(qv_writer *writer, const qv_gate *gate, qv_value condition) {
  qv_expressions *pool = &writer->script->pool;
  qv_value *operands = QV_NEW(pool->arena, qv_value, gate->operand_count);
  size_t diagonal_step = ((size_t)2 << gate->target_count) + 2;
  for (size_t i = 0; i < gate->operand_count; i++) {
    qv_value kept = qv_express_operation(pool, QV_OPERATOR_KEEP, gate->operands[i], condition);
    if (gate->kind == QV_GATE_MATRIX && i % diagonal_step == 0)
      kept = qv_express_operation(pool, QV_OPERATOR_ADD, kept, qv_express_not(pool, condition));
    operands[i] = copy_value(writer, kept);
  }
  return operands;
}

static void add_turn(qv_writer *writer, qv_gate gate, qv_gate_kind kind, double angle,
                     qv_value condition) {
  qv_value operand =
      copy_kept(writer, qv_express_constant(&writer->script->pool, angle), condition);
  gate.kind = kind;
  gate.target_count = kind != QV_GATE_GPHASE;
  gate.operands = &operand;
  gate.operand_count = 1;
  QV_WRITE(writer, qv_program_add_gate(writer->program, &gate));
}

/* A gate without angles gets one for each of its steps, as rows that differ in the condition share
 * a plan. `controls` are the gate's, with room for one more. */
static void add_steps(qv_writer *writer, const qv_gate *gate, qv_control *controls,
                      qv_value condition) {
  for (const qv_gate_step *step = qv_gate_steps(gate->kind); step->primitive; step++) {
    qv_gate part = *gate;
    part.targets += QV_MAX(step->target, 0);
    if (step->control != QV_STEP_NONE)
      controls[part.control_count++] = (qv_control){.qubit = gate->targets[step->control]};
    if (step->primitive == QV_PRIMITIVE_FLIP && step->conjugates) {
      part.kind = QV_GATE_X;
      part.target_count = 1;
      part.controls += gate->control_count;
      part.control_count -= gate->control_count;
      QV_WRITE(writer, qv_program_add_gate(writer->program, &part));
    } else if (step->primitive == QV_PRIMITIVE_FLIP) {
      add_turn(writer, part, QV_GATE_RX, M_PI, condition);
      add_turn(writer, part, QV_GATE_GPHASE, M_PI_2, condition);
    } else if (step->primitive == QV_PRIMITIVE_PHASE) {
      add_turn(writer, part, step->target == QV_STEP_NONE ? QV_GATE_GPHASE : QV_GATE_P,
               step->factor, condition);
    } else {
      add_turn(writer, part, step->primitive == QV_PRIMITIVE_ROTATE_X ? QV_GATE_RX : QV_GATE_RY,
               2 * step->factor, condition);
    }
  }
}

void qv_writer_add_line(qv_writer *writer, const qv_line *line, const qv_control *guards,
                        size_t guard_count) {
  qv_gate gate = line->gate;
  if (line->kind == QV_LINE_CHECK) {
    qv_check check = {copy_kept(writer, gate.operands[0], line->condition), line->role, line->owner,
                      gate.location};
    QV_WRITE(writer, qv_program_add_check(writer->program, check));
    return;
  }
  /* Without places that no error can name, more segments are the same. */
  bool may_fail = gate.kind == QV_GATE_MATRIX;
  for (size_t i = 0; i < gate.operand_count; i++)
    may_fail |= !qv_is_surely_finite(&writer->script->pool, gate.operands[i]);
  if (!may_fail) gate.location = (qv_location){0};
  uint32_t targets[QV_MATRIX_MAX_TARGETS];
  for (size_t i = 0; i < gate.target_count; i++) targets[i] = writer->places[gate.targets[i]];
  qv_control *controls =
      QV_NEW(writer->script->arena, qv_control, gate.control_count + guard_count + 1);
  for (size_t i = 0; i < gate.control_count + guard_count; i++) {
    controls[i] = i < guard_count ? guards[i] : gate.controls[i - guard_count];
    controls[i].qubit = writer->places[controls[i].qubit];
  }
  gate.targets = targets;
  gate.controls = controls;
  gate.control_count += guard_count;
  if (line->condition != QV_ALWAYS && gate.operand_count == 0) {
    add_steps(writer, &gate, controls, line->condition);
    return;
  }
  gate.operands = copy_operands(writer, &gate, line->condition);
  QV_WRITE(writer, qv_program_add_gate(writer->program, &gate));
}

static qv_value value_of(qv_script *script, qv_real real) {
  return real.varies ? real.value : qv_express_constant(&script->pool, real.constant);
}

const qv_value *qv_term_values(qv_script *script, const qv_observable_term *term,
                               size_t *out_count) {
  size_t count = 1;
  for (size_t i = 0; i < term->matrix_count; i++) count += qv_hermitian_reals(&term->matrices[i]);
  qv_value *values = QV_NEW(script->arena, qv_value, count), *next = values;
  *next++ = value_of(script, term->coefficient);
  for (const qv_hermitian *m = term->matrices; m < term->matrices + term->matrix_count; m++)
    for (size_t i = 0; i < qv_hermitian_reals(m); i++) *next++ = value_of(script, m->entries[i]);
  *out_count = count;
  return values;
}

static qv_real copy_real(qv_writer *writer, qv_value value) {
  qv_node node = writer->script->pool.all.data[value].node;
  if (node.kind == QV_NODE_CONSTANT) return (qv_real){.constant = node.constant};
  return (qv_real){.varies = true, .value = copy_value(writer, value)};
}

static qv_hermitian copy_matrix(qv_writer *writer, const qv_hermitian *matrix,
                                const qv_value *values) {
  uint32_t *qubits = QV_NEW(writer->script->arena, uint32_t, matrix->qubit_count);
  qv_real *entries = QV_NEW(writer->script->arena, qv_real, qv_hermitian_reals(matrix));
  for (size_t i = 0; i < matrix->qubit_count; i++) qubits[i] = writer->places[matrix->qubits[i]];
  for (size_t i = 0; i < qv_hermitian_reals(matrix); i++) entries[i] = copy_real(writer, values[i]);
  return (qv_hermitian){qubits, matrix->qubit_count, entries};
}

void qv_writer_add_term(qv_writer *writer, const qv_observable_term *term, const qv_value *values,
                        const qv_control *guards, size_t guard_count) {
  static const qv_value on_one[8] = {[6] = QV_ALWAYS}, on_zero[8] = {QV_ALWAYS};
  qv_arena *arena = writer->script->arena;
  qv_real coefficient = copy_real(writer, *values++);
  qv_pauli *paulis = qv_arena_copy(arena, term->paulis, term->pauli_count, sizeof *paulis);
  for (size_t i = 0; i < term->pauli_count; i++) paulis[i].qubit = writer->places[paulis[i].qubit];
  qv_hermitian *matrices = QV_NEW(arena, qv_hermitian, term->matrix_count + guard_count);
  for (size_t i = 0; i < term->matrix_count; values += qv_hermitian_reals(&matrices[i++]))
    matrices[i] = copy_matrix(writer, &term->matrices[i], values);
  for (size_t i = 0; i < guard_count; i++)
    matrices[term->matrix_count + i] =
        copy_matrix(writer, &(qv_hermitian){.qubits = &guards[i].qubit, .qubit_count = 1},
                    guards[i].negated ? on_zero : on_one);
  QV_PUSH(arena, writer->terms,
          (qv_observable_term){coefficient, paulis, term->pauli_count, matrices,
                               term->matrix_count + guard_count});
}

void qv_writer_add_observable(qv_writer *writer, qv_result_kind kind) {
  qv_observable sum = {writer->terms.data, writer->terms.count};
  QV_WRITE(writer, kind == QV_RESULT_EXPVAL ? qv_request_add_expval(writer->request, sum)
                                            : qv_request_add_variance(writer->request, sum));
}

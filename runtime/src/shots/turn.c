/* The gates that take a survey's bases to the computational one. */
#include "base/error.h"
#include "shots/survey.h"

#include <stdlib.h>

static qv_status add_gate(qv_program *program, qv_gate_kind kind, uint32_t qubit,
                          const qv_value *angle) {
  return qv_program_add_gate(program, &(qv_gate){.kind = kind,
                                                 .targets = &qubit,
                                                 .target_count = 1,
                                                 .operands = angle,
                                                 .operand_count = angle != NULL});
}

/* X where `x` has a position, and Y where `z` has it too. */
static qv_status turn_letters(const qv_survey *survey, uint64_t x, uint64_t z,
                              qv_program *program) {
  for (uint32_t i = 0; i < survey->qubit_count; i++) {
    if ((x & z) >> i & 1) QV_TRY(add_gate(program, QV_GATE_SDG, survey->qubits[i], NULL));
    if (x >> i & 1) QV_TRY(add_gate(program, QV_GATE_H, survey->qubits[i], NULL));
  }
  return QV_OK;
}

static qv_status turn_factor(const qv_survey *survey, const qv_factor *factor,
                             uint32_t first_gate_column, qv_program *program) {
  uint32_t targets[QV_MATRIX_MAX_TARGETS], count = UINT32_C(2) << 2 * factor->qubit_count;
  for (uint32_t i = 0; i < factor->qubit_count; i++)
    targets[i] = survey->qubits[factor->positions[i]];
  qv_value *entries = malloc(count * sizeof *entries);
  if (!entries) return qv_status_out_of_memory();
  uint32_t column = first_gate_column + factor->gate - (uint32_t)survey->first_gate_value;
  qv_status status = QV_OK;
  for (uint32_t i = 0; i < count && status == QV_OK; i++)
    status = factor->varies ? qv_program_add_parameter(program, column + i, &entries[i])
                            : qv_program_add_constant(
                                  program, survey->constants.data[factor->gate + i], &entries[i]);
  if (status == QV_OK)
    status = qv_program_add_gate(program, &(qv_gate){.kind = QV_GATE_MATRIX,
                                                     .targets = targets,
                                                     .target_count = factor->qubit_count,
                                                     .operands = entries,
                                                     .operand_count = count});
  free(entries);
  return status;
}

qv_status qv_survey_turn(const qv_survey *survey, size_t basis, uint32_t first_gate_column,
                         qv_program *program) {
  const qv_survey_basis *own = &survey->bases.data[basis];
  for (size_t i = 0; i < own->factors.count; i++)
    QV_TRY(turn_factor(survey, &survey->factors.data[own->factors.data[i]], first_gate_column,
                       program));
  return turn_letters(survey, own->x, own->z, program);
}

static qv_status add_rotation(qv_program *program, qv_gate_kind kind, uint32_t qubit,
                              uint32_t column) {
  qv_value angle;
  QV_TRY(qv_program_add_parameter(program, column, &angle));
  return add_gate(program, kind, qubit, &angle);
}

qv_status qv_survey_turn_any(const qv_survey *survey, uint32_t first_angle_column,
                             qv_program *program) {
  uint64_t x = 0, y = 0, z = 0;
  for (size_t i = 0; i < survey->bases.count; i++) {
    const qv_survey_basis *basis = &survey->bases.data[i];
    if (basis->turned) continue;
    x |= basis->x & ~basis->z;
    y |= basis->x & basis->z;
    z |= basis->z & ~basis->x;
  }
  uint64_t differ = (x & y) | (x & z) | (y & z);
  for (uint32_t i = 0; i < survey->qubit_count; i++) {
    uint32_t qubit = survey->qubits[i], column = first_angle_column + 2 * i;
    if ((differ & y) >> i & 1) QV_TRY(add_rotation(program, QV_GATE_P, qubit, column));
    if (differ >> i & 1) QV_TRY(add_rotation(program, QV_GATE_RY, qubit, column + 1));
  }
  return turn_letters(survey, (x | y) & ~differ, y, program);
}

void qv_survey_angles(const qv_survey *survey, size_t basis, double *out_angles) {
  const qv_survey_basis *own = &survey->bases.data[basis];
  for (size_t i = 0; i < survey->qubit_count; i++) {
    out_angles[2 * i] = (own->x & own->z) >> i & 1 ? -M_PI_2 : 0;
    out_angles[2 * i + 1] = own->x >> i & 1 ? -M_PI_2 : 0;
  }
}

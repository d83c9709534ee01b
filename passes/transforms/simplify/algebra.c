#include "transforms/simplify/algebra.h"

#include <complex.h>
#include <float.h>
#include <math.h>

/* Bounds on the gates of the table, QV_GATE_MATRIX aside. A larger one is never an identity here.
 */
enum { MAX_TARGETS = 3, MAX_ANGLES = 8, MAX_ENTRIES = 2 << (2 * MAX_TARGETS) };

static bool evaluate(qv_gate_kind kind, const double *angles, double out_matrix[MAX_ENTRIES]) {
  if (qv_gate_describe(kind)->target_count > MAX_TARGETS) return false;
  qv_status status = qv_gate_matrix(kind, angles, out_matrix);
  bool ok = status == QV_OK;
  qv_status_destroy(status);
  return ok;
}

/* Entry `index` of the identity on `targets` qubits, laid out as a matrix gate's operands. */
static double identity_entry(size_t targets, size_t index) {
  return index % (2 * (((size_t)1 << targets) + 1)) == 0;
}

/* No double is 2 pi, so a whole turn passes with the error of writing it down. The allowance
 * shrinks with the angle, or else many tiny rotations would all be lost. */
static bool is_identity(qv_gate_kind kind, const double *angles, double magnitude) {
  /* Most rotations are far from a whole turn, which takes no matrix to see. */
  if (qv_gate_describe(kind)->traits & QV_GATE_IS_ADDITIVE &&
      fabs(*angles - (2 * M_PI * rint(*angles / (2 * M_PI)))) > 0.125)
    return false;
  double allowed = DBL_EPSILON * fmin(magnitude, 8 * M_PI);
  double matrix[MAX_ENTRIES];
  if (!evaluate(kind, angles, matrix)) return false;
  size_t targets = qv_gate_describe(kind)->target_count;
  for (size_t i = 0; i < (size_t)2 << (2 * targets); i++)
    if (!(fabs(matrix[i] - identity_entry(targets, i)) <= allowed)) return false;
  return true;
}

bool qv_rotation_is_identity(qv_gate_kind kind, double angle, double magnitude) {
  return is_identity(kind, &angle, fmax(fabs(angle), magnitude));
}

bool qv_gate_is_identity(const qv_angles *angles, const qv_circuit_gate *gate) {
  bool is_matrix = gate->kind == QV_GATE_MATRIX;
  if (!gate->operand_count || (!is_matrix && gate->operand_count > MAX_ANGLES)) return false;
  double constants[MAX_ANGLES];
  double magnitude = 0;
  for (size_t i = 0; i < gate->operand_count; i++) {
    qv_term term = qv_angles_term(angles, gate->operands[i]);
    if (term.base.ptr || (is_matrix && term.scale != identity_entry(gate->target_count, i)))
      return false;
    if (!is_matrix) constants[i] = term.scale;
    magnitude = fmax(magnitude, fabs(term.scale));
  }
  return is_matrix || is_identity(gate->kind, constants, magnitude);
}

qv_phases qv_phases_find(void) {
  qv_phases phases = {.is_phase = {[QV_GATE_GPHASE] = true, [QV_GATE_P] = true}};
  for (qv_gate_kind kind = 0; kind < QV_GATE_KIND_COUNT; kind++) {
    const qv_gate_info *info = qv_gate_describe(kind);
    double matrix[MAX_ENTRIES];
    if (!(info->traits & QV_GATE_IS_DIAGONAL) || info->target_count != 1 || info->operand_count ||
        !evaluate(kind, NULL, matrix) || matrix[0] != 1 || matrix[1] != 0)
      continue;
    phases.is_phase[kind] = true;
    phases.fixed_angle[kind] = atan2(matrix[7], matrix[6]);
  }
  return phases;
}

qv_gate_kind qv_phases_name(const qv_phases *phases, double angle) {
  for (qv_gate_kind kind = 0; kind < QV_GATE_KIND_COUNT; kind++)
    if (phases->fixed_angle[kind] != 0 &&
        qv_rotation_is_identity(QV_GATE_P, angle - phases->fixed_angle[kind], fabs(angle)))
      return kind;
  return QV_GATE_P;
}

static size_t matrix_side(size_t operand_count) {
  return (size_t)1 << (__builtin_ctzll(operand_count / 2) / 2);
}

/* Only then does the conjugate transpose undo it. The runtime must see any other, to refuse it. */
static bool is_constant_unitary(MlirOperation matrix) {
  size_t side = matrix_side(qv_operand_count(matrix));
  double complex *entries = qv_allocate(side * side, sizeof *entries);
  bool unitary = true;
  for (size_t i = 0; unitary && i < 2 * side * side; i++)
    unitary = qv_match_f64(qv_operand(matrix, i), (double *)entries + i);
  for (size_t i = 0; unitary && i < side * side; i++) {
    const double complex *left = entries + (i / side * side);
    const double complex *right = entries + (i % side * side);
    double complex dot = left == right ? -1 : 0;
    for (size_t k = 0; k < side; k++) dot += left[k] * conj(right[k]);
    unitary = cabs(dot) <= 4 * DBL_EPSILON * (double)side;
  }
  free(entries);
  return unitary;
}

/* Operand `index` of a gate's inverse is `*out_sign` times this operand of the gate. */
static size_t inverse_operand(qv_gate_kind kind, size_t count, size_t index, double *out_sign) {
  *out_sign = -1;
  if (kind == QV_GATE_U) return index ? 3 - index : 0;
  if (kind != QV_GATE_MATRIX) return index;
  size_t side = matrix_side(count);
  size_t row = index / 2 / side;
  size_t column = index / 2 % side;
  if (index % 2 == 0) *out_sign = 1;
  return (2 * (column * side + row)) + (index % 2);
}

bool qv_gates_are_inverse(const qv_angles *angles, MlirOperation a, qv_gate_kind a_kind,
                          MlirOperation b, qv_gate_kind b_kind) {
  size_t count = qv_operand_count(a);
  if (qv_gate_describe(a_kind)->inverse != b_kind || qv_operand_count(b) != count) return false;
  for (size_t i = 0; i < count; i++) {
    double sign = 0;
    MlirValue mirrored = qv_operand(a, inverse_operand(a_kind, count, i, &sign));
    if (qv_angles_may_fail(angles, mirrored)) return false;
    qv_term wanted = qv_angles_term(angles, mirrored);
    qv_term found = qv_angles_term(angles, qv_operand(b, i));
    if (!qv_same(wanted.base, found.base) || sign * wanted.scale != found.scale) return false;
  }
  return a_kind != QV_GATE_MATRIX || is_constant_unitary(a);
}

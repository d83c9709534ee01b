#include "program/gate_table.h"

#include "base/error.h"

#include <complex.h>
#include <math.h>
#include <string.h>

typedef struct gate_row {
  qv_gate_info info;
  qv_gate_step steps[QV_GATE_MAX_STEPS + 1];
} gate_row;

enum {
  NONE = QV_STEP_NONE,
  DIAGONAL = QV_GATE_IS_DIAGONAL,
  ADDITIVE = QV_GATE_IS_ADDITIVE,
  SYMMETRIC = QV_GATE_IS_SYMMETRIC,
};

#define FLIP(target, control) {QV_PRIMITIVE_FLIP, target, control, NONE, 0, false}
#define PHASE(target, operand, factor) {QV_PRIMITIVE_PHASE, target, NONE, operand, factor, false}
#define ROTATE_X(target, operand, factor)                                                          \
  {QV_PRIMITIVE_ROTATE_X, target, NONE, operand, factor, false}
#define ROTATE_Y(target, operand, factor)                                                          \
  {QV_PRIMITIVE_ROTATE_Y, target, NONE, operand, factor, false}
#define AROUND_FLIP(target, control) {QV_PRIMITIVE_FLIP, target, control, NONE, 0, true}
#define AROUND_PHASE(target, control, angle)                                                       \
  {QV_PRIMITIVE_PHASE, target, control, NONE, angle, true}

/* clang-format off */
static const gate_row gates[QV_GATE_KIND_COUNT] = {
  [QV_GATE_GPHASE] = {{"gphase", 0, 1, DIAGONAL | ADDITIVE, QV_GATE_GPHASE, ""}, {PHASE(NONE, 0, 1)}},
  [QV_GATE_X] = {{"x", 1, 0, 0, QV_GATE_X, "x"}, {FLIP(0, NONE)}},
  [QV_GATE_Y] = {{"y", 1, 0, 0, QV_GATE_Y, "y"},
                 {PHASE(0, NONE, M_PI), FLIP(0, NONE), PHASE(NONE, NONE, M_PI_2)}},
  [QV_GATE_Z] = {{"z", 1, 0, DIAGONAL, QV_GATE_Z, "z"}, {PHASE(0, NONE, M_PI)}},
  [QV_GATE_H] = {{"h", 1, 0, 0, QV_GATE_H, "-"}, {ROTATE_Y(0, NONE, M_PI_4), FLIP(0, NONE)}},
  [QV_GATE_S] = {{"s", 1, 0, DIAGONAL, QV_GATE_SDG, "z"}, {PHASE(0, NONE, M_PI_2)}},
  [QV_GATE_SDG] = {{"sdg", 1, 0, DIAGONAL, QV_GATE_S, "z"}, {PHASE(0, NONE, -M_PI_2)}},
  [QV_GATE_T] = {{"t", 1, 0, DIAGONAL, QV_GATE_TDG, "z"}, {PHASE(0, NONE, M_PI_4)}},
  [QV_GATE_TDG] = {{"tdg", 1, 0, DIAGONAL, QV_GATE_T, "z"}, {PHASE(0, NONE, -M_PI_4)}},
  [QV_GATE_SX] = {{"sx", 1, 0, 0, QV_GATE_SXDG, "x"},
                  {ROTATE_X(0, NONE, M_PI_4), PHASE(NONE, NONE, M_PI_4)}},
  [QV_GATE_SXDG] = {{"sxdg", 1, 0, 0, QV_GATE_SX, "x"},
                    {ROTATE_X(0, NONE, -M_PI_4), PHASE(NONE, NONE, -M_PI_4)}},
  [QV_GATE_P] = {{"p", 1, 1, DIAGONAL | ADDITIVE, QV_GATE_P, "z"}, {PHASE(0, 0, 1)}},
  [QV_GATE_RX] = {{"rx", 1, 1, ADDITIVE, QV_GATE_RX, "x"}, {ROTATE_X(0, 0, 0.5)}},
  [QV_GATE_RY] = {{"ry", 1, 1, ADDITIVE, QV_GATE_RY, "y"}, {ROTATE_Y(0, 0, 0.5)}},
  [QV_GATE_RZ] = {{"rz", 1, 1, DIAGONAL | ADDITIVE, QV_GATE_RZ, "z"},
                  {PHASE(NONE, 0, -0.5), PHASE(0, 0, 1)}},
  [QV_GATE_U] = {{"u", 1, 3, 0, QV_GATE_U, "-"},
                 {PHASE(0, 2, 1), ROTATE_Y(0, 0, 0.5), PHASE(0, 1, 1)}},
  [QV_GATE_SWAP] = {{"swap", 2, 0, SYMMETRIC, QV_GATE_SWAP, "--"},
                    {AROUND_FLIP(0, 1), FLIP(1, 0), AROUND_FLIP(0, 1)}},
  [QV_GATE_RXX] = {{"rxx", 2, 1, ADDITIVE | SYMMETRIC, QV_GATE_RXX, "xx"},
                   {AROUND_FLIP(1, 0), ROTATE_X(0, 0, 0.5), AROUND_FLIP(1, 0)}},
  [QV_GATE_RYY] = {{"ryy", 2, 1, ADDITIVE | SYMMETRIC, QV_GATE_RYY, "yy"},
                   {AROUND_PHASE(1, NONE, -M_PI_2), AROUND_FLIP(1, 0), ROTATE_Y(0, 0, 0.5),
                    AROUND_FLIP(1, 0), AROUND_PHASE(1, NONE, M_PI_2)}},
  [QV_GATE_RZZ] = {{"rzz", 2, 1, DIAGONAL | ADDITIVE | SYMMETRIC, QV_GATE_RZZ, "zz"},
                   {AROUND_FLIP(1, 0), PHASE(NONE, 0, -0.5), PHASE(1, 0, 1), AROUND_FLIP(1, 0)}},
  [QV_GATE_RZX] = {{"rzx", 2, 1, ADDITIVE, QV_GATE_RZX, "zx"},
                   {AROUND_PHASE(1, 0, M_PI), ROTATE_X(1, 0, 0.5), AROUND_PHASE(1, 0, M_PI)}},
  [QV_GATE_MATRIX] = {{"matrix", 0, 0, 0, QV_GATE_MATRIX, "--------"},
                      {{QV_PRIMITIVE_MATRIX, NONE, NONE, NONE, 0, false}}},
};
/* clang-format on */

const qv_gate_info *qv_gate_describe(qv_gate_kind kind) {
  return (unsigned)kind < QV_GATE_KIND_COUNT ? &gates[kind].info : NULL;
}

const qv_gate_step *qv_gate_steps(qv_gate_kind kind) { return gates[kind].steps; }

bool qv_gate_find(const char *name, size_t length, qv_gate_kind *out_kind) {
  for (int kind = 0; name && out_kind && kind < QV_GATE_KIND_COUNT; kind++) {
    const char *known = gates[kind].info.name;
    if (strlen(known) != length || memcmp(known, name, length) != 0) continue;
    *out_kind = (qv_gate_kind)kind;
    return true;
  }
  return false;
}

static void apply_step(const qv_gate_step *step, double angle, size_t size,
                       double complex *column) {
  size_t target = step->target == NONE ? 0 : (size_t)1 << step->target;
  size_t set = target | (step->control == NONE ? 0 : (size_t)1 << step->control);
  double c = cos(angle), s = sin(angle);
  for (size_t i = 0; i < size; i++) {
    if ((i & set) != set) continue;
    double complex zero = column[i ^ target], one = column[i];
    if (step->primitive == QV_PRIMITIVE_PHASE) {
      column[i] = (c + I * s) * one;
    } else if (step->primitive == QV_PRIMITIVE_FLIP) {
      column[i ^ target] = one;
      column[i] = zero;
    } else {
      double complex lower = step->primitive == QV_PRIMITIVE_ROTATE_X ? -I * s : s;
      column[i ^ target] = c * zero - conj(lower) * one;
      column[i] = c * one + lower * zero;
    }
  }
}

qv_status qv_gate_matrix(qv_gate_kind kind, const double *angles, double *out_matrix) {
  const qv_gate_info *info = qv_gate_describe(kind);
  QV_REQUIRE(info && kind != QV_GATE_MATRIX, "gate kind %d has no fixed matrix", (int)kind);
  QV_REQUIRE_POINTER(out_matrix);
  QV_REQUIRE(angles || info->operand_count == 0, "'%s' needs its angles", info->name);
  size_t size = (size_t)1 << info->target_count;
  for (size_t j = 0; j < size; j++) {
    double complex column[4] = {0};
    column[j] = 1;
    for (const qv_gate_step *step = gates[kind].steps; step->primitive; step++) {
      double operand = angles && step->operand != NONE ? angles[step->operand] : 1;
      apply_step(step, step->factor * operand, size, column);
    }
    for (size_t i = 0; i < size; i++) {
      out_matrix[2 * (i * size + j)] = creal(column[i]);
      out_matrix[2 * (i * size + j) + 1] = cimag(column[i]);
    }
  }
  return QV_OK;
}

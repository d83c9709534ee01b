/* A constant matrix on two qubits as two forks, each after a few phases, and then one gate on each
 * qubit. A fork is a Y rotation whose angle depends on another bit; see plan/forks.c.
 *
 * Call the low qubit's Z, carried through the matrix, W. Seen as a rotation of six dimensions,
 * three for each qubit, W turns one plane. So each qubit has an axis at right angles to that plane,
 * and the product of the two axes' Pauli matrices commutes with W. The last gates take ZZ to that
 * product. Carried back, it keeps the low qubit, so a fork on the high one takes it to ZZ. What is
 * left between them keeps the parity, and is a fork by that. */
#include "plan/rewrite/rewriter.h"

enum { LOW, HIGH };

typedef struct axis {
  double at[3];
} axis;

/* P(phase) RY(turn) takes Z to an axis. */
typedef struct tilt {
  double turn, phase;
} tilt;

static double dot(axis a, axis b) {
  return a.at[0] * b.at[0] + a.at[1] * b.at[1] + a.at[2] * b.at[2];
}

static axis cross(axis a, axis b) {
  axis c;
  for (int i = 0; i < 3; i++)
    c.at[i] = a.at[(i + 1) % 3] * b.at[(i + 2) % 3] - a.at[(i + 2) % 3] * b.at[(i + 1) % 3];
  return c;
}

static bool is_noise(axis a) { return dot(a, a) < QV_REWRITE_ROUNDING * QV_REWRITE_ROUNDING; }

/* At right angles to vectors that lie in a plane, and of any length. With a choice, nearest to Z.
 */
static axis find_normal(const axis *vectors, int count) {
  const axis z = {{0, 0, 1}};
  axis longest = vectors[0], normal = {{0}};
  for (int i = 1; i < count; i++)
    if (dot(vectors[i], vectors[i]) > dot(longest, longest)) longest = vectors[i];
  if (is_noise(longest)) return z;
  double length = sqrt(dot(longest, longest));
  for (int i = 0; i < 3; i++) longest.at[i] /= length;
  for (int i = 0; i < count; i++) {
    axis other = cross(longest, vectors[i]);
    if (dot(other, other) > dot(normal, normal)) normal = other;
  }
  if (is_noise(normal)) normal = is_noise(cross(longest, z)) ? (axis){{1, 0, 0}} : z;
  /* A short product has lost its right angle to rounding. */
  return cross(cross(longest, normal), longest);
}

/* A real axis gets no phase. */
static tilt tilt_of(axis a) {
  double radius = hypot(a.at[0], a.at[1]), sign = a.at[0] < 0 ? -1 : 1;
  if (radius < QV_REWRITE_ROUNDING * fabs(a.at[2])) return (tilt){a.at[2] < 0 ? M_PI_2 : 0, 0};
  return (tilt){atan2(sign * radius, a.at[2]) / 2, atan2(sign * a.at[1], sign * a.at[0])};
}

static qv_unitary matrix_of(tilt t) {
  double c = cos(t.turn), s = sin(t.turn);
  return (qv_unitary){{{c, -s}, {s * qv_cis(t.phase), c * qv_cis(t.phase)}}};
}

/* u Z u^-1, for the Z of the qubits in `mask`. */
static qv_unitary carried(qv_unitary u, unsigned mask) {
  qv_unitary inverse = qv_transposed(u, true);
  for (unsigned i = 0; i < 16; i++) u.at[i / 4][i % 4] *= qv_parity(i % 4 & mask) ? -1 : 1;
  return qv_unitary_product(u, inverse);
}

/* The weight in `w` of a word of two letters, each 0 to 3 for X, Y, Z and the identity. */
static double weight_of(const qv_unitary *w, int low, int high) {
  static const double complex of_row[4][2] = {{1, 1}, {-I, I}, {1, -1}, {1, 1}};
  int flip = (low < 2) + 2 * (high < 2);
  double sum = 0;
  for (int row = 0; row < 4; row++)
    sum += creal(of_row[low][row % 2] * of_row[high][row / 2] * w->at[row ^ flip][row]);
  return sum / 4;
}

static qv_unitary find_last_gate(const qv_unitary *w, int qubit) {
  axis rows[7] = {0}, *own = &rows[3];
  for (int other = 0; other < 4; other++)
    for (int i = 0; i < 3; i++)
      rows[other].at[i] = qubit == LOW ? weight_of(w, i, other) : weight_of(w, other, i);
  for (int i = 0; i < 3; i++) {
    axis unit = {{i == 0, i == 1, i == 2}};
    rows[4 + i] = cross(*own, unit);
  }
  *own = (axis){{0}};
  axis normal = find_normal(rows, 7);
  double sign = normal.at[2] < 0 ? -1 : 1;
  for (int i = 0; i < 3; i++) normal.at[i] *= sign;
  return matrix_of(tilt_of(normal));
}

/* The high qubit turns by an angle that the low one chooses. */
static void emit_fork(const qv_rewriter *self, qv_wire_ops *out, const int positions[2],
                      double where_zero, double where_one) {
  for (int sign = 1; sign >= -1; sign -= 2) {
    qv_emit_rotation(self, out, QV_PRIMITIVE_ROTATE_Y, positions[HIGH],
                     qv_fixed_angle((where_zero + sign * where_one) / 2));
    qv_emit_flip(self, out, positions[HIGH], positions[LOW]);
  }
}

static void emit_parity_phase(const qv_rewriter *self, qv_wire_ops *out, const int positions[2],
                              double angle) {
  qv_emit_flip(self, out, positions[LOW], positions[HIGH]);
  qv_emit_phase(self, out, positions[LOW], qv_fixed_angle(angle));
  qv_emit_flip(self, out, positions[LOW], positions[HIGH]);
}

/* Writes the phases and the fork that leave `u` keeping the parity, and takes them out of it. */
static void emit_first_fork(const qv_rewriter *self, qv_wire_ops *out, const int positions[2],
                            qv_unitary *u) {
  qv_unitary word = carried(qv_transposed(*u, true), 3), inverse = {0};
  tilt tilts[2];
  for (int low = 0; low < 2; low++) {
    double complex off = word.at[low + 2][low] * (low ? -1 : 1);
    tilts[low] =
        tilt_of((axis){{creal(off), cimag(off), creal(word.at[low][low]) * (low ? -1 : 1)}});
  }
  double parity = (tilts[1].phase - tilts[0].phase) / 2;
  for (int low = 0; low < 2; low++) {
    qv_unitary part = matrix_of(tilts[low]);
    for (int i = 0; i < 4; i++)
      inverse.at[low + (i & 2)][low + 2 * (i % 2)] = part.at[i / 2][i % 2] * qv_cis(-low * parity);
  }
  *u = qv_unitary_product(*u, inverse);
  qv_emit_phase(self, out, positions[HIGH], qv_fixed_angle(-tilts[0].phase - parity));
  emit_parity_phase(self, out, positions, parity);
  emit_fork(self, out, positions, -tilts[0].turn, -tilts[1].turn);
}

/* The part of `u` for one parity, by the high qubit. One that is nearly a flip is taken after a
 * flip, which is free. */
static bool split_by_parity(const qv_unitary *u, int parity, qv_euler *out, bool *out_flips) {
  const int places[2] = {parity, 3 - parity};
  *out_flips = cabs(u->at[parity][parity]) < 0.25;
  qv_unitary part = {0};
  for (int i = 0; i < 4; i++) {
    if (!qv_entries_agree(u->at[places[i / 2]][places[i % 2] ^ 1], 0)) return false;
    part.at[i / 2][i % 2] = u->at[places[i / 2]][places[i % 2 ^ *out_flips]];
  }
  return qv_find_euler(&part, out);
}

bool qv_emit_forks(const qv_rewriter *self, qv_wire_ops *out, const int positions[2],
                   const qv_unitary *u, qv_unitary out_last[2]) {
  int low = positions[LOW], high = positions[HIGH];
  qv_unitary w = carried(*u, 1), *last = out_last;
  for (int i = LOW; i <= HIGH; i++) last[i] = find_last_gate(&w, i);
  qv_unitary rest =
      qv_unitary_product(qv_transposed(qv_side_by_side(&last[LOW], &last[HIGH]), true), *u);
  emit_first_fork(self, out, positions, &rest);

  qv_euler e[2];
  bool flips[2];
  for (int parity = 0; parity < 2; parity++)
    if (!split_by_parity(&rest, parity, &e[parity], &flips[parity])) return false;
  for (int i = LOW; flips[0] && i <= HIGH; i++)
    qv_emit_flip(self, out, positions[i], QV_NO_POSITION);
  for (int i = 0; flips[0] != flips[1] && i < 3; i++)
    qv_emit_flip(self, out, positions[i % 2], positions[1 - i % 2]);

  /* The high qubit times the parity is half of: that qubit, plus the parity, less the low one. */
  double before = (e[1].before - e[0].before) / 2, after = (e[1].after - e[0].after) / 2;
  qv_emit_phase(self, out, QV_NO_POSITION, qv_fixed_angle(e[0].global));
  qv_emit_phase(self, out, high, qv_fixed_angle(e[0].before + before));
  qv_emit_phase(self, out, low, qv_fixed_angle(-before));
  emit_parity_phase(self, out, positions, e[1].global - e[0].global + before + after);
  qv_emit_flip(self, out, low, high);
  emit_fork(self, out, positions, e[0].turn, e[1].turn);
  qv_emit_flip(self, out, low, high);
  for (int row = 0; row < 2; row++) {
    last[HIGH].at[row][1] *= qv_cis(e[0].after + after);
    last[LOW].at[row][1] *= qv_cis(-after);
  }
  return true;
}

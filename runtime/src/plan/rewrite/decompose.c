/* A constant matrix as primitives: by Euler's angles on one qubit, and Cartan's on two. */
#include "plan/rewrite/rewriter.h"

/* The phases of the larger entries are kept as they are, as the smaller ones' may be all noise. */
bool qv_find_euler(const qv_unitary *u, qv_euler *out) {
  double c = cabs(u->at[0][0]), s = cabs(u->at[1][0]);
  if (s < QV_REWRITE_ROUNDING) s = 0;
  if (c < QV_REWRITE_ROUNDING) c = 0;
  qv_euler e = {.global = carg(c ? u->at[0][0] : u->at[1][0]), .turn = atan2(s, c)};
  e.after = s ? carg(u->at[1][0]) - e.global : 0;
  e.before = c > s ? carg(u->at[1][1]) - e.global - e.after : carg(-u->at[0][1]) - e.global;
  c = cos(e.turn);
  s = sin(e.turn);
  *out = e;
  return qv_entries_agree(u->at[0][0], c * qv_cis(e.global)) &&
         qv_entries_agree(u->at[0][1], -s * qv_cis(e.global + e.before)) &&
         qv_entries_agree(u->at[1][0], s * qv_cis(e.global + e.after)) &&
         qv_entries_agree(u->at[1][1], c * qv_cis(e.global + e.before + e.after));
}

static void emit_euler(const qv_rewriter *self, qv_wire_ops *out, int position, qv_euler e) {
  /* A half turn is X after Z, and the Z joins the phase before it. */
  bool flips = e.turn == M_PI_2;
  qv_emit_phase(self, out, position, qv_fixed_angle(e.before + (flips ? M_PI : 0)));
  if (flips)
    qv_emit_flip(self, out, position, QV_NO_POSITION);
  else
    qv_emit_rotation(self, out, QV_PRIMITIVE_ROTATE_Y, position, qv_fixed_angle(e.turn));
  qv_emit_phase(self, out, position, qv_fixed_angle(e.after));
  qv_emit_phase(self, out, QV_NO_POSITION, qv_fixed_angle(e.global));
}

bool qv_emit_single(const qv_rewriter *self, qv_wire_ops *out, int position, const qv_unitary *u) {
  qv_euler e;
  if (!qv_find_euler(u, &e)) return false;
  emit_euler(self, out, position, e);
  return true;
}

/* In the basis of these columns, a product of two one-qubit gates is real up to a phase, and XX, YY
 * and ZZ are diagonal: (1, -1, 1, -1), (-1, 1, 1, -1) and (1, 1, -1, -1). */
static const qv_unitary magic = {{{M_SQRT1_2, M_SQRT1_2 * I, 0, 0},
                                  {0, 0, M_SQRT1_2 * I, M_SQRT1_2},
                                  {0, 0, M_SQRT1_2 * I, -M_SQRT1_2},
                                  {M_SQRT1_2, -M_SQRT1_2 * I, 0, 0}}};

static void rotate(double complex *a, double complex *b, double c, double s) {
  double complex old = *a;
  *a = c * old + s * *b;
  *b = c * *b - s * old;
}

/* The real and imaginary parts of a symmetric unitary commute. Jacobi's rotations, each the best
 * for both at once, make it diagonal even where eigenvalues nearly agree. Returns their product. */
static qv_unitary diagonalize(qv_unitary *m) {
  enum { MAX_SWEEPS = 16 };
  qv_unitary axes = {{{1}, {0, 1}, {0, 0, 1}, {0, 0, 0, 1}}};
  bool moved = true;
  for (int sweep = 0; moved && sweep < MAX_SWEEPS; sweep++) {
    moved = false;
    for (int i = 0; i < 16; i++) {
      int p = i / 4, q = i % 4;
      double complex gap = m->at[p][p] - m->at[q][q], off = m->at[p][q] + m->at[q][p];
      if (p >= q || qv_squared_size(off) < QV_REWRITE_ROUNDING * QV_REWRITE_ROUNDING / 4) continue;
      double angle =
          atan2(2 * creal(gap * conj(off)), qv_squared_size(gap) - qv_squared_size(off)) / 4;
      double c = cos(angle), s = sin(angle);
      for (int k = 0; k < 4; k++) rotate(&m->at[p][k], &m->at[q][k], c, s);
      for (int k = 0; k < 4; k++) rotate(&m->at[k][p], &m->at[k][q], c, s);
      for (int k = 0; k < 4; k++) rotate(&axes.at[k][p], &axes.at[k][q], c, s);
      moved = true;
    }
  }
  return axes;
}

/* False unless the matrix, given in the magic basis, is one gate on each qubit. */
static bool split(qv_unitary in_magic, qv_euler out[2]) {
  qv_unitary u = qv_unitary_product(qv_unitary_product(magic, in_magic),
                                    qv_transposed(magic, true)),
             low = {0}, high = {0};
  int row = 0, column = 0;
  for (int i = 0; i < 16; i++) {
    if (qv_squared_size(u.at[i / 4][i % 4]) <= qv_squared_size(u.at[row][column])) continue;
    row = i / 4;
    column = i % 4;
  }
  double scale = sqrt(qv_squared_size(u.at[row][column]) + qv_squared_size(u.at[row ^ 1][column]));
  for (int i = 0; i < 4; i++) {
    low.at[i / 2][i % 2] = u.at[(row & 2) + i / 2][(column & 2) + i % 2] / scale;
    high.at[i / 2][i % 2] =
        u.at[(i & 2) + (row & 1)][2 * (i % 2) + (column & 1)] * scale / u.at[row][column];
  }
  qv_unitary both = qv_side_by_side(&low, &high);
  for (int i = 0; i < 16; i++)
    if (!qv_entries_agree(u.at[i / 4][i % 4], both.at[i / 4][i % 4])) return false;
  return qv_find_euler(&low, &out[0]) && qv_find_euler(&high, &out[1]);
}

/* The diagonal matrix of these angles in the magic basis, between S and its inverse on the first
 * qubit. A CX turns its XX and YY into rotations of that qubit, and its ZZ into a phase. */
static void emit_core(const qv_rewriter *self, qv_wire_ops *out, int a, int b, const double *d) {
  double xx = (d[0] - d[1] + d[2] - d[3]) / 4, yy = (d[1] - d[0] + d[2] - d[3]) / 4;
  double zz = (d[0] + d[1] - d[2] - d[3]) / 4;
  qv_emit_phase(self, out, QV_NO_POSITION, qv_fixed_angle((d[0] + d[1]) / 2));
  qv_emit_flip(self, out, b, a);
  qv_emit_phase(self, out, b, qv_fixed_angle(-2 * zz));
  qv_emit_rotation(self, out, QV_PRIMITIVE_ROTATE_Y, a, qv_fixed_angle(-xx));
  qv_emit_flip(self, out, a, b);
  qv_emit_rotation(self, out, QV_PRIMITIVE_ROTATE_Y, a, qv_fixed_angle(yy));
  qv_emit_flip(self, out, a, b);
  qv_emit_flip(self, out, b, a);
}

/* In the magic basis u is L D R, with L and R real and D diagonal, and so u^T u is R^T D^2 R. */
bool qv_emit_pair(const qv_rewriter *self, qv_wire_ops *out, const int positions[2],
                  const qv_unitary *u) {
  qv_unitary m = qv_unitary_product(qv_unitary_product(qv_transposed(magic, true), *u), magic);
  qv_unitary square = qv_unitary_product(qv_transposed(m, false), m), axes = diagonalize(&square);
  qv_unitary left = qv_unitary_product(m, axes);
  double angles[4];
  for (int j = 0; j < 4; j++) {
    angles[j] = carg(square.at[j][j]) / 2;
    double complex inverse = qv_cis(-angles[j]);
    for (int i = 0; i < 4; i++) left.at[i][j] *= inverse;
  }
  qv_euler before[2], after[2];
  if (!split(qv_transposed(axes, false), before)) return false;
  if (!split(left, after)) {
    /* L is a reflection, which another root of D^2 mends. */
    angles[0] += M_PI;
    for (int i = 0; i < 4; i++) left.at[i][0] *= -1;
    if (!split(left, after)) return false;
  }
  before[0].after += M_PI_2;
  after[0].before -= M_PI_2;
  for (int i = 0; i < 2; i++) emit_euler(self, out, positions[i], before[i]);
  emit_core(self, out, positions[0], positions[1], angles);
  for (int i = 0; i < 2; i++) emit_euler(self, out, positions[i], after[i]);
  return true;
}

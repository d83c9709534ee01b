/* Layout: a row to a lane, or the same row in all; values in f64, slots in the state's precision.
 * Bound by: the tangents, which are most of the work at a few qubits. */
#ifndef QV_CPU_KERNELS_BIND_H
#define QV_CPU_KERNELS_BIND_H

#include "cpu/kernels.h"
#include "cpu/kernels/simd.h"

/* A rotation with this tangent is a quarter turn, to within the precision. Eight such rotations
 * take the least squared norm to below the greatest. */
#if QV_REAL_BYTES == 8
#define MAX_TANGENT 0x1p56
#define MIN_NORM 0x1p-400
#define MAX_NORM 0x1p500
#else
#define MAX_TANGENT 0x1p26F
#define MIN_NORM 0x1p-170
#define MAX_NORM 0x1p248
#endif

/* Of the squared norm, where a pass leaves room for a prepared state's own. */
#define HEADROOM 0x1p128

INLINE wide operate(qv_operator op, wide a, wide b, size_t rows) {
  switch (op) {
  case QV_OPERATOR_ADD:
    return a + b;
  case QV_OPERATOR_SUB:
    return a - b;
  case QV_OPERATOR_MUL:
    return a * b;
  case QV_OPERATOR_DIV:
    return a / b;
  case QV_OPERATOR_NEG:
    return -a;
  case QV_OPERATOR_LESS:
    return (wide)((a < b) & (wide_bits)splat_wide(1));
  case QV_OPERATOR_EQUAL:
    return (wide)((a == b) & (wide_bits)splat_wide(1));
  case QV_OPERATOR_KEEP:
    return (wide)((b != 0.0) & (wide_bits)a);
  default:
    for (size_t lane = 0; lane < LANES; lane++)
      a[lane] = lane < rows ? qv_operator_evaluate(op, a[lane], b[lane]) : a[rows - 1];
    return a;
  }
}

/* Reads the parameters from value `i` on that lie in a table, and returns the next value. */
INLINE size_t read_table(const qv_plan *plan, size_t i, const qv_table *table, size_t first_column,
                         qv_batch batch, double *out) {
  /* Lanes past the last row repeat it, and are never written out. */
  ptrdiff_t rows[LANES];
  for (size_t lane = 0; lane < LANES; lane++)
    rows[lane] = (ptrdiff_t)(batch.first_row + QV_MIN(lane, batch.rows - 1)) * table->row_stride;
  bool more_follow = batch.first_row + 3 * batch.rows <= table->rows;
  ptrdiff_t ahead = more_follow ? 2 * (ptrdiff_t)batch.rows * table->row_stride : 0;
  for (; i < plan->input_count; i++) {
    size_t number = plan->values[i].a - first_column;
    if (number >= table->columns) break;
    const double *column = qv_table_entry(table, 0, number);
    UNROLL for (size_t lane = 0; lane < LANES; lane++) out[i * LANES + lane] = column[rows[lane]];
    /* A line holds eight columns, so each column fetches an eighth of a later batch's rows. */
    for (size_t lane = number % QV_MIN(LANES, 8); lane < LANES; lane += 8)
      __builtin_prefetch(column + rows[lane] + ahead);
  }
  return i;
}

INLINE size_t read_row(const qv_plan *plan, size_t i, const qv_table *table, size_t first_column,
                       size_t row, wide *out) {
  ptrdiff_t ahead = row + 1 < table->rows ? table->row_stride : 0;
  for (size_t end = plan->input_count; i < end; i++) {
    size_t number = plan->values[i].a - first_column;
    if (number >= table->columns) break;
    const double *entry = qv_table_entry(table, row, number);
    out[i] = splat_wide(*entry);
    __builtin_prefetch(entry + ahead, 0, 2);
  }
  return i;
}

static bool evaluate(const qv_plan *plan, const qv_inputs *inputs, qv_batch batch, double *out) {
  wide *values = (wide *)out;
  size_t i = 0, first_column = 0;
  for (const qv_table *table = inputs->tables; i < plan->input_count; table++) {
    i = batch.rows == 1 ? read_row(plan, i, table, first_column, batch.first_row, values)
                        : read_table(plan, i, table, first_column, batch, out);
    first_column += table->columns;
  }
  for (; i < plan->value_count; i++) {
    const qv_node *node = &plan->values[i];
    values[i] = node->kind == QV_NODE_CONSTANT
                    ? splat_wide(node->constant)
                    : operate(node->op, values[node->a], values[node->b], batch.rows);
  }
  wide_bits poison = {0};
  for (size_t use = 0; use < plan->use_count; use++)
    poison |= poison_of(values[plan->uses[use].value]);
  return !any_bit(poison);
}

INLINE cvec tangent_slot(wide tangent) {
  vec t = narrow(tangent);
  t = blend(t > MAX_TANGENT, splat(MAX_TANGENT), t);
  t = blend(t < -MAX_TANGENT, splat(-MAX_TANGENT), t);
  return (cvec){t, -t};
}

/* One tangent gives both the cosine and the sine, for about half the work. */
INLINE cvec cis_slot(wide angle) {
  wide half = tan_wide(angle * 0.5), scale = 2.0 / (1.0 + half * half);
  return (cvec){narrow(scale - 1.0), narrow(half * scale)};
}

/* For formulas whose angle is the same in all lanes: takes a run of one kind from `f` on, with a
 * gate to a lane, and returns its end. Each lane rounds as it would in `compute`. */
static __attribute__((noinline)) const qv_formula *
fill_angles(const qv_formula *f, const qv_formula *end, const double *values, cvec *slots) {
  enum { VECTORS = 64 / LANES, MOST = VECTORS * LANES };
  _Alignas(wide) double angles[MOST + LANES];
  size_t count = 0;
  for (size_t most = QV_MIN((size_t)(end - f), MOST); count < most && f[count].kind == f->kind;
       count++)
    angles[count] =
        f[count].x * (f[count].a == QV_NO_VALUE ? 1 : values[(size_t)f[count].a * LANES]);
  memset(angles + count, 0, sizeof(wide));
  _Alignas(vec) real re[MOST], im[MOST];
  for (size_t i = 0; i < count; i += LANES) {
    wide angle = *(const wide *)(angles + i);
    cvec slot = f->kind == QV_FORMULA_CIS ? cis_slot(angle) : tangent_slot(tan_wide(angle));
    *(vec *)(re + i) = slot.re;
    *(vec *)(im + i) = slot.im;
  }
  for (size_t i = 0; i < count; i++) slots[f[i].slot] = (cvec){splat(re[i]), splat(im[i])};
  return f + count;
}

INLINE cvec compute(const qv_formula *f, const wide *values, const cvec *slots) {
  switch ((qv_formula_kind)f->kind) {
  case QV_FORMULA_VALUES:
    return (cvec){narrow(values[f->a]), narrow(values[f->b])};
  case QV_FORMULA_CIS:
    return cis_slot(values[f->a] * f->x);
  case QV_FORMULA_TANGENT:
    return tangent_slot(tan_wide(values[f->a] * f->x));
  case QV_FORMULA_CONJUGATE:
    return (cvec){slots[f->a].re, -slots[f->a].im};
  case QV_FORMULA_SUM:
    return (cvec){slots[f->a].re + slots[f->b].re, slots[f->a].im + slots[f->b].im};
  case QV_FORMULA_PRODUCT:
    return multiply(slots[f->a], slots[f->b]);
  case QV_FORMULA_TIMES_REAL:
    return (cvec){slots[f->a].re * slots[f->b].re, slots[f->a].im * slots[f->b].re};
  case QV_FORMULA_TIMES_IMAG:
    return (cvec){slots[f->a].re * slots[f->b].im, slots[f->a].im * slots[f->b].im};
  case QV_FORMULA_SELECT:
    return (cvec){blend(lanes_in(f->lanes), slots[f->a].re, slots[f->b].re),
                  blend(lanes_in(f->lanes), slots[f->a].im, slots[f->b].im)};
  case QV_FORMULA_CONSTANT:
    break;
  }
  return (cvec){splat((real)f->x), splat((real)f->y)};
}

/* Each lane decides alone, and by a power of two, so that no row's result depends on another. */
static __attribute__((noinline)) void choose_rescale(const wide *growth, double limit, wide *norms,
                                                     cvec *slot) {
  for (int lane = 0; lane < LANES; lane++) {
    int exponent = 0;
    if ((*norms)[lane] * (*growth)[lane] > limit)
      exponent = (ilogb(fmax(1 / (*growth)[lane], MIN_NORM)) - ilogb((*norms)[lane]) - 3) / 4;
    (*norms)[lane] = ldexp((*norms)[lane], 4 * exponent);
    slot->re[lane] = (real)ldexp(1, exponent);
  }
}

static void fill_formulas(const qv_formula *f, const qv_formula *end, bool lanes_agree,
                          const double *values, cvec *slots) {
  while (lanes_agree && f < end && qv_is_angle(f)) f = fill_angles(f, end, values, slots);
  for (; f < end; f++) slots[f->slot] = compute(f, (const wide *)values, slots);
}

static void fill_slots(const qv_pass *pass, const qv_coefficients *work) {
  const qv_formula *own = pass->formulas + pass->shared_formula_count;
  cvec *slots = (cvec *)work->slots;
  if (!work->has_shared) fill_formulas(pass->formulas, own, true, work->values, slots);
  fill_formulas(own, pass->formulas + pass->formula_count, work->rows == 1, work->values, slots);
}

static void bind(const qv_pass *pass, const qv_coefficients *work, qv_norms *out_norms) {
  cvec *slots = (cvec *)work->slots;
  fill_slots(pass, work);

  wide *norms = (wide *)out_norms->lanes;
  double limit = pass->leaves_headroom ? MAX_NORM / HEADROOM : MAX_NORM;
  for (const qv_rescale *r = pass->rescales; r < pass->rescales + pass->rescale_count; r++) {
    wide growth = splat_wide(1);
    for (uint32_t i = 0; i < r->count; i++) {
      wide tangent = widen(slots[r->tangents[i]].re);
      growth *= 1.0 + tangent * tangent;
    }
    bool overflows = any_above(*norms * growth, limit);
    if (overflows) choose_rescale(&growth, limit, norms, &slots[r->slot]);
    slots[r->slot].im = splat(overflows);
    *norms *= growth;
  }
}

#endif

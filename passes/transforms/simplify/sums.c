#include "transforms/simplify/sums.h"

#include <math.h>

/* A sum of this size rounds by 1e-13 at most. A larger one would swallow a small angle's digits. */
#define LARGEST_MERGED 1024.0

/* Neumaier's summation. */
static qv_compensated plus(qv_compensated sum, double addend) {
  double rounded = sum.rounded + addend;
  sum.error += fabs(sum.rounded) >= fabs(addend) ? (sum.rounded - rounded) + addend
                                                 : (addend - rounded) + sum.rounded;
  return (qv_compensated){rounded, sum.error};
}

static double total(qv_compensated sum) { return sum.rounded + sum.error; }

static bool may_fail(const qv_sums *sums, qv_term term) {
  return term.base.ptr && qv_angles_may_fail(sums->angles, term.base);
}

static void add(qv_sums *sums, uint32_t index, qv_term term) {
  qv_sum *sum = &sums->sums.items[index];
  sum->largest = fmax(sum->largest, fabs(term.scale));
  if (!term.base.ptr) {
    sum->largest_constant = fmax(sum->largest_constant, fabs(term.scale));
    sum->constant = plus(sum->constant, term.scale);
    return;
  }
  sum->may_fail |= may_fail(sums, term);
  qv_key key = {(uintptr_t)term.base.ptr, 0, index};
  uint32_t found = qv_map_get(&sums->term_by_base, key);
  if (found == QV_NONE) {
    found = (uint32_t)sums->terms.count;
    QV_PUSH(sums->terms, (qv_sum_term){.base = term.base, .previous = sum->last_term});
    qv_map_set(&sums->term_by_base, key, found);
    sum->last_term = found;
  }
  qv_compensated *scale = &sums->terms.items[found].scale;
  sum->live_terms -= total(*scale) != 0;
  *scale = plus(*scale, term.scale);
  sum->live_terms += total(*scale) != 0;
}

uint32_t qv_sums_start(qv_sums *sums, qv_term first) {
  uint32_t index = (uint32_t)sums->sums.count;
  QV_PUSH(sums->sums, (qv_sum){.last_term = QV_NONE});
  add(sums, index, first);
  return index;
}

bool qv_sums_add(qv_sums *sums, uint32_t index, qv_term term) {
  const qv_sum *sum = &sums->sums.items[index];
  double constant = total(sum->constant) + (term.base.ptr ? 0 : term.scale);
  if (fmax(fmax(sum->largest, fabs(term.scale)), fabs(constant)) > LARGEST_MERGED) return false;
  if (sum->may_fail && may_fail(sums, term)) return false;
  add(sums, index, term);
  return true;
}

bool qv_sums_match_constant(const qv_sums *sums, uint32_t index, double *out_constant) {
  *out_constant = total(sums->sums.items[index].constant);
  return sums->sums.items[index].live_terms == 0;
}

/* Pairwise, so that rounding grows with the logarithm of the count. */
static MlirValue build_tree(qv_angles *angles, const qv_term *terms, size_t count,
                            MlirLocation location) {
  if (count == 1)
    return terms->base.ptr ? qv_angles_scale(angles, terms->scale, terms->base, location)
                           : qv_angles_constant(angles, terms->scale, location);
  size_t half = (count + 1) / 2;
  MlirValue left = build_tree(angles, terms, half, location);
  MlirValue right = build_tree(angles, terms + half, count - half, location);
  return qv_angles_apply(angles, QV_OPERATOR_ADD, left, right, location);
}

MlirValue qv_sums_build(const qv_sums *sums, uint32_t index, MlirLocation location) {
  const qv_sum *sum = &sums->sums.items[index];
  size_t count = sum->live_terms;
  qv_term *terms = qv_allocate(count + 1, sizeof *terms);
  terms[count].scale = total(sum->constant);
  size_t place = count;
  for (uint32_t t = sum->last_term; t != QV_NONE; t = sums->terms.items[t].previous) {
    qv_term term = {total(sums->terms.items[t].scale), sums->terms.items[t].base};
    if (term.scale != 0) terms[--place] = term;
  }
  if (!count || terms[count].scale != 0) count++;
  MlirValue value = build_tree(sums->angles, terms, count, location);
  free(terms);
  return value;
}

void qv_sums_clear(qv_sums *sums) {
  free(sums->sums.items);
  free(sums->terms.items);
  qv_map_clear(&sums->term_by_base);
  *sums = (qv_sums){.angles = sums->angles};
}

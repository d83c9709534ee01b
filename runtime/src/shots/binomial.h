/* Binomial numbers in constant time, for C and for the GPU's kernels. Counts are doubles. */
#ifndef QV_SHOTS_BINOMIAL_H
#define QV_SHOTS_BINOMIAL_H

#include "shots/random.h"

#include <math.h>

/* The methods change at a mean of 10 and a chance of 1/2. Both are moved off those round numbers,
 * where the last bit of a probability would otherwise decide. */
#define QV_BINOMIAL_LEAST_MEAN 10.0137
#define QV_BINOMIAL_MOST_CHANCE 0.5000013

/* Places are below 2^48. */
QV_EVERYWHERE qv_random_bits qv_attempt_bits(qv_draws draws, uint64_t place, uint64_t attempt) {
  return qv_pair_bits(draws, place + (attempt << 48));
}

/* log(k!) less Stirling's formula at k + 1. */
QV_EVERYWHERE double qv_stirling_rest(double k) {
  double below = 0;
  for (int i = k < 10 ? (int)k : 10; i < 10; i++) below += (i + 1.5) * log1p(1.0 / (i + 1)) - 1;
  double x = 1 / (k < 10 ? 11 : k + 1);
  return below + (1.0 / 12 - (1.0 / 360 - x * x / 1260) * x * x) * x;
}

QV_EVERYWHERE double qv_binomial_by_search(double n, double p, qv_draws draws, uint64_t place) {
  double odds = p / (1 - p), first = exp(n * log1p(-p));
  for (uint64_t attempt = 0;; attempt++) {
    double rest = qv_uniform_from(qv_attempt_bits(draws, place, attempt).low), mass = first;
    for (uint32_t k = 0; mass > 0; k++) {
      if (rest <= mass) return k;
      rest -= mass;
      mass *= odds * (n - k) / (k + 1);
    }
  }
}

/* Hörmann's transformed rejection, BTRS (1993). The ratio of two masses is written with log1p, so
 * that it holds up to 2^53 trials. */
QV_EVERYWHERE double qv_binomial_by_rejection(double n, double p, qv_draws draws, uint64_t place) {
  double spread = sqrt(n * p * (1 - p)), mode = floor((n + 1) * p);
  double b = 1.15 + 2.53 * spread, a = -0.0873 + 0.0248 * b + 0.01 * p;
  for (uint64_t attempt = 0;; attempt++) {
    qv_random_bits bits = qv_attempt_bits(draws, place, attempt);
    double u = qv_uniform_from(bits.low) - 0.5, v = qv_uniform_from(bits.high);
    double edge = 0.5 - fabs(u);
    double away = floor((2 * a / edge + b) * u + (n * p - mode) + 0.5), k = mode + away;
    if (edge >= 0.07 && v <= 0.92 - 4.2 / b) return k;
    if (k < 0 || k > n) continue;
    double ratio = (n - mode + 0.5) * log1p(away / (n - k + 1)) -
                   (mode + 0.5) * log1p(away / (mode + 1)) +
                   away * log(p * (n - k + 1) / ((1 - p) * (k + 1))) + qv_stirling_rest(mode) +
                   qv_stirling_rest(n - mode) - qv_stirling_rest(k) - qv_stirling_rest(n - k);
    if (log(v * (2.83 + 5.1 / b) * spread / (a / (edge * edge) + b)) <= ratio) return k;
  }
}

/* How many of n shots go to the first of two weights. Each `place` has numbers of its own. */
QV_EVERYWHERE double qv_binomial(double n, double first, double second, qv_draws draws,
                                 uint64_t place) {
  if (n == 0 || first == 0) return 0;
  if (second == 0) return n;
  double total = first + second;
  int is_mirrored = first > QV_BINOMIAL_MOST_CHANCE * total;
  double p = (is_mirrored ? second : first) / total;
  double k = n * p < QV_BINOMIAL_LEAST_MEAN ? qv_binomial_by_search(n, p, draws, place)
                                            : qv_binomial_by_rejection(n, p, draws, place);
  return is_mirrored ? n - k : k;
}

#endif

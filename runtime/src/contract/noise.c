/* Estimates the error that packing put into an answer, from what the stages measured: the squares
 * of each stored tensor's entries, and of the rounding that packing it added.
 *
 * A stage carries its inputs' noise in one of two ways. Noise that follows the signal keeps its
 * share of the squares. Noise that is unrelated to it does not cancel where the signal does: its
 * share grows by the squares that the result would have if all terms had random phases, over those
 * that it has. Each stage is charged the larger. */
#include "contract/executor.h"

#include <math.h>
#include <string.h>

#define STANDARD_DEVIATIONS 3

/* Of the entries that this slice sees. */
static double leaf_mean_square(const qv_contractor *c, const qv_recipe *recipe,
                               const qv_tensor *leaf, size_t row, uint64_t slice) {
  const qv_leaf_entries *all = &c->run->entries;
  const double *entries =
      leaf->varies ? all->varying + 2 * row * all->varying_count : all->constants;
  entries += 2 * leaf->first_entry;
  uint64_t sliced = 0, values = 0;
  for (uint32_t i = 0; i < leaf->rank; i++) {
    if (leaf->indices[i] >= recipe->contraction->sliced_count) continue;
    sliced |= QV_BIT(i);
    values |= (slice >> leaf->indices[i] & 1) << i;
  }
  double squares = 0;
  for (uint64_t i = 0; i < QV_BIT(leaf->rank); i++)
    if ((i & sliced) == values)
      squares += entries[2 * i] * entries[2 * i] + entries[2 * i + 1] * entries[2 * i + 1];
  return ldexp(squares, __builtin_popcountll(sliced) - (int)leaf->rank);
}

/* Up, to a few bits, which hides the order in which workers added to the tallies. */
static double coarsen(double x) {
  enum { BITS = 8 };
  int exponent;
  double fraction = frexp(x, &exponent);
  return ldexp(ceil(ldexp(fraction, BITS)), exponent - BITS);
}

double qv_estimate_error(qv_contractor *c, const qv_passenger *passenger, size_t copy,
                         const char *answers) {
  const qv_recipe *recipe = passenger->recipe;
  const qv_contraction *contraction = recipe->contraction;
  qv_noise_inputs *inputs = c->noise.data;
  memset(inputs, 0, recipe->stage_count * sizeof *inputs);
  size_t row = passenger->first_row + (contraction->sliced_count ? 0 : copy);
  for (const qv_recipe_leaf *l = recipe->leaves; l < recipe->leaves + contraction->leaf_count; l++)
    inputs[l->stage].log_squares +=
        log2(leaf_mean_square(c, recipe, l->tensor, row, passenger->first_slice + copy));

  double noise = 0;
  for (uint32_t i = 0; i < recipe->stage_count; i++) {
    const qv_recipe_stage *stage = &recipe->stages[i];
    const char *end = answers + ((stage->is_common ? 0 : copy) + 1) * recipe->answer_bytes;
    qv_tile_tally tally = ((const qv_tile_tally *)end - recipe->stage_count)[i];
    double unrelated = exp2(inputs[i].log_squares + stage->summed_bits + stage->rank);
    noise = tally.noise;
    if (inputs[i].noise_share > 0) noise += inputs[i].noise_share * fmax(tally.squares, unrelated);
    double squares = tally.squares + noise;
    inputs[stage->reader].log_squares += log2(squares) - stage->rank;
    if (squares > 0) inputs[stage->reader].noise_share += noise / squares;
  }
  return coarsen(STANDARD_DEVIATIONS * sqrt(noise));
}

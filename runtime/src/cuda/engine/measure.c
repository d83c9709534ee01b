/* The steps that add Pauli words into sums, and the one that makes observables of those. */
#include "cuda/engine/builder.h"

#include <stdlib.h>

static int count_ys(const qv_pauli_word *word) { return __builtin_popcountll(word->x & word->z); }

/* A sum's words are neighbours, so that a thread adds them up alone; then those of one product. */
static int compare_words(const void *left, const void *right) {
  const qv_pauli_word *a = left, *b = right;
  if (a->sum != b->sum) return a->sum < b->sum ? -1 : 1;
  if (a->x != b->x) return a->x < b->x ? -1 : 1;
  if (count_ys(a) % 2 != count_ys(b) % 2) return count_ys(a) % 2 - count_ys(b) % 2;
  return (a->order > b->order) - (a->order < b->order);
}

/* The plan lists the words of expectation values first, and then each variance's. */
void qv_draft_measurement(qv_builder *builder, size_t number) {
  const qv_pass *pass = &builder->plan->passes[number];
  const qv_pauli_word *words = pass->measurement->paulis;
  for (size_t first = 0, end = 0; first < pass->measurement->pauli_count; first = end) {
    while (end < pass->measurement->pauli_count && words[end].applies == words[first].applies &&
           (!words[first].applies || words[end].sum == words[first].sum))
      end++;
    qv_draft draft = {.pass = number};
    qv_shape_group(builder, &draft, NULL, 0, 0);
    draft.kind = words[first].applies ? QV_GPU_STEP_MOMENTS : QV_GPU_STEP_MEANS;
    draft.first = first;
    draft.end = end;
    QV_PUSH(builder->scratch, builder->drafts, draft);
  }
}

/* With y letters Y, a word takes the partner times (-i)^y and the sign of z. */
qv_gpu_word qv_encode_word(const qv_builder *builder, const qv_draft *draft, const qv_span *tile,
                           const qv_pauli_word *word) {
  bool is_far = qv_span_reduce(tile, word->x) != 0;
  return (qv_gpu_word){
      .factor = count_ys(word) & 2 ? -word->weight.factor : word->weight.factor,
      .partner = qv_linear_step(is_far ? &builder->fetched : &builder->tile_bytes, word->x),
      .cell = qv_cell_of(builder, word->weight),
      .flags = (count_ys(word) % 2 ? QV_WORD_IMAGINARY : 0U) | (is_far ? QV_WORD_IS_FAR : 0U),
      .form = qv_place_form(draft, word->z),
      .register_form = qv_register_form(draft, word->z)};
}

void qv_write_measurement(qv_builder *builder, const qv_draft *draft, qv_gpu_step *step) {
  const qv_pass *pass = qv_pass_of(builder, draft);
  size_t count = draft->end - draft->first;
  qv_pauli_word *paulis = qv_arena_copy(builder->scratch, pass->measurement->paulis + draft->first,
                                        count, sizeof *paulis);
  qsort(paulis, count, sizeof *paulis, compare_words);
  qv_span tile = qv_sorted_span(pass, pass->tile_bits);
  qv_gpu_word *words = QV_NEW(builder->scratch, qv_gpu_word, count);
  uint64_t first_total = builder->total_count;
  for (size_t i = 0; i < count; i++) {
    words[i] = qv_encode_word(builder, draft, &tile, &paulis[i]);
    if (i == 0 || paulis[i].x != paulis[i - 1].x ||
        (count_ys(&paulis[i]) + count_ys(&paulis[i - 1])) % 2)
      words[i].flags |= QV_WORD_STARTS;
    if (i + 1 < count && paulis[i + 1].sum == paulis[i].sum) continue;
    words[i].flags |= QV_WORD_ENDS;
    for (uint32_t sum = paulis[i].sum; sum <= paulis[i].sum + paulis[i].applies; sum++)
      QV_PUSH(builder->scratch, builder->sums[sum], builder->total_count++);
  }
  step->count = (uint32_t)count;
  step->list = qv_image_add(builder, words, count, sizeof *words);
  step->in = qv_image_add_map(builder, draft, &builder->fetched);
  step->measure.parts = (uint32_t)(builder->total_count - first_total);
  step->measure.first_part = first_total;
  builder->sum_count = QV_MAX(builder->sum_count, builder->total_count);
  if (pass->state_bits == pass->tile_bits) return;

  qv_gpu_reduction reduction = {.first_part = builder->next_part,
                                .outputs = step->measure.parts,
                                .first_total = first_total,
                                .part_bits = (uint32_t)(pass->state_bits - pass->tile_bits)};
  step->measure.first_part = builder->next_part;
  builder->next_part += reduction.outputs << reduction.part_bits;
  qv_add_reduction(builder, reduction, 0);
}

uint64_t qv_most_totals(const qv_plan *plan) {
  uint64_t count = 0;
  for (const qv_pass *pass = plan->passes; pass < plan->passes + plan->pass_count; pass++)
    if (pass->measurement) count += QV_MIN(2 * pass->measurement->pauli_count, plan->sum_count);
  return count;
}

void qv_write_observables(qv_builder *builder, qv_gpu_step *step) {
  const qv_plan *plan = builder->plan;
  qv_gpu_observable *list = QV_NEW(builder->scratch, qv_gpu_observable, plan->result_count);
  for (uint32_t i = 0; i < plan->result_count; i++) {
    const qv_result *result = &plan->results[i];
    if (!qv_is_observable(result->kind)) continue;
    const qv_sum_list *sums = &builder->sums[result->sum];
    list[step->count++] = (qv_gpu_observable){
        .factor = result->offset.factor,
        .cell = qv_cell_of(builder, result->offset),
        .result = i,
        .list = qv_image_add(builder, sums->data, sums->count, sizeof *sums->data),
        .count = (uint32_t)sums->count,
        .is_variance = result->kind == QV_RESULT_VARIANCE,
        /* Else only rounding makes it negative; a prepared state's norm may be above 1. */
        .may_be_negative = plan->source != NULL};
  }
  step->list = qv_image_add(builder, list, step->count, sizeof *list);
}

/* The chain rule, from taps to results, as sums of shares. An adjoint is passed on as its list of
 * shares while that is cheap, and else gets a link and a sum of its own. So most circuits need only
 * the links of their results. */
#include "cuda/engine/adjoint.h"

#include <math.h>
#include <stdlib.h>

typedef struct leveled_link {
  qv_gpu_link link;
  uint32_t level;
} leveled_link;

typedef struct chainer {
  qv_builder *builder;
  qv_shares *adjoints;
  uint32_t *readers, *levels; /* of each value; its shares need the links of levels below that */
  QV_ARRAY(leveled_link) inner;
} chainer;

static const qv_gpu_share plain_share = {.first = QV_GPU_NO_SUM,
                                         .other = QV_GPU_NO_SUM,
                                         .factor = 1,
                                         .round = QV_GPU_NO_SUM,
                                         .cell = QV_GPU_NONE};

static qv_sum_list terms_of(const qv_builder *builder, uint32_t sum) {
  static uint64_t one = QV_GPU_NO_SUM;
  return sum == QV_NO_VALUE ? (qv_sum_list){&one, 1, 1} : builder->sums[sum];
}

static void add_direct(chainer *self, const qv_seed *seed, const qv_direct_term *direct) {
  qv_builder *builder = self->builder;
  qv_sum_list a = terms_of(builder, direct->sums[0]), b = terms_of(builder, direct->sums[1]);
  for (size_t i = 0; i < a.count * b.count; i++) {
    qv_gpu_share share = {.first = a.data[i / b.count],
                          .other = b.data[i % b.count],
                          .factor = direct->scale.factor,
                          .round = seed->first_round,
                          .count = a.data[i / b.count] != QV_GPU_NO_SUM,
                          .cell = qv_cell_of(builder, direct->scale)};
    QV_PUSH(builder->scratch, self->adjoints[direct->value], share);
  }
}

static qv_gpu_link link_of(qv_builder *builder, const qv_shares *shares) {
  return (qv_gpu_link){.part = QV_GPU_NO_SUM,
                       .shares =
                           qv_image_add(builder, shares->data, shares->count, sizeof *shares->data),
                       .share_count = (uint32_t)shares->count,
                       .result = QV_GPU_NONE};
}

static void give_own_sum(chainer *self, uint32_t value) {
  qv_shares *shares = &self->adjoints[value];
  qv_gpu_link link = link_of(self->builder, shares);
  link.column = qv_take_own_sums(self->builder, 1);
  QV_PUSH(self->builder->scratch, self->inner, (leveled_link){link, self->levels[value]++});
  shares->count = 1;
  shares->data[0] = plain_share;
  shares->data[0].first = link.column;
  shares->data[0].count = 1;
}

/* A slope that may not be finite must meet the whole adjoint, which may be 0. */
static bool needs_own_sum(const chainer *self, const qv_edge *edge) {
  enum { MAX_MOVED = 64 };
  const qv_shares *shares = &self->adjoints[edge->from];
  if (edge->slope.value != QV_NO_VALUE || !isfinite(edge->slope.factor))
    return shares->count > 1 || shares->data->cell != QV_GPU_NONE ||
           shares->data->other != QV_GPU_NO_SUM || !isfinite(shares->data->factor) ||
           shares->data->factor == 0;
  return shares->count > (self->readers[edge->from] > 1 ? 1 : MAX_MOVED);
}

static void follow(chainer *self, const qv_edge *edge) {
  const qv_shares *shares = &self->adjoints[edge->from];
  if (shares->count == 0) return;
  if (needs_own_sum(self, edge)) give_own_sum(self, edge->from);
  self->levels[edge->to] = QV_MAX(self->levels[edge->to], self->levels[edge->from]);
  for (size_t i = 0; i < shares->count; i++) {
    qv_gpu_share share = shares->data[i];
    share.factor *= edge->slope.factor;
    if (edge->slope.value != QV_NO_VALUE) share.cell = qv_cell_of(self->builder, edge->slope);
    QV_PUSH(self->builder->scratch, self->adjoints[edge->to], share);
  }
}

static void add_job(qv_builder *builder, const qv_gpu_link *links, const uint32_t *ends,
                    size_t levels) {
  enum { BLOCK_BITS = 8, MAX_BLOCKS_BITS = 10 };
  uint32_t bits = 0, most = BLOCK_BITS + (levels == 1 ? MAX_BLOCKS_BITS : 0);
  for (size_t i = 0; i < levels; i++)
    while (bits < most && QV_BIT(bits) < ends[i] - (i ? ends[i - 1] : 0)) bits++;
  uint32_t team_bits = QV_MIN(bits, BLOCK_BITS);
  qv_job job = {.kernel = QV_KERNEL_CHAIN,
                .shape = {.row_bits = BLOCK_BITS - team_bits,
                          .team_bits = team_bits,
                          .tile_number_bits = bits - team_bits}};
  job.adjoint.links = qv_image_add(builder, links, ends[levels - 1], sizeof *links);
  job.adjoint.level_ends = qv_image_add(builder, ends, levels + 1, sizeof *ends);
  QV_PUSH(&builder->engine->arena, builder->course->jobs, job);
}

static int compare_links(const void *left, const void *right) {
  const leveled_link *a = left, *b = right;
  if (a->level != b->level) return a->level < b->level ? -1 : 1;
  return (a->link.column > b->link.column) - (a->link.column < b->link.column);
}

static void add_inner_job(chainer *self) {
  size_t count = self->inner.count, levels = 0;
  if (count == 0) return;
  qsort(self->inner.data, count, sizeof *self->inner.data, compare_links);
  qv_gpu_link *links = QV_NEW(self->builder->scratch, qv_gpu_link, count);
  uint32_t *ends = QV_NEW(self->builder->scratch, uint32_t, count + 1);
  for (uint32_t i = 0; i < count; i++) {
    links[i] = self->inner.data[i].link;
    if (i + 1 == count || self->inner.data[i + 1].level != self->inner.data[i].level)
      ends[levels++] = i + 1;
  }
  add_job(self->builder, links, ends, levels);
}

static qv_gpu_link link_to_result(const chainer *self, qv_partial partial) {
  const qv_gradient *gradient = self->builder->plan->gradient;
  qv_gpu_link link = {.part = QV_GPU_NO_SUM};
  if (partial.value != QV_NO_VALUE) link = link_of(self->builder, &self->adjoints[partial.value]);
  if (partial.part != QV_NO_PART && gradient->pass_count > 0)
    link.part =
        2 * (gradient->source_origin ^ qv_combine(gradient->source_flips, partial.part / 2)) +
        partial.part % 2;
  return link;
}

static void add_result_job(chainer *self) {
  const qv_gradient *gradient = self->builder->plan->gradient;
  QV_ARRAY(qv_gpu_link) links = {0};
  for (size_t i = 0; i < gradient->derivative_count; i++) {
    const qv_derivative *derivative = &gradient->derivatives[i];
    for (size_t column = 0; column < derivative->count; column++) {
      qv_gpu_link link = link_to_result(self, derivative->partials[column]);
      link.result = (uint32_t)derivative->result;
      link.column = column;
      link.columns_per_round = (uint32_t)derivative->count;
      QV_PUSH(self->builder->scratch, links, link);
    }
  }
  if (links.count) add_job(self->builder, links.data, (uint32_t[]){(uint32_t)links.count, 0}, 1);
}

void qv_build_chain(qv_builder *builder) {
  const qv_gradient *gradient = builder->plan->gradient;
  size_t values = builder->plan->value_count + 1;
  chainer self = {.builder = builder,
                  .adjoints = builder->adjoint->adjoints,
                  .readers = QV_NEW(builder->scratch, uint32_t, values),
                  .levels = QV_NEW(builder->scratch, uint32_t, values)};
  for (size_t i = 0; i < gradient->seed_count; i++)
    for (size_t j = 0; j < gradient->seeds[i].direct_count; j++)
      add_direct(&self, &gradient->seeds[i], &gradient->seeds[i].directs[j]);
  for (size_t i = 0; i < gradient->edge_count; i++) self.readers[gradient->edges[i].from]++;
  for (size_t i = 0; i < gradient->edge_count; i++) follow(&self, &gradient->edges[i]);
  add_inner_job(&self);
  add_result_job(&self);
}

#include "forest.h"

#include "circuit.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_RANK = 32, CONSTANTS = 0, VARYING = 1 };

typedef struct index_list {
  qv_index indices[MAX_RANK];
  uint32_t count;
} index_list;

typedef struct grower {
  forest *f;
  uint64_t *seed;
  qv_contraction *tree;
  qv_tensor *tensors;
  uint32_t leaves, steps;
  size_t *entry_counts;
} grower;

static void append(index_list *list, qv_index index) { list->indices[list->count++] = index; }

static const qv_index *keep_shuffled(const grower *g, index_list list) {
  for (uint32_t i = list.count; i > 1; i--) {
    qv_index *other = &list.indices[test_random(g->seed, i)], moved = *other;
    *other = list.indices[i - 1];
    list.indices[i - 1] = moved;
  }
  return qv_arena_copy(&g->f->memory, list.indices, MAX_RANK, sizeof(qv_index));
}

static uint32_t add_leaf(grower *g, index_list own, bool may_vary) {
  qv_tensor leaf = {.varies = may_vary && test_random(g->seed, 2)};
  for (qv_index i = 0; i < g->tree->sliced_count; i++) {
    if (test_random(g->seed, 5) != 0) continue;
    append(&own, i);
    leaf.slices |= QV_BIT(i);
  }
  leaf.indices = keep_shuffled(g, own);
  leaf.rank = own.count;
  leaf.first_entry = test_random(g->seed, 50);
  size_t *count = &g->entry_counts[leaf.varies];
  *count = QV_MAX(*count, leaf.first_entry + QV_BIT(leaf.rank));
  g->tensors[g->leaves] = leaf;
  return g->leaves++;
}

/* Most steps take a small tensor into a large one, and some join two large ones. */
static uint32_t grow(grower *g, index_list own, int steps, bool may_vary, int depth) {
  if (!steps) return add_leaf(g, own, may_vary);
  const forest_shape *shape = &g->f->shape;
  bool is_product = shape->least_summed && (depth == 1 || depth == 2);
  bool joins = is_product || test_random(g->seed, 4) == 0;
  index_list sides[2] = {0};
  for (uint32_t i = 0; i < own.count; i++) {
    uint64_t draw = is_product && i < 6 ? i % 2 : test_random(g->seed, joins ? 3 : 9);
    if (draw != 1) append(&sides[0], own.indices[i]);
    if (draw == 1 || draw == 2) append(&sides[1], own.indices[i]);
  }
  int room = shape->width - (int)QV_MAX(sides[0].count, sides[1].count);
  int summed = (int)test_random(g->seed, (uint64_t)QV_MIN(room, joins ? 5 : 3) + 1);
  if (depth == 0) summed = room;
  if (is_product) summed = QV_MIN(shape->least_summed, room);
  for (; summed > 0; summed--, g->tree->index_count++)
    for (size_t i = 0; i < 2; i++) append(&sides[i], g->tree->index_count);
  int small = (int)test_random(g->seed, (uint64_t)(joins ? steps : QV_MIN(steps, 3)));
  uint32_t large = grow(g, sides[0], steps - 1 - small, may_vary, depth + 1);
  uint32_t other = grow(g, sides[1], small, may_vary && test_random(g->seed, 3), depth + 1);
  bool swaps = test_random(g->seed, 2);
  g->tensors[g->steps] =
      (qv_tensor){.indices = qv_arena_copy(&g->f->memory, own.indices, MAX_RANK, sizeof(qv_index)),
                  .rank = own.count,
                  .varies = g->tensors[large].varies || g->tensors[other].varies,
                  .slices = g->tensors[large].slices | g->tensors[other].slices,
                  .left = swaps ? other : large,
                  .right = swaps ? large : other};
  return g->steps++;
}

static double *random_entries(forest *f, uint64_t *seed, size_t count) {
  double *entries = QV_NEW(&f->memory, double, 2 * count + 1);
  for (size_t i = 0; i < 2 * count; i++) entries[i] = test_uniform(seed, -0.9, 0.9);
  return entries;
}

forest forest_create(uint64_t *seed, forest_shape shape) {
  forest f = {.shape = shape};
  size_t counts[2] = {0};
  for (size_t i = 0; i < shape.trees; i++) {
    qv_contraction *tree = &f.trees[i];
    uint32_t leaves = (uint32_t)shape.steps + 1;
    grower g = {&f, seed,   tree,  QV_NEW(&f.memory, qv_tensor, 2 * (size_t)leaves),
                0,  leaves, counts};
    *tree = (qv_contraction){.tensors = g.tensors,
                             .leaf_count = leaves,
                             .tensor_count = 2 * leaves - 1,
                             .sliced_count = i % 2 ? 0 : (uint32_t)shape.sliced,
                             .output_count = (uint32_t)test_random(seed, QV_MIN(shape.width, 5))};
    index_list outputs = {0};
    for (tree->index_count = tree->sliced_count; outputs.count < tree->output_count;)
      append(&outputs, tree->index_count++);
    tree->outputs = keep_shuffled(&g, outputs);
    grow(&g, outputs, shape.steps, i != 2, 0);
  }
  f.entries = (qv_leaf_entries){.constant_count = counts[CONSTANTS],
                                .varying_count = counts[VARYING] + 1,
                                .rows = shape.rows};
  f.entries.constants = random_entries(&f, seed, counts[CONSTANTS]);
  f.entries.varying = random_entries(&f, seed, f.entries.varying_count * shape.rows);
  return f;
}

void forest_destroy(forest *f) { qv_arena_release(&f->memory); }

void harvest_create(const forest *f, harvest *out_harvest) {
  harvest *h = out_harvest;
  *h = (harvest){.run = {.entries = f->entries, .tasks = h->tasks, .task_count = f->shape.trees}};
  for (size_t i = 0; i < f->shape.trees; i++) {
    const qv_contraction *tree = &f->trees[i];
    h->lengths[i] = 2 * QV_BIT(tree->output_count);
    h->rows[i] = tree->tensors[tree->tensor_count - 1].varies ? f->shape.rows : 1;
    h->tasks[i] =
        (qv_contraction_task){.contraction = i,
                              .slice_count = QV_BIT(tree->sliced_count),
                              .sums = test_allocate(h->rows[i] * h->lengths[i], sizeof(double)),
                              .errors = test_allocate(h->rows[i], sizeof(double))};
    for (size_t k = 0; k < h->rows[i] * h->lengths[i]; k++) h->tasks[i].sums[k] = NAN;
  }
}

void harvest_destroy(harvest *h) {
  for (size_t i = 0; i < h->run.task_count; i++) {
    free(h->tasks[i].sums);
    free(h->tasks[i].errors);
  }
}

bool harvests_are_same(const harvest *a, const harvest *b) {
  for (size_t i = 0; i < a->run.task_count; i++)
    for (size_t k = 0; k < a->rows[i] * a->lengths[i]; k++)
      if (a->tasks[i].sums[k] != b->tasks[i].sums[k] ||
          a->tasks[i].errors[k / a->lengths[i]] != b->tasks[i].errors[k / a->lengths[i]])
        return false;
  return true;
}

/* The number of a tensor's entry for each value of the `all` indices, in one slice. */
static uint32_t *number_entries(const qv_contraction *tree, const qv_index *indices, uint32_t rank,
                                const index_list *all, uint64_t slice) {
  uint32_t *numbers = test_allocate(QV_BIT(all->count), sizeof *numbers);
  for (uint32_t i = 0; i < rank; i++)
    if (indices[i] < tree->sliced_count) numbers[0] |= (uint32_t)(slice >> indices[i] & 1) << i;
  for (uint32_t k = 0; k < all->count; k++) {
    uint32_t stride = 0;
    for (uint32_t i = 0; i < rank; i++) stride |= (uint32_t)(indices[i] == all->indices[k]) << i;
    for (size_t n = 0; n < QV_BIT(k); n++) numbers[QV_BIT(k) + n] = numbers[n] + stride;
  }
  return numbers;
}

static void add_missing(index_list *all, const qv_contraction *tree, const qv_tensor *tensor) {
  for (const qv_index *i = tensor->indices; i < tensor->indices + tensor->rank; i++) {
    bool is_known = *i < tree->sliced_count;
    for (uint32_t k = 0; k < all->count; k++) is_known |= all->indices[k] == *i;
    if (!is_known) append(all, *i);
  }
}

/* Adds the tensor to `out`, where it has that order of indices. */
static void add_plainly(const forest *f, const qv_contraction *tree, const qv_tensor *tensor,
                        const qv_index *order, size_t row, uint64_t slice, double complex *out) {
  if (tensor < tree->tensors + tree->leaf_count) {
    const double *entries = tensor->varies ? f->entries.varying + 2 * row * f->entries.varying_count
                                           : f->entries.constants;
    memcpy(out, entries + 2 * tensor->first_entry, sizeof *out << tensor->rank);
    return;
  }
  const qv_tensor *operands[] = {&tree->tensors[tensor->left], &tree->tensors[tensor->right]};
  index_list all = {0};
  double complex *values[2];
  uint32_t *numbers[2];
  for (size_t i = 0; i < 2; i++) add_missing(&all, tree, operands[i]);
  for (size_t i = 0; i < 2; i++) {
    values[i] = test_allocate(QV_BIT(operands[i]->rank), sizeof *out);
    add_plainly(f, tree, operands[i], operands[i]->indices, row, slice, values[i]);
    numbers[i] = number_entries(tree, operands[i]->indices, operands[i]->rank, &all, slice);
  }
  uint32_t *own = number_entries(tree, order, tensor->rank, &all, slice);
  for (size_t n = 0; n < QV_BIT(all.count); n++)
    out[own[n]] += values[0][numbers[0][n]] * values[1][numbers[1][n]];
  free(own);
  for (size_t i = 0; i < 2; i++) {
    free(values[i]);
    free(numbers[i]);
  }
}

void harvest_plainly(const forest *f, harvest *h) {
  for (size_t i = 0; i < f->shape.trees; i++) {
    const qv_contraction *tree = &f->trees[i];
    memset(h->tasks[i].sums, 0, h->rows[i] * h->lengths[i] * sizeof(double));
    for (size_t row = 0; row < h->rows[i]; row++)
      for (uint64_t slice = 0; slice < h->tasks[i].slice_count; slice++)
        add_plainly(f, tree, &tree->tensors[tree->tensor_count - 1], tree->outputs, row, slice,
                    (double complex *)(h->tasks[i].sums + row * h->lengths[i]));
  }
}

void check_harvest(const harvest *found, const harvest *expected, double tolerance) {
  for (size_t i = 0; i < found->run.task_count; i++) {
    const double *is = found->tasks[i].sums, *wanted = expected->tasks[i].sums;
    size_t length = found->lengths[i], count = found->rows[i] * length;
    double largest = 0;
    for (size_t k = 0; k < count; k++) largest = fmax(largest, fabs(wanted[k]));
    for (size_t k = 0; k < count; k++)
      CHECK(fabs(is[k] - wanted[k]) <= tolerance * largest + found->tasks[i].errors[k / length],
            "tree %zu, row %zu, part %zu is %.17g and not %.17g; the estimated error is %g", i,
            k / length, k % length, is[k], wanted[k], found->tasks[i].errors[k / length]);
  }
}

qv_tile_geometry small_geometry(uint64_t *seed, const qv_contractor_options *options) {
  qv_tile_geometry g = qv_tile_geometry_of(options->device, options->precision);
  g.tile_places = (int)(100 + test_random(seed, 200)) * (g.lane_bits ? 1 : 4);
  g.narrow_width = test_random(seed, 2) ? 0 : g.narrow_width;
  g.parallel_bits = (int)test_random(seed, 9);
  g.cached_bits = 0;
  g.search_work = test_random(seed, 2) ? 0 : INFINITY;
  g.least_packed_bits = 6;
  g.costs.op /= (double)QV_BIT(test_random(seed, 8));
  g.costs.stage /= (double)QV_BIT(test_random(seed, 12));
  g.costs.short_task /= 10;
  g.costs.workers = 4;
  return g;
}

qv_contractor_options options_for(qv_context *context, qv_precision precision) {
  return (qv_contractor_options){.context = context,
                                 .device = context->backend->device,
                                 .precision = precision,
                                 .memory_limit = UINT64_MAX};
}

void harvest_with(const qv_contractor_options *options, const qv_tile_geometry *geometry,
                  const forest *f, harvest *h) {
  qv_contractor *contractor;
  harvest_create(f, h);
  CHECK_OK(qv_contractor_create_with(options, geometry, f->trees, f->shape.trees, &contractor));
  CHECK_OK(qv_contractor_run_tasks(contractor, &h->run));
  qv_contractor_destroy(contractor);
}

/* Runs the steps of planning, and keeps what a run needs of them. */
#include "base/error.h"
#include "contract/planner.h"

#include <stdlib.h>

/* Stored tensors are packed down to this share of the largest, below which little is to be saved.
 */
enum { PACKED_SHARE_BITS = 6 };

static int row_bits_of(const qv_contraction *contraction, const qv_tile_geometry *geometry) {
  const qv_tensor *end = contraction->tensors + contraction->tensor_count;
  if (contraction->sliced_count || !end[-1].varies) return 0;
  for (const qv_tensor *tensor = contraction->tensors; tensor < end; tensor++)
    if (tensor->rank > (uint32_t)geometry->narrow_width) return 0;
  return geometry->row_bits;
}

static int by_wave(const void *a, const void *b) {
  const qv_tree_node *x = *(qv_tree_node *const *)a, *y = *(qv_tree_node *const *)b;
  if (x->wave != y->wave) return x->wave < y->wave ? -1 : 1;
  return (x->stage > y->stage) - (x->stage < y->stage);
}

static const qv_tile_product *describe_product(const qv_tree_node *step, qv_arena *arena) {
  uint64_t left = step->left->mask, right = step->right->mask;
  qv_tile_product product = {.out = step->address,
                             .left = step->left->address,
                             .right = step->right->address,
                             .batch_bits = qv_rank(left & right & step->mask),
                             .row_bits = qv_rank(left & ~right),
                             .column_bits = qv_rank(right & ~left),
                             .term_bits = qv_rank(left & ~step->mask)};
  return qv_arena_copy(arena, &product, 1, sizeof product);
}

static void keep_stages(qv_tile_planner *p, qv_arena *arena, qv_recipe *recipe) {
  size_t count = p->stored.count;
  if (count > 1) qsort((void *)p->stored.data, count, sizeof *p->stored.data, by_wave);
  qv_recipe_stage *stages = QV_NEW(arena, qv_recipe_stage, count);
  qv_tile_code code = {0};
  recipe->answer_bytes = qv_stored_bytes(p, qv_last_node(p));
  for (size_t i = 0; i < count; i++) {
    const qv_tree_node *node = p->stored.data[i];
    qv_recipe_stage *stage = &stages[i];
    *stage = qv_encode_stage(p, node, &code);
    stage->wave = node->wave;
    stage->is_common = node->is_common;
    stage->cycles = node->cycles;
    if (node->is_product) stage->product = describe_product(node, arena);
    recipe->cycles += stage->cycles;
    recipe->tile_places = QV_MAX(recipe->tile_places, stage->tile_places);
  }
  recipe->stages = stages;
  recipe->stage_count = (uint32_t)count;
  recipe->code = QV_KEEP(arena, code.words);
  recipe->code_words = code.words.count;
}

static int largest_stored_rank(const qv_tile_planner *p) {
  int rank = 0;
  for (size_t i = 0; i + 1 < p->stored.count; i++)
    rank = QV_MAX(rank, qv_rank(p->stored.data[i]->mask));
  return rank;
}

static bool arrange(qv_tile_planner *p, qv_recipe *recipe) {
  if (!qv_build_nodes(p)) return false;
  qv_choose_stages(p);
  recipe->arena_bytes = qv_place_tensors(p);
  return true;
}

static void plan(qv_tile_planner *p, qv_packing packing, qv_arena *arena, qv_recipe *recipe) {
  qv_tile_planner packer = *p;
  if (!packing.most_rank) {
    if (!arrange(p, recipe)) return;
    recipe->unpacked_arena_bytes = recipe->arena_bytes;
    packing.most_rank = largest_stored_rank(p);
    packing.least_rank =
        QV_MAX(packing.most_rank - PACKED_SHARE_BITS, p->geometry->least_packed_bits);
    if (p->row_bits || packing.most_rank < packing.least_rank) packing.bits = 0;
  }
  if (packing.bits) {
    p = &packer;
    p->packing = packing;
    if (!arrange(p, recipe)) return;
    if (largest_stored_rank(p) >= packing.least_rank) recipe->packing = packing;
  }
  keep_stages(p, arena, recipe);
}

static qv_status plan_guarded(qv_tile_planner *p, qv_packing packing, qv_arena *arena,
                              qv_recipe *recipe) {
  jmp_buf out_of_memory;
  if (setjmp(out_of_memory)) return qv_status_out_of_memory();
  arena->out_of_memory = p->arena->out_of_memory = &out_of_memory;
  plan(p, packing, arena, recipe);
  arena->out_of_memory = p->arena->out_of_memory = NULL;
  return QV_OK;
}

qv_status qv_recipe_create(const qv_contraction *contraction, const qv_tile_geometry *geometry,
                           qv_packing packing, qv_arena *arena, qv_recipe *out_recipe) {
  *out_recipe = (qv_recipe){.contraction = contraction,
                            .row_bits = row_bits_of(contraction, geometry),
                            .varies = contraction->tensors[contraction->tensor_count - 1].varies};
  for (uint32_t i = 0; i < contraction->leaf_count; i++) {
    const qv_tensor *leaf = &contraction->tensors[i];
    size_t *count = leaf->varies ? &out_recipe->varying_count : &out_recipe->constant_count;
    *count = QV_MAX(*count, leaf->first_entry + QV_BIT(leaf->rank));
  }
  qv_arena scratch = {0};
  qv_tile_planner p = {.arena = &scratch,
                       .contraction = contraction,
                       .geometry = geometry,
                       .row_bits = out_recipe->row_bits};
  qv_status status = plan_guarded(&p, packing, arena, out_recipe);
  qv_arena_release(&scratch);
  return status;
}

/* What the planner knows of the two kinds of device, and what their ops cost. */
#include "contract/planner.h"

static qv_tile_geometry cpu_geometry(int entry_bytes) {
  enum { TILE_BYTES = 650 << 10 };
  int lane_bits = __builtin_ctz((unsigned)(2 * QV_TILE_VECTOR_BYTES / entry_bytes));
  double width = entry_bytes / 16.0;
  return (qv_tile_geometry){
      .entry_bytes = entry_bytes,
      .lane_bits = lane_bits,
      .tile_places = TILE_BYTES / (2 * QV_TILE_VECTOR_BYTES),
      .narrow_width = 11,
      .row_bits = lane_bits,
      .parallel_bits = 12,
      .cached_bits = 16,
      .product_bits = 6,
      .product_work = 0x1p28,
      .search_work = 0x1p25,
      .least_packed_bits = 10,
      .costs = {.op = 50,
                .stage = 200,
                .multiply_add = 2.4,
                .operand = 1.5,
                .place = 3,
                .cached_entry = width,
                .entry = 5 * width,
                .short_run = 16 / width,
                .product = 0.3 * width,
                .short_task = 2e5,
                .workers = 16},
  };
}

static qv_tile_geometry gpu_geometry(int entry_bytes) {
  /* Every GPU from sm_80 on gives a block this much, and an H100 holds two. */
  enum { TILE_BYTES = 99 << 10 };
  double width = entry_bytes / 16.0;
  return (qv_tile_geometry){
      .entry_bytes = entry_bytes,
      .thread_bits = QV_TILE_THREAD_BITS,
      .bank_bits = __builtin_ctz((unsigned)(128 / entry_bytes)),
      .tile_places = TILE_BYTES / entry_bytes,
      .narrow_width = 11,
      .row_bits = 5,
      .parallel_bits = 19,
      .cached_bits = 20,
      .product_bits = 6,
      .product_work = 0x1p37,
      .search_work = 0x1p28,
      .least_packed_bits = 10,
      .costs = {.op = 500,
                .stage = 4000,
                .multiply_add = 0.08 * width,
                .operand = 0.125 * width,
                .place = 0.08 * width,
                .cached_entry = 0.5 * width,
                .entry = 1.2 * width,
                .short_run = 4 / width,
                .product = 0.04,
                .short_task = 2e4,
                .workers = 264},
  };
}

qv_tile_geometry qv_tile_geometry_of(qv_device device, qv_precision precision) {
  int entry_bytes = 2 * (int)(precision == QV_PRECISION_F32 ? sizeof(float) : sizeof(double));
  return (device == QV_DEVICE_CUDA ? gpu_geometry : cpu_geometry)(entry_bytes);
}

int qv_pack_bits_for(double bound, qv_precision precision) {
  /* The scale is rounded up by 2^-20, and each product on the way rounds. */
  bool is_single = precision == QV_PRECISION_F32;
  double usable = bound * (1 - 0x1p-19) - (is_single ? 0x1p-21 : 0x1p-50);
  for (int bits = 2; bound > 0 && bits <= (is_single ? 20 : QV_PACK_MAX_BITS); bits++)
    if (0.5 / qv_pack_levels((uint32_t)bits) <= usable) return bits;
  return 0;
}

qv_step_shape qv_shape_step(const qv_tile_geometry *g, const qv_tree_node *step, uint64_t gone) {
  uint64_t out = step->mask & ~gone, left = step->left->mask & ~gone;
  if (!step->right) return (qv_step_shape){.left = step->left, .batch = out, .summed = left & ~out};
  uint64_t right = step->right->mask & ~gone;
  bool swaps = qv_rank(right) > qv_rank(left);
  qv_step_shape shape = {.left = swaps ? step->right : step->left,
                         .right = swaps ? step->left : step->right,
                         .batch = left & right & out,
                         .summed = left & right & ~out,
                         .of_left = swaps ? right & ~left : left & ~right,
                         .of_right = swaps ? left & ~right : right & ~left};
  /* A block must not take the work of a GPU's threads. */
  int spare = QV_MAX(qv_rank(out) - g->thread_bits, 0);
  shape.right_bits = shape.of_right && spare > 1;
  shape.left_bits = QV_MIN(QV_MIN(qv_rank(shape.of_left), 2), spare - shape.right_bits);
  return shape;
}

double qv_step_cycles(const qv_tile_geometry *g, const qv_tree_node *step, uint64_t gone) {
  static const double reciprocals[] = {1, 0.5, 0.25};
  const qv_tile_costs *costs = &g->costs;
  qv_step_shape shape = qv_shape_step(g, step, gone);
  int out = qv_rank(step->mask & ~gone);
  double places = qv_power(out) + qv_power(qv_rank(shape.left->mask & ~gone));
  if (shape.right) places += qv_power(qv_rank(shape.right->mask & ~gone));
  double operands = costs->operand * (reciprocals[shape.left_bits] + reciprocals[shape.right_bits]);
  double terms = qv_power(QV_MAX(out, g->thread_bits - 1) + qv_rank(shape.summed));
  return terms * QV_MAX(costs->multiply_add, operands) + places * costs->place;
}

double qv_entry_cycles(const qv_tile_geometry *g, const qv_tree_node *node, int run_bits) {
  if (qv_rank(node->mask) <= g->cached_bits) return g->costs.cached_entry;
  return g->costs.entry * (1 + g->costs.short_run / qv_power(run_bits));
}

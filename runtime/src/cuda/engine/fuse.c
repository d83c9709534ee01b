/* Joins ops in twos: the jump to an op takes about as long as a rotation's arithmetic. */
#include "cuda/engine/builder.h"

enum { BITS = QV_GPU_REGISTER_BITS, REACH = 16, TAKEN = UINT16_MAX };

static bool is_among(uint32_t code, uint32_t first, uint32_t count) { return code - first < count; }
static bool is_turn(qv_gpu_op op) { return is_among(op.code, QV_DO_X, 2 * BITS); }
static uint32_t target_of_turn(qv_gpu_op op) { return (op.code - QV_DO_X) % BITS; }

/* The bits of a register's number that an op flips or reads, or more. */
static uint32_t bits_touched(qv_gpu_op op) {
  if (op.code == TAKEN) return 0;
  if (op.code >= QV_DO_FORK) return ~0U;
  if (is_turn(op)) return 1U << target_of_turn(op);
  if (is_among(op.code, QV_DO_PHASE, BITS)) return 1U << (op.code - QV_DO_PHASE);
  if (op.code >= QV_DO_TWO && op.code < QV_DO_CY_Y)
    return 1U << (op.code - QV_DO_TWO) / (2 * BITS) % BITS | 1U << (op.code - QV_DO_TWO) % BITS;
  if (!is_among(op.code, QV_DO_CY, 2 * BITS * BITS) && op.code < QV_DO_CY_Y) return ~0U;
  uint32_t pair = (op.code - QV_DO_CY) % (BITS * BITS);
  return 1U << pair / BITS | 1U << pair % BITS;
}

static qv_gpu_op join_turns(qv_gpu_op a, qv_gpu_op b) {
  qv_gpu_op low = target_of_turn(a) < target_of_turn(b) ? a : b;
  qv_gpu_op high = target_of_turn(a) < target_of_turn(b) ? b : a;
  return (qv_gpu_op){QV_DO_TWO + 2 * BITS * (low.code - QV_DO_X) + high.code - QV_DO_X,
                     low.slots | high.slots << 16, low.a, high.a};
}

/* Either rotation may move to the other, across ops that leave its bit alone. */
static void find_partner(qv_gpu_op *ops, size_t count) {
  uint32_t between = 0, own = bits_touched(ops[0]);
  for (size_t i = 1; i < QV_MIN(count, REACH); i++) {
    uint32_t other = bits_touched(ops[i]);
    if (is_turn(ops[i]) && other != own && (!(between & other) || !(between & own))) {
      size_t place = between & other ? i : 0;
      ops[place] = join_turns(ops[0], ops[i]);
      ops[i - place].code = TAKEN;
      return;
    }
    between |= other;
  }
}

static void join_change_of_basis(qv_gpu_op *ops) {
  uint32_t pair = ops[0].code - QV_DO_CX, target = pair / BITS;
  if (ops[1].code != QV_DO_Y + target && ops[1].code != QV_DO_Y_SIGNED + target) return;
  ops[1].code = QV_DO_CX_Y + pair;
  ops[0].code = TAKEN;
}

/* Returns whether a rotation has become part of the controlled one after it. */
static bool join_controlled(qv_gpu_op *ops) {
  uint32_t pair = ops[1].code - QV_DO_CY;
  if (pair >= BITS * BITS || ops[0].code != QV_DO_Y + pair % BITS || ops[0].a != ops[1].a)
    return false;
  ops[1].code = QV_DO_CY_Y + pair;
  ops[1].slots |= ops[0].slots << 16;
  return true;
}

/* The rest keep their order, so that one run of generated code rounds like both lists. */
static size_t drop_rescales(qv_gpu_op *ops, size_t count) {
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    if (ops[i].code == QV_DO_RESCALE) continue;
    if (kept && is_turn(ops[kept - 1]) && is_turn(ops[i]) &&
        target_of_turn(ops[kept - 1]) < target_of_turn(ops[i]))
      ops[kept - 1] = join_turns(ops[kept - 1], ops[i]);
    else
      ops[kept++] = ops[i];
  }
  return kept;
}

uint32_t qv_add_fused_ops(qv_builder *builder, const qv_gpu_op *ops, size_t count,
                          uint32_t *out_quick_list) {
  /* Two ends follow, as the kernel fetches an op ahead. */
  qv_gpu_op *list = QV_NEW(builder->scratch, qv_gpu_op, count + 2);
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) list[i] = ops[i];
  for (size_t i = 0; i < count; i++)
    if (join_controlled(list + i)) list[i].code = TAKEN;
  for (size_t i = 0; i < count + 2; i++) {
    if (is_among(list[i].code, QV_DO_CX, BITS * BITS)) join_change_of_basis(list + i);
    if (is_turn(list[i])) find_partner(list + i, count - i);
    if (list[i].code != TAKEN) list[kept++] = list[i];
  }
  uint32_t offset = qv_image_add(builder, list, kept, sizeof *list);
  size_t quick = drop_rescales(list, kept);
  *out_quick_list = quick == kept ? offset : qv_image_add(builder, list, quick, sizeof *list);
  return offset;
}

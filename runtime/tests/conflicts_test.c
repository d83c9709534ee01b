#include "circuit.h"
#include "plan/conflicts.h"
#include "support.h"

enum { SLOTS = 64, MOST_VECTORS = QV_CONFLICT_PLANES + 1 };

typedef struct stored_op {
  qv_frame_op op;
  uint64_t flips[MOST_VECTORS];
  qv_form forms[MOST_VECTORS];
} stored_op;

/* Of a few dimensions, at both ends, so that even and odd overlaps are common. */
static uint64_t random_vector(uint64_t *seed) {
  return test_random(seed, 8) | test_random(seed, 4) << (QV_MAX_DIMENSIONS - 2);
}

static void make_random_op(uint64_t *seed, stored_op *out) {
  out->op = (qv_frame_op){.flips = out->flips, .forms = out->forms};
  out->op.target_count = (uint32_t)test_random(seed, MOST_VECTORS + 1);
  out->op.read_count = (uint32_t)test_random(seed, MOST_VECTORS + 1);
  for (uint32_t i = 0; i < out->op.target_count; i++)
    out->op.all_flips |= out->flips[i] = random_vector(seed);
  for (uint32_t i = 0; i < out->op.read_count; i++) {
    out->forms[i] = random_vector(seed);
    out->op.all_reads |= out->forms[i] |= test_random(seed, 2) * QV_FORM_NOT;
  }
}

START_TEST(the_matrices_agree_with_a_test_of_each_pair_as_ops_come_and_go) {
  static stored_op stored[SLOTS];
  qv_conflicts conflicts = {0};
  uint64_t seed = 1, filled = 0;
  for (int step = 0; step < 3000; step++) {
    size_t slot = test_random(&seed, SLOTS);
    if (filled & QV_BIT(slot)) {
      qv_conflicts_remove(&conflicts, slot);
    } else {
      make_random_op(&seed, &stored[slot]);
      uint64_t expected = 0;
      for (size_t i = 0; i < SLOTS; i++)
        if (filled & QV_BIT(i) && qv_ops_conflict(&stored[slot].op, &stored[i].op))
          expected |= QV_BIT(i);
      ck_assert_uint_eq(qv_conflicts_with(&conflicts, &stored[slot].op), expected);
      qv_conflicts_add(&conflicts, slot, &stored[slot].op);
    }
    filled ^= QV_BIT(slot);
  }
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_test(tests, the_matrices_agree_with_a_test_of_each_pair_as_ops_come_and_go);
}

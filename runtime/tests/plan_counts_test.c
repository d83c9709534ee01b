/* Pins what the planner spends on well-known circuits, so that a slower plan fails without a clock.
 * A faster one fails too, until its counts are written here. Each failure prints the new row. */
#include "base/array.h"
#include "families.h"
#include "plan/plan.h"
#include "support.h"

#include <math.h>

/* In f64. The processors have 1 MiB of second-level cache, and the GPU is an H100. */
#define CPU(lanes, registers)                                                                      \
  {.lane_bits = (lanes),                                                                           \
   .vector_byte_bits = (lanes) + 4,                                                                \
   .register_bits = (registers),                                                                   \
   .tile_bits = 14 - (lanes),                                                                      \
   .whole_bits = 15 - (lanes),                                                                     \
   .run_bits = 5 - (lanes),                                                                        \
   .first_set_bits = 8 - (lanes),                                                                  \
   .second_set_bits = 13 - (lanes),                                                                \
   .max_row_qubits = 11,                                                                           \
   .slots_per_pass = 2048,                                                                         \
   .pass_operations = 1000}

enum { AVX512, AVX2, GPU, DEVICES };

static const qv_geometry geometries[DEVICES] = {[AVX512] = CPU(3, 3),
                                                [AVX2] = CPU(2, 2),
                                                [GPU] = {.vector_byte_bits = 4,
                                                         .register_bits = 4,
                                                         .tile_bits = 11,
                                                         .whole_bits = 13,
                                                         .pair_bits = 12,
                                                         .run_bits = 3,
                                                         .slots_per_pass = 768,
                                                         .pass_operations = 20000,
                                                         .lists_actions = true,
                                                         .min_stage_bits = 8,
                                                         .launch_stage_bits = 6,
                                                         .table_margin = 7}};

/* Each pass counts by the part of the state that it covers. A group is one load and one store. */
typedef struct counts {
  double passes, groups, operations;
} counts;

typedef struct pin {
  test_circuit (*make)(uint32_t qubits);
  uint32_t qubits;
  counts on[DEVICES];
} pin;

/* clang-format off */
static const pin pins[] = {
  {test_hea, 8, {{1.0, 7.0, 68.0}, {1.0, 10.0, 72.0}, {1.0, 5.0, 72.0}}},
  {test_hea, 12, {{1.6, 6.8, 79.2}, {1.8, 11.5, 95.0}, {1.2, 5.5, 85.0}}},
  {test_hea, 16, {{3.0, 10.0, 104.0}, {3.0, 15.0, 115.2}, {3.5, 8.5, 100.2}}},
  {test_hea, 24, {{3.7, 13.7, 147.5}, {3.7, 20.7, 159.0}, {4.7, 10.7, 142.0}}},
  {test_qaoa, 8, {{1.0, 8.0, 92.0}, {1.0, 11.0, 100.0}, {1.0, 5.0, 88.0}}},
  {test_qaoa, 12, {{1.6, 6.6, 130.5}, {1.8, 10.4, 123.6}, {1.5, 7.5, 116.0}}},
  {test_qaoa, 16, {{3.0, 9.5, 142.0}, {3.0, 13.4, 142.0}, {2.7, 8.2, 129.0}}},
  {test_qaoa, 24, {{3.0, 10.5, 150.6}, {3.0, 15.0, 150.6}, {3.0, 8.5, 133.8}}},
  {test_brick, 8, {{1.3, 5.6, 107.2}, {1.3, 10.9, 107.2}, {1.2, 3.8, 110.8}}},
  {test_brick, 12, {{1.3, 5.9, 113.5}, {1.3, 11.2, 113.1}, {1.3, 3.8, 114.1}}},
  {test_brick, 16, {{1.3, 6.0, 111.8}, {1.3, 11.3, 111.8}, {1.3, 3.7, 111.8}}},
  {test_brick, 24, {{1.3, 6.0, 111.7}, {1.3, 11.3, 111.7}, {1.3, 3.7, 111.7}}},
  {test_qft, 13, {{1.0, 4.0, 76.5}, {1.0, 6.0, 79.0}, {2.0, 4.0, 87.0}}},
  {test_qft, 21, {{2.0, 7.0, 153.5}, {2.0, 10.0, 160.0}, {3.0, 6.0, 198.0}}},
  {test_volume, 9, {{1.6, 13.2, 237.5}, {1.6, 22.0, 244.4}, {2.0, 10.0, 330.0}}},
  {test_volume, 19, {{9.3, 59.0, 1248.5}, {9.3, 106.6, 1352.6}, {13.6, 52.3, 1209.2}}},
  {test_volume_of_matrices, 15, {{2.3, 31.5, 759.6}, {2.3, 58.8, 820.4}, {10.3, 31.6, 728.1}}},
  {test_heisenberg, 17, {{2.3, 11.7, 174.1}, {2.3, 20.0, 174.7}, {3.3, 9.7, 180.9}}},
  {test_heisenberg_sweep, 17, {{2.3, 10.7, 157.6}, {2.3, 20.0, 138.2}, {3.3, 9.7, 122.4}}},
  {test_rcs, 17, {{3.9, 22.0, 555.6}, {3.9, 44.8, 559.5}, {5.4, 16.0, 544.2}}},
  {test_entangler, 17, {{3.2, 12.2, 148.0}, {3.2, 21.0, 148.0}, {4.0, 10.1, 149.5}}},
  {test_uccsd, 8, {{1.0, 8.0, 40.0}, {1.0, 13.0, 33.0}, {1.0, 5.0, 33.0}}},
  {test_uccsd, 14, {{1.2, 65.5, 371.0}, {1.2, 100.8, 252.5}, {7.2, 46.5, 136.5}}},
  {test_toffolis, 17, {{3.5, 12.5, 147.7}, {3.5, 18.0, 140.2}, {4.1, 12.1, 82.8}}},
  {test_hea_for_hardware, 19, {{3.4, 11.4, 122.2}, {3.4, 17.4, 128.3}, {3.3, 9.3, 124.0}}},
  {test_search, 24, {{1.0, 7.0, 48.3}, {1.0, 10.0, 48.2}, {1.0, 4.0, 48.0}}},
  {test_ghz, 23, {{1.0, 1.0, 3.0}, {1.0, 1.0, 2.0}, {1.0, 1.0, 4.0}}},
};

/* For a batch of one row. */
static const pin lone_pins[] = {
  {test_hea, 8, {{1.0, 4.0, 64.0}, {1.0, 8.0, 72.0}, {1.0, 5.0, 72.0}}},
  {test_qaoa, 10, {{1.0, 6.0, 124.0}, {1.2, 9.5, 122.5}, {1.0, 7.0, 112.0}}},
  {test_volume, 11, {{1.2, 12.8, 416.0}, {1.4, 28.8, 464.9}, {2.2, 15.0, 414.0}}},
};
/* clang-format on */

static qv_plan *plan_of(const qv_program *program, const qv_geometry *geometry) {
  qv_request *request;
  qv_plan *plan;
  CHECK_OK(qv_request_create(&request));
  CHECK_OK(qv_plan_create(program, request, geometry, UINT64_MAX, &plan));
  qv_request_destroy(request);
  return plan;
}

static counts count(const qv_program *program, const qv_geometry *geometry) {
  qv_plan *plan = plan_of(program, geometry);
  counts c = {0};
  for (size_t i = 0; i < plan->pass_count; i++) {
    const qv_pass *pass = &plan->passes[i];
    size_t groups = pass->group_count;
    for (size_t j = 0; j < pass->action_count; j++) groups += pass->actions[j].starts_group;
    c.passes += qv_pass_share(plan, i);
    c.groups += qv_pass_share(plan, i) * (double)groups;
    c.operations += qv_pass_share(plan, i) * pass->operations;
  }
  qv_plan_destroy(plan);
  return c;
}

static bool is_near(double found, double pinned) {
  return fabs(found - pinned) <= 0.02 * pinned + 0.05;
}

static void check_pin(const pin *list, int index, uint64_t rows) {
  const pin *p = &list[index];
  test_circuit circuit = p->make(p->qubits);
  qv_program *program = test_program(&circuit);
  counts c[DEVICES];
  bool agrees = true;
  for (int i = 0; i < DEVICES; i++) {
    qv_geometry geometry = geometries[i];
    geometry.batch_rows = rows;
    c[i] = count(program, &geometry);
    agrees &= is_near(c[i].passes, p->on[i].passes) && is_near(c[i].groups, p->on[i].groups) &&
              is_near(c[i].operations, p->on[i].operations);
  }
  qv_program_destroy(program);
  test_circuit_destroy(&circuit);
  ck_assert_msg(agrees,
                "pin %d is now {{%.1f, %.1f, %.1f}, {%.1f, %.1f, %.1f}, {%.1f, %.1f, %.1f}}", index,
                c[0].passes, c[0].groups, c[0].operations, c[1].passes, c[1].groups,
                c[1].operations, c[2].passes, c[2].groups, c[2].operations);
}

START_TEST(a_plan_costs_what_it_did) { check_pin(pins, _i, 0); }
END_TEST

START_TEST(a_plan_for_one_row_costs_what_it_did) { check_pin(lone_pins, _i, 1); }
END_TEST

static qv_plan *plan_for_avx2(test_circuit circuit) {
  qv_program *program = test_program(&circuit);
  qv_plan *plan = plan_of(program, &geometries[AVX2]);
  qv_program_destroy(program);
  test_circuit_destroy(&circuit);
  return plan;
}

START_TEST(few_gates_between_rings_of_cx_shuffle_lanes) {
  qv_plan *plan = plan_for_avx2(test_hea(17));
  double all = 0, shuffling = 0;
  for (size_t i = 0; i < plan->pass_count; i++) {
    for (size_t g = 0; g < plan->passes[i].group_count; g++) {
      for (const qv_op *op = plan->passes[i].groups[g].ops; op->code != QV_OP_END; op++) {
        qv_op_kind kind = op->code / QV_OP_CODE(1, 0, 0);
        all += kind >= QV_OP_ROTATE_X && kind < QV_OP_TWIST ? qv_pass_share(plan, i) : 0;
        shuffling += op->lane_flip || kind == QV_OP_TWIST ? qv_pass_share(plan, i) : 0;
      }
    }
  }
  qv_plan_destroy(plan);
  ck_assert_double_lt(shuffling, all / 2);
}
END_TEST

START_TEST(a_large_state_grows_within_its_tiles) {
  qv_plan *plan = plan_for_avx2(test_brick(21));
  ck_assert_ptr_nonnull(plan->passes[plan->pass_count - 1].growth);
  ck_assert_int_eq(plan->passes[plan->pass_count - 2].spread_count, 0);
  qv_plan_destroy(plan);
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_test(tests, few_gates_between_rings_of_cx_shuffle_lanes);
  tcase_add_test(tests, a_large_state_grows_within_its_tiles);
  tcase_add_loop_test(tests, a_plan_costs_what_it_did, 0, (int)QV_LENGTH(pins));
  tcase_add_loop_test(tests, a_plan_for_one_row_costs_what_it_did, 0, (int)QV_LENGTH(lone_pins));
}

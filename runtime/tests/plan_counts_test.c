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
   .block_bits = 10 - (lanes),                                                                     \
   .tile_bits = 14 - (lanes),                                                                      \
   .whole_bits = 15 - (lanes),                                                                     \
   .run_bits = 5 - (lanes),                                                                        \
   .block_set_bits = 8 - (lanes),                                                                  \
   .tile_set_bits = 13 - (lanes),                                                                  \
   .max_row_qubits = 11,                                                                           \
   .slots_per_pass = 2048,                                                                         \
   .pass_operations = 1000}

enum { AVX512, AVX2, GPU, DEVICES };

static const qv_geometry geometries[DEVICES] = {[AVX512] = CPU(3, 3),
                                                [AVX2] = CPU(2, 2),
                                                [GPU] = {.vector_byte_bits = 4,
                                                         .register_bits = 4,
                                                         .block_bits = QV_MAX_DIMENSIONS,
                                                         .tile_bits = 11,
                                                         .whole_bits = 13,
                                                         .pair_bits = 12,
                                                         .run_bits = 3,
                                                         .slots_per_pass = 768,
                                                         .pass_operations = 20000,
                                                         .lists_actions = true,
                                                         .min_stage_bits = 8,
                                                         .table_margin = 5}};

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
  {test_hea, 8, {{1.0, 7.0, 71.0}, {1.0, 10.0, 72.0}, {1.0, 5.0, 72.0}}},
  {test_hea, 12, {{1.6, 7.8, 79.2}, {1.8, 12.5, 94.0}, {1.2, 5.5, 83.0}}},
  {test_hea, 16, {{3.0, 10.0, 104.0}, {3.0, 15.0, 115.2}, {3.5, 8.5, 100.2}}},
  {test_hea, 24, {{3.7, 13.7, 147.5}, {3.7, 20.7, 159.0}, {4.7, 10.7, 142.0}}},
  {test_qaoa, 8, {{1.0, 10.0, 100.0}, {1.0, 11.0, 100.0}, {1.0, 5.0, 88.0}}},
  {test_qaoa, 12, {{1.6, 7.6, 128.5}, {1.8, 10.4, 123.6}, {1.5, 7.5, 116.0}}},
  {test_qaoa, 16, {{3.0, 9.5, 142.0}, {3.0, 13.4, 142.0}, {2.7, 8.2, 129.0}}},
  {test_qaoa, 24, {{3.0, 11.0, 150.6}, {3.0, 15.0, 150.7}, {3.0, 8.5, 133.8}}},
  {test_brick, 8, {{1.3, 6.6, 123.0}, {1.3, 10.9, 123.0}, {1.0, 5.0, 176.0}}},
  {test_brick, 12, {{1.3, 6.9, 131.5}, {1.3, 11.2, 130.8}, {1.3, 3.8, 132.9}}},
  {test_brick, 16, {{1.3, 7.3, 130.1}, {1.3, 11.3, 130.0}, {1.3, 3.7, 130.2}}},
  {test_brick, 24, {{1.3, 7.3, 130.0}, {1.3, 11.3, 130.0}, {1.3, 3.7, 130.0}}},
  {test_qft, 13, {{1.0, 4.0, 76.5}, {1.0, 6.0, 79.0}, {2.0, 4.0, 87.0}}},
  {test_qft, 21, {{2.0, 8.0, 154.0}, {2.0, 10.0, 160.0}, {3.0, 6.0, 198.0}}},
  {test_volume, 9, {{1.7, 15.1, 324.8}, {1.3, 26.8, 398.9}, {2.0, 9.0, 416.0}}},
  {test_volume, 19, {{9.3, 68.0, 1853.4}, {9.3, 118.1, 1931.2}, {14.3, 56.9, 1777.9}}},
  {test_volume_of_matrices, 15, {{2.3, 47.7, 1158.9}, {2.3, 75.8, 1221.5}, {7.3, 33.6, 1124.5}}},
  {test_uccsd, 8, {{1.0, 8.0, 40.0}, {1.0, 13.0, 33.0}, {1.0, 5.0, 33.0}}},
  {test_uccsd, 14, {{1.2, 67.5, 354.0}, {1.2, 100.8, 252.5}, {7.2, 46.5, 136.5}}},
  {test_toffolis, 17, {{3.5, 12.5, 147.2}, {3.5, 19.5, 140.2}, {4.1, 12.1, 82.8}}},
  {test_hea_for_hardware, 19, {{3.4, 11.4, 127.2}, {3.4, 17.4, 130.3}, {3.3, 9.3, 124.0}}},
  {test_search, 24, {{1.0, 10.0, 48.3}, {1.0, 10.0, 48.2}, {1.0, 4.0, 48.0}}},
  {test_ghz, 23, {{1.0, 1.0, 3.0}, {1.0, 1.0, 2.0}, {1.0, 1.0, 4.0}}},
};

/* For a batch of one row. */
static const pin lone_pins[] = {
  {test_hea, 8, {{1.0, 4.0, 64.0}, {1.0, 8.0, 72.0}, {1.0, 5.0, 72.0}}},
  {test_qaoa, 10, {{1.0, 6.0, 124.0}, {1.2, 9.5, 122.5}, {1.0, 7.0, 112.0}}},
  {test_volume, 11, {{1.4, 13.9, 516.3}, {1.4, 25.9, 543.4}, {2.2, 13.2, 542.0}}},
};
/* clang-format on */

static counts count(const qv_program *program, const qv_geometry *geometry) {
  qv_request *request;
  qv_plan *plan;
  CHECK_OK(qv_request_create(&request));
  CHECK_OK(qv_plan_create(program, request, geometry, UINT64_MAX, &plan));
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
  qv_request_destroy(request);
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

void test_register(TCase *tests) {
  tcase_add_loop_test(tests, a_plan_costs_what_it_did, 0, (int)QV_LENGTH(pins));
  tcase_add_loop_test(tests, a_plan_for_one_row_costs_what_it_did, 0, (int)QV_LENGTH(lone_pins));
}

/* Counts launches, bytes and bank conflicts. qvmap-conformance checks the numbers. */
#include "circuit.h"
#include "cuda/engine/builder.h"
#include "families.h"
#include "support.h"

static const qv_card card = {132, 227 << 10, 50 << 20};

typedef struct built {
  qv_plan *plan;
  qv_engine *engine;
} built;

static built build_on(const qv_card *gpu, test_circuit circuit, const qv_request *request,
                      uint64_t memory_limit) {
  qv_program *program = test_program(&circuit);
  qv_geometry geometry = qv_engine_geometry(gpu, QV_PRECISION_F64);
  built b;
  CHECK_OK(qv_plan_create(program, request, &geometry, memory_limit, &b.plan));
  CHECK_OK(qv_engine_create(b.plan, gpu, QV_PRECISION_F64, &b.engine));
  qv_program_destroy(program);
  test_circuit_destroy(&circuit);
  return b;
}

static built build(test_circuit circuit, uint64_t memory_limit) {
  return build_on(&card, circuit, &(qv_request){0}, memory_limit);
}

/* The Jacobian of so many observables, each with Z on every qubit. */
static built build_jacobian(uint32_t qubits, size_t layers, int observables) {
  qv_pauli paulis[TEST_MAX_QUBITS];
  for (uint32_t q = 0; q < qubits; q++) paulis[q] = (qv_pauli){q, 'Z'};
  qv_observable_term term = {.coefficient.constant = 1, .paulis = paulis, .pauli_count = qubits};
  qv_request *request;
  CHECK_OK(qv_request_create(&request));
  while (observables-- > 0) CHECK_OK(qv_request_add_expval(request, (qv_observable){&term, 1}));
  CHECK_OK(qv_request_add_jacobian(request, NULL, 0));
  built b = build_on(&card, test_layered_circuit(qubits, layers), request, UINT64_MAX);
  qv_request_destroy(request);
  return b;
}

static void destroy(built b) {
  qv_engine_destroy(b.engine);
  qv_plan_destroy(b.plan);
}

static qv_status count_launch(void *count, const qv_launch *launch) {
  CHECK(launch->shared_bytes <= card.shared_bytes, "a block has %u bytes", launch->shared_bytes);
  ++*(size_t *)count;
  return QV_OK;
}

static size_t count_with(qv_status (*add)(void *, const qv_launch *), built b, size_t rows,
                         size_t rows_in_flight) {
  size_t count = 0;
  qv_chunk chunk = {.workspace_bytes = qv_engine_workspace_bytes(b.engine, rows_in_flight),
                    .rows = rows,
                    .tables = &(qv_table){.columns = TEST_PARAMETERS},
                    .table_count = 1,
                    .results = (qv_slice[8]){{0}}};
  CHECK_OK(qv_engine_enqueue(b.engine, &chunk, &(qv_launcher){add, &count}));
  return count;
}

static size_t count_launches(built b, size_t rows, size_t rows_in_flight) {
  return count_with(count_launch, b, rows, rows_in_flight);
}

START_TEST(a_resident_state_takes_one_launch_and_no_memory) {
  built b = build(test_layered_circuit((uint32_t)_i, 4), UINT64_MAX);
  ck_assert_uint_eq(count_launches(b, 1000000, 1), 1);
  ck_assert_uint_eq(qv_engine_workspace_bytes(b.engine, 1000000),
                    qv_engine_workspace_bytes(b.engine, 1));
  destroy(b);
}
END_TEST

START_TEST(a_long_circuit_stays_resident_after_its_binding) {
  built b = build(test_layered_circuit(12, 400), UINT64_MAX);
  ck_assert_uint_gt(b.plan->pass_count, 4);
  ck_assert_uint_eq(count_launches(b, 100, 100), 2);
  destroy(b);
}
END_TEST

START_TEST(a_stage_with_many_gates_has_a_launch_of_full_warps) {
  built b = build(test_brickwork_circuit((uint32_t)_i, 8), UINT64_MAX);
  ck_assert_uint_eq(count_launches(b, 1000, 1000), 2);
  const qv_job *jobs = b.engine->rest.jobs.data;
  ck_assert(jobs[0].binds_in_place && jobs[1].binds_in_place);
  ck_assert_uint_eq(jobs[0].shape.row_bits + jobs[0].shape.team_bits, QV_WARP_BITS);
  ck_assert_uint_le(qv_row_bytes(b.engine), (16U << _i) / 4);
  destroy(b);
}
END_TEST

START_TEST(the_widest_resident_state_stays_out_of_memory) {
  built b = build(test_layered_circuit(13, 4), UINT64_MAX);
  ck_assert_uint_eq(count_launches(b, 1000, 1000), 2);
  ck_assert_uint_le(qv_row_bytes(b.engine), (16U << 13) / 4);
  destroy(b);
}
END_TEST

static size_t count_ops(const qv_engine *engine, uint32_t first_code, uint32_t codes) {
  size_t count = 0;
  for (size_t i = 0; i < engine->rest.jobs.count; i++)
    for (uint32_t offset = engine->rest.jobs.data[i].first_step; offset;) {
      const qv_gpu_step *step = (const qv_gpu_step *)(engine->image.data + offset);
      const qv_gpu_op *op = (const qv_gpu_op *)(engine->image.data + step->list);
      for (; op->code != QV_DO_END; op++) count += op->code - first_code < codes;
      offset = step->next;
    }
  return count;
}

/* Of the 28, only the last layer's have no RY after them. */
START_TEST(a_controlled_ry_joins_the_ry_on_its_target) {
  built b = build(test_brickwork_circuit(8, 8), UINT64_MAX);
  ck_assert_uint_eq(count_ops(b.engine, QV_DO_CY_Y, 16), 25);
  ck_assert_uint_eq(count_ops(b.engine, QV_DO_CY, 16), 3);
  destroy(b);
}
END_TEST

START_TEST(the_rows_of_a_block_share_their_constants) {
  enum { GATES = 400 };
  test_circuit circuit = test_layered_circuit(5, 1);
  for (uint32_t i = 0; i < GATES; i++)
    test_add_simple(&circuit, i % 2 ? QV_GATE_RX : QV_GATE_RY, i % 5, (int)((i + 2) % 5),
                    (test_angle){.offset = 0.01 * (i + 1)});
  built b = build(circuit, UINT64_MAX);
  const qv_job *job = b.engine->rest.jobs.data;
  ck_assert_uint_eq(job->shape.row_bits, 4);
  ck_assert_uint_lt(job->shared_bytes, (GATES << job->shape.row_bits) * QV_CELL_BYTES / 2);
  destroy(b);
}
END_TEST

/* One pass has many constants and a later one many slots, each as one group. */
START_TEST(constants_and_slots_of_different_passes_share_their_room) {
  enum { GATES = 2600 };
  qv_card small = {82, _i ? 163 << 10 : 99 << 10, 6 << 20};
  uint32_t qubits = 12 + (uint32_t)_i;
  test_circuit circuit = test_layered_circuit(qubits, 8);
  for (uint32_t i = 0; i < 2 * GATES; i++)
    test_add_simple(&circuit, i % 2 ? QV_GATE_RX : QV_GATE_RY, i % 3, (int)((i + 1) % 3),
                    (test_angle){.offset = 0.001 * (i + 1), .factor = i >= GATES});
  destroy(build_on(&small, circuit, &(qv_request){0}, UINT64_MAX));
}
END_TEST

/* Two for each general gate on two qubits, and only a few other rotations. */
START_TEST(constant_gates_on_two_qubits_become_forks) {
  enum { QUBITS = 12, PAIRS = QUBITS * QUBITS / 2, MOST_OPS = 5 * PAIRS };
  built b = build(test_volume(QUBITS), UINT64_MAX);
  ck_assert_uint_gt(count_ops(b.engine, QV_DO_FORK, QV_GPU_REGISTER_BITS), 3 * PAIRS / 2);
  ck_assert_uint_lt(count_ops(b.engine, 0, UINT32_MAX), MOST_OPS);
  destroy(b);
}
END_TEST

START_TEST(one_dense_row_of_the_widest_resident_size_has_several_tiles) {
  built b = build(test_volume(13), UINT64_MAX);
  ck_assert_uint_eq(b.engine->rest.jobs.data[b.engine->rest.jobs.count - 1].shape.tile_number_bits,
                    2);
  destroy(b);
}
END_TEST

static qv_status count_reads_ahead(void *count, const qv_launch *launch) {
  const qv_gpu_call *call = launch->argument;
  *(size_t *)count += call->ahead_end > call->ahead;
  return QV_OK;
}

START_TEST(only_a_launch_of_few_blocks_reads_its_steps_ahead) {
  built b = build(test_volume(7), UINT64_MAX);
  ck_assert_uint_eq(count_with(count_reads_ahead, b, 1, 1), 1);
  ck_assert_uint_eq(count_with(count_reads_ahead, b, 100000, 100000), 0);
  destroy(b);
}
END_TEST

START_TEST(rows_take_turns_in_a_small_workspace) {
  built b = build(test_layered_circuit(16, 4), UINT64_MAX);
  ck_assert_uint_eq(count_launches(b, 10, 4), 3 * count_launches(b, 10, 10));
  ck_assert_uint_eq(qv_engine_workspace_bytes(b.engine, SIZE_MAX), UINT64_MAX);
  destroy(b);
}
END_TEST

START_TEST(a_state_that_nearly_fills_the_memory_still_fits) {
  uint64_t limit = UINT64_C(70) << 30;
  built b = build(test_brickwork_circuit(32, 8), limit);
  ck_assert_uint_le(qv_engine_workspace_bytes(b.engine, 1), limit);
  destroy(b);
}
END_TEST

/* One launch takes the rows there and back, and one applies the chain rule. */
START_TEST(a_small_state_stays_on_the_chip_for_all_of_a_jacobian) {
  built b = build_jacobian((uint32_t)_i, 4, 5);
  ck_assert_uint_eq(count_launches(b, 1000, 1000), 2);
  ck_assert_uint_eq(b.engine->cell_offset, 0);
  destroy(b);
}
END_TEST

START_TEST(derivatives_take_two_states_or_for_several_rounds_three) {
  enum { QUBITS = 20 };
  int observables = 1 + _i % 2;
  built b = build_jacobian(QUBITS, _i < 2 ? 4 : 60, observables);
  double states = (double)qv_engine_workspace_bytes(b.engine, 1) / (16 << QUBITS);
  ck_assert_double_ge(states, 1 + observables);
  ck_assert_double_lt(states, 1.3 + observables);
  destroy(b);
}
END_TEST

/* Eight threads load 128 bytes together, and should each have their own 16 of them. */
START_TEST(groups_are_free_of_bank_conflicts) {
  built b = build(_i % 2 ? test_brickwork_circuit(12 + 4 * (uint32_t)_i, 8)
                         : test_layered_circuit(12 + 4 * (uint32_t)_i, 4),
                  UINT64_MAX);
  size_t groups = 0;
  for (size_t i = 0; i < b.engine->rest.jobs.count; i++) {
    for (uint32_t offset = b.engine->rest.jobs.data[i].first_step; offset; groups++) {
      const qv_gpu_step *step = (const qv_gpu_step *)(b.engine->image.data + offset);
      unsigned banks = 0, rows = 1U << b.engine->rest.jobs.data[i].shape.row_bits;
      for (size_t lane = 0; lane < 8; lane++)
        banks |= 1U << (((const uint32_t *)(step + 1))[lane / rows] % 128 / 16 + lane % rows);
      ck_assert_uint_eq(banks, 0xff);
      offset = step->next;
    }
  }
  ck_assert_uint_gt(groups, 4);
  destroy(b);
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_loop_test(tests, a_resident_state_takes_one_launch_and_no_memory, 2, 13);
  tcase_add_test(tests, a_long_circuit_stays_resident_after_its_binding);
  tcase_add_loop_test(tests, a_stage_with_many_gates_has_a_launch_of_full_warps, 8, 11);
  tcase_add_test(tests, the_widest_resident_state_stays_out_of_memory);
  tcase_add_test(tests, a_controlled_ry_joins_the_ry_on_its_target);
  tcase_add_test(tests, the_rows_of_a_block_share_their_constants);
  tcase_add_loop_test(tests, constants_and_slots_of_different_passes_share_their_room, 0, 2);
  tcase_add_test(tests, constant_gates_on_two_qubits_become_forks);
  tcase_add_test(tests, one_dense_row_of_the_widest_resident_size_has_several_tiles);
  tcase_add_test(tests, only_a_launch_of_few_blocks_reads_its_steps_ahead);
  tcase_add_test(tests, rows_take_turns_in_a_small_workspace);
  tcase_add_test(tests, a_state_that_nearly_fills_the_memory_still_fits);
  tcase_add_loop_test(tests, a_small_state_stays_on_the_chip_for_all_of_a_jacobian, 2, 10);
  tcase_add_loop_test(tests, derivatives_take_two_states_or_for_several_rounds_three, 0, 4);
  tcase_add_loop_test(tests, groups_are_free_of_bank_conflicts, 0, 4);
}

/* Shots on a GPU: where the buffers lie, streams, tight memory, and the CPU's outcomes. */
#include "batch.h"
#include "harness.h"
#include "shot_trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

qv_context *shot_context(bool is_other) { return harness_context(is_other); }

enum { RESULTS = 11 };

/* More results than one launch lists, in several bases, with coefficients from every table. */
static qv_request *mixed_request(qv_program *program, uint64_t shots, bool has_samples) {
  qv_request *request = shot_request(shots);
  CHECK_OK(has_samples ? qv_request_add_samples(request, NULL, 0)
                       : qv_request_add_probs(request, NULL, 0));
  CHECK_OK(qv_request_add_probs(request, (uint32_t[]){2, 0}, 2));
  for (uint32_t i = 0; i + 2 < RESULTS; i++) {
    qv_observable_term term = {
        .coefficient = {0, true, test_parameter(program, i % TEST_PARAMETERS)},
        .paulis = &(qv_pauli){i / 3, "XYZ"[i % 3]},
        .pauli_count = 1};
    CHECK_OK(qv_request_add_expval(request, (qv_observable){&term, 1}));
  }
  return request;
}

static void submit_in_place(qv_context *context, qv_executable *executable, double *rows,
                            place tables_at, place results_at, shot_results *results) {
  size_t count = results->rows;
  double *there = test_copy_to(context, tables_at, rows, count * TEST_PARAMETERS * sizeof *rows);
  qv_table tables[] = {{there, count, 2, TEST_PARAMETERS, 1},
                       {NULL, count, 0, 0, 0},
                       {there + 2, count, TEST_PARAMETERS - 2, TEST_PARAMETERS, 1}};
  qv_slice slices[RESULTS];
  size_t bytes[RESULTS];
  for (size_t i = 0; i < RESULTS; i++) {
    size_t columns = results->columns[i];
    bytes[i] = count * columns * results->sizes[i];
    slices[i] = (qv_slice){test_copy_to(context, results_at, results->data[i], bytes[i]), count,
                           columns, (ptrdiff_t)columns};
  }
  qv_submit_options options = {.randomness.seed = 11};
  CHECK_OK(qv_stream_create(context, &options.stream));
  for (int run = 0; run < 2; run++) {
    qv_context_reset_profile(context);
    CHECK_OK(qv_executable_submit(executable, tables, 3, slices, RESULTS, &options));
    CHECK_OK(qv_stream_synchronize(options.stream));
  }
  qv_profile profile = qv_context_profile(context);
  CHECK(!profile.allocations && !profile.kernel_loads, "the second run was cold");
  CHECK((profile.download.bytes == 0) == (results_at == ON_DEVICE), "%g bytes came down",
        (double)profile.download.bytes);
  qv_stream_destroy(options.stream);
  for (size_t i = 0; i < RESULTS && results_at != ORDINARY; i++) {
    CHECK_OK(qv_memory_copy(context, results->data[i], slices[i].data, bytes[i], NULL));
    qv_memory_free(context, slices[i].data);
  }
  if (tables_at != ORDINARY) qv_memory_free(context, there);
}

/* The two devices round probabilities differently, which in f64 moves next to no shot. */
static void shots_are_the_cpus_wherever_the_buffers_lie(int index) {
  size_t rows = harness.is_quick ? 37 : 3001;
  bool has_samples = index % 2, is_tight = index >= 9;
  qv_program *program = test_layered_program(5, index % 4 < 2 ? 2 : 25);
  qv_request *request = mixed_request(program, has_samples ? 101 : 100000, has_samples);
  qv_context *cpu = test_context(2, 0), *gpu = harness_context(false);
  qv_executable *on_cpu, *on_gpu;
  CHECK_OK(qv_executable_create(cpu, program, request, &on_cpu));
  CHECK_OK(qv_executable_create(gpu, program, request, &on_gpu));
  if (is_tight) {
    qv_context_options options = {.device = QV_DEVICE_CUDA,
                                  .gpus = harness.gpus,
                                  .gpu_memory_limit =
                                      qv_executable_describe(on_gpu).min_gpu_bytes + (16 << 10)};
    qv_executable_destroy(on_gpu);
    CHECK_OK(qv_context_create(&options, &gpu));
    CHECK_OK(qv_executable_create(gpu, program, request, &on_gpu));
  }
  double *data = test_table(rows);
  shot_results wanted = shot_results_for(on_cpu, rows), got = shot_results_for(on_gpu, rows);
  qv_table table = {data, rows, TEST_PARAMETERS, TEST_PARAMETERS, 1};
  CHECK_OK(shot_run_rows(on_cpu, table, 11, 0, rows, &wanted));
  submit_in_place(gpu, on_gpu, data, (place)(index % 3), (place)(is_tight ? index % 3 : index / 3),
                  &got);
  for (size_t i = 0; i < 2; i++)
    CHECK(!memcmp(got.data[i], wanted.data[i], rows * got.columns[i] * got.sizes[i]),
          "the outcomes of result %zu differ", i);
  for (size_t i = 2; i < RESULTS; i++)
    for (size_t row = 0; row < rows; row++)
      CHECK(fabs(shot_real(&got, i, row, 0) - shot_real(&wanted, i, row, 0)) < 1e-12,
            "result %zu of row %zu differs", i, row);
  free(data);
  shot_results_destroy(&wanted);
  shot_results_destroy(&got);
  qv_executable_destroy(on_cpu);
  qv_executable_destroy(on_gpu);
  qv_context_destroy(cpu);
  if (is_tight) qv_context_destroy(gpu);
  qv_request_destroy(request);
  qv_program_destroy(program);
}

/* Each of the product state's qubits has its own chance, which the shots must show. */
static void shots_of_a_wide_state_have_each_qubits_chance(int index) {
  enum { SHOTS = 100000 };
  uint32_t qubits = harness.is_quick ? 14 : (uint32_t[]){22, 29}[index];
  qv_program *program;
  CHECK_OK(qv_program_create(qubits, 0, 0, &program));
  for (uint32_t i = 0; i < qubits; i++)
    CHECK_OK(test_rotate(program, QV_GATE_RY, i, test_constant(program, 0.5 + 0.07 * i),
                         (qv_location){0}));
  qv_request *request = shot_request(SHOTS);
  CHECK_OK(qv_request_set_precision(request, index ? QV_PRECISION_F32 : QV_PRECISION_F64));
  CHECK_OK(qv_request_add_samples(request, NULL, 0));
  shot_results results = shot_run(program, request, (qv_table){.rows = 2}, 6);
  for (uint32_t i = 0; i < qubits; i++) {
    double p = pow(sin(0.25 + 0.035 * i), 2), ones = 0;
    for (size_t shot = 0; shot < SHOTS; shot++)
      ones += (double)(shot_samples(&results, 0, 1)[shot] >> i & 1);
    CHECK_NORMAL((ones - SHOTS * p) / sqrt(SHOTS * p * (1 - p)), "a qubit's count");
  }
  shot_results_destroy(&results);
}

const test_case gpu_shot_cases[] = {TEST_CASE(shots_are_the_cpus_wherever_the_buffers_lie, 12),
                                    TEST_CASE(shots_of_a_wide_state_have_each_qubits_chance, 2),
                                    {0}};

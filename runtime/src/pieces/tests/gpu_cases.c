/* States in pieces whose legs run on a GPU, against a resident state on the CPU. */
#include "base/array.h"
#include "cuda/tests/harness.h"
#include "pieces/pieces.h"

#include <math.h>
#include <stdlib.h>

enum { RESULTS = 3, MARGINAL = 3 };

/* A marginal, an observable with flips in every piece, and with `has_state` the amplitudes. */
static qv_request *ask(uint32_t qubits, bool has_state) {
  qv_request *request;
  qv_pauli paulis[QV_MAX_DIMENSIONS];
  qv_observable_term terms[QV_MAX_DIMENSIONS];
  for (uint32_t i = 0; i < qubits; i++) {
    paulis[i] = (qv_pauli){i, "XYZ"[i % 3]};
    terms[i] = (qv_observable_term){{.constant = 1.0 / qubits}, &paulis[i], 1, NULL, 0};
  }
  CHECK_OK(qv_request_create(&request));
  CHECK_OK(qv_request_set_method(request, QV_METHOD_STATEVECTOR));
  CHECK_OK(qv_request_add_probs(request, (uint32_t[]){qubits - 1, 0, 4}, MARGINAL));
  CHECK_OK(qv_request_add_expval(request, (qv_observable){terms, qubits}));
  if (has_state) CHECK_OK(qv_request_add_state(request));
  return request;
}

typedef struct answer {
  double *reals;
  size_t count;
  qv_executable_info info;
} answer;

/* Destroys the executable. */
static answer answer_of(qv_executable *executable) {
  answer out = {.info = qv_executable_describe(executable)};
  size_t size = out.info.element_size;
  for (size_t i = 0; i < RESULTS; i++) out.count += qv_executable_result_columns(executable, i);
  char *row = test_allocate(out.count, size);
  qv_slice slices[RESULTS];
  for (size_t i = 0, first = 0; i < out.info.result_count; first += slices[i++].columns)
    slices[i] = (qv_slice){row + first * size, 1, qv_executable_result_columns(executable, i), 0};
  double *table = test_table(1);
  CHECK_OK(qv_executable_run(executable, &(qv_table){table, 1, TEST_PARAMETERS, 0, 1}, 1, slices,
                             out.info.result_count));
  out.reals = test_allocate(out.count, sizeof(double));
  for (size_t i = 0; i < out.count; i++)
    out.reals[i] = size == sizeof(double) ? ((double *)row)[i] : ((float *)row)[i];
  out.info = qv_executable_describe(executable);
  qv_executable_destroy(executable);
  free(table);
  free(row);
  return out;
}

static void compare(const qv_program *program, qv_request *request, int piece_bits, double bound,
                    qv_precision precision) {
  qv_context *cpu = test_context(0, 0), *gpu = harness_context(false);
  qv_executable *executable;
  CHECK_OK(qv_executable_create(cpu, program, request, &executable));
  answer whole = answer_of(executable);
  CHECK_OK(qv_request_set_compression(request, bound));
  CHECK_OK(qv_request_set_precision(request, precision));
  qv_context_reset_profile(gpu);
  CHECK_OK(
      qv_pieces_create(&(qv_pieces_order){gpu, program, request, NULL, piece_bits}, &executable));
  answer cut = answer_of(executable);
  double allowed = cut.info.error_estimate + (precision == QV_PRECISION_F64 ? 1e-13 : 1e-5);
  for (size_t i = 0; i < whole.count; i++)
    CHECK(fabs(cut.reals[i] - whole.reals[i]) <= allowed, "column %zu is off by %g, beyond %g", i,
          cut.reals[i] - whole.reals[i], allowed);
  CHECK(cut.info.error_estimate <= 3 * bound * (double)cut.info.passes, "the estimate is %g",
        cut.info.error_estimate);
  qv_profile profile = qv_context_profile(gpu);
  CHECK(profile.gpu_rows == 1 && profile.launches > 0, "the GPU was idle");
  if (bound >= 1e-3 && precision == QV_PRECISION_F64 && whole.info.result_count < RESULTS)
    CHECK(cut.info.error_estimate > 0 && 2 * profile.download.bytes < profile.compress.array_bytes,
          "%ju bytes came from the GPU for %ju that were compressed",
          (uintmax_t)profile.download.bytes, (uintmax_t)profile.compress.array_bytes);
  free(whole.reals);
  free(cut.reals);
  qv_context_destroy(cpu);
}

static void a_state_in_pieces_agrees(int index) {
  /* The last bound is too tight for the codec, which leaves the parcels as they are. */
  static const struct {
    double bound;
    qv_precision precision;
    bool has_state;
  } ways[] = {{0, QV_PRECISION_F64, true},
              {1e-3, QV_PRECISION_F64, false},
              {1e-3, QV_PRECISION_F64, true},
              {1e-3, QV_PRECISION_F32, false},
              {1e-17, QV_PRECISION_F64, false}};
  size_t way = (size_t)index % QV_LENGTH(ways);
  uint32_t qubits = (size_t)index < QV_LENGTH(ways) ? 10 : 22;
  if (harness.is_quick && qubits > 10) {
    harness.left_out++;
    return;
  }
  qv_program *program = test_layered_program(qubits, 3);
  qv_request *request = ask(qubits, ways[way].has_state);
  compare(program, request, (int)qubits - 2, ways[way].bound, ways[way].precision);
  qv_request_destroy(request);
  qv_program_destroy(program);
}

const test_case piece_cases[] = {TEST_CASE(a_state_in_pieces_agrees, 10), {0}};

/* Times shots of `hea`, with all buffers on the device. docs/shots.md has the figures. */
#include "qvmap/qvmap.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { LAYERS = 4, WORD_LETTERS = 4, MAX_TERMS = 500, REPEATS = 7 };

typedef enum question { SAMPLES, FREQUENCIES, ISING, WORDS } question;

static const char *const question_names[] = {"samples", "frequencies", "ising", "500 words"};

typedef struct workload {
  question asks;
  uint32_t qubits;
  size_t rows;
  uint64_t shots;
} workload;

static const workload workloads[] = {
    {SAMPLES, 4, 4096, 1000},
    {SAMPLES, 12, 256, 1000},
    {SAMPLES, 12, 1, 10000000},
    {SAMPLES, 20, 2, 1000000},
    {FREQUENCIES, 12, 256, 1000000000},
    {ISING, 4, 4096, 1000},
    {ISING, 12, 256, 1000},
    {WORDS, 12, 16, 1000},
};

static void check(qv_status status) {
  if (status == QV_OK) return;
  (void)fprintf(stderr, "error: %s\n", qv_status_message(status));
  exit(EXIT_FAILURE);
}

static void add_rotation(qv_program *program, qv_gate_kind kind, uint32_t qubit, uint32_t column) {
  qv_value angle;
  check(qv_program_add_parameter(program, column, &angle));
  check(qv_program_add_gate(program, &(qv_gate){kind, &qubit, 1, NULL, 0, &angle, 1, {0}}));
}

static qv_program *hea(uint32_t qubits) {
  qv_program *program;
  check(qv_program_create(qubits, 0, 2 * LAYERS * qubits, &program));
  for (uint32_t layer = 0, column = 0; layer < LAYERS; layer++) {
    for (uint32_t i = 0; i < qubits; i++) {
      add_rotation(program, QV_GATE_RY, i, column++);
      add_rotation(program, QV_GATE_RZ, i, column++);
    }
    for (uint32_t i = 0; i < qubits; i++)
      check(qv_program_add_gate(program, &(qv_gate){QV_GATE_X,
                                                    &(uint32_t){(i + 1) % qubits},
                                                    1,
                                                    &(qv_control){i, false},
                                                    1,
                                                    NULL,
                                                    0,
                                                    {0}}));
  }
  return program;
}

static uint32_t next_number(uint64_t *state) {
  *state = *state * UINT64_C(6364136223846793005) + 1;
  return (uint32_t)(*state >> 33);
}

/* ZZ on a ring and X on each qubit; or random words with a letter in each quarter of the qubits. */
static void add_observable(qv_request *request, const workload *w) {
  static qv_pauli paulis[MAX_TERMS][WORD_LETTERS];
  static qv_observable_term terms[MAX_TERMS];
  uint32_t count = w->asks == ISING ? 2 * w->qubits : MAX_TERMS, quarter = w->qubits / WORD_LETTERS;
  uint64_t state = 1;
  for (uint32_t i = 0; i < count; i++) {
    size_t letters = w->asks == ISING ? 1 + i % 2 : WORD_LETTERS;
    for (uint32_t j = 0; j < letters; j++) {
      uint32_t number = next_number(&state);
      paulis[i][j] = w->asks == ISING
                         ? (qv_pauli){(i / 2 + j) % w->qubits, "XZ"[i % 2]}
                         : (qv_pauli){j * quarter + number / 3 % quarter, "XYZ"[number % 3]};
    }
    terms[i] = (qv_observable_term){{.constant = 1}, paulis[i], letters, NULL, 0};
  }
  check(qv_request_add_expval(request, (qv_observable){terms, count}));
}

static qv_table random_table(qv_context *context, size_t rows, size_t columns) {
  void *host, *data;
  size_t bytes = rows * columns * sizeof(double);
  uint64_t state = 2;
  check(qv_memory_allocate(context, QV_MEMORY_PINNED, bytes, &host));
  check(qv_memory_allocate(context, QV_MEMORY_DEVICE, bytes, &data));
  for (size_t i = 0; i < rows * columns; i++) ((double *)host)[i] = next_number(&state) * 0x3p-30;
  check(qv_memory_copy(context, data, host, bytes, NULL));
  qv_memory_free(context, host);
  return (qv_table){data, rows, columns, (ptrdiff_t)columns, 1};
}

/* On the CPU, the one thread's own time, which other processes do not lengthen. */
static double now(const qv_context *context) {
  bool is_cpu = qv_context_describe(context).device == QV_DEVICE_CPU;
  struct timespec time;
  clock_gettime(is_cpu ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* The least of the warm runs. With no shots it asks for the exact values. */
static double milliseconds(qv_context *context, const workload *w, uint64_t shots) {
  qv_program *program = hea(w->qubits);
  qv_request *request;
  qv_executable *executable;
  check(qv_request_create(&request));
  check(qv_request_set_shots(request, shots));
  if (w->asks == SAMPLES && shots) check(qv_request_add_samples(request, NULL, 0));
  if (w->asks >= ISING) add_observable(request, w);
  check(qv_executable_create(context, program, request, &executable));
  qv_executable_info info = qv_executable_describe(executable);
  qv_table table = random_table(context, w->rows, info.parameter_count);
  qv_slice out = {NULL, w->rows, info.columns, (ptrdiff_t)info.columns};
  check(qv_memory_allocate(context, QV_MEMORY_DEVICE, 8 * out.rows * out.columns, &out.data));
  double least = 0;
  for (int run = 0; run <= REPEATS; run++) {
    double start = now(context);
    check(qv_executable_run(executable, &table, 1, &out, 1));
    double seconds = now(context) - start;
    if (run < 2 || seconds < least) least = seconds;
  }
  qv_memory_free(context, out.data);
  qv_memory_free(context, (void *)table.data);
  qv_executable_destroy(executable);
  qv_request_destroy(request);
  qv_program_destroy(program);
  return 1e3 * least;
}

int main(int argc, char **argv) {
  if (argc < 2 || argc > 3 || (strcmp(argv[1], "cpu") != 0 && strcmp(argv[1], "cuda") != 0)) {
    (void)fputs("usage: qvmap-bench-shots cpu|cuda [TIMES_THE_ROWS]\n", stderr);
    return 2;
  }
  bool is_cpu = strcmp(argv[1], "cpu") == 0;
  qv_context_options options = {.device = is_cpu ? QV_DEVICE_CPU : QV_DEVICE_CUDA,
                                .threads = is_cpu};
  qv_context *context;
  check(qv_context_create(&options, &context));
  puts("| Result | Qubits | Rows | Shots | ms | Exact, ms |\n|---|---|---|---|---|---|");
  for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++) {
    workload w = workloads[i];
    if (argc == 3) w.rows *= strtoul(argv[2], NULL, 10);
    printf("| %s | %u | %zu | %ju | %.3g | %.3g |\n", question_names[w.asks], w.qubits, w.rows,
           (uintmax_t)w.shots, milliseconds(context, &w, w.shots), milliseconds(context, &w, 0));
  }
  qv_context_destroy(context);
  return 0;
}

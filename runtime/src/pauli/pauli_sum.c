#include "qvmap/pauli_sum.h"

#include "base/error.h"
#include "pauli/reader.h"

#include <stdlib.h>

/* What products of sums may multiply out to, in terms and factors. */
enum { BASE_BUDGET = 1 << 20, BUDGET_PER_BYTE = 8 };

struct qv_pauli_sum {
  qv_arena arena;
  qv_observable observable;
};

static int compare(const void *a, const void *b) {
  uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
  return (left > right) - (left < right);
}

static void number_qubits(qv_pauli_reader *reader, const uint32_t *numbers) {
  uint64_t *numbered = QV_NEW(&reader->arena, uint64_t, reader->qubit_count);
  for (uint32_t i = 0; i < reader->qubit_count; i++) numbered[i] = (uint64_t)numbers[i] << 32 | i;
  qsort(numbered, reader->qubit_count, sizeof *numbered, compare);
  reader->numbered = numbered;
}

static qv_status read_sum(qv_pauli_reader *reader, const uint32_t *numbers, qv_pauli_sum *sum) {
  jmp_buf failed;
  reader->arena.out_of_memory = sum->arena.out_of_memory = &failed;
  if (setjmp(failed) == 0) {
    if (numbers && reader->qubit_count) number_qubits(reader, numbers);
    sum->observable = qv_pauli_collect(reader, qv_pauli_parse(reader), &sum->arena);
  } else if (reader->status == QV_OK) {
    reader->status = qv_status_out_of_memory();
  }
  reader->arena.out_of_memory = sum->arena.out_of_memory = NULL;
  return reader->status;
}

qv_status qv_pauli_sum_parse(const char *text, size_t length, const char *file,
                             uint32_t qubit_count, const uint32_t *physical_numbers,
                             qv_pauli_sum **out_sum) {
  QV_REQUIRE_POINTER(out_sum);
  *out_sum = NULL;
  QV_REQUIRE_POINTER(text);
  qv_pauli_reader reader = {.text = text,
                            .end = text + length,
                            .file = file,
                            .qubit_count = qubit_count,
                            .c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0),
                            .budget = BASE_BUDGET + (BUDGET_PER_BYTE * length)};
  qv_pauli_sum *sum = calloc(1, sizeof *sum);
  qv_status status =
      sum && reader.c_locale ? read_sum(&reader, physical_numbers, sum) : qv_status_out_of_memory();
  qv_arena_release(&reader.arena);
  if (reader.c_locale) freelocale(reader.c_locale);
  if (status == QV_OK)
    *out_sum = sum;
  else
    qv_pauli_sum_destroy(sum);
  return status;
}

void qv_pauli_sum_destroy(qv_pauli_sum *sum) {
  if (sum) qv_arena_release(&sum->arena);
  free(sum);
}

qv_observable qv_pauli_sum_observable(const qv_pauli_sum *sum) { return sum->observable; }

/* What a tape holds: a circuit's structure, and apart from it the numbers. */
#ifndef QV_HOST_RECORDING_H
#define QV_HOST_RECORDING_H

#include "base/array.h"
#include "qvmap/tape.h"

typedef enum qv_record_kind {
  QV_RECORD_BEGIN, /* first of all; `detail` counts the qubits */
  QV_RECORD_PREPARE,
  QV_RECORD_GATE,    /* `detail` is its kind, inverted already if its regions are odd in number */
  QV_RECORD_ADJOINT, /* either end of a region; `detail` is the index of the other */
  QV_RECORD_TERM,    /* its qubits are the letters'; `detail` counts the matrices that follow */
  QV_RECORD_MATRIX,
  QV_RECORD_RESULT, /* `detail` is its kind */
} qv_record_kind;

/* Neither this nor the next has padding, so that memcmp compares them. */
typedef struct qv_record {
  uint32_t kind;
  uint32_t detail;
  uint32_t first_qubit, qubit_count;
  uint32_t first_number, number_count;
} qv_record;

enum { QV_ROLE_TARGET, QV_ROLE_CONTROL, QV_ROLE_NEGATED_CONTROL };

typedef struct qv_recorded_qubit {
  uint32_t number;
  uint32_t role; /* one of the above, or a Pauli's letter */
} qv_recorded_qubit;

/* All that a plan depends on. */
typedef struct qv_structure {
  QV_ARRAY(qv_record) records;
  QV_ARRAY(qv_recorded_qubit) qubits;
  uint64_t shots;
} qv_structure;

/* Plans a structure whose regions are closed, with a parameter for each of its numbers. In place of
 * a source line, its errors and those of its runs have the index of a record. */
qv_status qv_structure_plan(const qv_structure *structure, qv_context *context,
                            qv_executable **out_executable);

enum { QV_PLAN_CACHE_ENTRIES = 32 };

typedef struct qv_cached_plan {
  qv_structure structure;
  qv_executable *executable;
  uint64_t bytes;
} qv_cached_plan;

/* Zero is an empty one. */
typedef struct qv_plan_cache {
  qv_cached_plan entries[QV_PLAN_CACHE_ENTRIES]; /* the last used first */
  size_t count;
} qv_plan_cache;

/* The cache owns the executable, and keeps it until the next call at least. */
qv_status qv_plan_cache_get(qv_plan_cache *cache, const qv_structure *structure,
                            qv_context *context, qv_work_counts *counts,
                            qv_executable **out_executable);

void qv_plan_cache_clear(qv_plan_cache *cache);

struct qv_tape {
  qv_context *context;
  qv_structure structure;
  QV_ARRAY(double) numbers;
  QV_ARRAY(qv_location) locations; /* of each record */
  QV_ARRAY(uint32_t) open_regions; /* the records that began them */
  qv_randomness randomness;
  size_t result_count;
  bool has_gate, has_state, has_loose_terms;
  /* A qubit whose mark is `mark` is in use by what is being recorded. */
  QV_ARRAY(uint64_t) marks;
  uint64_t mark;

  qv_plan_cache cache;
  QV_ARRAY(qv_mapped_view) mapped_results;
};

#endif

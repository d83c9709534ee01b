/* The CPU back end's own types. */
#ifndef QV_CPU_CPU_H
#define QV_CPU_CPU_H

#include "backend.h"
#include "cpu/kernels.h"
#include "cpu/pool.h"
#include "cpu/special/special.h"

#include <stdatomic.h>

typedef struct qv_cpu_device {
  const qv_kernels *kernels[2]; /* by precision */
  size_t threads;
  size_t second_cache_bytes;
  qv_pool *pool;
  qv_context *context;
  const struct qv_plan_visitor *visitor; /* NULL but in qv_foresee_plans */
  bool always_shards;                    /* for tests: however little it repays */
} qv_cpu_device;

/* One pass of a batch. The forward passes come first. Each round of a derivative then has its
 * seed's passes and the backward ones. */
typedef struct qv_turn {
  const qv_pass *pass; /* NULL after the last */
  size_t number;       /* through all of them */
  const qv_seed *seed; /* NULL for a forward pass */
  size_t round, step;  /* within the seed, and within the round */
} qv_turn;

/* A state in flight. */
typedef struct qv_seat {
  qv_norms norms[2]; /* before a pass, by the parity of its number */
  qv_slot_room phase;
  /* For derivatives: the factor that normalises the forward passes' state, the part of it that the
   * first backward pass applies, and the rest, which is left to the taps. */
  qv_norms unit, state_scale, tap_scale;
  bool scales_state;
  qv_batch batch;
  char *state; /* one allocation with all below */
  double *values;
  double *sums;  /* of the observables, a double for each lane */
  double *parts; /* what each task of a pass adds up, where several add into the same results */
  /* For derivatives. The spare state is psi if there are several rounds, and helps a variance. */
  char *lambda, *spare;
  double *adjoints; /* as the values */
  /* Where threads share it: the pass that it is in, and how many of its tasks are not done. */
  qv_turn turn;
  atomic_size_t unfinished;
} qv_seat;

/* What one thread works with. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): others write two of its lines. */
typedef struct qv_worker {
  qv_norms norms;  /* after the pass that is bound */
  char *slots;     /* of that pass: the room, or its shelf */
  char *room;      /* one allocation with the scratch */
  double *scratch; /* a readout's totals, a sweep's bins, or the taps' scales and bins */
  const qv_pass *pass_in_room;
  char *shelves; /* may be NULL; it starts with a byte for each pass, set once that is filled */
  uint64_t first_tile;   /* that it has run since it bound a forward pass, or UINT64_MAX */
  bool rescales;         /* a backward pass that is bound does */
  _Atomic uint64_t held; /* tasks that others may steal; see share.c */
  /* The shards of its tile that others may take, a bit for each; see assist.c. */
  _Alignas(64) _Atomic uint64_t shards_left;
  const struct qv_offer *offer;
  _Alignas(64) atomic_uint shards_unfinished;
  qv_beacon done;
} qv_worker;

typedef struct qv_cpu_runner {
  /* The state after the passes that all rows share, once a run has kept it. */
  qv_norms start_norms;
  char *start;
  bool has_start;

  bool has_zeros; /* some result has columns that no pass writes */
  const qv_cpu_device *device;
  const qv_plan *plan;
  const qv_kernels *kernels;
  size_t element_size, state_bytes, parts_bytes, scratch_bytes;
  size_t batch_rows;
  size_t rounds, states;          /* of backward passes for a batch, and in a seat */
  uint64_t tiles;                 /* in the pass that has the most */
  size_t *shelves, shelves_bytes; /* each pass's place on a worker's shelves, or 0 */

  /* What the memory limit allows. */
  size_t max_seats, max_workers;
  bool may_keep_start, may_have_shelves, pads_to_huge_pages;
  double operations; /* of its runs, until they repay that padding */

  size_t most_rows; /* of a run, since its memory was last freed */
  double last_end;  /* of a run that could use several threads */

  qv_seat *seats; /* as many as threads; so are the workers */
  qv_worker *workers;
  qv_special special;
} qv_cpu_runner;

/* device.c */
const char *qv_cpu_best_instruction_set(void);

/* Whether a tile of so many states comes from beyond the caches. */
static inline bool qv_cpu_fetches(const qv_cpu_runner *runner, size_t states) {
  return states * runner->state_bytes > runner->device->second_cache_bytes;
}

/* Whether the pass writes whole vectors of one row's results. */
static inline bool qv_cpu_fetches_results(const qv_cpu_runner *runner, const qv_pass *pass) {
  return runner->plan->lane_qubits && pass->readout && pass->readout->is_straight;
}

/* workspace.c: a runner's memory. */
qv_status qv_cpu_create_runner(void *opaque, const qv_plan *plan, qv_precision precision,
                               void **out_runner);
void qv_cpu_destroy_runner(void *opaque);
qv_status qv_cpu_limit_memory(void *opaque, uint64_t bytes, qv_executable_info *info);
/* Aligned, and in huge pages if it is large. NULL if the system refuses. */
char *qv_cpu_acquire(size_t bytes);
/* Of a job that is about to start. Small states move into huge pages once the work repays it. */
void qv_cpu_count_work(qv_cpu_runner *runner, double operations);
qv_status qv_cpu_reserve(qv_cpu_runner *runner, size_t seats, size_t workers, bool start);

/* run.c: sharing a run among threads. */
qv_status qv_cpu_run(void *opaque, const qv_run *run);

/* fill.c: results that take no arithmetic. */
void qv_cpu_clear_all(const qv_cpu_runner *runner, const qv_slice *out);
void qv_cpu_clear_rows(const qv_destination *to, size_t row_bytes);
void qv_cpu_repeat_first_row(const qv_cpu_runner *runner, const qv_slice *out);

/* results.c: from sums in f64 to the caller's rows. */
void qv_cpu_write_section(const qv_cpu_runner *runner, const qv_readout *readout, uint64_t section,
                          const double *totals, const qv_destination *to);
/* Adds each section's parts, in order, and writes it. */
void qv_cpu_write_parts(const qv_cpu_runner *runner, const qv_pass *pass, double *parts,
                        const qv_destination *to);
/* The sum of the lanes that are qubits and agree with `lane` in the `kept` bits. */
double qv_cpu_sum_lanes(const qv_plan *plan, const double *lanes, size_t lane, size_t kept);
void qv_cpu_add_parts(double *sums, const double *parts, size_t count, size_t length);
void qv_cpu_write_observable(const qv_cpu_runner *runner, const qv_result *result,
                             const qv_seat *seat, const qv_destination *to);

/* shelves.c. The first is false without memory. The second gives a worker's slots to a pass, and
 * the caller fills them. */
bool qv_cpu_plan_shelves(qv_cpu_runner *runner);
qv_coefficients qv_take_slots(const qv_cpu_runner *runner, qv_worker *worker, const qv_seat *seat,
                              const qv_pass *pass);

/* Among the forward passes and then the backward ones. */
static inline size_t qv_pass_index(const qv_plan *plan, const qv_pass *pass) {
  return pass->taps ? plan->pass_count + (size_t)(pass - plan->gradient->passes)
                    : (size_t)(pass - plan->passes);
}

/* A task is 2^this tiles: all that add into one part. */
static inline int qv_task_tile_bits(const qv_pass *pass) {
  if (pass->taps) return pass->state_bits - pass->tile_bits - pass->taps->part_bits;
  if (pass->measurement) return pass->state_bits - pass->tile_bits - pass->measurement->part_bits;
  return pass->readout ? pass->readout->summed_tile_bits - pass->readout->part_bits : 0;
}

static inline uint64_t qv_task_count(const qv_pass *pass) {
  return QV_BIT(pass->state_bits - pass->tile_bits - qv_task_tile_bits(pass));
}

/* Whether the pass's tasks leave their sums in the seat's parts. */
static inline bool qv_has_parts(const qv_pass *pass) {
  if (pass->taps) return pass->taps->part_bits;
  return pass->measurement ? pass->measurement->part_bits
                           : pass->readout && pass->readout->part_bits;
}

/* The doubles that a task adds into. */
static inline size_t qv_part_length(const qv_cpu_runner *runner, const qv_pass *pass) {
  const qv_readout *readout = pass->readout;
  if (pass->taps) return pass->taps->sum_count << runner->kernels->lane_bits;
  if (pass->measurement) return runner->plan->sum_count << runner->kernels->lane_bits;
  if (!readout || readout->is_straight || readout->of_amplitudes) return 0;
  return (size_t)1 << (readout->total_bits + runner->kernels->lane_bits);
}

#endif

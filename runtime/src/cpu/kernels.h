/* The CPU's kernels. One source, kernels/kernels.c, is compiled for each instruction set and
 * precision, and each copy gives one table. */
#ifndef QV_CPU_KERNELS_H
#define QV_CPU_KERNELS_H

#include "cpu/inputs.h"
#include "cpu/special/sketch.h"

/* For each lane, the squared norm that rotations without their cosines have given the state. */
typedef struct qv_norms {
  _Alignas(64) double lanes[QV_MAX_LANES];
} qv_norms;

/* Holds one complex vector of any instruction set. */
typedef struct qv_slot_room {
  _Alignas(64) char bytes[128];
} qv_slot_room;

/* The rows that share a state's lanes, or the one row whose qubits they are. */
typedef struct qv_batch {
  size_t first_row, rows;
} qv_batch;

/* Where a pass's coefficients come from, and where they go. */
typedef struct qv_coefficients {
  const double *values;
  size_t rows; /* of the batch */
  char *slots;
  bool has_shared; /* the slots already hold those that are the same for all rows */
} qv_coefficients;

/* What the second tier has for a group. Its kernel does not rescale, so the first tier runs the
 * group for a batch that needs one of these slots. */
typedef struct qv_special_group {
  const uint64_t *words; /* NULL if it has no kernel */
  const uint32_t *rescales;
  uint32_t kernel, rescale_count;
} qv_special_group;

/* One tile's turn in a pass. */
typedef struct qv_tile_work {
  const qv_pass *pass;
  char *state;
  const char *slots;
  uint64_t tile;
  /* A tile that grows, and that no later pass reads, may take the place of another that is done and
   * still in the cache. This is the XOR of their numbers. */
  uint64_t moved;
  bool fetches_next; /* tile + 1 follows, from beyond the caches */
  bool next_moves;
  const char *far_row; /* where its readout will write, if that is worth fetching; or NULL */
  /* NULL in the first tier. */
  const qv_code_directory *code;
  const qv_special_group *special; /* for each group of the pass */
} qv_tile_work;

/* Where a batch's results go. */
typedef struct qv_destination {
  char *first_row;
  ptrdiff_t row_bytes;
  size_t rows;
  bool streams; /* past the caches */
} qv_destination;

static inline bool qv_streams_to(const qv_destination *to, size_t vector_bytes) {
  return to->streams && ((uintptr_t)to->first_row | (uintptr_t)to->row_bytes) % vector_bytes == 0;
}

/* What a measurement reads beside the state, and where it adds. Each holds a double for each lane.
 */
typedef struct qv_tally {
  const double *values;
  double *sums;
  double *scratch; /* the bins, and for a variance two for each vector of a tile */
} qv_tally;

/* What a pass of a seed reads beside its work's state, and where it writes. */
typedef struct qv_seed_work {
  qv_norms factor;     /* of all that it adds */
  qv_norms own_factor; /* of the state itself, in the first half of a variance */
  char *to;
  const double *values;
  double *bins;
  const qv_slot_room *phase;
  const qv_inputs *inputs; /* with the cotangents, or NULL where `round` picks a column */
  qv_batch batch;
  size_t round;
} qv_seed_work;

/* What a backward pass works on beside psi, which is its work's state. */
typedef struct qv_pair_work {
  char *lambda;
  const double *scales; /* for the taps of each step */
  void *bins;
  double *sums;
  bool rescales; /* some lane does in this pass */
  bool lanes_are_qubits;
} qv_pair_work;

typedef struct qv_kernels {
  int lane_bits, vector_byte_bits, register_bits;
  bool fuses; /* its ops round exactly as the generator's do */
  /* Fills `values`, a double for each value and lane. False if one in use is not finite. */
  bool (*evaluate)(const qv_plan *plan, const qv_inputs *inputs, qv_batch batch, double *values);
  /* Fills the slots, and advances `norms` past the pass. */
  void (*bind)(const qv_pass *pass, const qv_coefficients *work, qv_norms *norms);
  void (*find_phase)(const qv_global_phase *phase, const double *values, qv_slot_room *out);
  /* Fills a tile with a prepared state. False if an amplitude is not finite. */
  bool (*load_tile)(const qv_source *source, const qv_tile_work *work, const qv_inputs *inputs,
                    qv_batch batch);
  /* Fills a tile from its originals, for a pass with a growth. */
  void (*grow_tile)(const qv_tile_work *work);
  void (*run_tile)(const qv_tile_work *work);
  /* Copies a finished tile along its pass's spreads. */
  void (*spread_tile)(const qv_tile_work *work, bool streams);
  /* For a straight readout: writes a tile's probabilities. */
  void (*write_tile)(const qv_plan *plan, const qv_tile_work *work, const qv_norms *norms,
                     const qv_destination *destination);
  /* Adds a tile's probabilities to `totals`, a double for each total and lane. */
  void (*sum_tile)(const qv_tile_work *work, const qv_norms *norms, double *totals);
  void (*write_amplitudes)(const qv_plan *plan, const qv_tile_work *work, const qv_norms *norms,
                           const qv_slot_room *phase, const qv_destination *destination);
  void (*measure_tile)(const qv_tile_work *work, const qv_norms *norms, const qv_tally *tally);
  void (*seed_tile)(const qv_tile_work *work, const qv_seed_work *seed);
  /* As `bind`. It also gives `tap_scale` over the norm at each step, and whether any rescales. */
  bool (*bind_pair)(const qv_pass *pass, const qv_coefficients *work, qv_norms *norms,
                    const qv_norms *tap_scale, double *out_scales);
  /* Fills a tile from another state or its own, times a factor for each lane. */
  void (*copy_tile)(const qv_tile_work *work, const char *from, const qv_norms *factors);
  void (*run_pair_tile)(const qv_tile_work *work, const qv_pair_work *pair);
  void (*follow_edges)(const qv_gradient *gradient, const double *values, double *adjoints);
  /* Copies bytes past the caches, or zeros if `from` is NULL. */
  void (*stream)(char *to, const char *from, size_t bytes);
} qv_kernels;

static inline uint64_t qv_tile_origin(const qv_pass *pass, uint64_t tile) {
  return pass->origin_address ^ qv_combine(pass->tile_origins, tile);
}

static inline uint64_t qv_work_origin(const qv_tile_work *work) {
  return qv_tile_origin(work->pass, work->tile ^ work->moved);
}

/* From place next - 1 of a walk to place `next`. */
static inline void qv_step(qv_cursor *cursor, const qv_cursor *steps, uint64_t next) {
  const qv_cursor *step = &steps[__builtin_ctzll(next)];
  cursor->address ^= step->address;
  cursor->selector ^= step->selector;
}

extern const qv_kernels qv_kernels_portable_f64, qv_kernels_portable_f32;
extern const qv_kernels qv_kernels_avx2_f64, qv_kernels_avx2_f32;
extern const qv_kernels qv_kernels_avx512_f64, qv_kernels_avx512_f32;

#endif

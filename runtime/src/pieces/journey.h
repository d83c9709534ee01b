/* A program and a request, laid out for a state that no one memory holds. docs/pieces.md explains
 * the method.
 *
 * A *leg* is one pass over the stored state. It cuts the state into *pieces*, which its *local*
 * qubits span, and runs an ordinary plan on each. The other qubits are *outer*: a piece's *origin*
 * has their values. Masks of qubits are by the planner's positions. */
#ifndef QV_PIECES_JOURNEY_H
#define QV_PIECES_JOURNEY_H

#include "executable.h"

enum { QV_MIN_PARCEL_BITS = 6 }; /* in a smaller one, the codec's tables cost more than it saves */

/* A primitive that acts where (index & controls) == ones. A phase may also ask that the parity of
 * the two qubits in `pair` be `is_odd`. */
typedef struct qv_leg_op {
  qv_primitive primitive;
  bool is_odd;
  uint32_t target_count;
  uint8_t targets[QV_MATRIX_MAX_TARGETS];
  uint64_t controls, ones, pair;
  qv_scaled angle;
  const uint32_t *entries;
} qv_leg_op;

/* A parameter of a leg's plan. It is `value` where (origin & controls) == ones and else
 * `otherwise`, negated for each 1 of the origin in `signs`. */
typedef struct qv_leg_input {
  qv_scaled value;
  double otherwise;
  uint64_t controls, ones, signs;
} qv_leg_input;

/* Probabilities or amplitudes that a leg adds to a result. */
typedef struct qv_harvest {
  size_t result;
  bool of_amplitudes;
  qv_seed_term columns; /* only its way from an index to a column */
  size_t own_result;    /* of the leg's plan */
} qv_harvest;

/* A *place* numbers the amplitudes: first within a piece, then the pieces of a rank, then the
 * ranks. Its lowest bits number those of a *parcel*, the part of the state that is stored as one.
 */
typedef struct qv_qubit_order {
  uint8_t positions[QV_MAX_DIMENSIONS]; /* of each bit of a place */
  int parcel_bits;
} qv_qubit_order;

typedef struct qv_leg {
  uint64_t local;
  uint64_t started, reached; /* the qubits that may be 1 before it, and after it */
  qv_qubit_order in, out;
  int loaded_bits; /* a piece is 0 beyond these bits of a place; -1 if it starts as |0...0> */
  bool stores;
  bool packs_on_gpu; /* as its journey does, unless a harvest needs the piece on the host */
  /* What each bit of a parcel's number adds to its number in the next leg. */
  uint64_t moves[QV_MAX_DIMENSIONS];
  uint32_t traded_ranks; /* the bits of a rank's number that then stand for another qubit */

  /* These two last only while it is planned. */
  QV_ARRAY(qv_leg_op) ops;
  QV_ARRAY(qv_pauli_word) words; /* sorted by sum */
  QV_ARRAY(qv_harvest) harvests;
  bool draws; /* shots come from its pieces */

  /* The plan's tables are the piece and then the inputs. Its results are the piece if that is
   * needed, probabilities, and last one for each of `sums`. */
  qv_binding binding;
  QV_ARRAY(qv_leg_input) inputs;
  QV_ARRAY(uint32_t) sums;
} qv_leg;

typedef struct qv_journey {
  qv_plan outline; /* its arena, values, source and results; it has no passes */
  int qubits, piece_bits, rank_bits;
  qv_precision precision;
  double compression; /* 0 if the state is stored exactly */
  bool packs_on_gpu;
  QV_ARRAY(qv_leg) legs;
  /* What each position adds to the number of a prepared amplitude. */
  uint64_t prepared_bits[QV_MAX_DIMENSIONS];
  QV_ARRAY(qv_pauli_word) words; /* of the observables as they were given, for their norms */
  /* Where the last leg draws: from an index to an outcome. The one result is then the probability
   * of each of that leg's pieces. */
  qv_seed_term outcomes;
} qv_journey;

typedef struct qv_journey_order {
  qv_context *context;
  const qv_program *program;
  const qv_request *request;
  const qv_geometry *geometry; /* of the legs' plans; NULL for the device's own */
  double compression;
  double room, gpu_room; /* the bytes that a rank has */
  bool is_on_gpus;       /* on all ranks */
  bool for_shots, draws; /* with shots, the room is what their results and tables leave */
  int piece_bits;        /* for tests: if not 0, pieces have this size, and any bound compresses */
} qv_journey_order;

/* Pure but for the legs' runners. On a failure too, the caller destroys what was made. */
qv_status qv_journey_create(const qv_journey_order *order, qv_journey *out_journey);
void qv_journey_destroy(qv_journey *journey);

/* cut.c: sets the sizes of pieces and of a rank's share, and whether to compress. */
qv_status qv_journey_cut(qv_journey *journey, const qv_journey_order *order, int widest_gate);
/* The error for a run that needs `bytes` on each rank. */
qv_status qv_journey_refuse(const qv_journey *journey, double bytes, double limit);

static inline size_t qv_amplitude_bytes(const qv_journey *journey) {
  return 2 * qv_element_size(QV_RESULT_STATE, journey->precision);
}

/* Of one rank, uncompressed. */
static inline uint64_t qv_share_bytes(const qv_journey *journey) {
  return (uint64_t)qv_amplitude_bytes(journey) << (journey->qubits - journey->rank_bits);
}

static inline uint64_t qv_index_of_place(const qv_qubit_order *layout, uint64_t place) {
  uint64_t index = 0;
  for (; place; place &= place - 1) index |= QV_BIT(layout->positions[__builtin_ctzll(place)]);
  return index;
}

static inline int qv_count_bits(uint64_t mask) { return __builtin_popcountll(mask); }

#endif

/* Rewrites one function's quantum ops, in their order, into those of a tape.
 *
 * A qubit becomes its i64 number. PennyLane's first wire is the most significant and our first
 * qubit the least, so wire w of n is qubit n - 1 - w, and every list of wires is reversed. */
#ifndef QV_CATALYST_RECORDER_H
#define QV_CATALYST_RECORDER_H

#include "quantum.h"
#include "qvmap/gate.h"
#include "support/builder.h"
#include "support/map.h"

/* A run of entries in another array. */
typedef struct qv_span {
  size_t first, count;
} qv_span;

/* A Pauli on one qubit, or a Hermitian matrix on several. */
typedef struct qv_factor {
  char letter; /* 0 for a matrix */
  MlirValue matrix;
  qv_span qubits;
} qv_factor;

typedef struct qv_product {
  MlirValue coefficient; /* null for 1 */
  qv_span factors;
} qv_product;

/* Each observable so far, as a sum of products. */
typedef struct qv_observables {
  qv_map by_op; /* to an index of `sums` */
  QV_ARRAY(qv_span) sums;
  QV_ARRAY(qv_product) products;
  QV_ARRAY(qv_factor) factors;
  qv_value_list qubits;
  size_t recorded_count; /* of terms and their factors */
} qv_observables;

typedef struct qv_recorder {
  MlirOperation function;
  MlirContext context;
  MlirOperation op;   /* the one being rewritten */
  qv_builder builder; /* before it */
  qv_map constant_by_attribute;
  qv_value_list constants;
  qv_observables observables;

  bool counts_wires; /* the last device has no number of them */
  MlirValue shots;   /* of the last device; null if it has none */

  /* Of the tape that is open. */
  MlirValue qubit_count;   /* null if none is */
  qv_op_list recorded;     /* its ops */
  bool has_outcome;        /* of a measurement in mid-circuit */
  qv_op_list measurements; /* Catalyst's, whose results the run will replace */
} qv_recorder;

/* emit.c */

/* Each constant is emitted once, at the function's start. */
MlirValue qv_record_constant(qv_recorder *self, MlirAttribute value);
MlirValue qv_record_integer(qv_recorder *self, int64_t number);
MlirValue qv_record_real(qv_recorder *self, double number);
MlirValue qv_record_bit(qv_recorder *self, bool bit);

/* An op of the tape without results. */
void qv_record_op(qv_recorder *self, const char *name, qv_value_list operands,
                  size_t attribute_count, const MlirNamedAttribute *attributes);

/* Appends `count` operands of `op`, from `first` on, the last one first. */
void qv_push_reversed(qv_value_list *list, MlirOperation op, size_t first, size_t count);

/* False if a wire is in the list twice, whatever the program's arguments. The second reports it. */
bool qv_are_distinct(const MlirValue *qubits, size_t count);
bool qv_check_distinct(const qv_recorder *self, qv_value_list qubits);

/* A gate acts where each of these qubits has its value. */
typedef struct qv_controls {
  qv_value_list qubits, values;
} qv_controls;

void qv_push_control(qv_recorder *self, qv_controls *controls, MlirValue qubit, bool value);

/* `parameter`, an angle or a matrix, is null if the kind takes none. */
void qv_record_gate(qv_recorder *self, qv_gate_kind kind, const MlirValue *targets,
                    size_t target_count, const qv_controls *controls, MlirValue parameter);

MlirValue qv_record_scaled(qv_recorder *self, MlirValue angle, double factor);

/* gates.c */

/* The operands of one of Catalyst's gates. */
typedef struct qv_application {
  qv_value_list parameters;
  qv_value_list wires;  /* in PennyLane's order */
  qv_controls controls; /* a decomposition may push more, and pops them again */
} qv_application;

typedef bool (*qv_gate_recorder)(qv_recorder *self, qv_application *gate);

bool qv_record_application(qv_recorder *self, qv_gate_recorder record);
bool qv_record_adjoint_mark(qv_recorder *self);

/* named_gates.c and wide_gates.c */

bool qv_record_named_gate(qv_recorder *self, qv_application *gate);
bool qv_record_global_phase(qv_recorder *self, qv_application *gate);
bool qv_record_multi_rz(qv_recorder *self, qv_application *gate);
bool qv_record_pauli_rotation(qv_recorder *self, qv_application *gate);
bool qv_record_projector_phase(qv_recorder *self, qv_application *gate);
bool qv_record_fourier(qv_recorder *self, qv_application *gate);
bool qv_record_diffusion(qv_recorder *self, qv_application *gate);
bool qv_record_unitary(qv_recorder *self, qv_application *gate);
bool qv_record_basis_state(qv_recorder *self, qv_application *gate);
bool qv_record_state(qv_recorder *self, qv_application *gate);

/* observables.c */

bool qv_expand_named(qv_recorder *self);
bool qv_expand_hermitian(qv_recorder *self);
bool qv_expand_product(qv_recorder *self);
bool qv_expand_sum(qv_recorder *self);

/* Records the terms of an observable that was expanded. */
bool qv_record_terms(qv_recorder *self, MlirValue observable);

/* Leaves it empty. */
void qv_observables_clear(qv_observables *self);

/* results.c */

bool qv_record_basis_result(qv_recorder *self);
bool qv_record_observed_result(qv_recorder *self);
bool qv_record_outcome(qv_recorder *self);

/* Closes the tape, if one is open: it runs at its last measurement, or goes if it has none. */
bool qv_record_run(qv_recorder *self);

#endif

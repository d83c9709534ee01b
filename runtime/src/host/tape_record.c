/* Checks what is added to a tape, and appends it. An addition that fails leaves the tape as it was.
 */
#include "base/error.h"
#include "host/layout.h"
#include "host/recording.h"
#include "program/program.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Records count in 32 bits, and so do a program's parameters. */
#define MAX_ITEMS ((size_t)INT32_MAX)

#define MAKE_ROOM(array, extra)                                                                    \
  do {                                                                                             \
    QV_REQUIRE((extra) <= MAX_ITEMS - (array).count, "the circuit is too long for a tape");        \
    if ((array).count + (extra) >= (array).capacity && !QV_RESERVE(array, extra))                  \
      return qv_status_out_of_memory();                                                            \
  } while (0)

static qv_record *last_record(qv_tape *tape) {
  return &tape->structure.records.data[tape->structure.records.count - 1];
}

static qv_status add_record(qv_tape *tape, qv_record_kind kind, uint32_t detail,
                            qv_location location) {
  qv_structure *structure = &tape->structure;
  QV_REQUIRE(structure->records.count > 0 || kind == QV_RECORD_BEGIN,
             "the tape has no circuit: it has not begun");
  MAKE_ROOM(structure->records, 1);
  MAKE_ROOM(tape->locations, 1);
  tape->locations.data[tape->locations.count++] = location;
  structure->records.data[structure->records.count++] =
      (qv_record){.kind = kind,
                  .detail = detail,
                  .first_qubit = (uint32_t)structure->qubits.count,
                  .first_number = (uint32_t)tape->numbers.count};
  /* A term's matrices share its mark, since its factors are on distinct qubits. */
  tape->mark += kind != QV_RECORD_MATRIX;
  return QV_OK;
}

/* After a failure, drops the records from `first` on. */
static qv_status conclude(qv_tape *tape, size_t first, qv_location location, qv_status status) {
  if (status == QV_OK) return QV_OK;
  qv_structure *structure = &tape->structure;
  if (first < structure->records.count) {
    structure->qubits.count = structure->records.data[first].first_qubit;
    tape->numbers.count = structure->records.data[first].first_number;
    structure->records.count = tape->locations.count = first;
  }
  return qv_status_locate(status, location, -1);
}

static qv_status add_qubit(qv_tape *tape, int64_t qubit, uint32_t role, const char *user) {
  uint32_t count = tape->structure.records.data[0].detail;
  QV_REQUIRE(qubit >= 0 && qubit < count, "there is no qubit %" PRId64 "; the circuit has %" PRIu32,
             qubit, count);
  QV_REQUIRE(tape->marks.data[qubit] != tape->mark, "qubit %" PRId64 " is used twice in one %s",
             qubit, user);
  tape->marks.data[qubit] = tape->mark;
  MAKE_ROOM(tape->structure.qubits, 1);
  tape->structure.qubits.data[tape->structure.qubits.count++] =
      (qv_recorded_qubit){(uint32_t)qubit, role};
  last_record(tape)->qubit_count++;
  return QV_OK;
}

static qv_status add_targets(qv_tape *tape, const int64_t *qubits, size_t count, const char *user) {
  QV_REQUIRE(qubits || count == 0, "the qubits of a %s are NULL", user);
  for (size_t i = 0; i < count; i++) QV_TRY(add_qubit(tape, qubits[i], QV_ROLE_TARGET, user));
  return QV_OK;
}

/* Gives the last record the `count` numbers that have been written after the tape's. */
static qv_status keep_numbers(qv_tape *tape, size_t count, const char *noun, const char *owner) {
  const double *numbers = tape->numbers.data + tape->numbers.count;
  for (size_t i = 0; i < count; i++)
    if (!isfinite(numbers[i]))
      return qv_status_create(QV_CODE_NON_FINITE, "%s of '%s' is %s", noun, owner,
                              isnan(numbers[i]) ? "not a number" : "infinite");
  tape->numbers.count += count;
  last_record(tape)->number_count = (uint32_t)count;
  return QV_OK;
}

static qv_status add_numbers(qv_tape *tape, const double *numbers, size_t count, const char *noun,
                             const char *owner) {
  MAKE_ROOM(tape->numbers, count);
  for (size_t i = 0; i < count; i++) tape->numbers.data[tape->numbers.count + i] = numbers[i];
  return keep_numbers(tape, count, noun, owner);
}

static qv_status add_elements(qv_tape *tape, const qv_view *view, size_t count, const char *noun,
                              const char *owner) {
  MAKE_ROOM(tape->numbers, 2 * count);
  qv_view_pack(view, tape->numbers.data + tape->numbers.count);
  return keep_numbers(tape, 2 * count, noun, owner);
}

static qv_status check_complex(const qv_view *view, const char *role, size_t index) {
  QV_TRY(qv_view_check(view, role, index));
  QV_REQUIRE(view->dtype == QV_DTYPE_COMPLEX128, "%s %zu is %s, and must be complex128", role,
             index, qv_dtype_name(view->dtype));
  return QV_OK;
}

static qv_status check_matrix(const qv_view *matrix, size_t index, size_t *out_qubit_count) {
  QV_TRY(check_complex(matrix, "matrix", index));
  QV_REQUIRE(matrix->rank == 2, "a matrix has 2 axes, not %zu", matrix->rank);
  int64_t side = matrix->shape[0];
  QV_REQUIRE(side == matrix->shape[1] && side >= 2 && side <= 1 << QV_MATRIX_MAX_TARGETS &&
                 (side & (side - 1)) == 0,
             "a matrix is square, and its side a power of two from 2 to %d; this one is %" PRId64
             " by %" PRId64,
             1 << QV_MATRIX_MAX_TARGETS, side, matrix->shape[1]);
  *out_qubit_count = (size_t)__builtin_ctzll((uint64_t)side);
  return QV_OK;
}

static qv_status begin(qv_tape *tape, int64_t qubit_count, qv_location location) {
  QV_REQUIRE(qubit_count >= 0 && qubit_count <= QV_PROGRAM_MAX_WIDTH,
             "a circuit has 0 to %u qubits, not %" PRId64, QV_PROGRAM_MAX_WIDTH, qubit_count);
  while (tape->marks.count < (size_t)qubit_count) {
    MAKE_ROOM(tape->marks, 1);
    tape->marks.data[tape->marks.count++] = 0;
  }
  return add_record(tape, QV_RECORD_BEGIN, (uint32_t)qubit_count, location);
}

qv_status qv_tape_begin(qv_tape *tape, int64_t qubit_count, qv_location location) {
  QV_REQUIRE_POINTER(tape);
  tape->structure.records.count = tape->structure.qubits.count = 0;
  tape->numbers.count = tape->locations.count = tape->open_regions.count = tape->result_count = 0;
  tape->structure.shots = 0;
  tape->has_gate = tape->has_state = tape->has_loose_terms = false;
  return conclude(tape, 0, location, begin(tape, qubit_count, location));
}

static qv_status prepare_state(qv_tape *tape, const int64_t *qubits, size_t count,
                               const qv_view *amplitudes, qv_location location) {
  QV_TRY(add_record(tape, QV_RECORD_PREPARE, 0, location));
  QV_REQUIRE(!tape->has_state, "the circuit already has a prepared state");
  QV_REQUIRE(!tape->has_gate && !tape->result_count,
             "a state is prepared before the first gate or result, not after it");
  QV_REQUIRE(tape->open_regions.count == 0, "preparing a state has no adjoint");
  QV_TRY(add_targets(tape, qubits, count, "state"));
  QV_TRY(check_complex(amplitudes, "state", 0));
  size_t size = qv_view_element_count(amplitudes);
  QV_REQUIRE(count < 63 && size == (size_t)1 << count,
             "a state of %zu qubit(s) has 2^%zu amplitudes, not %zu", count, count, size);
  QV_TRY(add_elements(tape, amplitudes, size, "an amplitude", "prepare"));
  tape->has_state = true;
  return QV_OK;
}

qv_status qv_tape_prepare_state(qv_tape *tape, const int64_t *qubits, size_t count,
                                const qv_view *amplitudes, qv_location location) {
  QV_REQUIRE_POINTER(tape);
  size_t first = tape->structure.records.count;
  return conclude(tape, first, location, prepare_state(tape, qubits, count, amplitudes, location));
}

static void swap(double *a, double *b) {
  double first = *a;
  *a = *b;
  *b = first;
}

/* By the rules of qv_gate_info's `inverse`. */
static void invert_last_gate(qv_tape *tape, size_t target_count) {
  qv_record *gate = last_record(tape);
  double *numbers = tape->numbers.data + gate->first_number;
  bool is_matrix = gate->detail == QV_GATE_MATRIX;
  for (size_t i = is_matrix; i < gate->number_count; i += is_matrix ? 2 : 1)
    numbers[i] = -numbers[i];
  if (gate->detail == QV_GATE_U) swap(&numbers[1], &numbers[2]);
  size_t side = is_matrix ? (size_t)1 << target_count : 0;
  for (size_t row = 0; row < side; row++)
    for (size_t i = 0; i < 2 * row; i++)
      swap(&numbers[2 * row * side + i], &numbers[2 * (i / 2 * side + row) + i % 2]);
  gate->detail = qv_gate_describe((qv_gate_kind)gate->detail)->inverse;
}

static qv_status add_gate(qv_tape *tape, const qv_tape_gate *gate) {
  const qv_gate_info *info = qv_gate_describe(gate->kind);
  QV_REQUIRE(info, "there is no gate kind %d", (int)gate->kind);
  QV_TRY(add_record(tape, QV_RECORD_GATE, gate->kind, gate->location));
  QV_REQUIRE(tape->result_count == 0, "a gate follows a result; results come after the last gate");
  size_t targets = info->target_count;
  if (gate->kind == QV_GATE_MATRIX) QV_TRY(check_matrix(gate->matrix, 0, &targets));
  QV_REQUIRE(gate->target_count == targets, "%s'%s' takes %zu target(s), not %zu",
             gate->kind == QV_GATE_MATRIX ? "this " : "", info->name, targets, gate->target_count);
  QV_REQUIRE((gate->angles || !info->operand_count) &&
                 ((gate->qubits && gate->control_values) || !gate->control_count),
             "'%s' has a list that is NULL but not empty", info->name);
  QV_TRY(add_targets(tape, gate->qubits, targets, "gate"));
  for (size_t i = 0; i < gate->control_count; i++)
    QV_TRY(add_qubit(tape, gate->qubits[targets + i],
                     gate->control_values[i] ? QV_ROLE_CONTROL : QV_ROLE_NEGATED_CONTROL, "gate"));
  QV_TRY(gate->kind == QV_GATE_MATRIX
             ? add_elements(tape, gate->matrix, (size_t)1 << 2 * targets, "an entry", info->name)
             : add_numbers(tape, gate->angles, info->operand_count, "an angle", info->name));
  if (tape->open_regions.count % 2) invert_last_gate(tape, targets);
  tape->has_gate = true;
  return QV_OK;
}

qv_status qv_tape_add_gate(qv_tape *tape, const qv_tape_gate *gate) {
  QV_REQUIRE_POINTER(tape);
  QV_REQUIRE_POINTER(gate);
  size_t first = tape->structure.records.count;
  return conclude(tape, first, gate->location, add_gate(tape, gate));
}

/* A region has no place of its own, so it takes that of what came before it. */
static qv_location last_location(const qv_tape *tape) {
  return tape->locations.count ? tape->locations.data[tape->locations.count - 1] : (qv_location){0};
}

qv_status qv_tape_begin_adjoint(qv_tape *tape) {
  QV_REQUIRE_POINTER(tape);
  MAKE_ROOM(tape->open_regions, 1);
  QV_TRY(add_record(tape, QV_RECORD_ADJOINT, 0, last_location(tape)));
  tape->open_regions.data[tape->open_regions.count++] = (uint32_t)tape->structure.records.count - 1;
  return QV_OK;
}

qv_status qv_tape_end_adjoint(qv_tape *tape) {
  QV_REQUIRE_POINTER(tape);
  if (tape->open_regions.count == 0)
    return qv_status_locate(
        qv_status_create(QV_CODE_INVALID_ARGUMENT, "an adjoint region ends that has not begun"),
        last_location(tape), -1);
  uint32_t start = tape->open_regions.data[tape->open_regions.count - 1];
  QV_TRY(add_record(tape, QV_RECORD_ADJOINT, start, last_location(tape)));
  tape->structure.records.data[start].detail = (uint32_t)tape->structure.records.count - 1;
  tape->open_regions.count--;
  return QV_OK;
}

static qv_status add_term(qv_tape *tape, const qv_tape_term *term) {
  QV_TRY(add_record(tape, QV_RECORD_TERM, (uint32_t)term->matrix_count, term->location));
  QV_REQUIRE((term->qubits || !term->qubit_count) && (term->matrices || !term->matrix_count),
             "a term has a list that is NULL but not empty");
  size_t letters = term->paulis ? strlen(term->paulis) : 0, used = letters, width = 0;
  for (size_t i = 0; i < term->matrix_count; i++, used += width)
    QV_TRY(check_matrix(&term->matrices[i], i, &width));
  QV_REQUIRE(used == term->qubit_count, "a term's factors take %zu qubit(s), and it has %zu", used,
             term->qubit_count);
  QV_TRY(add_numbers(tape, &term->coefficient, 1, "the coefficient", "term"));
  for (used = 0; used < letters; used++) {
    char letter = term->paulis[used];
    QV_REQUIRE(letter == 'X' || letter == 'Y' || letter == 'Z',
               "letter %zu of a term is not X, Y or Z", used);
    QV_TRY(add_qubit(tape, term->qubits[used], (uint32_t)letter, "term"));
  }
  for (size_t i = 0; i < term->matrix_count; i++, used += width) {
    QV_TRY(check_matrix(&term->matrices[i], i, &width));
    QV_TRY(add_record(tape, QV_RECORD_MATRIX, 0, term->location));
    QV_TRY(add_targets(tape, term->qubits + used, width, "term"));
    QV_TRY(add_elements(tape, &term->matrices[i], (size_t)1 << 2 * width, "an entry", "term"));
  }
  tape->has_loose_terms = true;
  return QV_OK;
}

qv_status qv_tape_add_term(qv_tape *tape, const qv_tape_term *term) {
  QV_REQUIRE_POINTER(tape);
  QV_REQUIRE_POINTER(term);
  size_t first = tape->structure.records.count;
  return conclude(tape, first, term->location, add_term(tape, term));
}

static qv_status add_result(qv_tape *tape, qv_result_kind kind, const int64_t *qubits, size_t count,
                            qv_location location) {
  QV_REQUIRE((unsigned)kind <= QV_RESULT_SAMPLES, "there is no kind of result %d", (int)kind);
  QV_REQUIRE(kind == QV_RESULT_PROBS || kind == QV_RESULT_SAMPLES || count == 0,
             "of the results, only probabilities and samples take qubits");
  QV_REQUIRE(tape->open_regions.count == 0,
             "a result stands in an adjoint region that has not ended");
  QV_TRY(add_record(tape, QV_RECORD_RESULT, kind, location));
  QV_TRY(add_targets(tape, qubits, count, "result"));
  if (kind == QV_RESULT_EXPVAL || kind == QV_RESULT_VARIANCE) tape->has_loose_terms = false;
  tape->result_count++;
  return QV_OK;
}

qv_status qv_tape_add_result(qv_tape *tape, qv_result_kind kind, const int64_t *qubits,
                             size_t count, qv_location location) {
  QV_REQUIRE_POINTER(tape);
  size_t first = tape->structure.records.count;
  return conclude(tape, first, location, add_result(tape, kind, qubits, count, location));
}

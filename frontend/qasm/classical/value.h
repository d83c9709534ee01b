/* The values of the language. Each is known now, or is a function of inputs and
 * outcomes. An operation that fails blames the circuit's current place. */
#ifndef QV_QASM_VALUE_H
#define QV_QASM_VALUE_H

#include "circuit/real.h"
#include "support/report.h"
#include "syntax/ast.h"

typedef enum qv_qasm_kind {
  KIND_NONE, /* what a variable holds before it is assigned, and a subroutine without a result gives
              */
  KIND_BOOL,
  KIND_INT,
  KIND_UINT,
  KIND_FLOAT,
  KIND_ANGLE, /* in radians, from 0 to below 2 pi */
  KIND_DURATION,
  KIND_COMPLEX,
  /* These three are views, so that a slice or an alias refers to the original. */
  KIND_BITS,
  KIND_QUBITS,
  KIND_ARRAY,
} qv_qasm_kind;

typedef struct qv_qasm_type {
  qv_qasm_kind kind;
  uint32_t width; /* 0 if none was given, as for a lone bit or qubit */
} qv_qasm_type;

typedef struct qv_qasm_shape {
  qv_qasm_type element;
  uint32_t rank;
  uint32_t dimensions[QV_QASM_MAX_RANK];
} qv_qasm_shape;

/* Numbers of qubits or of cells: those listed, or without a list `count` from `first`. */
typedef struct qv_qasm_view {
  const uint32_t *list;
  uint32_t first, count;
} qv_qasm_view;

typedef struct qv_qasm_value {
  qv_qasm_type type;
  uint32_t node;    /* of the circuit, if the value depends on inputs or outcomes */
  bool is_result;   /* of a cell: it is one of the circuit's classical bits */
  bool is_measured; /* of a bit's cell: it has held an outcome, or copies one that has */
  /* It comes from an angle whose reduction to one turn has changed it, or may in some row. That
   * draws a warning where a whole turn makes a difference. */
  bool is_reduced;
  union {
    qv_qasm_integer integer;
    double real;
    double _Complex complex_number;
    qv_qasm_view view;
  };
  union {
    const qv_qasm_shape *shape;
    /* The operand after an integer '/' or '^' that was likely meant as real arithmetic. It draws a
     * warning if the integer goes on to be used as a real. */
    const qv_qasm_expression *doubt;
  };
  uint32_t saved_at; /* of a cell, for interpreter/paths.c */
} qv_qasm_value;

/* The cells of all variables and temporaries, as a stack. */
typedef struct qv_qasm_memory {
  qv_qasm_unit *unit;
  qv_qasm_circuit *circuit;
  QV_QASM_VECTOR(qv_qasm_value) cells;
  bool has_warned_of_reduction;
} qv_qasm_memory;

#define QV_QASM_FAIL_HERE(memory, ...)                                                             \
  qv_qasm_fail((memory)->unit, (memory)->circuit->place, __VA_ARGS__)

/* The widest integer that a double holds exactly, and so that may depend on inputs. */
enum { QV_QASM_EXACT_BITS = 53 };

static inline uint32_t qv_qasm_view_at(qv_qasm_view view, size_t i) {
  return view.list ? view.list[i] : view.first + (uint32_t)i;
}
static inline qv_qasm_value *qv_qasm_cell(qv_qasm_memory *memory, qv_qasm_view view, size_t i) {
  return &memory->cells.items[qv_qasm_view_at(view, i)];
}
static inline bool qv_qasm_is_integral(qv_qasm_kind kind) {
  return kind >= KIND_BOOL && kind <= KIND_UINT;
}
static inline bool qv_qasm_is_view(qv_qasm_kind kind) { return kind >= KIND_BITS; }

static inline qv_qasm_value qv_qasm_integer_value(qv_qasm_integer integer) {
  return (qv_qasm_value){.type = {KIND_INT, 0}, .integer = integer};
}

/* A scalar of any kind up to KIND_DURATION; an integral one must be whole. */
static inline qv_qasm_value qv_qasm_make_scalar(qv_qasm_type type, qv_qasm_real real) {
  if (qv_qasm_is_integral(type.kind)) {
    /* Here and below, 64 bits convert in one instruction and 128 in a slow library call. */
    bool is_small = real.constant > -0x1p63 && real.constant < 0x1p63;
    return (qv_qasm_value){.type = type,
                           .node = real.node,
                           .integer =
                               is_small ? (int64_t)real.constant : (qv_qasm_integer)real.constant};
  }
  return (qv_qasm_value){.type = type, .node = real.node, .real = real.constant};
}
static inline qv_qasm_value qv_qasm_float_value(qv_qasm_real real) {
  return qv_qasm_make_scalar((qv_qasm_type){KIND_FLOAT, 0}, real);
}
static inline qv_qasm_value qv_qasm_bool_value(qv_qasm_real truth) {
  return qv_qasm_make_scalar((qv_qasm_type){KIND_BOOL, 0}, truth);
}

static inline qv_qasm_real qv_qasm_scalar_real(const qv_qasm_value *value) {
  if (!qv_qasm_is_integral(value->type.kind)) return (qv_qasm_real){value->real, value->node};
  int64_t small = (int64_t)value->integer;
  return (qv_qasm_real){small == value->integer ? (double)small : (double)value->integer,
                        value->node};
}

/* "an integer", "a register of 3 bits" and so on, for messages. */
const char *qv_qasm_describe(qv_qasm_memory *memory, const qv_qasm_value *value);

/* `count` new cells on top of the stack, each of KIND_NONE. */
qv_qasm_view qv_qasm_new_cells(qv_qasm_memory *memory, size_t count);
/* A new register of zeros, or a lone bit if `width` is 0. */
qv_qasm_value qv_qasm_new_bits(qv_qasm_memory *memory, uint32_t width);
/* A register's or an array's contents in new cells. */
qv_qasm_value qv_qasm_copy_cells(qv_qasm_memory *memory, qv_qasm_value value);
/* The truth of bit `i`. */
qv_qasm_real qv_qasm_read_bit(qv_qasm_memory *memory, qv_qasm_view bits, size_t i);

/* convert.c */
/* A scalar as it is, and bits as an unsigned integer. */
qv_qasm_value qv_qasm_to_scalar(qv_qasm_memory *memory, qv_qasm_value value);
qv_qasm_real qv_qasm_to_real(qv_qasm_memory *memory, qv_qasm_value value);
qv_qasm_real qv_qasm_to_truth(qv_qasm_memory *memory, qv_qasm_value value);
/* An integer whose lowest bits matter. If it depends on inputs, it is NaN where it has lost them.
 */
qv_qasm_value qv_qasm_require_exact(qv_qasm_memory *memory, qv_qasm_value integer);
/* `what` is "an index" or the like. It must not depend on an input or an outcome. */
int64_t qv_qasm_to_known_integer(qv_qasm_memory *memory, qv_qasm_value value, const char *what);
/* To a scalar type or to bits. A cast is explicit, and does not warn of what it drops. */
qv_qasm_value qv_qasm_convert(qv_qasm_memory *memory, qv_qasm_value value, qv_qasm_type type,
                              bool is_explicit);
/* A value that `is_reduced` is used here so that a whole turn matters. It warns once a program. */
void qv_qasm_warn_of_reduction(qv_qasm_memory *memory);
/* The bits that an integer or an angle is made of. */
qv_qasm_value qv_qasm_representation(qv_qasm_memory *memory, qv_qasm_value value);
/* An angle as a count of its type's steps, and back. */
qv_qasm_real qv_qasm_angle_to_steps(qv_qasm_memory *memory, qv_qasm_real radians, uint32_t width);
qv_qasm_value qv_qasm_angle_from_steps(qv_qasm_memory *memory, qv_qasm_real steps, uint32_t width);
/* Rounding alone would make every derivative 0. This keeps the angle's value, and gives it the
 * derivatives of `exact`, which is at most a turn in size. */
qv_qasm_value qv_qasm_angle_with_slope(qv_qasm_memory *memory, qv_qasm_value rounded,
                                       qv_qasm_real exact);

/* arithmetic.c. `right` is the right operand's syntax, or NULL. */
qv_qasm_value qv_qasm_apply_unary(qv_qasm_memory *memory, qv_qasm_operator op, qv_qasm_value a);
qv_qasm_value qv_qasm_apply_binary(qv_qasm_memory *memory, qv_qasm_operator op, qv_qasm_value a,
                                   qv_qasm_value b, const qv_qasm_expression *right);
_Noreturn void qv_qasm_fail_on_operands(qv_qasm_memory *memory, qv_qasm_operator op,
                                        const qv_qasm_value *a, const qv_qasm_value *b);

/* bitwise.c */
qv_qasm_value qv_qasm_apply_bitwise(qv_qasm_memory *memory, qv_qasm_operator op, qv_qasm_value a,
                                    qv_qasm_value b);
qv_qasm_value qv_qasm_apply_shift(qv_qasm_memory *memory, qv_qasm_operator op, qv_qasm_value a,
                                  qv_qasm_value b);
qv_qasm_value qv_qasm_complement(qv_qasm_memory *memory, qv_qasm_value a);
/* Moves bits up by `distance`. With `wraps`, those that leave at one end enter at the other. */
qv_qasm_value qv_qasm_move_bits(qv_qasm_memory *memory, qv_qasm_value a, int64_t distance,
                                bool wraps);
/* The same by an integer that may depend on inputs and outcomes, and down if `goes_down`. */
qv_qasm_value qv_qasm_move_bits_by(qv_qasm_memory *memory, qv_qasm_value a, qv_qasm_value distance,
                                   bool goes_down, bool wraps);
/* The sign of a - b, for registers of any widths. */
qv_qasm_real qv_qasm_compare_bits(qv_qasm_memory *memory, qv_qasm_view a, qv_qasm_view b);
qv_qasm_value qv_qasm_concatenate(qv_qasm_memory *memory, qv_qasm_value a, qv_qasm_value b);

#endif

/* What the host writes and the kernels read: the image, and the argument of a launch.
 *
 * A thread holds QV_GPU_REGISTERS amplitudes. The threads of one tile of one row are a team, and a
 * small state has several teams to a block, with the row in the lowest bits of a thread's number.
 * A thread's *place* is its number in its team, then its tile's number, then QV_GPU_ONE. Addresses
 * and the values of qubits are linear functions, over GF(2), of the place and the register.
 * Offsets into the image count bytes, and 0 is none. Its structs have no padding, as its bytes are
 * the key of the kernels that are made from it.
 */
#ifndef QV_CUDA_ENGINE_IMAGE_H
#define QV_CUDA_ENGINE_IMAGE_H

#include "cuda/engine/gradient_image.h"

#include <stdint.h>

#define QV_GPU_ONE 0x80000000U
#define QV_GPU_NONE 0xffffffffU

enum {
  QV_GPU_REGISTER_BITS = 4,
  QV_GPU_GROWTH_TANGENTS = 8,
  QV_GPU_REGISTERS = 1 << QV_GPU_REGISTER_BITS,
  QV_GPU_PLACE_BITS = 31,
  QV_GPU_PADDING_SHIFT = 48, /* a "column" with bits from here up is of a qubit that pads a state */
  QV_GPU_BY_FORMS = 0xffff,
  /* On a slot's byte, or a table's op: it is among the pass's constants, which a block's rows
     share. */
  QV_GPU_CONSTANT = 1,
  QV_GPU_CALL_BUFFERS = 12,
  QV_GPU_PLAIN_THREADS = 256, /* in a block of the kernels that hold no tile */
};

/* X(number, name) */
#define QV_GPU_KERNELS(X)                                                                          \
  X(QV_KERNEL_TILES_F64, qv_tiles_f64)                                                             \
  X(QV_KERNEL_TILES_F32, qv_tiles_f32)                                                             \
  X(QV_KERNEL_FULL_TILES_F64, qv_full_tiles_f64)                                                   \
  X(QV_KERNEL_FULL_TILES_F32, qv_full_tiles_f32)                                                   \
  X(QV_KERNEL_ADJOINT_F64, qv_adjoint_f64)                                                         \
  X(QV_KERNEL_ADJOINT_F32, qv_adjoint_f32)                                                         \
  X(QV_KERNEL_CHAIN, qv_chain)                                                                     \
  X(QV_KERNEL_BIND, qv_bind)                                                                       \
  X(QV_KERNEL_REDUCE, qv_reduce)                                                                   \
  X(QV_KERNEL_CLEAR, qv_clear)                                                                     \
  X(QV_KERNEL_LIST_BUFFERS, qv_list_buffers)                                                       \
  X(QV_KERNEL_SHOT_PLAIN, qv_shot_plain)                                                           \
  X(QV_KERNEL_SHOT_ARITHMETIC, qv_shot_arithmetic)                                                 \
  X(QV_KERNEL_SHOT_TALLY, qv_shot_tally)

#define QV_GPU_KERNEL_NUMBER(number, name) number,
typedef enum qv_gpu_kernel { QV_GPU_KERNELS(QV_GPU_KERNEL_NUMBER) QV_KERNEL_COUNT } qv_gpu_kernel;

/* What generated kernels leave to the same source as the others: X(number, name). Each takes the
 * call and a number, and has _f64 or _f32 after its name. The steps' number is their offset. */
#define QV_GPU_PARTS(X)                                                                            \
  X(QV_PART_BIND, bind)                                                                            \
  X(QV_PART_PARAMETERS, parameters)                                                                \
  X(QV_PART_TASK, task)                                                                            \
  X(QV_PART_NORM, norm)                                                                            \
  X(QV_PART_MATRIX, matrix)                                                                        \
  X(QV_PART_PREPARE, prepare)                                                                      \
  X(QV_PART_AMPLITUDES, amplitudes)                                                                \
  X(QV_PART_MARGINAL, marginal)                                                                    \
  X(QV_PART_MEANS, means)                                                                          \
  X(QV_PART_MOMENTS, moments)                                                                      \
  X(QV_PART_OBSERVABLES, observables)                                                              \
  X(QV_PART_SEED, seed)                                                                            \
  X(QV_PART_TAP_MATRIX, tap_matrix)                                                                \
  X(QV_PART_EXPORT, export)

typedef enum qv_gpu_part { QV_GPU_PARTS(QV_GPU_KERNEL_NUMBER) QV_PART_COUNT } qv_gpu_part;

/* A linear function. After it come 16 uint64_t for each four bits of a place: what those add. */
typedef struct qv_gpu_map {
  uint64_t registers[QV_GPU_REGISTER_BITS];
} qv_gpu_map;

/* A row's coefficients are computed in cells, each a complex f64. A task writes cell `out`. */
typedef enum qv_gpu_task_kind {
  QV_TASK_CIS,     /* exp(ixa) */
  QV_TASK_TANGENT, /* tan(xa), with a cosine of at least y in size */
  QV_TASK_SHEAR, /* tan(b / 2) + i sin(b), for the b within a quarter turn that has that tangent */
  QV_TASK_COSINE_SIGN, /* of xa */
  QV_TASK_PRODUCT,
  QV_TASK_TIMES_REAL, /* a times the real part of b */
  QV_TASK_TIMES_IMAG,
  QV_TASK_SUM,
  QV_TASK_CONSTANT,  /* x + iy */
  QV_TASK_PAIR,      /* of the real parts of a and b */
  QV_TASK_NARROW,    /* a, to slot `out` in f32 */
  QV_TASK_GROWTH,    /* of the squared norm: x, and by the b tangents listed at offset a */
  QV_TASK_CHECK,     /* writes nothing; if a is not finite, it is the fault of use b */
  QV_TASK_OPERATION, /* plus a qv_operator, on real parts */
} qv_gpu_task_kind;

typedef struct __attribute__((aligned(16))) qv_gpu_task {
  uint32_t kind, out, a, b;
  double x, y;
} qv_gpu_task;

typedef struct __attribute__((aligned(16))) qv_gpu_input {
  uint32_t column, cell, use, unused;
} qv_gpu_input;

/* From a row's parameters to its cells. The slots, which ops read, lie in the first of those. */
typedef struct qv_gpu_binding {
  uint32_t inputs, input_count;
  uint32_t tasks, level_ends; /* a level needs only earlier ones; an end of 0 follows the last */
  /* Before some rotations the state is multiplied twice by the real part of a slot. These slots are
   * listed, and the cells from `first_growth` on say how the norm grows after each. */
  uint32_t rescales, rescale_count, first_growth;
  /* It ends as 1 / sqrt(n) + in, for the stored state's squared norm n; or as the conjugate, if a
   * rescale's factor is not 1. */
  uint32_t norm_cell;
  double first_norm, min_norm, max_norm;
} qv_gpu_binding;

/* Ops on a thread's registers. `target` and `control` are bits of a register's number. A form is a
 * mask of the place, and its value their parity. */
typedef enum qv_gpu_code {
  QV_DO_END,
  QV_DO_RESCALE,
  /* At `a` are the slots of 2^b classes of threads. With QV_GPU_BY_FORMS in place of the other
   * slot, b forms that give the class come first, padded to 16 bytes; else it is the place shifted
   * by that. */
  QV_DO_TABLE,
  QV_DO_TABLE_SET,  /* the same, on amplitudes that are all 1 */
  QV_DO_PHASE_SOME, /* where the conditions at `b` hold */
  /* The rest add the target. */
  QV_DO_PHASE,                                          /* where it and form b are 1 */
  QV_DO_X = QV_DO_PHASE + QV_GPU_REGISTER_BITS,         /* by the tangent */
  QV_DO_Y = QV_DO_X + QV_GPU_REGISTER_BITS,             /* backwards if form a is 1 */
  QV_DO_Y_SIGNED = QV_DO_Y + QV_GPU_REGISTER_BITS,      /* and again in the registers of b */
  QV_DO_X_SOME = QV_DO_Y_SIGNED + QV_GPU_REGISTER_BITS, /* where the conditions at b hold */
  QV_DO_Y_SOME = QV_DO_X_SOME + QV_GPU_REGISTER_BITS,   /* the first of which is the sign */
  QV_DO_FLIP_SOME = QV_DO_Y_SOME + QV_GPU_REGISTER_BITS,
  /* These also add QV_GPU_REGISTER_BITS times the control, which is the target if there is none. */
  QV_DO_CY = QV_DO_FLIP_SOME + QV_GPU_REGISTER_BITS, /* if form b is 1 */
  QV_DO_CX = QV_DO_CY + QV_GPU_REGISTER_BITS * QV_GPU_REGISTER_BITS,
  /* CX, and then Y_SIGNED on its control. */
  QV_DO_CX_Y = QV_DO_CX + QV_GPU_REGISTER_BITS * QV_GPU_REGISTER_BITS,
  /* X or Y on a bit, and then on a higher one by the other slot and form b. The second rotation
   * puts the values back in their registers, which after one alone takes as many moves as FMAs. It
   * adds 2 * QV_GPU_REGISTER_BITS times the first's distance from QV_DO_X, and the second's. */
  QV_DO_TWO = QV_DO_CX_Y + QV_GPU_REGISTER_BITS * QV_GPU_REGISTER_BITS,
  /* CY, and Y on its target by the other slot. Where CY acts, their coefficients are multiplied. */
  QV_DO_CY_Y = QV_DO_TWO + 4 * QV_GPU_REGISTER_BITS * QV_GPU_REGISTER_BITS,
  /* It adds the target. Y by the slot's real part, or where a condition holds by its imaginary
   * part. In place of the other slot are two bits for each pair of registers: the lower's says to
   * turn backwards, and the upper's that the condition holds. Form a inverts the first, and b the
   * second.
   */
  QV_DO_FORK = QV_DO_CY_Y + QV_GPU_REGISTER_BITS * QV_GPU_REGISTER_BITS,
  /* Backward ops are never joined, and have these instead. The first two have their first tap's
   * byte in place of the other slot. */
  QV_DO_TAP_SIGNS = QV_DO_CX_Y, /* listed at `a` */
  QV_DO_TAP_SOME,               /* a phase, where the conditions at b hold */
  QV_DO_FLUSH,                  /* b taps, from number a on */
} qv_gpu_code;

typedef struct __attribute__((aligned(16))) qv_gpu_op {
  uint32_t code;
  uint32_t slots; /* its slot's byte, and in the upper half the other's */
  uint32_t a, b;  /* the ops with conditions count them in `a` */
} qv_gpu_op;

/* It holds in the `registers`, or where the form is 1 in the others. */
typedef struct __attribute__((aligned(8))) qv_gpu_condition {
  uint32_t form, registers;
} qv_gpu_condition;

typedef enum qv_gpu_step_kind {
  QV_GPU_STEP_GROUP,
  QV_GPU_STEP_MATRIX,
  QV_GPU_STEP_PREPARE,
  QV_GPU_STEP_AMPLITUDES,
  QV_GPU_STEP_MARGINAL,
  QV_GPU_STEP_MEANS,
  QV_GPU_STEP_MOMENTS,
  QV_GPU_STEP_OBSERVABLES,
  /* Only the adjoint kernels take these. */
  QV_GPU_STEP_UNDO, /* a group on both states */
  QV_GPU_STEP_SEED,
  QV_GPU_STEP_TAP_MATRIX,
  QV_GPU_STEP_EXPORT, /* `count` cells from number `list` on */
} qv_gpu_step_kind;

typedef enum qv_gpu_flag {
  QV_GROUP_CREATES = 1 << 0,     /* its amplitudes start as 1 */
  QV_GROUP_FETCHES = 1 << 1,     /* from the state in memory, by map `in` */
  QV_GROUP_SPREADS = 1 << 2,     /* from the smaller state in the tile, by map `in` */
  QV_GROUP_KEEPS = 1 << 3,       /* it stores to the tile */
  QV_GROUP_SAVES = 1 << 4,       /* to the state in memory, by map `out` */
  QV_GROUP_WRITES = 1 << 5,      /* probabilities, by map `columns` */
  QV_MATRIX_VARIES = 1 << 6,     /* its entries are cells, and not in the image */
  QV_MARGINAL_IN_PARTS = 1 << 7, /* `columns` leads to the row's sums, and not to a result */
  QV_MARGINAL_PICKS = 1 << 8,
  QV_STEP_NORMALISES = 1 << 9,  /* the tile has psi as the forward passes left it */
  QV_GROUP_DROPS_PSI = 1 << 10, /* it saves only lambda */
  QV_GROUP_TAPS = 1 << 11,
  QV_GROUP_BRINGS_CONSTANTS = 1 << 12,
  QV_GROUP_SAVES_NORMAL = 1 << 13, /* it divides by the norm first */
} qv_gpu_flag;

/* What a block does between two barriers. After it come 16 uint32_t for each four bits of a place,
 * as in a map: the thread's byte in the tile. */
typedef struct __attribute__((aligned(16))) qv_gpu_step {
  uint16_t kind, flags;
  uint32_t next;
  uint32_t members;     /* of a team, that take part */
  uint32_t list, count; /* its ops and constants, conditions, picks, words, observables or seeds */
  uint32_t first[QV_GPU_REGISTER_BITS], last[QV_GPU_REGISTER_BITS]; /* before and after the ops */
  uint32_t in, out, columns;
  uint32_t result, unused;
  union {
    struct {
      uint32_t first_slot, slot_count; /* to bring in from the row's cells */
      uint32_t quick_list;             /* its ops without the rescales */
      uint32_t constants; /* `count` times 16 bytes, to bring in just below the tally */
    } group;
    struct {
      uint32_t entries, flips, size; /* map `in` gives the entry on the diagonal */
    } matrix;
    struct {
      uint32_t first_column;
    } prepare;
    struct {
      uint32_t phase_cell;
    } amplitudes;
    struct {
      uint32_t summed_bits; /* the lowest of a register's number, and then of the place */
    } marginal;
    struct {
      uint64_t
          first_part; /* of the row's sums; a tile has `parts` of them, after those before it */
      uint32_t parts;
    } measure;
    struct {
      uint32_t entries, entry_count, size, first; /* map `in` is the matrix's own */
    } taps;
  };
  uint64_t also_unused;
} qv_gpu_step;

/* It is in the tiles whose map `in` gives `key`, at their first thread's byte XOR `offset`. */
typedef struct qv_gpu_pick {
  uint64_t key;
  uint32_t offset, number;
} qv_gpu_pick;

typedef enum qv_gpu_word_flag {
  QV_WORD_STARTS = 1 << 0,    /* its partner or its part is not that of the word before it */
  QV_WORD_IMAGINARY = 1 << 1, /* it has an odd number of Y */
  QV_WORD_ENDS = 1 << 2,      /* the last of its sum */
  QV_WORD_IS_FAR = 1 << 3,    /* its partner is in memory, by map `in` */
  /* In a seed, it is the last with its `register_form`.
   * QV_WORD_ENDS is then on the last with its partner and its part. */
  QV_WORD_ENDS_SIGNS = 1 << 4,
} qv_gpu_word_flag;

/* A Pauli word, whose weight is `factor` times a cell's real part, or with QV_GPU_NONE that alone.
 */
typedef struct __attribute__((aligned(16))) qv_gpu_word {
  double factor;
  uint64_t partner;
  uint32_t cell, flags;
  uint32_t form, register_form; /* where it is negated */
} qv_gpu_word;

/* The sum of `count` of the row's sums, whose numbers are listed; a variance has the next of each.
 */
typedef struct qv_gpu_observable {
  double factor; /* with `cell`, as a word's weight: what an expectation value adds */
  uint32_t cell, result, list, count;
  uint32_t is_variance, may_be_negative;
} qv_gpu_observable;

/* Adds up 2^part_bits parts of `outputs` sums each. Output i goes to the column that a map gives
 * for it, or to the one that a list has, or with neither to sum first_total + i. */
typedef struct qv_gpu_reduction {
  uint64_t first_part, outputs, first_total;
  uint32_t part_bits, result, map, list;
} qv_gpu_reduction;

/* A result or a table. Strides count elements. */
typedef struct qv_gpu_buffer {
  uint64_t data;
  int64_t row_stride, column_stride;
  uint64_t end_column; /* of a result; or of a table, with those before it */
} qv_gpu_buffer;

/* Where the rows' states are. Rows that differ only in `woven` interleave their amplitudes. */
typedef struct qv_gpu_states {
  uint64_t first, stride;
  uint32_t woven, unused;
} qv_gpu_states;

/* How a launch lays out its blocks. */
typedef struct qv_gpu_shape {
  uint32_t row_bits, team_bits, tile_number_bits, nibbles; /* `nibbles` of a place */
  uint32_t tile_offset, tally_offset;                      /* in shared memory */
} qv_gpu_shape;

/* Every kernel's argument. Each row in flight has a record in the workspace. */
typedef struct qv_gpu_call {
  const char *image;
  char *memory; /* NULL; the compiler knows that what is reached from it is global memory */
  uint64_t records, record_bytes;
  qv_gpu_states from, to;
  uint64_t cell_offset, sum_offset;
  uint64_t start_norm; /* the address of the squared norm of the start that rows share, or 0 */
  uint64_t first_row, rows;
  uint64_t fault, first_fault, faults_per_row, first_use_fault;
  uint64_t buffer_list; /* if there are more than QV_GPU_CALL_BUFFERS, or 0 */
  uint32_t result_count, table_count;
  uint32_t is_f32, binds_in_place, ends_start;
  uint32_t first_step;
  uint32_t ahead, ahead_end; /* a part of the image, which a block reads into its cache first */
  qv_gpu_shape shape;
  qv_gpu_binding binding;
  qv_gpu_reduction reduction;
  qv_gpu_buffer buffers[QV_GPU_CALL_BUFFERS]; /* the results, and then the tables */
  qv_gpu_adjoint adjoint;
} qv_gpu_call;

#endif

/* The ops of a group, for the planner, the CPU's kernels and their generator. */
#ifndef QV_PLAN_OP_KINDS_H
#define QV_PLAN_OP_KINDS_H

/* Of a backward group's sets. Registers with room for more hold the same set of both states. */
#define QV_BACKWARD_SET_BITS 2

enum {
  QV_MAX_REGISTER_BITS = 3,
  QV_MAX_REGISTERS = 1 << QV_MAX_REGISTER_BITS,
  /* Rotations between two chances to rescale. Each may grow the state by the largest tangent. */
  QV_ROTATIONS_PER_RESCALE = 8,
  QV_MAX_GROUP_OPS = 48,
  QV_MAX_MEETINGS = QV_MAX_GROUP_OPS / 2 + 1, /* an op lies between any two, and a tap at each */
};

/* What happens to a set of registers. v is an amplitude, p its partner, and e its table entry. */
typedef enum qv_op_kind {
  QV_OP_END,
  QV_OP_RESCALE,
  QV_OP_PHASE,           /* v e */
  QV_OP_PHASE_SOME,      /* the same, in the active registers, if the test holds */
  QV_OP_ROTATE_X,        /* v - i e p, for one real e */
  QV_OP_ROTATE_Y,        /* v + e p, for real e */
  QV_OP_ROTATE_Y_HALVES, /* the same, where e depends only on the lowest flipped register bit */
  QV_OP_MIX_REAL,        /* re(e) v + im(e) p, in the active registers, if the test holds */
  QV_OP_MIX_HALVES, /* the same for a Y rotation, where all pairs take their entry by offsets[0] */
  QV_OP_MIX_OR_ROTATE, /* that where it would run; elsewhere a rotation's halves, by offsets[1] */
  QV_OP_MIX_IMAG,      /* re(e) v - i im(e) p, where a real mix would run */
  QV_OP_TWIST,         /* p, where offsets[k] flips register k's lanes; it is a group's last op */
  /* A backward pass's ops run on both states at once, or else on psi, and after a switch on lambda.
   * A tap adds to its bin. It takes v from lambda, and p from psi or its copy at a meeting. */
  QV_OP_SAVE,
  QV_OP_SWITCH,
  QV_OP_TAP_X,           /* im(conj(v) p) */
  QV_OP_TAP_X_TWINS,     /* the same for two partners: the vectors other than v and v ^ flip */
  QV_OP_TAP_PHASE,       /* the same times a real e, where p is v's own place */
  QV_OP_TAP_X_SOME,      /* either, in the active registers, if the test holds */
  QV_OP_TAP_Y,           /* e re(conj(v) p) */
  QV_OP_TAP_Y_SOME,      /* the same, in the active registers, if the test holds */
  QV_OP_TAP_Y_HALVES,    /* as a rotation's halves; each entry has a bin, whose word has the e */
  QV_OP_TAP_SOME_HALVES, /* as a mix's */
  QV_OP_TAP_BINS,        /* im(conj(v) p), to the bin that lies its entry's number further on */
} qv_op_kind;

#endif

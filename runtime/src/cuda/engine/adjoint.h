/* The parts of the engine that only derivatives need. The builder's plan has the backward passes
 * after its `pass_count` forward ones, with actions and slots as those have. */
#ifndef QV_CUDA_ENGINE_ADJOINT_H
#define QV_CUDA_ENGINE_ADJOINT_H

#include "cuda/engine/builder.h"

/* In a launch over several tiles, so that its parts take far less memory than a state. */
enum { QV_TAPS_PER_LAUNCH = 128 };

/* The gates that a backward action stands for, with forms that read whole indices. */
typedef struct qv_undone {
  const qv_undo *undos;
  size_t count;
  bool applies;
} qv_undone;

typedef struct qv_backward_pass {
  const qv_undone *undone; /* for each action */
  size_t most_taps;
} qv_backward_pass;

typedef struct qv_tap {
  uint32_t value; /* whose adjoint gains it times `factor`, or QV_NO_VALUE */
  uint32_t warps; /* of a block, that write a part */
  double factor;
} qv_tap;

typedef QV_ARRAY(qv_gpu_share) qv_shares;

struct qv_adjoint_builder {
  QV_ARRAY(qv_backward_pass) passes;
  qv_shares *adjoints;              /* for each value, what adds up to its adjoint */
  QV_ARRAY(qv_tap) taps;            /* of the launch being written */
  size_t flushed;                   /* of those */
  uint64_t own_sums;                /* of a round, so far */
  uint64_t first_spare, spare_sums; /* for parts that are added up after their launch */
};

/* undo_passes.c: appends the backward passes to `plan`, which is the builder's. */
void qv_add_backward_passes(qv_builder *builder, qv_plan *plan);

/* backward.c. A launch's backward passes follow its forward ones, if it has any. */
bool qv_backward_continues(const qv_builder *builder, size_t first_pass, size_t number);
void qv_draft_backward(qv_builder *builder, size_t first_pass, size_t end_pass);
void qv_build_backward_launch(qv_builder *builder, size_t first_pass, size_t end_pass);
/* The byte of an index in memory, or padding where no later pass needs it. */
qv_linear qv_saved_bytes(const qv_builder *builder, size_t pass);
/* Returns the first of so many more of a round's own sums. */
uint64_t qv_take_own_sums(qv_builder *builder, uint64_t count);
/* Gives the launch's taps their sums, and adds them to the adjoints. */
void qv_place_taps(qv_builder *builder);

/* undo_ops.c. The second adds steps for both states, given the matrix's step for one. */
void qv_write_undo_ops(qv_builder *builder, qv_draft *draft, qv_gpu_step *step);
void qv_write_undo_matrix(qv_builder *builder, const qv_draft *draft, qv_gpu_step step);

/* seed.c. A far term has partners outside the first backward pass's tile. */
bool qv_is_far_term(const qv_builder *builder, const qv_seed_term *term);
void qv_write_seed(qv_builder *builder, const qv_draft *draft, qv_gpu_step *step);

/* chain.c: adds the launches from the taps to the results. */
void qv_build_chain(qv_builder *builder);

static inline const qv_backward_pass *qv_backward_of(const qv_builder *builder, size_t pass) {
  return &builder->adjoint->passes.data[pass - builder->plan->pass_count];
}

#endif

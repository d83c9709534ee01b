/* The tensor method's plan: the distinct networks that a request needs, how each is contracted, and
 * how their answers add up to the results. Planning is pure. */
#ifndef QV_TENSOR_PLAN_H
#define QV_TENSOR_PLAN_H

#include "tensor/contractor.h"
#include "tensor/network/stock.h"

#define QV_NO_CONTRACTION UINT32_MAX

typedef enum qv_summand_kind {
  QV_SUMMAND_REAL,    /* the answer's real part */
  QV_SUMMAND_SQUARE,  /* its squared magnitude */
  QV_SUMMAND_COMPLEX, /* itself, in two columns */
} qv_summand_kind;

/* What one contraction, or the product of two with one number each, adds to a result. */
typedef struct qv_summand {
  qv_summand_kind kind;
  uint32_t contractions[2]; /* QV_NO_CONTRACTION stands for 1 */
  qv_scaled weight;
  /* Among a row's columns of all results. Each output that is 1 moves it on by its stride. */
  size_t column;
  const size_t *strides;
} qv_summand;

typedef struct qv_contraction_facts {
  qv_contraction_cost cost; /* on the device that was planned for */
  double products;          /* complex multiply-adds, of all slices */
  uint32_t width;
  /* The request's part of the slices, in `task_count` tasks of `task_slices` each. */
  uint64_t first_slice, task_slices, task_count;
} qv_contraction_facts;

typedef struct qv_tensor_plan {
  qv_plan base; /* only its arena, values, uses and results, and the columns of its source */
  qv_stock stock;
  QV_ARRAY(qv_summand) summands; /* by result */
  qv_contraction *contractions;
  qv_contraction_facts *facts;
  size_t contraction_count;
  size_t network_count;             /* before equal ones were merged */
  bool is_part, has_constant_terms; /* only the first part has those */
  double cost;                      /* of a row, as the search counts it */
  uint64_t digest;
} qv_tensor_plan;

typedef struct qv_tensor_limits {
  qv_contractor_options device; /* its limit is all that a run may take there */
  uint64_t host_bytes;
  double ceiling; /* the cost of a row from which it is refused, as the search counts it */
  double seconds; /* that planning may take, on a usual core; 0 for no such limit */
} qv_tensor_limits;

/* A network that is too wide, or takes too long to plan, is QV_CODE_UNSUPPORTED. */
qv_status qv_tensor_plan_create(const qv_program *program, const qv_request *request,
                                const qv_tensor_limits *limits, qv_tensor_plan **out_plan);
void qv_tensor_plan_destroy(qv_tensor_plan *plan);

static inline bool qv_contraction_varies(const qv_contraction *contraction) {
  return contraction->tensors[contraction->tensor_count - 1].varies;
}

/* The doubles of one row of its answer: the numbers, and then their error. */
static inline size_t qv_answer_length(const qv_contraction *contraction) {
  return ((size_t)2 << contraction->output_count) + 1;
}

/* The host's memory for each row of a run, apart from its tasks' sums; and for those. */
double qv_tensor_row_bytes(const qv_tensor_plan *plan);
double qv_tensor_task_bytes(const qv_tensor_plan *plan);

#endif

/* The inside of an executable. */
#ifndef QV_EXECUTABLE_H
#define QV_EXECUTABLE_H

#include "layouts.h"
#include "method.h"

/* The work, planned for one back end. */
typedef struct qv_binding {
  const qv_backend *backend;
  qv_plan *plan;
  void *runner;
  qv_executable_info info;
  bool has_run, borrows_plan;
  double row_seconds; /* estimated once, since warm calls describe their executable */
} qv_binding;

/* What QV_DEVICE_AUTO keeps on a machine that may have a GPU. */
typedef struct qv_choice {
  qv_program *program; /* with the request, until the GPU's plan is made */
  qv_request *request;
  qv_binding other;
  size_t constants;       /* among the values of the CPU's plan */
  uint64_t expected_rows; /* to come on the device that is chosen */
  double forgone_seconds; /* that the GPU would have saved on the runs so far */
  bool has_given_up;      /* on the GPU, after its plan or a run there failed */
} qv_choice;

typedef struct qv_result_shape {
  qv_result_kind kind;
  size_t columns, element_size;
} qv_result_shape;

struct qv_executable {
  qv_context *context;
  const qv_method *method;
  /* These three never change, so reading them needs no turn. */
  QV_ARRAY(qv_result_shape) results;
  size_t parameter_count;
  uint64_t shots;
  void *state;      /* the method's own */
  qv_binding bound; /* with the choice, the direct method's */
  qv_choice choice;
  bool follows_batches; /* its runs are a caller's batches, and not another method's pieces */
  qv_layouts *layouts;  /* NULL if the CPU has one plan for all of them */
  uint64_t memory_limit, rows_to_come;
  double error_estimate; /* a method that compresses raises it */
  qv_progress_callback progress;
  void *progress_user;
};

/* One that is ready for the method's `create`, or NULL without memory. */
qv_executable *qv_executable_start(qv_context *context, const qv_method *method);

/* For a method's `create`. */
qv_status qv_executable_add_result(qv_executable *executable, qv_result_kind kind, size_t columns,
                                   qv_precision precision);

/* binding.c. A NULL geometry is the device's own. Creating takes the context's turn for the parts
 * that need it. Destroying needs the turn. */
typedef struct qv_binding_order {
  qv_context *context;
  const qv_backend *backend;
  void *device;
  const qv_program *program;
  const qv_request *request;
  const qv_geometry *geometry;
  uint64_t batch_rows; /* 0 for many */
  uint64_t memory_limit;
} qv_binding_order;

qv_status qv_binding_create(const qv_binding_order *order, qv_binding *out_binding);
/* A runner in f64 on the context's CPU, for a plan that outlives it. */
qv_status qv_binding_borrow(qv_context *context, qv_plan *plan, qv_binding *out_binding);
void qv_binding_destroy(qv_binding *binding);
qv_status qv_binding_run(qv_binding *binding, qv_context *context, const qv_run *run);

/* A run on its way into the profile and the trace. The second returns `status`. */
typedef struct qv_run_count {
  qv_context *context;
  bool is_gpu;
  uint64_t preparations;
  qv_trace_span span;
} qv_run_count;

qv_run_count qv_run_count_begin(qv_context *context, bool is_gpu);
qv_status qv_run_count_end(qv_run_count count, const qv_run *run, bool *has_run, qv_status status);

/* For callers that cut a batch into runs: has QV_DEVICE_AUTO choose for the whole. */
void qv_executable_expect_at_least(qv_executable *executable, uint64_t rows);

/* As qv_executable_submit, for some of a batch's rows. */
qv_status qv_executable_submit_part(qv_executable *executable, uint64_t batch_rows,
                                    const qv_table *tables, size_t table_count,
                                    const qv_slice *out_results, size_t result_count,
                                    const qv_submit_options *options);

/* Of an executable of the direct method, without shots; NULL if it is planned only for a GPU. */
qv_plan *qv_executable_plan_for_cpu(const qv_executable *executable);

/* Runs that plan, which is in f64, on another context's CPU. The original must outlive its twin. */
qv_status qv_executable_create_twin(qv_context *context, const qv_executable *original,
                                    qv_executable **out_twin);

/* Whether the host cannot read that address. */
bool qv_executable_finds_on_gpu(qv_executable *executable, const void *data);

#endif

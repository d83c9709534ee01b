/* How long rows take on either device: the arithmetic, the memory or the bus, whichever binds. */
#include "auto/auto.h"
#include "shots/sampling.h"

#include <math.h>

/* Operations on a vector, and bytes, a second. */
#define CORE_OPERATIONS 1.5e9
#define CORE_BYTES 10e9
#define HOST_BYTES 150e9
/* The same for a multiprocessor, whose operations are on one f32 amplitude. */
#define MULTIPROCESSOR_OPERATIONS 4e10
#define MULTIPROCESSOR_BYTES 15e9
#define BUS_BYTES 30e9

#define GPU_CALL_SECONDS 40e-6
#define LAUNCH_SECONDS 5e-6

/* Amplitudes that keep a core, or a multiprocessor, busy; and states that stay on the chip. */
#define CORE_AMPLITUDES 32768.0
#define MULTIPROCESSOR_AMPLITUDES 4096.0
#define CACHED_STATE_BYTES 1e6

/* Of one row. */
typedef struct work {
  double amplitudes, operations, formulas, memory_bytes, bus_bytes, passes;
  double shot_seconds; /* on a core */
} work;

/* Each round loads and stores two states in each backward pass. */
static void add_derivatives(const qv_plan *plan, double state_bytes, work *w) {
  const qv_gradient *gradient = plan->gradient;
  double rounds = (double)gradient->round_count;
  w->operations += qv_gradient_operations(plan) * w->amplitudes;
  w->formulas += rounds * (double)gradient->edge_count;
  for (size_t i = 0; i < gradient->pass_count; i++) {
    const qv_pass *pass = &gradient->passes[i];
    double visits = rounds * ldexp(2, pass->state_bits - plan->vector_bits);
    w->operations += 4 * visits * w->amplitudes;
    w->formulas += rounds * (double)pass->formula_count;
    if (state_bytes > CACHED_STATE_BYTES) w->memory_bytes += 2 * visits * state_bytes;
  }
  /* A GPU runs the rounds of a small state side by side. */
  w->passes += (1 + (double)gradient->pass_count) * (plan->lane_qubits ? rounds : 1);
}

/* Loads and stores count as four operations. */
static work work_of(const qv_binding *cpu) {
  const qv_plan *plan = cpu->plan;
  double result_bytes = (double)plan->columns * (double)cpu->info.element_size;
  work w = {.amplitudes = ldexp(1, plan->live_qubits),
            .formulas = (double)plan->value_count,
            .passes = (double)plan->pass_count,
            .memory_bytes = result_bytes,
            .bus_bytes = result_bytes + (double)plan->input_count * sizeof(double)};
  double state_bytes = (double)cpu->info.state_bytes;
  for (size_t i = 0; i < plan->pass_count; i++) {
    w.operations += qv_pass_share(plan, i) * (plan->passes[i].operations + 4) * w.amplitudes;
    w.formulas += (double)plan->passes[i].formula_count;
    if (state_bytes > CACHED_STATE_BYTES)
      w.memory_bytes += 2 * qv_pass_share(plan, i) * state_bytes;
  }
  if (plan->gradient) add_derivatives(plan, state_bytes, &w);
  if (plan->sampling) {
    w.operations = plan->sampling->operations;
    w.shot_seconds = 1e-9 * plan->sampling->step_nanoseconds;
    w.passes += (double)(plan->sampling->steps.count + plan->sampling->rounds.count);
  }
  return w;
}

double qv_estimate_on_cpu(const qv_binding *cpu, uint32_t threads, double rows) {
  const qv_plan *plan = cpu->plan;
  work w = work_of(cpu);
  double lanes = ldexp(1, plan->geometry.lane_bits), computed = plan->rows_agree ? 1 : rows;
  double cores = fmin(threads, computed * fmax(w.amplitudes / CORE_AMPLITUDES, 1));
  double operations = w.operations / lanes + 10 * w.formulas / (plan->lane_qubits ? 1 : lanes);
  return computed * operations / (cores * CORE_OPERATIONS) + rows * w.shot_seconds / threads +
         computed * w.memory_bytes / fmin(cores * CORE_BYTES, HOST_BYTES);
}

double qv_estimate_on_gpu(const qv_binding *cpu, size_t constants, qv_gpu_traits gpu, double rows) {
  work w = work_of(cpu);
  double busy = fmin(gpu.multiprocessors, fmax(rows * w.amplitudes / MULTIPROCESSOR_AMPLITUDES, 1));
  double slowdown = cpu->info.element_size == sizeof(double) ? gpu.f64_slowdown : 1;
  double operations =
      w.operations * slowdown + 20 * (w.formulas - (double)constants) * gpu.f64_slowdown;
  double compute = operations / (busy * MULTIPROCESSOR_OPERATIONS) +
                   w.shot_seconds / gpu.multiprocessors +
                   w.memory_bytes / (busy * MULTIPROCESSOR_BYTES);
  return GPU_CALL_SECONDS + LAUNCH_SECONDS * w.passes +
         rows * fmax(compute, w.bus_bytes / BUS_BYTES);
}

double qv_estimate_row(const qv_binding *binding, const qv_context *context) {
  enum { MANY = 1024 };
  double rows = binding->plan->rows_agree ? 1 : MANY;
  if (binding->info.device != QV_DEVICE_CUDA)
    return qv_estimate_on_cpu(binding, context->options.threads, rows) / rows;
  return qv_estimate_on_gpu(binding, 0, qv_cuda_backend->gpu->traits(context->gpu), rows) / rows;
}

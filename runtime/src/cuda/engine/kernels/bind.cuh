/* Layout: a row's cells, in shared memory between the block's other rows' or else in its record.
 * Bound by: latency, as each level of tasks waits for the one before it. */
#ifndef QV_CUDA_ENGINE_KERNELS_BIND_CUH
#define QV_CUDA_ENGINE_KERNELS_BIND_CUH

#include "cuda/engine/kernels/angles.cuh"
#include "qvmap/operator.h"

/* Rare and long, so it stays out of the way of the other tasks. */
OUTLINED double call_operator(uint32_t operation, double a, double b) {
  switch (operation) {
  case QV_OPERATOR_DIV:
    return a / b;
  case QV_OPERATOR_POW:
    return pow(a, b);
  case QV_OPERATOR_FMOD:
    return fmod(a, b);
  case QV_OPERATOR_ATAN2:
    return atan2(a, b);
  case QV_OPERATOR_COPYSIGN:
    return copysign(a, b);
  case QV_OPERATOR_MIN:
    return isnan(a) || a < b ? a : b;
  case QV_OPERATOR_MAX:
    return isnan(a) || a > b ? a : b;
  case QV_OPERATOR_NEG:
    return -a;
  case QV_OPERATOR_ABS:
    return fabs(a);
  case QV_OPERATOR_SIGN:
    return isnan(a) || a == 0 ? a : copysign(1.0, a);
  case QV_OPERATOR_FLOOR:
    return floor(a);
  case QV_OPERATOR_CEIL:
    return ceil(a);
  case QV_OPERATOR_TRUNC:
    return trunc(a);
  case QV_OPERATOR_SQRT:
    return sqrt(a);
  case QV_OPERATOR_EXP:
    return exp(a);
  case QV_OPERATOR_LOG:
    return log(a);
  case QV_OPERATOR_SIN:
    return sin(a);
  case QV_OPERATOR_COS:
    return cos(a);
  case QV_OPERATOR_TAN:
    return tan(a);
  case QV_OPERATOR_ASIN:
    return asin(a);
  case QV_OPERATOR_ACOS:
    return acos(a);
  case QV_OPERATOR_ATAN:
    return atan(a);
  case QV_OPERATOR_LESS:
    return a < b;
  case QV_OPERATOR_EQUAL:
    return a == b;
  case QV_OPERATOR_KEEP:
    return b == 0 ? 0 : a;
  default:
    return NAN;
  }
}

DEVICE double operate(uint32_t operation, double a, double b) {
  if (operation == QV_OPERATOR_ADD) return a + b;
  if (operation == QV_OPERATOR_SUB) return a - b;
  return operation == QV_OPERATOR_MUL ? a * b : call_operator(operation, a, b);
}

/* A row's cells, and its slots in f32, which take the room of the first cells. */
struct row_cells {
  char *first;
  uint32_t row_bits, lane_row;
};

DEVICE cell &cell_at(row_cells cells, uint32_t number) {
  return ((cell *)cells.first)[(number << cells.row_bits) + cells.lane_row];
}

template <class T> DEVICE complex<T> &slot_at(row_cells cells, uint32_t number) {
  return ((complex<T> *)cells.first)[(number << cells.row_bits) + cells.lane_row];
}

/* The tangent and the cosine's sign come from the same cosine, so they always suit each other. */
template <class T, bool UNDOES> DEVICE cell of_angle(const qv_gpu_task &task, double value) {
  cell cis = cis_of(task.x * value);
  if (task.kind == QV_TASK_CIS) return cis;
  if (task.kind == QV_TASK_COSINE_SIGN) return {copysign(1.0, cis.re), 0};
  if (UNDOES && task.kind == QV_TASK_SHEAR) {
    double sine = cis.im * copysign(1.0, cis.re);
    return {quotient(sine, 1 + fabs(cis.re)), sine};
  }
  return {(T)quotient(cis.im, fabs(cis.re) < task.y ? copysign(task.y, cis.re) : cis.re), 0};
}

template <class T, bool UNDOES>
DEVICE void run_task(const qv_gpu_call &call, const seat &at, row_cells cells, qv_gpu_task task) {
  cell out = {task.x, task.y};
  if (task.kind <= QV_TASK_COSINE_SIGN) {
    out = of_angle<T, UNDOES>(task, cell_at(cells, task.a).re);
  } else if (task.kind <= QV_TASK_SUM) {
    cell a = cell_at(cells, task.a), b = cell_at(cells, task.b);
    if (task.kind == QV_TASK_TIMES_REAL) b.im = 0;
    if (task.kind == QV_TASK_TIMES_IMAG) b = {b.im, 0};
    out = task.kind == QV_TASK_SUM ? cell{a.re + b.re, a.im + b.im} : multiply(a, b);
  } else if (task.kind == QV_TASK_NARROW) {
    slot_at<T>(cells, task.out) = convert<T>(cell_at(cells, task.a));
    return;
  } else if (task.kind == QV_TASK_GROWTH) {
    struct alignas(16) tangents {
      uint32_t cells[QV_GPU_GROWTH_TANGENTS];
    } list = *in_image<tangents>(call, task.a);
    double factors[QV_GPU_GROWTH_TANGENTS];
    UNROLL for (uint32_t i = 0; i < QV_GPU_GROWTH_TANGENTS; i++) {
      double tangent = i < task.b ? cell_at(cells, list.cells[i]).re : 0;
      factors[i] = fused(tangent, tangent, 1.0);
    }
    UNROLL for (uint32_t step = 1; step < QV_GPU_GROWTH_TANGENTS; step *= 2)
        UNROLL for (uint32_t i = 0; i < QV_GPU_GROWTH_TANGENTS; i += 2 * step) factors[i] *=
        factors[i + step];
    out.re *= factors[0];
  } else if (task.kind == QV_TASK_CHECK) {
    check_finite(call, at.row, call.first_use_fault + task.b, cell_at(cells, task.a).re);
    return;
  } else if (task.kind != QV_TASK_CONSTANT) {
    out = {cell_at(cells, task.a).re, cell_at(cells, task.b).re};
    if (task.kind != QV_TASK_PAIR)
      out = {operate(task.kind - QV_TASK_OPERATION, out.re, out.im), 0};
  }
  cell_at(cells, task.out) = out;
}

/* Several loads are in flight before the first is used. */
template <uint32_t AT_ONCE, class Read>
DEVICE void read_inputs(const qv_gpu_call &call, const seat &at, row_cells cells, Read read) {
  const qv_gpu_input *inputs = in_image<qv_gpu_input>(call, call.binding.inputs);
  uint32_t team = 1U << call.shape.team_bits, count = call.binding.input_count;
  ROLLED for (uint32_t first = at.member; first < count; first += AT_ONCE * team) {
    qv_gpu_input input[AT_ONCE];
    double values[AT_ONCE];
    UNROLL for (uint32_t i = 0; i < AT_ONCE; i++) input[i] =
        inputs[first + i * team < count ? first + i * team : first];
    UNROLL for (uint32_t i = 0; i < AT_ONCE; i++) values[i] = read(input[i].column);
    UNROLL for (uint32_t i = 0; i < AT_ONCE; i++) {
      cell_at(cells, input[i].cell).re = values[i];
      if (!isfinite(values[i]) && input[i].use != QV_GPU_NONE)
        check_finite(call, at.row, call.first_use_fault + input[i].use, values[i]);
    }
  }
}

DEVICE void read_parameters(const qv_gpu_call &call, const seat &at, row_cells cells) {
  if (call.table_count != 1) {
    read_inputs<1>(call, at, cells,
                   [&](uint32_t column) { return *find_parameter(call, at.row, column); });
    return;
  }
  const double *row = find_parameter(call, at.row, 0);
  int64_t stride = buffer_at(call, call.result_count).column_stride;
  read_inputs<6>(call, at, cells, [&](uint32_t column) { return row[column * stride]; });
}

/* Each row decides alone, and by a power of two, so that no row's result depends on another. */
template <class T>
DEVICE double choose_rescales(const qv_gpu_call &call, row_cells cells, double norm) {
  const qv_gpu_binding &binding = call.binding;
  ROLLED for (uint32_t i = 0; i < binding.rescale_count; i++) {
    double growth = cell_at(cells, binding.first_growth + i).re, factor = 1;
    if (norm * growth > binding.max_norm) {
      int exponent = (ilogb(fmax(1 / growth, binding.min_norm)) - ilogb(norm) - 3) / 4;
      norm = ldexp(norm, 4 * exponent);
      factor = ldexp(1.0, exponent);
    }
    slot_at<T>(cells, in_image<uint32_t>(call, binding.rescales)[i]).re = (T)factor;
    norm *= growth;
  }
  return norm;
}

template <class T> DEVICE void track_norm(const qv_gpu_call &call, row_cells cells) {
  const qv_gpu_binding &binding = call.binding;
  bool continues = call.start_norm && !call.ends_start;
  double first = continues ? *in_memory<double>(call, call.start_norm) : binding.first_norm;
  double norm = first;
  for (uint32_t i = 0; i < binding.rescale_count; i++)
    norm *= cell_at(cells, binding.first_growth + i).re;
  bool rescales = norm > binding.max_norm;
  if (rescales) norm = choose_rescales<T>(call, cells, first);
  cell_at(cells, binding.norm_cell) = {rsqrt(norm), rescales ? -norm : norm};
  if (call.ends_start) *in_memory<double>(call, call.start_norm) = norm;
}

/* The caller waits at a barrier before it reads a cell. */
template <class T, bool UNDOES>
DEVICE void bind(const qv_gpu_call &call, const seat &at, row_cells cells) {
  const qv_gpu_binding &binding = call.binding;
  const qv_gpu_task *tasks = in_image<qv_gpu_task>(call, binding.tasks);
  const uint32_t *ends = in_image<uint32_t>(call, binding.level_ends);
  uint32_t team = 1U << call.shape.team_bits, first = 0, end = ends[0], next_end = ends[1];
  /* A task is fetched while the one before it runs, and two take turns so that none is copied. */
  auto round = [&](const qv_gpu_task &task, qv_gpu_task &next) {
    uint32_t own = first + at.member;
    first = first + team < end ? first + team : end;
    next = tasks[first + at.member];
    if (own < end) run_task<T, UNDOES>(call, at, cells, task);
    if (first < end) return true;
    __syncthreads();
    end = next_end;
    next_end = *(++ends + 1);
    return end != 0;
  };
  qv_gpu_task even = tasks[at.member], odd;
  read_parameters(call, at, cells);
  __syncthreads();
  ROLLED while (round(even, odd) && round(odd, even)) {}
  if (at.member == 0) track_norm<T>(call, cells);
}

#endif

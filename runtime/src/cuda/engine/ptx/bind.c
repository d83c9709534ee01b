/* From a row's parameters to its cells, as in kernels/bind.cuh. In a round, each of some members of
 * a team takes a task of the same kind, so nothing is dispatched. */
#include "cuda/engine/ptx/round.h"

enum { WARP = 1 << QV_WARP_BITS, MAX_ROUNDS = 256 };

static void read_parameters(qv_ptx_binder *b) {
  enum { AT_ONCE = 8 };
  qv_ptx_writer *w = b->w;
  const qv_gpu_binding *binding = &w->job->binding;
  const qv_gpu_input *inputs = qv_ptx_in_image(w, binding->inputs);
  uint32_t team = 1U << w->shape.team_bits, table = (uint32_t)w->outline->result_count;
  qv_ptx is_done = QV_TEST(w, "setp.eq.u32", QV_ARGUMENT(w, QV_PTX_U32, table_count), "1");
  qv_ptx skip = qv_ptx_if(w, qv_ptx_is_among(w, binding->input_count)), end = qv_ptx_if(w, is_done);
  qv_ptx row = qv_ptx_buffer_row(w, table, sizeof(double));
  qv_ptx stride = QV_U64(
      w, "shl.b64", qv_ptx_buffer_field(w, table, offsetof(qv_gpu_buffer, column_stride)), "3");
  for (uint32_t first = 0; first < binding->input_count;) {
    qv_ptx_round rounds[AT_ONCE];
    qv_ptx values[AT_ONCE];
    size_t count = 0;
    for (; count < AT_ONCE && first < binding->input_count; count++, first += team) {
      qv_ptx_round *round = &rounds[count];
      *round = qv_ptx_start_round(w, first, QV_MIN(team, binding->input_count - first), 0);
      uint32_t *numbers = QV_NEW(w->arena, uint32_t, (size_t)2 * round->count);
      for (size_t i = 0; i < round->count; i++) {
        numbers[2 * i] = inputs[first + i].column;
        numbers[2 * i + 1] = inputs[first + i].cell;
      }
      qv_ptx_find_fields(w, round, numbers, 2);
      qv_ptx column = QV_U64(w, "cvt.u64.u32", qv_ptx_field_value(w, round->fields[0]));
      values[count] =
          QV_F64(w, "ld.global.f64", qv_ptx_at(w, QV_U64(w, "mad.lo.u64", column, stride, row), 0));
    }
    for (size_t i = 0; i < count; i++) {
      QV_DO(w, "and.pred", is_done, is_done, QV_TEST(w, "testp.finite.f64", values[i]));
      qv_ptx_line(w, rounds[i].is_active, qv_ptx_format(w, "%s.f64", b->store),
                  (qv_ptx[]){qv_ptx_cell(b, rounds[i].fields[1]), values[i], NULL});
    }
  }
  qv_ptx_label(w, end);
  /* With several tables, or a number that is not finite, the thread takes the first tier's way. */
  qv_ptx back = qv_ptx_begin_rare(w, QV_TEST(w, "not.pred", is_done));
  qv_ptx_call(w, QV_PART_PARAMETERS, "0");
  qv_ptx_end_rare(w, back);
  qv_ptx_label(w, skip);
}

/* Tangents, which follow those of exp(ix) and start alike, may fill the last round of those. */
static uint32_t round_length(const qv_gpu_task *tasks, uint32_t most) {
  uint32_t count = 1, kind = tasks->kind == QV_TASK_CIS ? QV_TASK_TANGENT : tasks->kind;
  while (count < most && (tasks[count].kind == tasks->kind || tasks[count].kind == kind)) count++;
  return count;
}

/* In a team of several warps each round takes the next whole ones, and the others pass it by.
 * Rounds of all warps go a few at a time, so that their waits overlap. */
static void write_level(qv_ptx_binder *b, uint32_t first, uint32_t end) {
  enum { AT_ONCE = 8 };
  qv_ptx_writer *w = b->w;
  uint32_t team = 1U << w->shape.team_bits, member = 0;
  qv_ptx_round rounds[AT_ONCE];
  size_t waiting = 0;
  while (first < end) {
    uint32_t count = round_length(b->tasks + first, QV_MIN(end - first, team - member));
    uint32_t taken = QV_MIN((count + WARP - 1) / WARP * WARP, team);
    if (waiting == AT_ONCE || taken < team) {
      qv_ptx_run_rounds(b, rounds, waiting);
      waiting = 0;
    }
    qv_ptx_round round = qv_ptx_start_round(w, first, count, member);
    if (taken < team) {
      qv_ptx skip = qv_ptx_if(w, round.is_active);
      round.is_active = NULL;
      qv_ptx_run_rounds(b, &round, 1);
      qv_ptx_label(w, skip);
    } else {
      rounds[waiting++] = round;
    }
    first += count;
    member = (member + taken) % team;
  }
  qv_ptx_run_rounds(b, rounds, waiting);
}

static void track_norm(qv_ptx_binder *b) {
  enum { MAX_GROWTHS = 64 };
  qv_ptx_writer *w = b->w;
  const qv_gpu_binding *binding = &w->job->binding;
  qv_ptx skip = qv_ptx_if(w, qv_ptx_is_among(w, 1));
  if (binding->rescale_count > MAX_GROWTHS) {
    qv_ptx_call(w, QV_PART_NORM, "0");
    qv_ptx_label(w, skip);
    return;
  }
  qv_ptx norm =
      w->outline->has_start
          ? QV_F64(w, "ld.global.f64", qv_ptx_at(w, QV_ARGUMENT(w, QV_PTX_U64, start_norm), 0))
          : QV_F64(w, "mov.f64", DOUBLE(binding->first_norm));
  for (uint32_t i = 0; i < binding->rescale_count; i++) {
    qv_ptx growth = qv_ptx_real_part(b, (qv_ptx_field){.constant = binding->first_growth + i});
    norm = QV_F64(w, "mul.rn.f64", norm, growth);
  }
  qv_ptx_complex value = {QV_F64(w, "rsqrt.approx.f64", norm), norm};
  qv_ptx_store(w, b->store, QV_PTX_F64,
               qv_ptx_cell(b, (qv_ptx_field){.constant = binding->norm_cell}), value);
  qv_ptx back = qv_ptx_begin_rare(w, QV_TEST(w, "setp.gt.f64", norm, DOUBLE(binding->max_norm)));
  qv_ptx_call(w, QV_PART_NORM, "0");
  qv_ptx_end_rare(w, back);
  qv_ptx_label(w, skip);
}

size_t qv_ptx_count_rounds(qv_gpu_image image, const qv_gpu_job *job) {
  const qv_gpu_binding *binding = &job->binding;
  const qv_gpu_input *inputs = (const qv_gpu_input *)(image.data + binding->inputs);
  const qv_gpu_task *tasks = (const qv_gpu_task *)(image.data + binding->tasks);
  const uint32_t *ends = (const uint32_t *)(image.data + binding->level_ends);
  uint32_t team = 1U << job->shape.team_bits, rounds = 1 + binding->input_count / team, largest = 0;
  for (uint32_t i = 0; i < binding->input_count; i++) largest |= inputs[i].column | inputs[i].cell;
  for (uint32_t first = 0; *ends; ends++) {
    for (uint32_t i = first; i < *ends; i++) largest |= tasks[i].out;
    for (; first < *ends; rounds++)
      first += round_length(tasks + first, QV_MIN(*ends - first, team));
  }
  return rounds <= MAX_ROUNDS && largest <= UINT16_MAX ? rounds : 0;
}

void qv_ptx_bind(qv_ptx_writer *w) {
  const qv_gpu_binding *binding = &w->job->binding;
  const uint32_t *ends = qv_ptx_in_image(w, binding->level_ends);
  bool in_place = w->job->binds_in_place;
  qv_ptx_binder b = {.w = w,
                     .tasks = qv_ptx_in_image(w, binding->tasks),
                     .load = in_place ? "ld.shared" : "ld.global",
                     .store = in_place ? "st.shared" : "st.global"};
  if (!qv_ptx_count_rounds(w->image, w->job)) {
    qv_ptx_call(w, QV_PART_BIND, "0");
    return;
  }
  b.cells = qv_ptx_row_cells(w);
  if (binding->input_count) read_parameters(&b);
  QV_DO(w, "bar.sync", "0");
  for (uint32_t first = 0; *ends; first = *ends++) {
    write_level(&b, first, *ends);
    QV_DO(w, "bar.sync", "0");
  }
  track_norm(&b);
}

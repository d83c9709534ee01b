#include "cuda/engine/ptx/round.h"

#include "qvmap/operator.h"

#include <string.h>

qv_ptx_round qv_ptx_start_round(qv_ptx_writer *w, uint32_t first, uint32_t count,
                                uint32_t first_member) {
  qv_ptx_round round = {.first = first, .count = count, .index = w->member};
  if (count == QV_BIT(w->shape.team_bits)) return round;
  qv_ptx index = QV_U32(w, "sub.u32", w->member, NUMBER(first_member));
  round.is_active = QV_TEST(w, "setp.lt.u32", index, NUMBER(count));
  round.index = QV_U32(w, "min.u32", index, NUMBER(count - 1));
  return round;
}

/* One load gives a thread up to four numbers from the module's lists. */
static void look_up(qv_ptx_writer *w, qv_ptx_round *round, const uint32_t *numbers, size_t width,
                    const size_t *which, size_t count) {
  size_t padded = count == 3 ? 4 : count;
  while (w->lists.count % padded) QV_PUSH(w->arena, w->lists, 0);
  size_t start = w->lists.count * sizeof(uint16_t);
  for (size_t i = 0; i < round->count * padded; i++)
    QV_PUSH(w->arena, w->lists, (uint16_t)numbers[i / padded * width + which[i % padded % count]]);
  qv_ptx names = NULL;
  for (size_t i = 0; i < padded; i++) {
    qv_ptx own = qv_ptx_register(w, QV_PTX_U32);
    if (i < count) round->fields[which[i]] = (qv_ptx_field){.own = own};
    names = names ? qv_ptx_format(w, "%s, %s", names, own) : own;
  }
  qv_ptx list = QV_U64(w, "mad.wide.u32", round->index, NUMBER(padded * sizeof(uint16_t)),
                       QV_U64(w, "mov.u64", "qv_lists"));
  if (padded == 1)
    QV_DO(w, "ld.global.nc.u16", names, qv_ptx_at(w, list, start));
  else
    QV_DO(w, qv_ptx_format(w, "ld.global.nc.v%zu.u16", padded), qv_ptx_format(w, "{%s}", names),
          qv_ptx_at(w, list, start));
}

/* Numbers that ascend in equal steps are computed. */
void qv_ptx_find_fields(qv_ptx_writer *w, qv_ptx_round *round, const uint32_t *numbers,
                        size_t width) {
  size_t others[QV_PTX_MAX_FIELDS], count = 0;
  for (size_t field = 0; field < width; field++) {
    int64_t first = numbers[field], step = round->count > 1 ? numbers[width + field] - first : 0;
    bool is_even = step >= 0;
    for (size_t i = 0; i < round->count; i++)
      is_even &= numbers[i * width + field] == first + (int64_t)i * step;
    if (!is_even) others[count++] = field;
    qv_ptx own =
        is_even && step ? QV_U32(w, "mul.lo.u32", round->index, NUMBER((uint64_t)step)) : NULL;
    round->fields[field] = (qv_ptx_field){own, (uint32_t)first};
  }
  for (size_t done = 0; done < count; done += 4)
    look_up(w, round, numbers, width, others + done, QV_MIN(count - done, 4));
}

qv_ptx qv_ptx_field_value(qv_ptx_writer *w, qv_ptx_field field) {
  return QV_U32(w, "add.u32", field.own ? field.own : "0", NUMBER(field.constant));
}

static qv_ptx locate(qv_ptx_writer *w, qv_ptx first, qv_ptx_field number, uint64_t bytes) {
  if (w->job->binds_in_place) bytes <<= w->shape.row_bits;
  if (number.own)
    first = w->job->binds_in_place ? QV_U32(w, "mad.lo.u32", number.own, NUMBER(bytes), first)
                                   : QV_U64(w, "mad.wide.u32", number.own, NUMBER(bytes), first);
  return qv_ptx_at(w, first, number.constant * bytes);
}

qv_ptx qv_ptx_cell(const qv_ptx_binder *b, qv_ptx_field number) {
  return locate(b->w, b->cells, number, QV_CELL_BYTES);
}

qv_ptx qv_ptx_real_part(const qv_ptx_binder *b, qv_ptx_field number) {
  return QV_F64(b->w, qv_ptx_format(b->w, "%s.f64", b->load), qv_ptx_cell(b, number));
}

/* The opcode of an operator that is one instruction, or NULL. */
static const char *opcode_of(uint32_t kind) {
  switch (kind - QV_TASK_OPERATION) {
  case QV_OPERATOR_ADD:
    return "add.rn.f64";
  case QV_OPERATOR_SUB:
    return "sub.rn.f64";
  case QV_OPERATOR_MUL:
    return "mul.rn.f64";
  case QV_OPERATOR_DIV:
    return "div.rn.f64";
  default:
    return NULL;
  }
}

static uint32_t count_operands(const qv_gpu_task *tasks, uint32_t count) {
  uint32_t kind = tasks->kind, most = 0;
  for (uint32_t i = 0; i < count; i++) most = QV_MAX(most, tasks[i].b);
  if (kind == QV_TASK_GROWTH) return most;
  if (kind == QV_TASK_CONSTANT || (kind >= QV_TASK_OPERATION && !opcode_of(kind))) return 0;
  return kind <= QV_TASK_COSINE_SIGN || kind == QV_TASK_NARROW || kind == QV_TASK_CHECK ? 1 : 2;
}

/* The fields are the cell to write, the operands, and for a growth how many of those count. */
static void describe(const qv_ptx_binder *b, qv_ptx_round *round) {
  qv_ptx_writer *w = b->w;
  const qv_gpu_task *tasks = b->tasks + round->first;
  bool grows = tasks->kind == QV_TASK_GROWTH, has_same_constants = true;
  round->operand_count = count_operands(tasks, round->count);
  size_t operands = round->operand_count, width = 1 + operands + grows;
  uint32_t *numbers = QV_NEW(w->arena, uint32_t, width * round->count);
  for (size_t i = 0; i < round->count; i++) {
    uint32_t *own = numbers + i * width, pair[] = {tasks[i].a, tasks[i].b};
    own[0] = tasks[i].out;
    memcpy(own + 1, grows ? qv_ptx_in_image(w, tasks[i].a) : pair, operands * sizeof *own);
    if (grows) own[width - 1] = tasks[i].b;
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a zero's sign counts */
    has_same_constants &= memcmp(&tasks[i].x, &tasks->x, 2 * sizeof tasks->x) == 0;
  }
  qv_ptx_find_fields(w, round, numbers, width);
  if (has_same_constants) {
    round->constants.re = QV_F64(w, "mov.f64", DOUBLE(tasks->x));
    round->constants.im = QV_F64(w, "mov.f64", DOUBLE(tasks->y));
    return;
  }
  qv_ptx task = QV_U64(w, "mad.wide.u32", round->index, NUMBER(sizeof *tasks),
                       QV_ARGUMENT(w, QV_PTX_U64, image));
  uint64_t offset = w->job->binding.tasks + round->first * sizeof *tasks + offsetof(qv_gpu_task, x);
  round->constants = qv_ptx_load(w, "ld.global.nc", QV_PTX_F64, qv_ptx_at(w, task, offset));
}

static void read_operands(const qv_ptx_binder *b, qv_ptx_round *round) {
  uint32_t kind = b->tasks[round->first].kind;
  for (size_t i = 0; i < round->operand_count; i++) {
    bool is_complex = (kind >= QV_TASK_PRODUCT && kind <= QV_TASK_SUM) || kind == QV_TASK_NARROW;
    if (is_complex && !(kind == QV_TASK_TIMES_REAL && i == 1))
      round->operands[i] =
          qv_ptx_load(b->w, b->load, QV_PTX_F64, qv_ptx_cell(b, round->fields[1 + i]));
    else
      round->operands[i].re = qv_ptx_real_part(b, round->fields[1 + i]);
  }
}

/* In a tree, as each product waits for the one before it. */
static qv_ptx growth(qv_ptx_writer *w, const qv_ptx_round *round) {
  uint32_t most = round->operand_count;
  qv_ptx count = qv_ptx_field_value(w, round->fields[1 + most]),
         factors[QV_GPU_GROWTH_TANGENTS] = {0};
  for (uint32_t i = 0; i < most; i++) {
    qv_ptx tangent = QV_F64(w, "selp.f64", round->operands[i].re, DOUBLE(0),
                            QV_TEST(w, "setp.gt.u32", count, NUMBER(i)));
    factors[i] = QV_F64(w, "fma.rn.f64", tangent, tangent, DOUBLE(1));
  }
  for (uint32_t step = 1; step < most; step *= 2)
    for (uint32_t i = 0; i + step < most; i += 2 * step)
      factors[i] = QV_F64(w, "mul.rn.f64", factors[i], factors[i + step]);
  return most ? QV_F64(w, "mul.rn.f64", round->constants.re, factors[0]) : round->constants.re;
}

static qv_ptx_complex compute(qv_ptx_writer *w, uint32_t kind, const qv_ptx_round *round) {
  qv_ptx_complex a = round->operands[0], b = round->operands[1], out;
  qv_ptx zero = QV_F64(w, "mov.f64", DOUBLE(0));
  if (kind <= QV_TASK_COSINE_SIGN) return qv_ptx_of_angle(w, kind, round, zero);
  if (kind == QV_TASK_CONSTANT) return round->constants;
  if (kind == QV_TASK_PAIR) return (qv_ptx_complex){a.re, b.re};
  if (kind == QV_TASK_GROWTH) return (qv_ptx_complex){growth(w, round), zero};
  if (kind >= QV_TASK_OPERATION)
    return (qv_ptx_complex){QV_F64(w, opcode_of(kind), a.re, b.re), zero};
  if (kind == QV_TASK_NARROW) {
    out.re = QV_REAL(w, "cvt.rn.f32.f64", a.re);
    out.im = QV_REAL(w, "cvt.rn.f32.f64", a.im);
  } else if (kind == QV_TASK_SUM) {
    out.re = QV_F64(w, "add.rn.f64", a.re, b.re);
    out.im = QV_F64(w, "add.rn.f64", a.im, b.im);
  } else {
    if (kind != QV_TASK_PRODUCT)
      b = (qv_ptx_complex){kind == QV_TASK_TIMES_REAL ? b.re : b.im, zero};
    out.re = QV_F64(w, "fma.rn.f64", a.re, b.re,
                    QV_F64(w, "neg.f64", QV_F64(w, "mul.rn.f64", a.im, b.im)));
    out.im = QV_F64(w, "fma.rn.f64", a.re, b.im, QV_F64(w, "mul.rn.f64", a.im, b.re));
  }
  return out;
}

static void leave_to_first_tier(qv_ptx_writer *w, const qv_ptx_round *round, qv_ptx test) {
  qv_ptx back = qv_ptx_begin_rare(w, qv_ptx_both(w, round->is_active, test));
  qv_ptx_call(w, QV_PART_TASK, QV_U32(w, "add.u32", round->index, NUMBER(round->first)));
  qv_ptx_end_rare(w, back);
}

static void finish(const qv_ptx_binder *b, const qv_ptx_round *round) {
  qv_ptx_writer *w = b->w;
  uint32_t kind = b->tasks[round->first].kind;
  if (kind == QV_TASK_CHECK) {
    leave_to_first_tier(
        w, round, QV_TEST(w, "not.pred", QV_TEST(w, "testp.finite.f64", round->operands[0].re)));
    return;
  }
  if (kind >= QV_TASK_OPERATION && !opcode_of(kind)) {
    leave_to_first_tier(w, round, NULL);
    return;
  }
  uint32_t last_kind = b->tasks[round->first + round->count - 1].kind, leading = 0;
  qv_ptx_complex out = compute(w, last_kind, round);
  while (b->tasks[round->first + leading].kind != last_kind) leading++;
  if (leading) {
    qv_ptx is_cis = QV_TEST(w, "setp.lt.u32", round->index, NUMBER(leading));
    out.re = QV_F64(w, "selp.f64", round->operands[0].re, out.re, is_cis);
    out.im = QV_F64(w, "selp.f64", round->operands[0].im, out.im, is_cis);
  }
  w->guard = round->is_active;
  if (kind == QV_TASK_NARROW)
    qv_ptx_store(w, b->store, QV_PTX_F32,
                 locate(w, w->job->binds_in_place ? qv_ptx_slots(w) : b->cells, round->fields[0],
                        2 * sizeof(float)),
                 out);
  else
    qv_ptx_store(w, b->store, QV_PTX_F64, qv_ptx_cell(b, round->fields[0]), out);
  w->guard = NULL;
}

void qv_ptx_run_rounds(const qv_ptx_binder *b, qv_ptx_round *rounds, size_t count) {
  for (size_t i = 0; i < count; i++) describe(b, &rounds[i]);
  for (size_t i = 0; i < count; i++) read_operands(b, &rounds[i]);
  qv_ptx_find_cis(b, rounds, count);
  for (size_t i = 0; i < count; i++) finish(b, &rounds[i]);
}

/* A group from its load to its store, as in kernels/group.cuh and, backwards, kernels/undo.cuh. */
#include "cuda/engine/ptx/writer.h"

enum { REGISTERS = QV_GPU_REGISTERS };

static bool is_backward(const qv_gpu_step *step) { return step->kind == QV_GPU_STEP_UNDO; }

static qv_ptx_addresses by_map(qv_ptx_writer *w, uint32_t offset, qv_ptx start) {
  const qv_gpu_map *map = qv_ptx_in_image(w, offset);
  qv_ptx_linear function = qv_ptx_read_map(w, map);
  return qv_ptx_find_addresses(w, &function, map->registers, start);
}

static qv_ptx tile_address(qv_ptx_writer *w, const qv_ptx_addresses *addresses, int k) {
  uint32_t tile = w->shape.tile_offset + (k < REGISTERS ? 0 : w->job->tile_bytes);
  return qv_ptx_address(w, addresses, k % REGISTERS, tile);
}

static qv_ptx lambda_in_memory(qv_ptx_writer *w) {
  qv_ptx round = QV_U64(w, "cvt.u64.u32", QV_U32(w, "mov.u32", "%ctaid.z"));
  return QV_U64(w, "mad.lo.u64", round, NUMBER(w->outline->sums_per_round * sizeof(double)),
                qv_ptx_in_record(w, offsetof(qv_gpu_call, adjoint.lambda)));
}

static void read_into(qv_ptx_group *g, int k, const char *opcode, qv_ptx address) {
  QV_DO(g->w, opcode, qv_ptx_format(g->w, "{%s, %s}", g->v[k].re, g->v[k].im), address);
}

static void load(qv_ptx_group *g, const qv_gpu_step *step) {
  qv_ptx_writer *w = g->w;
  if (!(step->flags & QV_GROUP_FETCHES)) {
    qv_ptx_addresses near = step->flags & QV_GROUP_SPREADS
                                ? by_map(w, step->in, NULL)
                                : qv_ptx_in_tile(w, step, step->first, 0);
    for (int k = 0; k < g->count; k++) read_into(g, k, "ld.shared.v2.$", tile_address(w, &near, k));
    return;
  }
  for (int first = 0; first < g->count; first += REGISTERS) {
    qv_ptx_addresses far =
        by_map(w, step->in, first ? lambda_in_memory(w) : qv_ptx_find_state(w, false));
    for (int k = 0; k < REGISTERS; k++)
      read_into(g, first + k, is_backward(step) ? "ld.global.cg.v2.$" : "ld.global.v2.$",
                qv_ptx_address(w, &far, k, 0));
  }
}

/* A few loads are in flight at a time. The last round repeats the last slot's load. */
static void bring_slots(qv_ptx_writer *w, const qv_gpu_step *step) {
  enum { AT_ONCE = 4 };
  uint32_t team = 1U << w->shape.team_bits, count = step->group.slot_count,
           bits = w->amplitude_bits;
  qv_ptx cells = qv_ptx_row_cells(w);
  qv_ptx to =
      QV_U32(w, "mad.lo.u32", w->member, NUMBER(QV_BIT(bits + w->shape.row_bits)), qv_ptx_slots(w));
  for (uint32_t done = 0; done < count; done += AT_ONCE * team) {
    qv_ptx_complex slots[AT_ONCE];
    for (uint32_t i = 0, first = done; i < AT_ONCE && first < count; i++, first += team) {
      qv_ptx own = QV_U32(w, "min.u32", w->member, NUMBER(QV_MIN(count - first, team) - 1));
      own = QV_U64(w, "mad.wide.u32", own, NUMBER(QV_BIT(bits)), cells);
      slots[i] = qv_ptx_load(w, "ld.global", w->real,
                             qv_ptx_at(w, own, (uint64_t)(step->group.first_slot + first) << bits));
    }
    for (uint32_t i = 0, first = done; i < AT_ONCE && first < count; i++, first += team) {
      w->guard = qv_ptx_is_among(w, count - first);
      qv_ptx_store(w, "st.shared", w->real, qv_ptx_at(w, to, first << (bits + w->shape.row_bits)),
                   slots[i]);
      w->guard = NULL;
    }
  }
}

static void bring_constants(qv_ptx_writer *w, const qv_gpu_step *step) {
  enum { AT_ONCE = 4 };
  qv_ptx image = QV_ARGUMENT(w, QV_PTX_U64, image), bytes = NUMBER(QV_CELL_BYTES);
  uint32_t count = step->count, start = w->shape.tally_offset - count * QV_CELL_BYTES;
  for (uint32_t first = 0; first < count;) {
    qv_ptx_complex some[AT_ONCE];
    qv_ptx places[AT_ONCE], are_own[AT_ONCE];
    size_t taken = 0;
    for (; taken < AT_ONCE && first < count; taken++, first += w->threads) {
      bool is_full = count - first >= w->threads;
      qv_ptx own = is_full ? w->thread : QV_U32(w, "min.u32", w->thread, NUMBER(count - first - 1));
      qv_ptx from = QV_U64(w, "mad.wide.u32", own, bytes, image);
      uint64_t offset = (uint64_t)first * QV_CELL_BYTES;
      some[taken] = qv_ptx_load(w, "ld.global.nc", QV_PTX_F64,
                                qv_ptx_at(w, from, step->group.constants + offset));
      places[taken] = qv_ptx_at(w, QV_U32(w, "mad.lo.u32", own, bytes, w->shared), start + offset);
      are_own[taken] = is_full ? NULL : QV_TEST(w, "setp.eq.u32", own, w->thread);
    }
    for (size_t i = 0; i < taken; i++) {
      w->guard = are_own[i];
      qv_ptx_store(w, "st.shared", QV_PTX_F64, places[i], some[i]);
    }
    w->guard = NULL;
  }
}

static void write_probabilities(qv_ptx_group *g, const qv_gpu_step *step) {
  qv_ptx_writer *w = g->w;
  qv_ptx scale = qv_ptx_read_scale(w), scale_squared = QV_REAL(w, "mul.rn.$", scale, scale);
  qv_ptx_addresses far =
      by_map(w, step->columns, qv_ptx_buffer_row(w, step->result, qv_ptx_real_bytes(w)));
  if (w->real == QV_PTX_F32) qv_ptx_scale(g, scale);
  for (int k = 0; k < REGISTERS; k++) {
    qv_ptx_complex v = g->v[k];
    qv_ptx square = QV_REAL(w, "fma.rn.$", v.re, v.re, QV_REAL(w, "mul.rn.$", v.im, v.im));
    if (w->real == QV_PTX_F64) square = QV_REAL(w, "mul.rn.$", square, scale_squared);
    QV_DO(w, "st.global.cs.$", qv_ptx_address(w, &far, k, 0), square);
  }
}

/* A backward pass leaves out the amplitudes whose bytes have bits from QV_GPU_PADDING_SHIFT on. */
static void save(qv_ptx_group *g, const qv_gpu_step *step, int first, qv_ptx state) {
  qv_ptx_writer *w = g->w;
  const qv_gpu_map *map = qv_ptx_in_image(w, step->out);
  qv_ptx_linear function = qv_ptx_read_map(w, map);
  qv_ptx_addresses far = qv_ptx_find_addresses(w, &function, map->registers, state);
  qv_ptx padding = qv_ptx_evaluate(w, &function, QV_GPU_PADDING_SHIFT);
  for (int k = 0; k < REGISTERS; k++) {
    uint64_t own =
        (function.constant ^ qv_combine(map->registers, (uint64_t)k)) >> QV_GPU_PADDING_SHIFT;
    if (is_backward(step)) w->guard = QV_TEST(w, "setp.eq.u32", padding, NUMBER(own));
    qv_ptx_store(w, "st.global", w->real, qv_ptx_address(w, &far, k, 0), g->v[first + k]);
  }
  w->guard = NULL;
}

static void store(qv_ptx_group *g, const qv_gpu_step *step) {
  qv_ptx_writer *w = g->w;
  if (step->flags & QV_GROUP_KEEPS) {
    qv_ptx_addresses near = qv_ptx_in_tile(w, step, step->last, 0);
    for (int k = 0; k < g->count; k++)
      qv_ptx_store(w, "st.shared", w->real, tile_address(w, &near, k), g->v[k]);
  }
  if (step->flags & QV_GROUP_SAVES_NORMAL) qv_ptx_scale(g, qv_ptx_read_scale(w));
  if (step->flags & QV_GROUP_SAVES && !(step->flags & QV_GROUP_DROPS_PSI))
    save(g, step, 0, qv_ptx_find_state(w, true));
  if (step->flags & QV_GROUP_SAVES && is_backward(step))
    save(g, step, REGISTERS, lambda_in_memory(w));
  if (step->flags & QV_GROUP_WRITES) write_probabilities(g, step);
}

static void wait_if(qv_ptx_writer *w, bool waits) {
  if (waits) QV_DO(w, "bar.sync", "0");
}

static qv_ptx_complex new_amplitude(qv_ptx_writer *w) {
  qv_ptx re = qv_ptx_register(w, w->real);
  return (qv_ptx_complex){re, qv_ptx_register(w, w->real)};
}

void qv_ptx_fetch_early(qv_ptx_writer *w) {
  const qv_gpu_step *step = qv_ptx_in_image(w, w->job->first_step);
  if (step->kind != QV_GPU_STEP_GROUP || !(step->flags & QV_GROUP_FETCHES) ||
      step->members < QV_BIT(w->shape.team_bits))
    return;
  qv_ptx_group *g = QV_NEW(w->arena, qv_ptx_group, 1);
  *g = (qv_ptx_group){.w = w, .count = REGISTERS};
  for (int k = 0; k < REGISTERS; k++) g->v[k] = new_amplitude(w);
  load(g, step);
  w->fetched = g->v;
}

void qv_ptx_write_group(qv_ptx_writer *w, const qv_gpu_step *step, bool is_first) {
  qv_ptx_group g = {.w = w, .count = is_backward(step) ? 2 * REGISTERS : REGISTERS};
  uint32_t flags = step->flags, lanes = 1U << QV_WARP_BITS >> w->shape.row_bits;
  wait_if(w, !is_first);
  if (!w->rescales && !is_backward(step))
    w->rescales = QV_TEST(w, "setp.lt.f64", qv_ptx_read_cell(w, w->job->binding.norm_cell).im,
                          qv_ptx_real(w, QV_PTX_F64, 0));
  qv_ptx takes_part = qv_ptx_is_among(w, step->members);
  bool waits = step->group.slot_count ||
               flags & (QV_GROUP_SPREADS | QV_GROUP_TAPS | QV_GROUP_BRINGS_CONSTANTS);
  /* A forward group without a second barrier is one branch for the threads that take no part. */
  qv_ptx whole = waits || is_backward(step) ? NULL : qv_ptx_if(w, takes_part);
  if (whole) takes_part = NULL;
  for (int k = 0; k < g.count; k++) {
    g.v[k] = w->fetched ? w->fetched[k] : new_amplitude(w);
    if (!takes_part && !(flags & QV_GROUP_CREATES)) continue;
    QV_DO(w, "mov.$", g.v[k].re, qv_ptx_real(w, w->real, flags & QV_GROUP_CREATES ? 1 : 0));
    QV_DO(w, "mov.$", g.v[k].im, qv_ptx_real(w, w->real, 0));
  }
  qv_ptx end = qv_ptx_if(w, takes_part);
  if (!(flags & QV_GROUP_CREATES) && !w->fetched) load(&g, step);
  w->fetched = NULL;
  qv_ptx_label(w, end);
  if (step->group.slot_count) bring_slots(w, step);
  if (flags & QV_GROUP_BRINGS_CONSTANTS) bring_constants(w, step);
  wait_if(w, waits);

  g.slots = qv_ptx_slots(w);
  if (flags & QV_STEP_NORMALISES) qv_ptx_scale(&g, qv_ptx_read_scale(w));
  if (is_backward(step)) {
    /* All of a warp's lanes flush, and other warps may need the tally until they have. */
    qv_ptx_group before = g;
    end = qv_ptx_if(w, qv_ptx_is_among(w, QV_MAX(step->members, lanes)));
    qv_ptx_write_ops(&g, qv_ptx_in_image(w, step->list));
    for (int k = 0; end && k < g.count; k++)
      g.v[k] = (qv_ptx_complex){QV_REAL(w, "mov.$", g.v[k].re), QV_REAL(w, "mov.$", g.v[k].im)};
    for (int k = 0; end && k < g.count; k++) {
      QV_DO(w, "mov.$", before.v[k].re, g.v[k].re);
      QV_DO(w, "mov.$", before.v[k].im, g.v[k].im);
    }
    if (end) g = before;
    qv_ptx_label(w, end);
    wait_if(w, flags & QV_GROUP_TAPS && flags & QV_GROUP_KEEPS);
  }
  end = qv_ptx_if(w, takes_part);
  if (!is_backward(step)) qv_ptx_write_ops(&g, qv_ptx_in_image(w, step->list));
  store(&g, step);
  qv_ptx_label(w, end);
  qv_ptx_label(w, whole);
}

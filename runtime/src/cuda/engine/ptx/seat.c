/* Where a thread works, as in find_seat, and what it reaches through the kernel's argument. */
#include "cuda/engine/ptx/writer.h"

/* Constants let the driver's compiler drop what depends on them. */
static qv_ptx low_bits(qv_ptx_writer *w, qv_ptx value, uint32_t count) {
  return count ? QV_U32(w, "and.b32", value, NUMBER(QV_BIT(count) - 1)) : QV_U32(w, "mov.u32", "0");
}

void qv_ptx_find_seat(qv_ptx_writer *w) {
  const qv_gpu_shape *shape = &w->shape;
  qv_ptx block = QV_U32(w, "mov.u32", "%ctaid.x");
  w->shared = QV_U32(w, "mov.u32", "shared_memory");
  w->thread = QV_U32(w, "mov.u32", "%tid.x");
  if (w->block.joined > 1) {
    /* From the shuffle, the compiler knows that it is the same in all of a warp. */
    qv_ptx y =
        QV_U32(w, "shfl.sync.idx.b32", QV_U32(w, "mov.u32", "%tid.y"), "0", "31", "4294967295");
    block = QV_U32(w, "mad.lo.u32", block, NUMBER(w->block.joined), y);
    w->shared = QV_U32(w, "mad.lo.u32", y, NUMBER(w->block.shared_bytes), w->shared);
    /* Barriers do not wait for the warps past the last row, once those have ended. */
    qv_ptx first_row =
        QV_U32(w, "shl.b32", QV_U32(w, "shr.u32", block, NUMBER(shape->tile_number_bits)),
               NUMBER(shape->row_bits));
    qv_ptx has_rows = QV_TEST(w, "setp.lt.u32", first_row, QV_ARGUMENT(w, QV_PTX_U32, rows));
    qv_ptx_line(w, qv_ptx_format(w, "!%s", has_rows), "exit", (qv_ptx[]){NULL});
  }
  if (w->threads > 1U << QV_WARP_BITS) {
    qv_ptx hash = QV_U32(w, "shr.u32", QV_U32(w, "mul.lo.u32", block, NUMBER(0x9e3779b1U)), "23");
    qv_ptx warps = NUMBER((w->threads - 1) & 0xfU << QV_WARP_BITS);
    w->thread = QV_U32(w, "xor.b32", w->thread, QV_U32(w, "and.b32", hash, warps));
  }
  w->lane_row = low_bits(w, w->thread, shape->row_bits);
  w->member =
      low_bits(w, QV_U32(w, "shr.u32", w->thread, NUMBER(shape->row_bits)), shape->team_bits);
  w->tile = low_bits(w, block, shape->tile_number_bits);
  w->place =
      QV_U32(w, "or.b32", QV_U32(w, "shl.b32", w->tile, NUMBER(shape->team_bits)), w->member);
  w->row = QV_U32(w, "shr.u32", block, NUMBER(shape->tile_number_bits));
  if (!shape->row_bits) return;
  qv_ptx row = QV_U32(w, "mad.lo.u32", w->row, NUMBER(QV_BIT(shape->row_bits)), w->lane_row);
  w->row = QV_U32(w, "min.u32", row, QV_U32(w, "sub.u32", QV_ARGUMENT(w, QV_PTX_U32, rows), "1"));
}

qv_ptx qv_ptx_argument(qv_ptx_writer *w, qv_ptx_type type, size_t offset) {
  return QV_LET(w, type, type == QV_PTX_U32 ? "ld.param.u32" : "ld.param.u64",
                qv_ptx_at(w, "call_", offset));
}

qv_ptx qv_ptx_buffer_field(qv_ptx_writer *w, uint32_t buffer, size_t offset) {
  offset += buffer * sizeof(qv_gpu_buffer);
  qv_ptx list = QV_ARGUMENT(w, QV_PTX_U64, buffer_list);
  qv_ptx field = buffer < QV_GPU_CALL_BUFFERS
                     ? qv_ptx_argument(w, QV_PTX_U64, offsetof(qv_gpu_call, buffers) + offset)
                     : QV_U64(w, "mov.u64", "0");
  qv_ptx_line(w, QV_TEST(w, "setp.ne.u64", list, "0"), "ld.global.u64",
              (qv_ptx[]){field, qv_ptx_at(w, list, offset), NULL});
  return field;
}

qv_ptx qv_ptx_buffer_row(qv_ptx_writer *w, uint32_t buffer, uint32_t element_bytes) {
  qv_ptx row = QV_U64(w, "cvt.u64.u32", w->row);
  row = QV_U64(w, "add.u64", row, QV_ARGUMENT(w, QV_PTX_U64, first_row));
  qv_ptx stride = qv_ptx_buffer_field(w, buffer, offsetof(qv_gpu_buffer, row_stride));
  qv_ptx data = qv_ptx_buffer_field(w, buffer, offsetof(qv_gpu_buffer, data));
  return QV_U64(w, "mad.lo.u64", QV_U64(w, "mul.lo.u64", row, stride), NUMBER(element_bytes), data);
}

static qv_ptx in_row(qv_ptx_writer *w, qv_ptx row, uint64_t stride, qv_ptx first) {
  return QV_U64(w, "mad.lo.u64", QV_U64(w, "cvt.u64.u32", row), NUMBER(stride), first);
}

qv_ptx qv_ptx_in_record(qv_ptx_writer *w, size_t offset) {
  return in_row(w, w->row, w->outline->record_bytes, qv_ptx_argument(w, QV_PTX_U64, offset));
}

qv_ptx qv_ptx_find_state(qv_ptx_writer *w, bool is_saved) {
  qv_gpu_states states = is_saved ? w->job->to : w->job->from;
  qv_ptx first =
      is_saved ? QV_ARGUMENT(w, QV_PTX_U64, to.first) : QV_ARGUMENT(w, QV_PTX_U64, from.first);
  first = in_row(w, QV_U32(w, "and.b32", w->row, NUMBER(~states.woven)), states.stride, first);
  return in_row(w, QV_U32(w, "and.b32", w->row, NUMBER(states.woven)), QV_BIT(w->amplitude_bits),
                first);
}

qv_ptx qv_ptx_row_cells(qv_ptx_writer *w) {
  if (w->job->binds_in_place)
    return QV_U32(w, "mad.lo.u32", w->lane_row, NUMBER(QV_CELL_BYTES), w->shared);
  return QV_U64(w, "add.u64", qv_ptx_in_record(w, offsetof(qv_gpu_call, records)),
                NUMBER(w->outline->cell_offset));
}

qv_ptx_complex qv_ptx_read_cell(qv_ptx_writer *w, uint32_t number) {
  bool in_place = w->job->binds_in_place;
  uint64_t byte = (uint64_t)number * QV_CELL_BYTES << (in_place ? w->shape.row_bits : 0);
  return qv_ptx_load(w, in_place ? "ld.shared" : "ld.global", QV_PTX_F64,
                     qv_ptx_at(w, qv_ptx_row_cells(w), byte));
}

qv_ptx qv_ptx_read_scale(qv_ptx_writer *w) {
  return qv_ptx_narrow(w, qv_ptx_read_cell(w, w->job->binding.norm_cell).re);
}

qv_ptx qv_ptx_is_among(qv_ptx_writer *w, uint32_t count) {
  if (count >= QV_BIT(w->shape.team_bits)) return NULL;
  return QV_TEST(w, "setp.lt.u32", w->member, NUMBER(count));
}

static qv_ptx part_name(qv_ptx_writer *w, qv_gpu_part part) {
#define NAME(number, name) #name,
  static const char *const names[] = {QV_GPU_PARTS(NAME)};
  return qv_ptx_format(w, "qv_part_%s_f%d", names[part], w->outline->is_f32 ? 32 : 64);
}

void qv_ptx_call(qv_ptx_writer *w, qv_gpu_part part, qv_ptx number) {
  qv_ptx call = QV_U64(w, "cvta.param.u64", QV_U64(w, "mov.u64", "call_"));
  QV_DO(w, "call", part_name(w, part), qv_ptx_format(w, "(%s, %s)", call, number));
}

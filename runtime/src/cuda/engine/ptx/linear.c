/* Addresses, signs and conditions, which are linear functions of a thread's place. They are
 * computed and not looked up, as the load units bind these kernels and the integer units do not. */
#include "cuda/engine/ptx/writer.h"

#include <string.h>

enum { BITS = QV_GPU_REGISTER_BITS, MAX_OFFSET = (1 << 22) - 1 /* that an instruction holds */ };

static uint32_t place_bits(const qv_ptx_writer *w) {
  return w->shape.team_bits + w->shape.tile_number_bits;
}

static qv_ptx_linear tile_bytes(const qv_ptx_writer *w, const qv_gpu_step *step) {
  const uint32_t *tables = (const uint32_t *)(step + 1);
  qv_ptx_linear function = {.constant = tables[0]};
  for (size_t i = 0; i < QV_MIN(place_bits(w), 4 * w->shape.nibbles); i++)
    function.of_bit[i] = tables[i / 4 * 16 + QV_BIT(i % 4)] ^ tables[i / 4 * 16];
  return function;
}

qv_ptx_linear qv_ptx_read_map(const qv_ptx_writer *w, const qv_gpu_map *map) {
  const uint64_t *tables = (const uint64_t *)(map + 1);
  qv_ptx_linear function = {.constant = tables[0]};
  for (size_t i = 0; i < QV_MIN(place_bits(w), 4 * w->shape.nibbles); i++)
    function.of_bit[i] = tables[i / 4 * 16 + QV_BIT(i % 4)] ^ tables[i / 4 * 16];
  return function;
}

/* Bits that move equally far take one shift and one mask. Where many go their own ways, it is
 * cheaper to multiply each by its image. */
static qv_ptx add_images(qv_ptx_writer *w, qv_ptx sum, qv_ptx value, const uint64_t *images,
                         int count, int shift) {
  uint32_t masks[64] = {0}; /* by 32 plus the distance */
  int distances = 0, bits = 0;
  for (int i = 0; i < count; i++) {
    uint32_t image = (uint32_t)(images[i] >> shift);
    bits += image != 0;
    for (; image; image &= image - 1) {
      distances += !masks[32 + __builtin_ctz(image) - i];
      masks[32 + __builtin_ctz(image) - i] |= image & -image;
    }
  }
  bool by_distance = 2 * distances <= 3 * bits;
  for (int i = 0; !by_distance && i < count; i++) {
    uint32_t image = (uint32_t)(images[i] >> shift);
    if (!image) continue;
    qv_ptx bit = QV_U32(w, "and.b32", QV_U32(w, "shr.u32", value, NUMBER((uint64_t)i)), "1");
    sum = QV_U32(w, "xor.b32", sum, QV_U32(w, "mul.lo.u32", bit, NUMBER(image)));
  }
  for (uint64_t i = 0; by_distance && i < QV_LENGTH(masks); i++) {
    if (!masks[i]) continue;
    qv_ptx moved =
        QV_U32(w, i < 32 ? "shr.u32" : "shl.b32", value, NUMBER(i < 32 ? 32 - i : i - 32));
    sum = QV_U32(w, "xor.b32", sum, QV_U32(w, "and.b32", moved, NUMBER(masks[i])));
  }
  return sum;
}

/* The tile's share is the same in a whole block, and the GPU has units of their own for that. */
qv_ptx qv_ptx_evaluate(qv_ptx_writer *w, const qv_ptx_linear *function, int shift) {
  qv_ptx sum = add_images(w, "0", w->tile, function->of_bit + w->shape.team_bits,
                          (int)w->shape.tile_number_bits, shift);
  return add_images(w, sum, w->member, function->of_bit, (int)w->shape.team_bits, shift);
}

qv_ptx qv_ptx_slots(qv_ptx_writer *w) {
  return QV_U32(w, "mad.lo.u32", w->lane_row, NUMBER(QV_BIT(w->amplitude_bits)), w->shared);
}

/* Bits that are the same in all threads go into the instructions' offsets. */
static qv_ptx_addresses find_addresses(qv_ptx_writer *w, const qv_ptx_linear *function,
                                       const uint64_t *basis, qv_ptx start, qv_ptx lane_row) {
  uint64_t varying = ~(uint64_t)MAX_OFFSET, flips[QV_GPU_REGISTERS];
  for (int i = 0; i < QV_GPU_PLACE_BITS; i++) varying |= function->of_bit[i];
  qv_ptx own = qv_ptx_evaluate(w, function, 0);
  if (start) {
    qv_ptx high = QV_U32(w, "mov.u32", qv_ptx_evaluate(w, function, 32));
    own = QV_U64(w, "mov.b64", qv_ptx_format(w, "{%s, %s}", QV_U32(w, "mov.u32", own), high));
  } else {
    own = QV_U32(w, "mad.lo.u32", lane_row, NUMBER(QV_BIT(w->amplitude_bits)), own);
  }
  qv_ptx_addresses found;
  for (uint64_t k = 0; k < QV_GPU_REGISTERS; k++) {
    uint64_t bits = function->constant ^ qv_combine(basis, k), twin = 0;
    flips[k] = bits & varying;
    found.offsets[k] = bits & ~varying;
    while (flips[twin] != flips[k]) twin++;
    if (twin < k)
      found.bases[k] = found.bases[twin];
    else if (start)
      found.bases[k] = QV_U64(w, "add.u64", QV_U64(w, "xor.b64", own, NUMBER(flips[k])), start);
    else
      found.bases[k] = QV_U32(w, "add.u32", QV_U32(w, "xor.b32", own, NUMBER(flips[k])), w->shared);
  }
  return found;
}

qv_ptx_addresses qv_ptx_find_addresses(qv_ptx_writer *w, const qv_ptx_linear *function,
                                       const uint64_t *basis, qv_ptx start) {
  return find_addresses(w, function, basis, start, w->lane_row);
}

qv_ptx_addresses qv_ptx_find_constants(qv_ptx_writer *w, const qv_ptx_linear *function,
                                       const uint64_t *basis) {
  return find_addresses(w, function, basis, NULL, "0");
}

qv_ptx_addresses qv_ptx_in_tile(qv_ptx_writer *w, const qv_gpu_step *step, const uint32_t *basis,
                                uint64_t partner) {
  qv_ptx_linear function = tile_bytes(w, step);
  function.constant ^= partner;
  uint64_t wide[BITS];
  for (int i = 0; i < BITS; i++) wide[i] = basis[i];
  return qv_ptx_find_addresses(w, &function, wide, NULL);
}

static uint32_t varying_part(const qv_ptx_writer *w, uint32_t form) {
  return form & (uint32_t)(QV_BIT(place_bits(w)) - 1);
}

/* A number whose lowest bit is the parity of these bits of the place. */
static qv_ptx count_bits(qv_ptx_writer *w, uint32_t bits) {
  qv_ptx from = w->place;
  if (bits % QV_BIT(w->shape.team_bits) == 0) {
    from = w->tile;
    bits >>= w->shape.team_bits;
  }
  if (bits & (bits - 1)) return QV_U32(w, "popc.b32", QV_U32(w, "and.b32", from, NUMBER(bits)));
  return QV_U32(w, "shr.u32", from, NUMBER((uint64_t)__builtin_ctz(bits)));
}

/* By the sign bit, which leaves the floating-point units free. */
qv_ptx qv_ptx_signed(qv_ptx_writer *w, qv_ptx_type type, uint32_t form, qv_ptx value) {
  if (varying_part(w, form)) {
    qv_ptx sign = QV_U32(w, "shl.b32", count_bits(w, varying_part(w, form)), "31");
    if (type == QV_PTX_F64) sign = QV_U64(w, "shl.b64", QV_U64(w, "cvt.u64.u32", sign), "32");
    value = QV_LET(w, type, type == QV_PTX_F64 ? "xor.b64" : "xor.b32", value, sign);
  }
  return form & QV_GPU_ONE ? QV_LET(w, type, type == QV_PTX_F64 ? "neg.f64" : "neg.f32", value)
                           : value;
}

void qv_ptx_require(qv_ptx_writer *w, qv_ptx_selection *selection, qv_gpu_condition condition) {
  const uint32_t all = (1U << QV_GPU_REGISTERS) - 1;
  uint32_t where_even =
      (condition.form & QV_GPU_ONE ? ~condition.registers : condition.registers) & all;
  if (!varying_part(w, condition.form)) {
    selection->registers &= where_even;
    return;
  }
  qv_ptx bit = QV_U32(w, "and.b32", count_bits(w, varying_part(w, condition.form)), "1");
  qv_ptx odd = QV_TEST(w, "setp.ne.u32", bit, "0"), even = QV_TEST(w, "not.pred", odd);
  if (where_even == 0 || where_even == all) {
    selection->test = qv_ptx_both(w, selection->test, where_even ? even : odd);
    return;
  }
  for (int k = 0; k < QV_GPU_REGISTERS; k++)
    selection->own[k] = qv_ptx_both(w, selection->own[k], where_even >> k & 1 ? even : odd);
}

/* NOLINTNEXTLINE(misc-no-recursion): four deep */
qv_ptx qv_ptx_signed_sum(qv_ptx_writer *w, qv_ptx_sums *sums, int depth, uint32_t key) {
  qv_ptx *sum = &sums->known[depth][key];
  if (*sum || depth == 0) return *sum;
  uint32_t bit = sums->order[depth - 1];
  qv_ptx low = qv_ptx_signed_sum(w, sums, depth - 1, key & ~bit);
  qv_ptx high = qv_ptx_signed_sum(w, sums, depth - 1, key | bit);
  qv_ptx opcode =
      qv_ptx_format(w, "%s.rn.f%d", key & bit ? "sub" : "add", sums->type == QV_PTX_F32 ? 32 : 64);
  return *sum = QV_LET(w, sums->type, opcode, low, high);
}

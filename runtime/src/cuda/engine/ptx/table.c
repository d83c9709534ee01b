/* A table's phases: each register's slot, by the thread's class. */
#include "cuda/engine/ptx/writer.h"

enum { REGISTERS = QV_GPU_REGISTERS };

typedef struct table {
  qv_ptx_linear number; /* of the thread's class */
  uint32_t bits, offset;
  const uint16_t *bytes;
  bool is_constant;
  qv_ptx first_slot;
} table;

static table read_table(const qv_ptx_group *g, qv_gpu_op op) {
  const qv_ptx_writer *w = g->w;
  uint32_t shift = op.slots >> 16, form_count = shift == QV_GPU_BY_FORMS ? op.b : 0;
  const uint32_t *forms = qv_ptx_in_image(w, op.a);
  table t = {.bits = op.b,
             .offset = op.a + (form_count + 3) / 4 * 16,
             .is_constant = op.slots & QV_GPU_CONSTANT,
             .first_slot = qv_ptx_first_slot(g, op)};
  t.bytes = qv_ptx_in_image(w, t.offset);
  for (uint32_t i = 0; i < w->shape.team_bits + w->shape.tile_number_bits; i++)
    for (uint32_t bit = 0; bit < t.bits; bit++)
      t.number.of_bit[i] |= (uint64_t)(form_count ? forms[bit] >> i & 1 : i == shift + bit) << bit;
  return t;
}

static uint32_t byte_of(const table *t, uint64_t number, uint64_t k) {
  return t->bytes[((k / 8 << t->bits) + number) * 8 + k % 8];
}

/* Slots that all differ lie in the order of their entries, so their bytes from the least one on are
 * a linear function. */
static bool try_computing(qv_ptx_writer *w, const table *t, qv_ptx *out) {
  uint32_t least = UINT32_MAX;
  for (size_t i = 0; i < (size_t)REGISTERS << t->bits; i++) least = QV_MIN(least, t->bytes[i]);
  qv_ptx_linear function = {.constant = byte_of(t, 0, 0) - least};
  uint64_t of_number[QV_GPU_PLACE_BITS], of_register[QV_GPU_REGISTER_BITS];
  for (uint32_t i = 0; i < t->bits; i++)
    of_number[i] = (byte_of(t, QV_BIT(i), 0) - least) ^ function.constant;
  for (uint32_t i = 0; i < QV_GPU_REGISTER_BITS; i++)
    of_register[i] = (byte_of(t, 0, QV_BIT(i)) - least) ^ function.constant;
  for (uint64_t number = 0; number < QV_BIT(t->bits); number++)
    for (uint64_t k = 0; k < REGISTERS; k++)
      if (byte_of(t, number, k) - least !=
          (function.constant ^ qv_combine(of_number, number) ^ qv_combine(of_register, k)))
        return false;
  for (int i = 0; i < QV_GPU_PLACE_BITS; i++)
    function.of_bit[i] = qv_combine(of_number, t->number.of_bit[i]);
  qv_ptx_addresses addresses = t->is_constant
                                   ? qv_ptx_find_constants(w, &function, of_register)
                                   : qv_ptx_find_addresses(w, &function, of_register, NULL);
  for (int k = 0; k < REGISTERS; k++) out[k] = qv_ptx_address(w, &addresses, k, least);
  return true;
}

static void look_up(qv_ptx_writer *w, const table *t, qv_ptx *out) {
  qv_ptx own = QV_U64(w, "mad.wide.u32", qv_ptx_evaluate(w, &t->number, 0), "16",
                      QV_ARGUMENT(w, QV_PTX_U64, image));
  for (size_t first = 0; first < REGISTERS; first += 8) {
    qv_ptx pairs[4];
    for (size_t i = 0; i < 4; i++) pairs[i] = qv_ptx_register(w, QV_PTX_U32);
    QV_DO(w, "ld.global.nc.v4.u32",
          qv_ptx_format(w, "{%s, %s, %s, %s}", pairs[0], pairs[1], pairs[2], pairs[3]),
          qv_ptx_at(w, own, t->offset + (2 * first << t->bits)));
    for (size_t i = 0; i < 8; i++) {
      qv_ptx byte = QV_U32(w, i % 2 ? "shr.u32" : "and.b32", pairs[i / 2], i % 2 ? "16" : "65535");
      out[first + i] = qv_ptx_at(w, QV_U32(w, "add.u32", byte, t->first_slot), 0);
    }
  }
}

static bool have_same_slots(const table *t, uint64_t k, uint64_t other) {
  for (uint64_t number = 0; number < QV_BIT(t->bits); number++)
    if (byte_of(t, number, k) != byte_of(t, number, other)) return false;
  return true;
}

void qv_ptx_apply_table(qv_ptx_group *g, qv_gpu_op op) {
  qv_ptx_writer *w = g->w;
  table t = read_table(g, op);
  qv_ptx addresses[REGISTERS];
  if (t.bits == 0)
    for (uint64_t k = 0; k < REGISTERS; k++)
      addresses[k] = qv_ptx_at(w, t.first_slot, byte_of(&t, 0, k));
  else if (!try_computing(w, &t, addresses))
    look_up(w, &t, addresses);

  uint32_t done = 0;
  for (int first = 0; first < REGISTERS; first++) {
    if (done >> first & 1) continue;
    qv_ptx_complex entry = qv_ptx_load(w, "ld.shared", w->real, addresses[first]);
    for (int k = first; k < REGISTERS; k++) {
      if (!have_same_slots(&t, (uint64_t)first, (uint64_t)k)) continue;
      done |= 1U << k;
      if (op.code == QV_DO_TABLE_SET) {
        QV_DO(w, "mov.$", g->v[k].re, entry.re);
        QV_DO(w, "mov.$", g->v[k].im, entry.im);
      } else {
        for (int i = k; i < g->count; i += REGISTERS) qv_ptx_shift_phase(w, g->v[i], entry);
      }
    }
  }
}

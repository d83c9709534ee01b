/* A body is an index, with an entry for each block, and then the blocks' words. */
#include "codec/kernels.h"
#include "cpu/cpu.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the format's words are little-endian");

enum { ENTRY_BYTES = sizeof(uint64_t), WORD_BYTES = sizeof(uint32_t) };

const qv_codec *qv_codec_of(const qv_context *context, qv_precision precision) {
  bool is_f32 = precision == QV_PRECISION_F32;
#if defined(__x86_64__)
  const char *name = context->options.instruction_set;
  if (!name) name = qv_cpu_best_instruction_set();
  if (strcmp(name, "avx512") == 0) return is_f32 ? &qv_codec_avx512_f32 : &qv_codec_avx512_f64;
  if (strcmp(name, "avx2") == 0) return is_f32 ? &qv_codec_avx2_f32 : &qv_codec_avx2_f64;
#else
  (void)context;
#endif
  return is_f32 ? &qv_codec_portable_f32 : &qv_codec_portable_f64;
}

/* Only a last block can be larger packed than raw, by its last group, centres and deficits. */
size_t qv_codec_capacity(size_t count, qv_precision precision) {
  enum { LAST_BLOCK_EXCESS = 256 };
  size_t real_bytes = precision == QV_PRECISION_F32 ? sizeof(float) : sizeof(double);
  size_t raw = count * real_bytes + qv_block_count(count) * (ENTRY_BYTES + WORD_BYTES);
  return (raw + LAST_BLOCK_EXCESS + 7) / 8 * 8;
}

uint64_t qv_codec_encode_run(const qv_codec *codec, const qv_block_run *run,
                             double *squared_error) {
  size_t used = 0;
  for (size_t i = 0; i < run->blocks; i++) {
    size_t block = run->first_block + i;
    char spare[QV_BLOCK_ROOM];
    char *to = run->words && used + QV_BLOCK_ROOM <= run->capacity ? run->words + used : spare;
    uint32_t words =
        codec->encode(run->reals + block * QV_CODEC_BLOCK * codec->real_bytes,
                      qv_reals_in_block(run->count, block), run->bound, to, squared_error);
    size_t start = used;
    used += (size_t)words * WORD_BYTES;
    if (!run->entries || !run->words || used > run->capacity) continue;
    uint64_t entry = qv_index_entry(block, codec->sum(to, words), used / WORD_BYTES);
    memcpy(run->entries + i * ENTRY_BYTES, &entry, sizeof entry);
    if (to == spare) memcpy(run->words + start, spare, used - start);
  }
  return used / WORD_BYTES;
}

qv_codec_outcome qv_codec_encode(const qv_codec *codec, const void *reals, size_t count,
                                 qv_codec_bound bound, void *out_body, size_t capacity) {
  qv_block_run run = {
      .reals = reals, .count = count, .blocks = qv_block_count(count), .bound = bound};
  size_t index_bytes = run.blocks * ENTRY_BYTES;
  if (out_body && capacity >= index_bytes) {
    run.entries = out_body;
    run.words = run.entries + index_bytes;
    run.capacity = capacity - index_bytes;
  }
  qv_codec_outcome outcome = {0};
  outcome.bytes =
      index_bytes + WORD_BYTES * qv_codec_encode_run(codec, &run, &outcome.squared_error);
  return outcome;
}

static bool decode_block(const qv_codec *codec, const char *body, size_t bytes, size_t count,
                         size_t block, char *out_reals) {
  size_t blocks = qv_block_count(count), index_bytes = blocks * ENTRY_BYTES;
  if (bytes < index_bytes) return false;
  uint64_t before = 0, entry;
  if (block) memcpy(&before, body + (block - 1) * ENTRY_BYTES, sizeof before);
  memcpy(&entry, body + block * ENTRY_BYTES, sizeof entry);
  uint64_t start = before & QV_END_MASK, end = entry & QV_END_MASK;
  if (end - start > QV_MAX_BLOCK_WORDS || end > (bytes - index_bytes) / WORD_BYTES) return false;
  uint32_t words = (uint32_t)(end - start);
  const char *from = body + index_bytes + start * WORD_BYTES;
  char spare[QV_BLOCK_ROOM];
  if (index_bytes + end * WORD_BYTES + QV_BLOCK_SLACK > bytes) {
    from = memcpy(spare, from, (size_t)words * WORD_BYTES);
    memset(spare + (size_t)words * WORD_BYTES, 0, QV_BLOCK_SLACK);
  }
  return qv_index_entry(block, codec->sum(from, words), end) == entry &&
         codec->decode(from, words, qv_reals_in_block(count, block), out_reals);
}

uint64_t qv_codec_decode_run(const qv_codec *codec, const char *body, size_t bytes, size_t count,
                             size_t first, size_t wanted, char *out_reals) {
  while (wanted) {
    size_t block = first / QV_CODEC_BLOCK, skipped = first % QV_CODEC_BLOCK;
    size_t taken = QV_MIN(wanted, QV_CODEC_BLOCK - skipped);
    char whole[QV_CODEC_BLOCK * sizeof(double)];
    char *to = taken == QV_CODEC_BLOCK ? out_reals : whole;
    if (!decode_block(codec, body, bytes, count, block, to)) return block;
    if (to == whole)
      memcpy(out_reals, whole + skipped * codec->real_bytes, taken * codec->real_bytes);
    out_reals += taken * codec->real_bytes;
    first += taken;
    wanted -= taken;
  }
  return UINT64_MAX;
}

qv_status qv_codec_decode(const qv_codec *codec, const void *body, size_t bytes, size_t count,
                          size_t first, size_t wanted, void *out_reals) {
  uint64_t damaged = qv_codec_decode_run(codec, body, bytes, count, first, wanted, out_reals);
  return damaged == UINT64_MAX ? QV_OK : qv_codec_blame(damaged);
}

qv_codec_range qv_codec_survey(const qv_codec *codec, const void *reals, size_t count) {
  qv_codec_range range = qv_empty_range();
  for (size_t block = 0; block < qv_block_count(count); block++)
    qv_range_widen(&range,
                   codec->survey((const char *)reals + block * QV_CODEC_BLOCK * codec->real_bytes,
                                 qv_reals_in_block(count, block)));
  return range;
}

/* Tells equal networks by colour refinement: an index takes its next colour from the leaves that it
 * lies on, and they from their indices. Where that leaves indices alike, one is singled out, until
 * all differ. The colours are then names that do not depend on the numbering. */
#include "tensor/network/loom.h"

enum { SKETCH_ROUNDS = 3, MAX_ROUNDS = 2000 };

typedef struct painter {
  qv_loom *loom;
  const qv_network *network;
  uint64_t *colours, *next;
  uint64_t *seen; /* a hash table of colours, 0 where it is free */
  size_t seen_size;
  uint32_t rounds;
} painter;

static painter start(qv_loom *loom, const qv_network *network, qv_arena *scratch) {
  const qv_outline *outline = &network->outline;
  painter p = {.loom = loom,
               .network = network,
               .colours = QV_NEW(scratch, uint64_t, outline->index_count),
               .next = QV_NEW(scratch, uint64_t, outline->index_count)};
  for (uint32_t i = 0; i < outline->output_count; i++) p.colours[outline->outputs[i]] = i + 1;
  return p;
}

/* What tells the leaf's i-th index from its others. */
static uint64_t role(const painter *p, uint32_t leaf, uint32_t i) {
  bool is_symmetric = p->loom->stock->patterns.data[p->network->patterns[leaf]].is_symmetric;
  return UINT64_C(0x9e3779b97f4a7c15) * (is_symmetric ? 1 : i + 1);
}

static uint64_t colour_of_leaf(const painter *p, uint32_t leaf, uint64_t salt) {
  qv_outline_tensor tensor = p->network->outline.tensors[leaf];
  uint64_t sum = qv_scramble(~salt - p->network->patterns[leaf]);
  for (uint32_t i = 0; i < tensor.rank; i++)
    sum += qv_scramble((p->colours[tensor.indices[i]] ^ salt) + role(p, leaf, i));
  return sum;
}

static void refine(painter *p) {
  const qv_outline *outline = &p->network->outline;
  for (uint32_t i = 0; i < outline->index_count; i++) p->next[i] = qv_scramble(p->colours[i] + 1);
  for (uint32_t leaf = 0; leaf < outline->tensor_count; leaf++) {
    qv_outline_tensor tensor = outline->tensors[leaf];
    uint64_t colour = colour_of_leaf(p, leaf, 0);
    for (uint32_t i = 0; i < tensor.rank; i++)
      p->next[tensor.indices[i]] += qv_scramble(colour ^ role(p, leaf, i));
  }
  uint64_t *old = p->colours;
  p->colours = p->next;
  p->next = old;
  p->rounds++;
  p->loom->effort += 15e-9 * outline->tensor_count;
}

static qv_digest digest_of(const painter *p) {
  const qv_outline *outline = &p->network->outline;
  qv_digest digest = qv_digest_of(outline->tensor_count, outline->index_count, 0, 0, 0, 0);
  for (uint32_t i = 0; i < outline->output_count; i++)
    digest = qv_digest_extend(digest, p->colours[outline->outputs[i]]);
  for (uint32_t leaf = 0; leaf < outline->tensor_count; leaf++) {
    digest.low += qv_scramble(colour_of_leaf(p, leaf, 1));
    digest.high += qv_scramble(colour_of_leaf(p, leaf, UINT64_C(0xd1b54a32d192ed03)));
  }
  return digest;
}

qv_digest qv_network_sketch(qv_loom *loom, const qv_network *network, qv_arena *scratch) {
  painter p = start(loom, network, scratch);
  while (p.rounds < SKETCH_ROUNDS) refine(&p);
  return digest_of(&p);
}

/* Counts the indices that repeat a colour, and finds one that has the least such colour. */
static uint32_t count_repeats(painter *p, qv_index *out_index) {
  memset(p->seen, 0, p->seen_size * sizeof *p->seen);
  uint32_t repeats = 0;
  for (qv_index i = 0; i < p->network->outline.index_count; i++) {
    uint64_t colour = p->colours[i] | 1;
    size_t place = colour >> 1 & (p->seen_size - 1);
    while (p->seen[place] && p->seen[place] != colour) place = (place + 1) & (p->seen_size - 1);
    if (p->seen[place] && (repeats++ == 0 || colour < p->colours[*out_index])) *out_index = i;
    p->seen[place] = colour;
  }
  return repeats;
}

qv_digest qv_network_portrait(qv_loom *loom, const qv_network *network, qv_arena *scratch) {
  painter p = start(loom, network, scratch);
  for (p.seen_size = 2; p.seen_size < 2 * (size_t)network->outline.index_count;) p.seen_size *= 2;
  p.seen = QV_NEW(scratch, uint64_t, p.seen_size);
  for (uint32_t before = UINT32_MAX; p.rounds < MAX_ROUNDS;) {
    refine(&p);
    qv_index alike = 0;
    uint32_t repeats = count_repeats(&p, &alike);
    if (repeats == 0) return digest_of(&p);
    if (repeats == before) p.colours[alike] = qv_scramble(~p.colours[alike]);
    before = repeats - (repeats == before);
  }
  /* The numbers are distinct names too, but few other networks will have the same. */
  for (qv_index i = 0; i < network->outline.index_count; i++) p.colours[i] = qv_scramble(i + 1);
  return digest_of(&p);
}

/* Keeps each distinct network once, and one puzzle for all that have the same outline. */
#include "base/error.h"
#include "tensor/planner.h"

/* What planning and the plan take for each leaf. */
#define LEAF_BYTES 256.0

qv_status qv_check_effort(const qv_tensor_planner *planner) {
  double limit = planner->limits->seconds;
  if (limit == 0 || planner->loom.effort + planner->searcher.effort <= limit) return QV_OK;
  return qv_status_create(QV_CODE_UNSUPPORTED, "its networks take too long to plan");
}

/* Portraits are dear, and are drawn only of networks whose sketches agree. */
static uint32_t *find_equal(qv_tensor_planner *planner, const qv_network *network,
                            bool *out_has_portrait) {
  qv_loom *loom = &planner->loom;
  uint32_t *first =
      qv_memo_find(&planner->sketches, qv_network_sketch(loom, network, &planner->brief));
  *out_has_portrait = *first != QV_MEMO_NONE;
  if (*first == QV_MEMO_NONE) return first;
  qv_kept_network *other = &planner->networks.data[*first];
  if (!other->has_portrait)
    *qv_memo_find(&planner->portraits,
                  qv_network_portrait(loom, &other->network, &planner->brief)) = *first;
  other->has_portrait = true;
  return qv_memo_find(&planner->portraits, qv_network_portrait(loom, network, &planner->brief));
}

static qv_digest digest_of(const qv_outline *outline) {
  qv_digest digest = qv_digest_of(outline->tensor_count, outline->output_count, 0, 0, 0, 0);
  for (uint32_t i = 0; i < outline->output_count; i++)
    digest = qv_digest_extend(digest, outline->outputs[i]);
  for (uint32_t t = 0; t < outline->tensor_count; t++) {
    qv_outline_tensor tensor = outline->tensors[t];
    digest = qv_digest_extend(digest, 2 * (uint64_t)tensor.rank + tensor.varies);
    for (uint32_t i = 0; i < tensor.rank; i++) digest = qv_digest_extend(digest, tensor.indices[i]);
  }
  return digest;
}

static qv_network copy_of(qv_arena *arena, qv_network network) {
  qv_outline *outline = &network.outline;
  qv_outline_tensor *tensors =
      qv_arena_copy(arena, outline->tensors, outline->tensor_count, sizeof *tensors);
  for (qv_outline_tensor *t = tensors; t < tensors + outline->tensor_count; t++)
    t->indices = qv_arena_copy(arena, t->indices, t->rank, sizeof *t->indices);
  outline->tensors = tensors;
  outline->outputs =
      qv_arena_copy(arena, outline->outputs, outline->output_count, sizeof *outline->outputs);
  network.patterns =
      qv_arena_copy(arena, network.patterns, outline->tensor_count, sizeof *network.patterns);
  return network;
}

static qv_status keep(qv_tensor_planner *planner, const qv_network *network, bool has_portrait) {
  qv_search *search = &planner->search;
  uint32_t *number = qv_memo_find(&planner->outlines, digest_of(&network->outline));
  if (*number == QV_MEMO_NONE) {
    *number = (uint32_t)search->puzzles.count;
    qv_search_add(search, &planner->searcher, &network->outline);
  }
  QV_PUSH(&planner->scratch, planner->networks,
          (qv_kept_network){copy_of(&planner->scratch, *network), *number, has_portrait});
  qv_puzzle *puzzle = &search->puzzles.data[*number];
  puzzle->uses++;
  if (qv_search_despairs_of(search, puzzle)) return qv_refuse_width(planner);

  /* Plans are not counted against the limit, but none may take the machine's memory. */
  planner->network_bytes += LEAF_BYTES * network->outline.tensor_count;
  if (planner->network_bytes <= QV_MAX((double)planner->limits->host_bytes, 0x1p28)) return QV_OK;
  return qv_status_create(
      QV_CODE_OUT_OF_MEMORY,
      "the first %zu tensor networks take %s to plan, and the memory limit is %s",
      planner->networks.count, qv_size_format(planner->network_bytes).text,
      qv_size_format((double)planner->limits->host_bytes).text);
}

qv_status qv_catalogue_add(qv_tensor_planner *planner, const uint32_t *outputs,
                           uint32_t output_count, uint32_t *out_number) {
  QV_TRY(qv_check_effort(planner));
  qv_arena_release(&planner->brief);
  qv_network network = qv_loom_finish(&planner->loom, outputs, output_count, &planner->brief);
  planner->plan->network_count++;
  bool has_portrait;
  uint32_t *number = find_equal(planner, &network, &has_portrait);
  bool is_new = *number == QV_MEMO_NONE;
  if (is_new) *number = (uint32_t)planner->networks.count;
  *out_number = *number;
  return is_new ? keep(planner, &network, has_portrait) : QV_OK;
}

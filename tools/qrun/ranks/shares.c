#include "ranks/shares.h"

#include "base/heap.h"

#include <stdlib.h>
#include <string.h>

static bool are_neighbours(const qv_member *a, const qv_member *b) {
  return strcmp(a->host, b->host) == 0;
}

/* Each CPU goes to the rank that has the fewest so far, among those that may run on it. So ranks
 * that are bound apart keep their own, and those that are not divide them. */
static void deal_cpus(const qv_member **local, qv_share *share) {
  uint32_t count = share->local_ranks, *dealt = qv_heap_zeroed(count, sizeof *dealt);
  for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
    uint32_t poorest = count;
    for (uint32_t i = 0; i < count; i++)
      if (CPU_ISSET(cpu, &local[i]->cpus) && (poorest == count || dealt[i] < dealt[poorest]))
        poorest = i;
    if (poorest == count) continue;
    dealt[poorest]++;
    share->machine_cpus++;
  }
  const qv_member *me = local[share->local_rank];
  uint32_t threads = CPU_COUNT(&me->cpus) ? dealt[share->local_rank] : me->cores / count;
  /* A cgroup's quota is the machine's, and not each rank's, also where they are bound apart. */
  uint32_t allowed = me->quota / count + (share->local_rank < me->quota % count);
  if (me->quota && allowed < threads) threads = allowed;
  share->threads = threads ? threads : 1;
  free(dealt);
}

static int compare_hosts(const void *a, const void *b) {
  return strcmp((*(const qv_member *const *)a)->host, (*(const qv_member *const *)b)->host);
}

static uint64_t least_memory(const qv_member **sorted, uint32_t count) {
  uint64_t least = UINT64_MAX;
  for (uint32_t first = 0, end = 0; first < count; first = end) {
    while (end < count && are_neighbours(sorted[first], sorted[end])) end++;
    for (uint32_t i = first; i < end; i++) {
      uint64_t limit = sorted[i]->memory_limit;
      if (!limit) limit = sorted[i]->free_bytes / (end - first) + 1;
      if (limit < least) least = limit;
    }
  }
  return least;
}

static void choose_instruction_set(const qv_member *members, uint32_t count, qv_share *share) {
  static const char *const ascending[] = {"portable", "avx2", "avx512"};
  for (size_t s = 0; s < sizeof ascending / sizeof *ascending; s++) {
    for (uint32_t i = 0; i < count; i++) {
      if (strcmp(members[i].instruction_set, ascending[s]) != 0) continue;
      if (!share->instruction_set) share->instruction_set = ascending[s];
      share->mixes_instruction_sets |= share->instruction_set != ascending[s];
    }
  }
}

qv_share qv_share_of(const qv_member *members, uint32_t count, uint32_t rank) {
  qv_share share = {0};
  const qv_member **list = (const qv_member **)qv_heap_zeroed(count, sizeof *list);
  for (uint32_t i = 0; i < count; i++) {
    if (i == rank) share.local_rank = share.local_ranks;
    if (are_neighbours(&members[i], &members[rank])) list[share.local_ranks++] = &members[i];
  }
  deal_cpus(list, &share);
  for (uint32_t i = 0; i < count; i++) list[i] = &members[i];
  qsort((void *)list, count, sizeof *list, compare_hosts);
  share.memory_limit = least_memory(list, count);
  free((void *)list);
  choose_instruction_set(members, count, &share);
  return share;
}

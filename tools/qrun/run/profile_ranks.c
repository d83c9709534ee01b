#include "run/profile_ranks.h"

#include <inttypes.h>

/* Of more ranks, the text has only the first and the last few. */
enum { MAX_LINES = 16 };

static const char *what_is_shared(const qv_run_profile *profile) {
  if (profile->is_of_function) return "nothing";
  if (profile->executable.ranks < 2) return "rows";
  return profile->executable.method == QV_METHOD_TENSOR ? "slices" : "state";
}

static void add_gpus(qv_prose *text, uint64_t gpus, const char *before, const char *between) {
  for (const char *gap = before; gpus; gpus &= gpus - 1, gap = between)
    qv_prose_add(text, "%s%d", gap, __builtin_ctzll(gpus));
}

void qv_ranks_profile_add_text(qv_prose *text, const qv_run_profile *profile) {
  uint32_t count = profile->rank_count;
  if (count)
    qv_prose_add(text, "%-12s %" PRIu32 ", which share %s\n", "ranks", count,
                 what_is_shared(profile));
  for (uint32_t rank = 0; rank < count; rank++) {
    if (count > MAX_LINES && rank == MAX_LINES / 2) {
      qv_prose_add(text, "...\n");
      rank = count - MAX_LINES / 2;
    }
    const qv_rank_report *r = &profile->ranks[rank];
    qv_prose_add(text, "rank %-7" PRIu32 " %10.6f s  %s in %s, %s; %s, %s", rank, r->seconds,
                 qv_phrase_count(r->rows, "row").text, qv_phrase_count(r->chunks, "chunk").text,
                 qv_phrase_bytes((double)r->peak_bytes).text, qv_phrase_text(r->host).text,
                 qv_phrase_count(r->threads, "thread").text);
    add_gpus(text, r->gpus, ", cuda:", ",");
    qv_prose_add(text, "\n");
  }
}

void qv_ranks_profile_add_json(qv_prose *text, const qv_run_profile *profile) {
  if (!profile->rank_count) return;
  qv_prose_add(text, "\"shared\": \"%s\", \"printed_rows\": %" PRIu64 ", \"ranks\": [",
               what_is_shared(profile), profile->printed_rows);
  for (uint32_t rank = 0; rank < profile->rank_count; rank++) {
    const qv_rank_report *r = &profile->ranks[rank];
    qv_prose_add(text, "%s{\"host\": ", rank ? ", " : "");
    qv_prose_add_ascii_json(text, r->host);
    qv_prose_add(text, ", \"threads\": %" PRIu32 ", \"gpus\": [", r->threads);
    add_gpus(text, r->gpus, "", ", ");
    qv_prose_add(text,
                 "], \"rows\": %" PRIu64 ", \"chunks\": %" PRIu64 ", \"seconds\": %.9f, "
                 "\"peak_bytes\": %" PRIu64 "}",
                 r->rows, r->chunks, r->seconds, r->peak_bytes);
  }
  qv_prose_add(text, "], ");
}

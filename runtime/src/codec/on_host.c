/* The public calls, for arrays in the host's memory. Threads claim tasks of some blocks, in order.
 */
#include "base/error.h"
#include "codec/kernels.h"
#include "codec/site.h"
#include "cpu/cpu.h"

#include <sched.h>
#include <stdatomic.h>

/* Compressed, a task stays in the second cache until it is copied to its place. */
enum {
  TASK_BYTES = 256 << 10,
  ROOM_BYTES = TASK_BYTES + 2 * QV_BLOCK_ROOM / 64 * 64,
  SPINS = 4000
};

typedef struct crew {
  const qv_codec_job *job;
  const qv_codec *codec;
  size_t first, end; /* of the reals */
  size_t task_reals, tasks, threads;
  atomic_size_t claimed;

  qv_block_run whole;
  atomic_size_t placed; /* the tasks whose words have their places, and `words` in all */
  uint64_t words;

  pthread_mutex_t lock; /* for these two */
  qv_codec_range range;
  uint64_t damaged;
} crew;

static void assemble(crew *c, const qv_codec_job *job, size_t first) {
  *c = (crew){.job = job,
              .codec = qv_codec_of(job->context, job->reals.precision),
              .first = first,
              .end = first + job->array_bytes / job->reals.real_bytes,
              .task_reals = TASK_BYTES / job->reals.real_bytes,
              .lock = PTHREAD_MUTEX_INITIALIZER,
              .range = qv_empty_range(),
              .damaged = UINT64_MAX};
  c->tasks = (c->end + c->task_reals - 1) / c->task_reals - first / c->task_reals;
  c->threads = QV_MAX(QV_MIN(c->tasks / 2, job->context->options.threads), 1);
}

/* Returns the seconds. */
static double run(crew *c, const char *name, void (*work)(void *, size_t)) {
  qv_context *context = c->job->context;
  qv_pool *pool = context->backend->gpu ? qv_codec_pool_beside_gpu(context)
                                        : ((const qv_cpu_device *)context->device)->pool;
  qv_trace_span span = qv_trace_begin(context->options.trace, name);
  qv_pool_run(pool, c->threads, work, c);
  return qv_trace_end(span);
}

typedef struct task {
  size_t number, first, count;
  char *reals;
} task;

static bool claim(crew *c, task *out) {
  size_t number = atomic_fetch_add(&c->claimed, 1);
  if (number >= c->tasks) return false;
  size_t start = (c->first / c->task_reals + number) * c->task_reals,
         first = QV_MAX(start, c->first);
  *out = (task){number, first, QV_MIN(start + c->task_reals, c->end) - first,
                c->job->array + (first - c->first) * c->codec->real_bytes};
  return true;
}

static qv_status fetch(const qv_codec_job *job, qv_codec_header *out_header) {
  memcpy(out_header, job->compressed, job->header_bytes);
  return QV_OK;
}

static void survey_tasks(void *argument, size_t thread) {
  (void)thread;
  crew *c = argument;
  qv_codec_range range = qv_empty_range();
  for (task t; claim(c, &t);) qv_range_widen(&range, qv_codec_survey(c->codec, t.reals, t.count));
  pthread_mutex_lock(&c->lock);
  qv_range_widen(&c->range, range);
  pthread_mutex_unlock(&c->lock);
}

static qv_status survey(const qv_codec_job *job, qv_codec_range *out_range) {
  crew c;
  assemble(&c, job, 0);
  job->context->profile.compress.seconds += run(&c, "find the range", survey_tasks);
  *out_range = c.range;
  return QV_OK;
}

/* A task whose place is known writes there. Any other writes to its thread's room, and then waits
 * for the tasks before it, which are all under way. */
static void encode_task(crew *c, task t, size_t thread) {
  qv_block_run part = c->whole;
  part.first_block = t.first / QV_CODEC_BLOCK;
  part.blocks = qv_block_count(t.count);
  if (part.entries) part.entries += part.first_block * sizeof(uint64_t);
  bool is_placed = atomic_load(&c->placed) == t.number;
  if (is_placed) {
    size_t used = QV_MIN(c->words * sizeof(uint32_t), part.capacity);
    if (used) part.words += used;
    part.capacity -= used;
  } else {
    part.words = c->job->context->codec_room.data + thread * ROOM_BYTES;
    part.capacity = ROOM_BYTES;
  }
  uint64_t words = qv_codec_encode_run(c->codec, &part, NULL);
  for (size_t spin = 0; atomic_load(&c->placed) != t.number; spin++)
    if (spin >= SPINS) sched_yield();
  uint64_t before = c->words;
  c->words += words;
  atomic_store(&c->placed, t.number + 1);
  if (!part.entries || (before + words) * sizeof(uint32_t) > c->whole.capacity) return;
  if (!is_placed)
    memcpy(c->whole.words + before * sizeof(uint32_t), part.words, words * sizeof(uint32_t));
  for (size_t i = 0; i < part.blocks; i++) {
    uint64_t entry;
    memcpy(&entry, part.entries + i * sizeof entry, sizeof entry);
    entry += before;
    memcpy(part.entries + i * sizeof entry, &entry, sizeof entry);
  }
}

static void encode_tasks(void *argument, size_t thread) {
  for (task t; claim(argument, &t);) encode_task(argument, t, thread);
}

static qv_status encode(const qv_codec_job *job, const qv_codec_header *header,
                        qv_codec_bound bound, size_t *out_bytes) {
  crew c;
  assemble(&c, job, 0);
  if (c.threads > 1 && !QV_RESIZE(job->context->codec_room, c.threads * ROOM_BYTES))
    return qv_status_out_of_memory();
  size_t before_words = job->header_bytes + qv_block_count(job->reals.count) * sizeof(uint64_t);
  c.whole = (qv_block_run){.reals = job->array, .count = job->reals.count, .bound = bound};
  if (job->compressed_bytes >= before_words) {
    c.whole.entries = job->compressed + job->header_bytes;
    c.whole.words = job->compressed + before_words;
    c.whole.capacity = job->compressed_bytes - before_words;
  }
  double seconds = run(&c, "compress", encode_tasks);
  qv_codec_header sized = *header;
  *out_bytes = sized.bytes = before_words + c.words * sizeof(uint32_t);
  if (sized.bytes <= job->compressed_bytes) memcpy(job->compressed, &sized, job->header_bytes);
  qv_codec_count(&job->context->profile.compress, job->array_bytes, sized.bytes, seconds);
  return QV_OK;
}

static void decode_tasks(void *argument, size_t thread) {
  (void)thread;
  crew *c = argument;
  const qv_codec_job *job = c->job;
  uint64_t damaged = UINT64_MAX;
  for (task t; damaged == UINT64_MAX && claim(c, &t);)
    damaged = qv_codec_decode_run(c->codec, job->compressed + job->header_bytes,
                                  job->compressed_bytes - job->header_bytes, job->reals.count,
                                  t.first, t.count, t.reals);
  pthread_mutex_lock(&c->lock);
  c->damaged = QV_MIN(c->damaged, damaged);
  pthread_mutex_unlock(&c->lock);
}

/* Of the entries and words of the blocks before this one. */
static uint64_t bytes_before(const qv_codec_job *job, size_t block) {
  uint64_t entry = 0;
  if (block)
    memcpy(&entry, job->compressed + job->header_bytes + (block - 1) * sizeof entry, sizeof entry);
  return block * sizeof entry + (entry & QV_END_MASK) * sizeof(uint32_t);
}

static qv_status decode(const qv_codec_job *job, size_t first) {
  crew c;
  assemble(&c, job, first);
  double seconds = run(&c, "decompress", decode_tasks);
  if (c.damaged != UINT64_MAX) return qv_codec_blame(c.damaged);
  qv_codec_count(&job->context->profile.decompress, job->array_bytes,
                 bytes_before(job, qv_block_count(c.end)) -
                     bytes_before(job, first / QV_CODEC_BLOCK),
                 seconds);
  return QV_OK;
}

const qv_codec_site qv_codec_on_host = {
    .fetch = fetch, .survey = survey, .encode = encode, .decode = decode};

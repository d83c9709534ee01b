/* Where tasks are fewer than threads, the thread that runs a tile offers shards of it to the idle
 * ones, stretch by stretch. They read its coefficients, and need no memory of their own. */
#include "cpu/job.h"
#include "cpu/shards.h"
#include "qvmap/trace.h"

#include <math.h>

/* A shard moves to another core's cache, which takes about as long as a few groups. So a lone tile
 * needs several threads to gain. Where a pass has more tiles, they move in any case. */
enum {
  LEAST_SHARD_BYTE_BITS = 13,
  LEAST_TILE_BYTE_BITS = 17,
  LEAST_THREADS = 4,
  LEAST_THREADS_AMONG_TILES = 2,
  PAGE_BITS = 12,
};

/* In seconds. A stretch that takes longer than both has lost a thread to the system's scheduler. */
#define SLOWEST_OPERATION 1e-9
#define LONGEST_HANDOVER 2e-4

typedef struct qv_offer {
  const qv_tile_turn *whole;
  qv_stretch stretch;
} qv_offer;

void qv_job_call_assistants(qv_job *job, double worthwhile) {
  const qv_cpu_runner *runner = job->runner;
  const qv_cpu_device *device = runner->device;
  job->threads = job->workers;
  if (!runner->plan->lane_qubits || job->end_pass == 0) return;
  size_t threads = device->threads;
  if (!device->always_shards) {
    threads = (size_t)fmin((double)threads, worthwhile);
    double seconds = SLOWEST_OPERATION * job->batch_operations * (double)job->batches;
    if (threads < LEAST_THREADS || runner->state_bytes < QV_BIT(LEAST_TILE_BYTE_BITS) ||
        !qv_pool_keeps_step(device->pool, qv_trace_now() + seconds / (double)job->workers))
      return;
  }
  job->threads = QV_MAX(threads, job->workers);
  job->has_assistants = threads > 1;
}

/* Others' tasks end and begin meanwhile, so each stretch asks again. */
static int count_shard_bits(qv_job *job, const qv_pass *pass) {
  const qv_cpu_device *device = job->runner->device;
  size_t tasks = atomic_load_explicit(&job->open_tasks, memory_order_relaxed);
  size_t least = pass->tile_bits < pass->state_bits ? LEAST_THREADS_AMONG_TILES : LEAST_THREADS;
  int most = pass->tile_bits + job->runner->kernels->vector_byte_bits - LEAST_SHARD_BYTE_BITS;
  if (device->always_shards)
    tasks = 1, most = QV_MAX_SHARD_BITS;
  else if (job->threads < least * tasks || !qv_pool_keeps_step(device->pool, qv_trace_now()))
    return 0;
  int bits = 0;
  while (bits < QV_MIN(most, QV_MAX_SHARD_BITS) && tasks << bits < job->threads) bits++;
  return bits;
}

static bool may_shard(qv_job *job, const qv_tile_work *work) {
  if (!job->has_assistants) return false;
  if (job->runner->device->always_shards) return true;
  if (work->pass->tile_bits + job->runner->kernels->vector_byte_bits < LEAST_TILE_BYTE_BITS)
    return false;
  /* Stretches fetch nothing ahead, so only a thread's last tile waits for help to come. */
  if (work->fetches_next) return count_shard_bits(job, work->pass) > 0;
  return atomic_load_explicit(&job->open_tasks, memory_order_relaxed) <= job->threads;
}

/* The processor fetches ahead within a page, and would take the lines of other shards. Whole pages
 * cost too much only where they leave a stretch no room for a group. */
static uint64_t choose_run_bytes(const qv_job *job, const qv_tile_turn *whole, int bits) {
  const qv_geometry *geometry = &job->runner->plan->geometry;
  int shard_bits = whole->work.pass->tile_bits - bits + geometry->vector_byte_bits;
  if (shard_bits - geometry->register_bits >= PAGE_BITS) return QV_BIT(PAGE_BITS);
  return whole->copies_start ? QV_BIT(geometry->run_bits + geometry->vector_byte_bits) : 0;
}

/* Of a whole stretch, taking all groups of its pass to be alike. */
static double operations_of(const qv_offer *offer) {
  const qv_pass *pass = offer->whole->work.pass;
  size_t groups = offer->stretch.end_group - offer->stretch.first_group;
  double share = groups ? (double)groups / (double)pass->group_count : 0;
  return (pass->operations * share + 4) * (double)QV_BIT(pass->tile_bits);
}

/* Each thread starts from a shard of its own, which it may still have in its cache. Returns false
 * if none is left. */
static bool claim(qv_worker *owner, size_t number, unsigned *out_shard) {
  for (uint64_t left; (left = atomic_load(&owner->shards_left));) {
    uint64_t from_own = left & (UINT64_MAX << number % 64);
    *out_shard = (unsigned)__builtin_ctzll(from_own ? from_own : left);
    if (atomic_fetch_and(&owner->shards_left, ~QV_BIT(*out_shard)) & QV_BIT(*out_shard))
      return true;
  }
  return false;
}

static void run_shard(const qv_job *job, const qv_offer *offer, unsigned shard) {
  const qv_stretch *stretch = &offer->stretch;
  qv_sharded_pass sharded;
  qv_tile_turn own = *offer->whole;
  qv_shard_pass(own.work.pass, stretch, &sharded);
  own.copies_start &= stretch->fills;
  own.work.pass = &sharded.pass;
  own.work.tile = own.work.tile << stretch->bits | shard;
  own.work.moved <<= stretch->bits;
  own.work.fetches_next = false;
  if (!sharded.pass.readout) own.work.far_row = NULL;
  if (own.work.code) own.work.special += stretch->first_group;
  qv_job_run_tile(job, &own);
}

/* An offer stands until its shards are done, so it may be read once one is claimed. Returns the
 * work that it did, in operations. */
static double take_shards(const qv_job *job, qv_worker *owner, size_t number) {
  double operations = 0;
  for (unsigned shard; claim(owner, number, &shard);) {
    const qv_offer *offer = owner->offer;
    operations += ldexp(operations_of(offer), -offer->stretch.bits);
    run_shard(job, offer, shard);
    qv_finish_streaming();
    if (atomic_fetch_sub(&owner->shards_unfinished, 1) == 1) qv_beacon_signal(&owner->done, 1);
  }
  return operations;
}

static void run_stretch(qv_job *job, qv_worker *worker, const qv_offer *offer) {
  unsigned shards = 1U << offer->stretch.bits, seen = atomic_load(&worker->done.value);
  if (shards == 1) {
    run_shard(job, offer, 0);
    return;
  }
  qv_pool *pool = job->runner->device->pool;
  double due = qv_trace_now() + SLOWEST_OPERATION * operations_of(offer) + LONGEST_HANDOVER;
  worker->offer = offer;
  atomic_store_explicit(&worker->shards_unfinished, shards, memory_order_relaxed);
  atomic_store(&worker->shards_left, UINT64_MAX >> (64 - shards));
  qv_beacon_signal(&job->news, shards - 1);
  take_shards(job, worker, (size_t)(worker - job->runner->workers));
  qv_beacon_wait(&worker->done, seen, qv_pool_spin(pool));
  double now = qv_trace_now();
  if (now > due) qv_pool_note_stall(pool, now, now - due);
}

void qv_job_offer_tile(qv_job *job, qv_worker *worker, const qv_tile_turn *whole) {
  enum { GROUPS_ALONE = 4 };
  if (!may_shard(job, &whole->work)) {
    qv_job_run_tile(job, whole);
    return;
  }
  const qv_pass *pass = whole->work.pass;
  qv_offer offer = {.whole = whole};
  for (const qv_stretch *before = NULL; !offer.stretch.empties; before = &offer.stretch) {
    int bits = count_shard_bits(job, pass);
    offer.stretch = qv_next_stretch(pass, before, bits, choose_run_bytes(job, whole, bits),
                                    bits ? QV_MAX_STRETCH_GROUPS : GROUPS_ALONE);
    run_stretch(job, worker, &offer);
  }
}

bool qv_job_assist(qv_job *job, size_t number) {
  for (size_t i = 0; job->has_assistants && i < job->workers; i++) {
    double operations =
        take_shards(job, &job->runner->workers[(number + i) % job->workers], number);
    if (operations == 0) continue;
    if (number == 0) qv_job_report(job, operations, 0);
    return true;
  }
  return false;
}

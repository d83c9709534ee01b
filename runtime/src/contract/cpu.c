/* Runs launches on the context's threads, which claim tiles as they go. */
#include "cpu/cpu.h"
#include "base/error.h"
#include "call/blas.h"
#include "contract/executor.h"
#include "contract/kernels.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define REPORT_SECONDS 0.02

/* The least work that repays waking a thread, and claiming from a counter that others share. */
#define THREAD_CYCLES 3e4
#define CLAIM_CYCLES 2e4

/* OpenBLAS gets pieces of a product that depend on its shape alone, each on one thread. It has
 * buffers for only so many callers. */
enum { PIECE_ROW_BITS = 8, PIECE_COLUMN_BITS = 8, MAX_BLAS_THREADS = 48 };

typedef struct state {
  qv_tile_kernel *kernel;
  qv_blas *blas;
  char *tiles, *arena;
  uint64_t arena_bytes;
  double started, reported;
} state;

typedef struct job {
  _Atomic uint64_t next;
  char apart[64]; /* from what all threads only read */
  qv_contractor *c;
  const qv_tile_launch *launch;
  uint64_t tasks, claim;
  qv_status status;
  pthread_mutex_t clocks_lock;
} job;

static qv_tile_kernel *kernel_for(const char *instruction_set, bool is_single) {
#if defined(__x86_64__)
  if (strcmp(instruction_set, "avx512") == 0)
    return is_single ? qv_tile_avx512_f32 : qv_tile_avx512_f64;
  if (strcmp(instruction_set, "avx2") == 0) return is_single ? qv_tile_avx2_f32 : qv_tile_avx2_f64;
#endif
  (void)instruction_set;
  return is_single ? qv_tile_portable_f32 : qv_tile_portable_f64;
}

static qv_status enter(qv_contractor *c) {
  if (!c->state) c->state = calloc(1, sizeof(state));
  if (!c->state) return qv_status_out_of_memory();
  state *s = c->state;
  s->kernel = kernel_for(c->options.context->options.instruction_set,
                         c->options.precision == QV_PRECISION_F32);
  s->reported = qv_trace_now();
  if (!s->tiles) s->tiles = qv_cpu_acquire(c->threads * c->tile_bytes);
  return s->tiles ? QV_OK : qv_status_out_of_memory();
}

static qv_status leave(qv_contractor *c, qv_status status) {
  (void)c;
  return status;
}

static bool has_library(qv_contractor *c) {
  state *s = c->state;
  if (!s->blas) s->blas = qv_blas_load();
  return qv_blas_set_threads(s->blas, 1);
}

static qv_status reserve(qv_contractor *c, uint64_t arena_bytes, qv_tile_memory *out_memory) {
  state *s = (c->checked ? c->checked : c)->state;
  if (arena_bytes > s->arena_bytes) {
    free(s->arena);
    s->arena = qv_cpu_acquire(arena_bytes);
    s->arena_bytes = s->arena ? arena_bytes : 0;
    if (!s->arena)
      return qv_status_create(QV_CODE_OUT_OF_MEMORY, "the system refused %s of memory for tensors",
                              qv_size_format((double)arena_bytes).text);
  }
  *out_memory =
      (qv_tile_memory){(uintptr_t)c->image.data, (uintptr_t)c->cargo.data, (uintptr_t)s->arena};
  return QV_OK;
}

static qv_status send(qv_contractor *c, size_t end) {
  (void)end;
  ((state *)c->state)->started = qv_trace_now();
  return QV_OK;
}

static void run_tile(job *j, uint64_t number, qv_tile_task *task) {
  const qv_tile_item *item = qv_tile_find_item(&j->launch->wave, number);
  task->stage = (const qv_tile_stage *)qv_tile_pointer(item->stage);
  task->passenger = (const qv_tile_passenger *)qv_tile_pointer(item->passenger);
  task->copy = (number - item->first_task) >> task->stage->outer_bits;
  task->number = (number - item->first_task) & (QV_BIT(task->stage->outer_bits) - 1);
  ((state *)j->c->state)->kernel(task);
}

static int piece_bits(const qv_tile_product *p) {
  return p->batch_bits + QV_MAX(p->row_bits - PIECE_ROW_BITS, 0) +
         QV_MAX(p->column_bits - PIECE_COLUMN_BITS, 0);
}

static void run_piece(const job *j, uint64_t number) {
  const qv_tile_launch *launch = j->launch;
  const qv_tile_product *p = launch->product;
  int rows = QV_MIN(p->row_bits, PIECE_ROW_BITS),
      columns = QV_MIN(p->column_bits, PIECE_COLUMN_BITS);
  uint64_t column = (number << columns) & (QV_BIT(p->column_bits) - 1);
  uint64_t row = number >> (p->column_bits - columns) << rows; /* over all the batch */
  uint64_t batch = row >> p->row_bits, bytes = (uint64_t)j->c->geometry.entry_bytes;
  qv_blas_multiply_rows(
      ((state *)j->c->state)->blas,
      &(qv_row_product){
          .is_single = j->c->options.precision == QV_PRECISION_F32,
          .a = qv_tile_pointer(launch->left + (row << p->term_bits) * bytes),
          .b = qv_tile_pointer(launch->right +
                               (((batch << p->column_bits) + column) << p->term_bits) * bytes),
          .c = qv_tile_pointer(launch->out + ((row << p->column_bits) + column) * bytes),
          .rows = 1 << rows,
          .columns = 1 << columns,
          .terms = 1 << p->term_bits,
          .distance = 1 << p->column_bits});
}

static void report(job *j, uint64_t done) {
  state *s = j->c->state;
  if (!j->c->run->progress || qv_trace_now() < s->reported + REPORT_SECONDS) return;
  j->status = qv_contractor_report(j->c, (double)done / (double)j->tasks);
  s->reported = qv_trace_now();
  if (j->status) atomic_store(&j->next, j->tasks);
}

static void work(void *argument, size_t thread) {
  job *j = argument;
  qv_tile_task task = {.tile = ((state *)j->c->state)->tiles + thread * j->c->tile_bytes};
  qv_tile_clocks *clocks = (qv_tile_clocks *)qv_tile_pointer(j->launch->wave.clocks);
  double start = clocks ? qv_trace_now() : 0;
  for (uint64_t first; (first = atomic_fetch_add(&j->next, j->claim)) < j->tasks;) {
    uint64_t end = QV_MIN(first + j->claim, j->tasks);
    for (uint64_t number = first; number < end; number++)
      if (j->launch->product)
        run_piece(j, number);
      else
        run_tile(j, number, &task);
    if (thread == 0) report(j, end);
  }
  if (!clocks) return;
  pthread_mutex_lock(&j->clocks_lock);
  clocks->all += (unsigned long long)(1e9 * (qv_trace_now() - start));
  clocks->packing += task.clocks.packing;
  clocks->unpacking += task.clocks.unpacking;
  pthread_mutex_unlock(&j->clocks_lock);
}

static qv_status run_launch(qv_contractor *c, const qv_tile_launch *launch) {
  job j = {.c = c, .launch = launch, .clocks_lock = PTHREAD_MUTEX_INITIALIZER};
  j.tasks = launch->product ? QV_BIT(piece_bits(launch->product)) : launch->wave.task_count;
  j.claim = (uint64_t)(CLAIM_CYCLES * (double)j.tasks / launch->cycles) + 1;
  double worth = QV_MIN(launch->cycles / THREAD_CYCLES + 1, (double)j.tasks);
  size_t most = launch->product ? QV_MIN(c->threads, MAX_BLAS_THREADS) : c->threads;
  const qv_cpu_device *device = c->options.context->device;
  qv_pool_run(device->pool, (size_t)QV_MIN(worth, (double)most), work, &j);
  return j.status;
}

static qv_status fetch(qv_contractor *c, size_t begin, double *out_seconds) {
  (void)begin;
  *out_seconds = qv_trace_now() - ((state *)c->state)->started;
  return QV_OK;
}

static void close_state(qv_contractor *c) {
  state *s = c->state;
  free(s->blas);
  free(s->tiles);
  free(s->arena);
  free(s);
}

const qv_tile_device qv_cpu_tile_device = {
    .cycles_per_second = 2.8e9,
    .launch_seconds = 1e-6,
    .arena_bytes = 1 << 20,
    .cargo_bytes = 1 << 18,
    .enter = enter,
    .leave = leave,
    .has_library = has_library,
    .reserve = reserve,
    .send = send,
    .launch = run_launch,
    .fetch = fetch,
    .close = close_state,
};

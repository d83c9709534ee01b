/* A runner's memory: how much of it fits the limit, and getting it when a run first needs it. */
#include "base/error.h"
#include "cpu/cpu.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define HUGE_PAGE ((size_t)1 << 21)

/* A few milliseconds of operations. A shorter job would spend more on clearing a huge page that its
 * state does not fill than it gains from it. */
#define WORTH_PADDING 1e7

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

enum { ALIGNMENT = 128, MAX_PADDING = 32 << 20 };

static size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

static size_t values_bytes(const qv_cpu_runner *runner) {
  return round_up(runner->plan->value_count * sizeof(double) << runner->kernels->lane_bits,
                  ALIGNMENT);
}

static size_t sums_bytes(const qv_cpu_runner *runner) {
  return round_up(runner->plan->sum_count * sizeof(double) << runner->kernels->lane_bits,
                  ALIGNMENT);
}

static size_t slots_bytes(const qv_cpu_runner *runner) {
  return round_up(runner->plan->max_slots << runner->kernels->vector_byte_bits, ALIGNMENT);
}

/* A gap keeps the same vector of two states out of one set of the first cache. */
static size_t state_stride(const qv_cpu_runner *runner) {
  enum { WAY_BYTES = 4096, GAP = WAY_BYTES / 2 + ALIGNMENT };
  return runner->state_bytes + (runner->states > 1 && runner->state_bytes >= WAY_BYTES ? GAP : 0);
}

static size_t seat_bytes(const qv_cpu_runner *runner, bool padded) {
  size_t bytes = runner->states * state_stride(runner) +
                 (runner->plan->gradient ? 2 : 1) * values_bytes(runner) + sums_bytes(runner) +
                 runner->parts_bytes;
  /* A state of many small pages misses the TLB, and lands in the cache's sets at random. */
  return padded && runner->state_bytes >= HUGE_PAGE / 16 ? QV_MAX(bytes, HUGE_PAGE) : bytes;
}

static size_t worker_bytes(const qv_cpu_runner *runner) {
  return round_up(slots_bytes(runner) + runner->scratch_bytes, ALIGNMENT);
}

static char *acquire(size_t bytes, bool in_huge_pages) {
  void *data;
  if (posix_memalign(&data, bytes >= HUGE_PAGE ? HUGE_PAGE : ALIGNMENT, bytes)) return NULL;
  /* Only advice: small pages work too. */
  if (in_huge_pages) (void)madvise(data, bytes / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
  return data;
}

char *qv_cpu_acquire(size_t bytes) { return acquire(bytes, bytes >= HUGE_PAGE); }

static bool is_padded(const qv_cpu_runner *runner) {
  return seat_bytes(runner, runner->pads_to_huge_pages) > seat_bytes(runner, false);
}

void qv_cpu_count_work(qv_cpu_runner *runner, double operations) {
  if (runner->operations >= WORTH_PADDING) return;
  runner->operations += operations;
  if (runner->operations < WORTH_PADDING || !is_padded(runner)) return;
  for (qv_seat *seat = runner->seats; seat < runner->seats + runner->max_seats; seat++) {
    if (!seat->state) continue;
    /* Before Linux 6.1 the second fails, and the kernel merges the pages in its own time. */
    (void)madvise(seat->state, HUGE_PAGE, MADV_HUGEPAGE);
    (void)madvise(seat->state, HUGE_PAGE, MADV_COLLAPSE);
  }
}

static qv_status refused(size_t bytes) {
  return qv_status_create(QV_CODE_OUT_OF_MEMORY, "the system refused %s of memory for a run",
                          qv_size_format((double)bytes).text);
}

static void release_all(qv_cpu_runner *runner) {
  for (size_t i = 0; i < runner->device->threads; i++) {
    free(runner->seats[i].state);
    free(runner->workers[i].room);
    free(runner->workers[i].shelves);
    runner->seats[i] = (qv_seat){0};
    runner->workers[i] = (qv_worker){0};
  }
  free(runner->start);
  runner->start = NULL;
  runner->has_start = false;
  runner->most_rows = 0;
}

static void *allocate_zeroed(size_t bytes) {
  void *data = aligned_alloc(ALIGNMENT, round_up(bytes, ALIGNMENT));
  return data ? memset(data, 0, bytes) : NULL;
}

static void count_tiles(qv_cpu_runner *runner, const qv_pass *pass) {
  runner->tiles = QV_MAX(runner->tiles, QV_BIT(pass->state_bits - pass->tile_bits));
}

static void make_room_for(qv_cpu_runner *runner, const qv_pass *pass) {
  count_tiles(runner, pass);
  const qv_measurement *measurement = pass->measurement;
  size_t part = qv_part_length(runner, pass) * sizeof(double), scratch = part;
  if (measurement) {
    size_t image = measurement->application_count ? (size_t)2 << pass->tile_bits : 0;
    scratch = (measurement->max_bins + image) * sizeof(double) << runner->kernels->lane_bits;
  }
  size_t lanes_bytes = sizeof(double) << runner->kernels->lane_bits;
  if (pass->taps)
    scratch = (pass->rescale_count + 1) * lanes_bytes +
              (pass->taps->bin_count << (runner->kernels->vector_byte_bits - 1));
  runner->scratch_bytes = QV_MAX(runner->scratch_bytes, scratch);
  if (qv_has_parts(pass))
    runner->parts_bytes = QV_MAX(runner->parts_bytes, qv_task_count(pass) * part);
}

static void make_room_for_gradient(qv_cpu_runner *runner, const qv_gradient *gradient) {
  bool has_variance = false;
  size_t bins = 0;
  for (const qv_seed *seed = gradient->seeds; seed < gradient->seeds + gradient->seed_count;
       seed++) {
    for (size_t i = 0; i < qv_seed_passes(seed); i++) {
      count_tiles(runner, &seed->passes[i]);
      bins = QV_MAX(bins, seed->passes[i].seeding->max_bins);
      has_variance |= seed->passes[i].seeding->to_spare;
    }
    if (seed->term_count) runner->rounds += seed->round_count;
  }
  for (size_t i = 0; i < gradient->pass_count; i++) make_room_for(runner, &gradient->passes[i]);
  /* A joined seed's bins lie behind the scales of the first backward pass. */
  size_t scales = gradient->pass_count ? gradient->passes->rescale_count + 1 : 0;
  runner->scratch_bytes =
      QV_MAX(runner->scratch_bytes, (scales + bins) * sizeof(double) << runner->kernels->lane_bits);
  runner->states += (runner->rounds > 0) + (runner->rounds > 1 || has_variance);
}

qv_status qv_cpu_create_runner(void *opaque, const qv_plan *plan, qv_precision precision,
                               void **out_runner) {
  const qv_cpu_device *device = opaque;
  const qv_kernels *kernels = device->kernels[precision];
  qv_cpu_runner *runner = allocate_zeroed(sizeof *runner);
  qv_seat *seats = allocate_zeroed(device->threads * sizeof *seats);
  qv_worker *workers = allocate_zeroed(device->threads * sizeof *workers);
  if (!runner || !seats || !workers) {
    free(runner);
    free(seats);
    free(workers);
    return qv_status_out_of_memory();
  }
  *runner = (qv_cpu_runner){
      .device = device,
      .plan = plan,
      .kernels = kernels,
      .element_size = (size_t)1 << (kernels->vector_byte_bits - kernels->lane_bits - 1),
      .state_bytes = (size_t)1 << (plan->vector_bits + kernels->vector_byte_bits),
      .batch_rows = plan->lane_qubits ? 1 : (size_t)1 << kernels->lane_bits,
      .states = 1,
      .seats = seats,
      .workers = workers,
  };
  for (size_t i = 0; i < plan->pass_count; i++) make_room_for(runner, &plan->passes[i]);
  for (size_t i = 0; i < plan->result_count; i++) runner->has_zeros |= plan->results[i].has_zeros;
  if (plan->gradient) make_room_for_gradient(runner, plan->gradient);
  qv_special_create(runner, device->context);
  qv_status status = !qv_cpu_plan_shelves(runner) ? qv_status_out_of_memory()
                     : device->visitor            ? qv_special_foresee(runner)
                                                  : QV_OK;
  if (status == QV_OK)
    *out_runner = runner;
  else
    qv_cpu_destroy_runner(runner);
  return status;
}

void qv_cpu_destroy_runner(void *opaque) {
  qv_cpu_runner *runner = opaque;
  qv_special_destroy(runner);
  release_all(runner);
  free(runner->shelves);
  free(runner->seats);
  free(runner->workers);
  free(runner);
}

/* Whether each thread is better off with a state of its own than with a share of one. */
static bool prefers_own_states(const qv_cpu_runner *runner) {
  return runner->tiles == 1 || runner->state_bytes <= 2 * runner->device->second_cache_bytes;
}

qv_status qv_cpu_limit_memory(void *opaque, uint64_t bytes, qv_executable_info *info) {
  qv_cpu_runner *runner = opaque;
  size_t threads = runner->device->threads, worker = worker_bytes(runner);
  size_t least = seat_bytes(runner, false) + worker;
  if (bytes < least && runner->states > 1)
    return qv_status_create(QV_CODE_OUT_OF_MEMORY,
                            "the derivatives need %zu states of %d qubits, which with their "
                            "coefficients take %s, and the memory limit leaves %s",
                            runner->states, runner->plan->live_qubits,
                            qv_size_format((double)least).text, qv_size_format((double)bytes).text);
  if (bytes < least)
    return qv_status_create(
        QV_CODE_OUT_OF_MEMORY,
        "a state of %d qubits and its coefficients take %s, and the memory limit leaves %s",
        runner->plan->live_qubits, qv_size_format((double)least).text,
        qv_size_format((double)bytes).text);
  release_all(runner);

  /* Threads that share states need several tiles each, to fetch ahead and to even out. */
  enum { TILES_A_THREAD = 8 };
  size_t wanted =
      prefers_own_states(runner)
          ? threads
          : QV_MIN((TILES_A_THREAD * threads + runner->tiles - 1) / runner->tiles, threads);
  size_t start = runner->plan->shared_pass_count ? runner->state_bytes : 0;
  size_t padded = wanted * seat_bytes(runner, true);
  runner->pads_to_huge_pages = padded + threads * worker + start <= bytes &&
                               padded - wanted * seat_bytes(runner, false) <= MAX_PADDING;
  size_t seat = seat_bytes(runner, runner->pads_to_huge_pages);
  runner->max_seats = QV_MIN(wanted, bytes / (seat + worker));
  size_t left = bytes - runner->max_seats * seat;
  runner->max_workers = QV_MIN(QV_MIN(threads, runner->max_seats * runner->tiles), left / worker);
  left -= runner->max_workers * worker;
  runner->may_keep_start = start && start <= left;
  if (runner->may_keep_start) left -= start;
  size_t shelves = runner->max_workers * runner->shelves_bytes;
  runner->may_have_shelves = shelves && shelves <= left;

  info->min_workspace_bytes = least;
  info->workspace_bytes = bytes - left + (runner->may_have_shelves ? shelves : 0);
  info->row_multiple = runner->max_seats * runner->batch_rows;
  return QV_OK;
}

qv_status qv_cpu_reserve(qv_cpu_runner *runner, size_t seats, size_t workers, bool start) {
  for (qv_seat *seat = runner->seats; seat < runner->seats + seats; seat++) {
    if (seat->state) continue;
    size_t bytes = seat_bytes(runner, runner->pads_to_huge_pages);
    bool stays_small = is_padded(runner) && runner->operations < WORTH_PADDING;
    seat->state = acquire(bytes, bytes >= HUGE_PAGE && !stays_small);
    if (!seat->state) return refused(bytes);
    if (runner->states > 1) seat->lambda = seat->state + state_stride(runner);
    if (runner->states > 2) seat->spare = seat->lambda + state_stride(runner);
    seat->values = (double *)(seat->state + runner->states * state_stride(runner));
    seat->sums = (double *)((char *)seat->values + values_bytes(runner));
    seat->parts = (double *)((char *)seat->sums + sums_bytes(runner));
    seat->adjoints = (double *)((char *)seat->parts + runner->parts_bytes);
  }
  for (qv_worker *worker = runner->workers; worker < runner->workers + workers; worker++) {
    if (worker->room) continue;
    worker->slots = worker->room = qv_cpu_acquire(worker_bytes(runner));
    if (!worker->room) return refused(worker_bytes(runner));
    worker->scratch = (double *)(worker->room + slots_bytes(runner));
  }
  for (size_t i = 0; runner->may_have_shelves && i < workers; i++) {
    if (runner->workers[i].shelves) continue;
    char *shelves = qv_cpu_acquire(runner->shelves_bytes);
    if (!shelves) return refused(runner->shelves_bytes);
    runner->workers[i].shelves = memset(shelves, 0, qv_count_passes(runner->plan));
  }
  if (start && !runner->start) runner->start = qv_cpu_acquire(runner->state_bytes);
  return start && !runner->start ? refused(runner->state_bytes) : QV_OK;
}

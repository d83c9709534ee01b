#include "tier/errand.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/thread.h"
#include "cpu/pool.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The order is its errand's first member. */
static bool is_abandoned(const qv_kernel_order *order) {
  return atomic_load(&((qv_errand *)order)->is_abandoned);
}

static qv_status compile(const qv_kernel_order *order, qv_kernel_code *out_code) {
  const qv_errand *errand = (const qv_errand *)order;
  return errand->calls->compile(errand->held, order, out_code);
}

static qv_status supply_without_cache(void *user, const qv_kernel_order *order,
                                      qv_kernel_code *out_code) {
  (void)user;
  return order->may_compile ? compile(order, out_code) : QV_OK;
}

qv_errand *qv_errand_create(const qv_tier *tier, bool may_compile) {
  const qv_tier_calls *calls = tier->calls;
  qv_sink sink = {0};
  calls->write_plan(tier->owner, &sink);
  qv_errand *errand = malloc(sizeof *errand + sink.size);
  void *held = errand && calls->hold ? calls->hold(tier->owner) : NULL;
  if (!errand || (calls->hold && !held)) {
    free(errand);
    return NULL;
  }
  sink = (qv_sink){.data = (uint8_t *)(errand + 1), .capacity = sink.size};
  calls->write_plan(tier->owner, &sink);
  *errand = (qv_errand){
      .order = {sink.data, sink.size, may_compile, is_abandoned, calls->compile ? compile : NULL},
      .source = tier->source,
      .precompiled = may_compile ? (qv_precompiled){0} : tier->precompiled,
      .calls = calls,
      .held = held,
      .process = getpid(),
      .holders = 1};
  if (!errand->source.supply) errand->source.supply = supply_without_cache;
  return errand;
}

static void leave(qv_errand *errand) {
  if (atomic_fetch_sub(&errand->holders, 1) > 1) return;
  if (errand->kernels) errand->calls->unload(errand->held, errand->kernels);
  if (errand->held) errand->calls->release(errand->held);
  qv_status_destroy(errand->status);
  free(errand);
}

static void finish(qv_errand *errand, qv_status status) {
  errand->status = status;
  errand->end = qv_trace_now();
  atomic_store(&errand->is_done, true);
}

void qv_errand_run(qv_errand *errand) {
  qv_kernel_code code = {0};
  errand->start = qv_trace_now();
  qv_precompiled_find(errand->precompiled, errand->order.plan, errand->order.plan_size, &code);
  qv_status status =
      code.bytes ? QV_OK : errand->source.supply(errand->source.user, &errand->order, &code);
  errand->has_compiled = status == QV_OK && code.is_new;
  if (status == QV_OK && code.bytes && !is_abandoned(&errand->order))
    status = errand->calls->load(errand->held, code.bytes, code.size, &errand->kernels);
  free(code.bytes);
  finish(errand, status);
}

static void *run_beside(void *argument) {
  qv_errand *errand = argument;
  qv_pool_borrow_core(qv_available_cores(""));
  qv_errand_run(errand);
  qv_pool_return_core();
  syscall(SYS_futex, &errand->is_done, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
  leave(errand);
  return NULL;
}

void qv_errand_start(qv_errand *errand) {
  pthread_t thread;
  atomic_store(&errand->holders, 2);
  int error = qv_thread_start(&thread, run_beside, errand);
  if (error == 0) {
    pthread_detach(thread);
    return;
  }
  atomic_store(&errand->holders, 1);
  errand->start = qv_trace_now();
  finish(errand, qv_status_create(QV_CODE_UNAVAILABLE,
                                  "cannot start a thread to compile kernels: %s", strerror(error)));
}

bool qv_errand_wait(qv_errand *errand, long milliseconds) {
  struct timespec timeout = {milliseconds / 1000, milliseconds % 1000 * 1000000};
  syscall(SYS_futex, &errand->is_done, FUTEX_WAIT_PRIVATE, false, &timeout, NULL, 0);
  return qv_errand_is_done(errand);
}

bool qv_errand_is_lost(qv_errand *errand) {
  return !qv_errand_is_done(errand) && errand->process != getpid();
}

void qv_errand_abandon(qv_errand *errand) {
  if (!errand) return;
  /* The lost thread may have stopped half-way through any field, so only the memory is freed. */
  if (qv_errand_is_lost(errand)) {
    free(errand);
    return;
  }
  atomic_store(&errand->is_abandoned, true);
  leave(errand);
}

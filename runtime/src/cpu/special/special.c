/* Ties a runner to its tier: writes the plan, maps the code, and hands its kernels to the tiles. */
#include "base/error.h"
#include "cpu/cpu.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* What a load expects and what it has mapped. */
typedef struct mapping {
  size_t sketch_count, size;
} mapping;

static void write_plan(const void *runner, qv_sink *sink) {
  qv_put_portfolio(sink, ((const qv_cpu_runner *)runner)->special.portfolio);
}

static void *hold(void *runner) {
  mapping *held = malloc(sizeof *held);
  if (held) *held = (mapping){((qv_cpu_runner *)runner)->special.portfolio->sketch_count, 0};
  return held;
}

static bool has_all_kernels(const qv_code_directory *code, size_t size, size_t count) {
  if (size < (count + 1) * sizeof(uint32_t) || code->count != count) return false;
  for (size_t i = 0; i < count; i++)
    if (code->offsets[i] >= size) return false;
  return true;
}

static qv_status refused(void) {
  return qv_status_create(QV_CODE_UNAVAILABLE, "the system refuses memory for compiled kernels: %s",
                          strerror(errno));
}

static qv_status load(void *opaque, const void *code, size_t size, void **out_kernels) {
  mapping *held = opaque;
  QV_REQUIRE(has_all_kernels(code, size, held->sketch_count),
             "the kernel source's code is not for this plan");
  void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return refused();
  memcpy(pages, code, size);
  if (mprotect(pages, size, PROT_READ | PROT_EXEC) != 0) {
    qv_status status = refused();
    munmap(pages, size);
    return status;
  }
  held->size = size;
  *out_kernels = pages;
  return QV_OK;
}

static void unload(void *held, void *kernels) { munmap(kernels, ((mapping *)held)->size); }

static const qv_tier_calls calls = {
    .write_plan = write_plan, .hold = hold, .release = free, .load = load, .unload = unload};

void qv_special_create(qv_cpu_runner *runner, qv_context *context) {
  runner->special = (qv_special){.tier = qv_tier_create(context, &calls, runner)};
  /* The portable kernels round as their compiler chose, which no generator can follow. */
  if (!runner->kernels->fuses) qv_tier_destroy(&runner->special.tier);
}

void qv_special_destroy(qv_cpu_runner *runner) {
  qv_tier_destroy(&runner->special.tier);
  qv_portfolio_destroy(runner->special.portfolio);
}

qv_status qv_special_begin_run(qv_cpu_runner *runner, const qv_run *run) {
  qv_special *special = &runner->special;
  if (!qv_tier_is_open(&special->tier)) return QV_OK;
  qv_tier_costs costs = qv_special_costs(runner, run);
  if (!special->portfolio && qv_tier_will_ask(&special->tier, run, costs)) {
    special->portfolio = qv_portfolio_create(runner);
    if (!special->portfolio)
      return special->tier.mode == QV_JIT_ON ? qv_status_out_of_memory() : QV_OK;
    costs = qv_special_costs(runner, run);
  }
  bool is_futile = special->portfolio ? !special->portfolio->sketch_count : !special->saved_cycles;
  if (is_futile) {
    qv_tier_destroy(&special->tier);
    return QV_OK;
  }
  return qv_tier_begin_run(&special->tier, run, costs);
}

void qv_special_choose(const qv_cpu_runner *runner, qv_tile_work *work) {
  work->code = qv_tier_kernels(&runner->special.tier);
  if (!work->code) return;
  work->special = runner->special.portfolio->passes[qv_pass_index(runner->plan, work->pass)];
}

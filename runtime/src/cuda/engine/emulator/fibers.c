#include "cuda/engine/emulator/fibers.h"

#include <stdlib.h>

enum { STACK_BYTES = 32 << 10, WARP = 32 };

#if defined(__x86_64__)
/* swapcontext makes a system call, which would be most of a test's time. */
typedef void *context;
void qv_switch_stacks(context *from, const context *to);
__asm__(".text\n"
        ".globl qv_switch_stacks\n"
        ".hidden qv_switch_stacks\n"
        "qv_switch_stacks:\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov (%rsi), %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret\n");

/* The stack holds six saved registers, the entry, and room for the return address of a call. */
static void make_context(context *out, char *stack, void (*entry)(void)) {
  uintptr_t *top = (uintptr_t *)(stack + STACK_BYTES);
  top[-1] = 0;
  top[-2] = (uintptr_t)entry;
  *out = top - 8;
}
#else
#include <ucontext.h>

typedef ucontext_t context;
static void qv_switch_stacks(context *from, const context *to) { swapcontext(from, to); }

static void make_context(context *out, char *stack, void (*entry)(void)) {
  getcontext(out);
  out->uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
  makecontext(out, entry, 0);
}
#endif

struct qv_fibers {
  uint32_t count, current, ended, waiting_for_warp;
  void (*body)(void);
  char *stacks;
  context caller, contexts[];
};

static _Thread_local qv_fibers *running;

qv_fibers *qv_fibers_create(uint32_t count) {
  qv_fibers *fibers = malloc(sizeof *fibers + count * sizeof(context));
  char *stacks = malloc((size_t)count * STACK_BYTES);
  if (!fibers || !stacks) {
    free(fibers);
    free(stacks);
    return NULL;
  }
  fibers->count = count;
  fibers->stacks = stacks;
  return fibers;
}

void qv_fibers_destroy(qv_fibers *fibers) {
  if (fibers) free(fibers->stacks);
  free(fibers);
}

void qv_fibers_wait(void) {
  qv_switch_stacks(&running->contexts[running->current], &running->caller);
}

void qv_fibers_wait_for_warp(void) {
  running->waiting_for_warp++;
  qv_fibers_wait();
}

/* Up to the block's next barrier. */
static bool run_warp(qv_fibers *fibers, uint32_t first, uint32_t *number, bool backwards) {
  uint32_t lanes = fibers->count - first < WARP ? fibers->count - first : WARP;
  do {
    fibers->waiting_for_warp = 0;
    for (uint32_t i = 0; i < lanes; i++) {
      *number = fibers->current = first + (backwards ? lanes - 1 - i : i);
      qv_switch_stacks(&fibers->caller, &fibers->contexts[fibers->current]);
    }
    backwards = !backwards;
  } while (fibers->waiting_for_warp == lanes);
  return fibers->waiting_for_warp == 0;
}

static void enter(void) {
  running->body();
  running->ended++;
  qv_fibers_wait();
}

bool qv_fibers_run(qv_fibers *fibers, void (*body)(void), uint32_t *number, bool backwards) {
  running = fibers;
  fibers->body = body;
  for (uint32_t i = 0; i < fibers->count; i++)
    make_context(&fibers->contexts[i], fibers->stacks + (size_t)i * STACK_BYTES, enter);
  uint32_t warps = (fibers->count + WARP - 1) / WARP;
  for (fibers->ended = 0; fibers->ended == 0; backwards = !backwards)
    for (uint32_t i = 0; i < warps; i++)
      if (!run_warp(fibers, (backwards ? warps - 1 - i : i) * WARP, number, backwards))
        return false;
  return fibers->ended == fibers->count;
}

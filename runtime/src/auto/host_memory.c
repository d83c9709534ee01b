/* Knows the host's own memory by its address, where asking the system takes a third of a
 * microsecond. */
#include "auto/auto.h"

#include <link.h>
#include <pthread.h>
#include <unistd.h>

typedef struct range {
  uintptr_t first, end;
} range;

static range program;
static uintptr_t first_break;

static bool holds(range within, uintptr_t address) {
  return address >= within.first && address < within.end;
}

/* The main program comes first. Its last segment that can be written holds the variables. */
static int note_program(struct dl_phdr_info *object, size_t size, void *user) {
  (void)size, (void)user;
  for (size_t i = 0; i < object->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
    uintptr_t first = object->dlpi_addr + segment->p_vaddr;
    if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
      program = (range){first, first + segment->p_memsz};
  }
  return 1;
}

/* Before the program allocates, since nothing tells later where the heap began. */
__attribute__((constructor)) static void note_fixed_ranges(void) {
  dl_iterate_phdr(note_program, NULL);
  first_break = (uintptr_t)sbrk(0);
}

/* Empty if the system does not say. */
static range find_stack(void) {
  pthread_attr_t attributes;
  void *first = NULL;
  size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return (range){0};
  if (pthread_attr_getstack(&attributes, &first, &size) != 0) size = 0;
  pthread_attr_destroy(&attributes);
  return (range){(uintptr_t)first, (uintptr_t)first + size};
}

/* Only the callers' frames count, as the room below them may never have been mapped. Finding a
 * stack takes as long as hundreds of system calls, so a thread first makes as many. */
static bool is_in_callers_frames(uintptr_t address) {
  enum { PATIENCE = 256 };
  static _Thread_local range stack;
  static _Thread_local unsigned questions;
  uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
  if (address < frame) return false;
  questions += questions <= PATIENCE;
  if (questions == PATIENCE) stack = find_stack();
  return holds(stack, frame) && holds(stack, address);
}

bool qv_is_plainly_on_host(const void *data) {
  uintptr_t address = (uintptr_t)data;
  if (holds(program, address) || is_in_callers_frames(address)) return true;
  uintptr_t last_break = first_break ? (uintptr_t)sbrk(0) : 0;
  return last_break != UINTPTR_MAX && holds((range){first_break, last_break}, address);
}

/* Embeds the fatbin, whose path the build defines. */
#include "cuda/engine/engine.h"

__asm__(".pushsection .rodata\n"
        ".balign 64\n"
        "qv_fatbin_bytes:\n"
        ".incbin \"" QV_FATBIN "\"\n"
        ".popsection\n");

const void *qv_engine_fatbin(void) {
  extern const char qv_fatbin_bytes[] __attribute__((visibility("hidden")));
  return qv_fatbin_bytes;
}

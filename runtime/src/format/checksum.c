/* The runtime links only the C library, which has no checksum. */
#include "format/bytes.h"

#define REFLECTED_POLYNOMIAL UINT32_C(0xedb88320)

uint32_t qv_checksum(const uint8_t *bytes, size_t size) {
  /* The remainder is linear in its byte, so the table follows from the eight powers of two. */
  uint32_t table[256] = {0}, remainder = 1;
  for (size_t bit = 128; bit; bit /= 2) {
    remainder = (remainder >> 1) ^ (remainder & 1 ? REFLECTED_POLYNOMIAL : 0);
    for (size_t high = 0; high < 256; high += 2 * bit) table[high + bit] = table[high] ^ remainder;
  }
  uint32_t sum = UINT32_MAX;
  for (size_t i = 0; i < size; i++) sum = (sum >> 8) ^ table[(sum ^ bytes[i]) & 0xff];
  return ~sum;
}

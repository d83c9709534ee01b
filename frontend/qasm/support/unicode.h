/* Encodings, and the classes of characters beyond ASCII. */
#ifndef QV_QASM_UNICODE_H
#define QV_QASM_UNICODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct qv_qasm_encoding {
  size_t unit_bytes; /* 1, 2 or 4: UTF-8, UTF-16 or UTF-32 */
  bool big_endian;
} qv_qasm_encoding;

qv_qasm_encoding qv_qasm_detect_encoding(const char *text, size_t length);

/* UTF-16 or UTF-32 to UTF-8. Writes at most 2 * length bytes, and returns their number. */
size_t qv_qasm_transcode(qv_qasm_encoding encoding, const char *text, size_t length,
                         char *out_utf8);

/* The length of the UTF-8 sequence at `text`, or 0 if it is malformed. */
size_t qv_qasm_decode_utf8(const char *text, const char *end, uint32_t *out_code);

bool qv_qasm_is_wide_space(uint32_t code);
/* All but the blocks of punctuation and symbols: wider than OpenQASM's letters, and needs no table.
 */
bool qv_qasm_is_wide_letter(uint32_t code);
/* The ASCII character that a word processor replaces with `code`, or 0. */
char qv_qasm_ascii_lookalike(uint32_t code);

#endif

#include "support/unicode.h"

#include <string.h>

enum { REPLACEMENT_CHARACTER = 0xFFFD, LAST_CODE = 0x10FFFF };

static bool within(uint32_t code, uint32_t first, uint32_t last) {
  return code >= first && code <= last;
}

/* Without a byte order mark, the first character tells: it is ASCII, padded with zeros. */
qv_qasm_encoding qv_qasm_detect_encoding(const char *text, size_t length) {
  if (length < 4) return (qv_qasm_encoding){1, false};
  if (!text[2] && !text[3] && (!text[1] || memcmp(text, "\xFF\xFE", 2) == 0))
    return (qv_qasm_encoding){4, false};
  if (!text[0] && !text[1]) return (qv_qasm_encoding){4, true};
  if (!text[1] || memcmp(text, "\xFF\xFE", 2) == 0) return (qv_qasm_encoding){2, false};
  if (!text[0] || memcmp(text, "\xFE\xFF", 2) == 0) return (qv_qasm_encoding){2, true};
  return (qv_qasm_encoding){1, false};
}

static uint32_t read_unit(qv_qasm_encoding encoding, const char *text) {
  uint32_t code = 0;
  for (size_t i = 0; i < encoding.unit_bytes; i++)
    code = code << 8 | (unsigned char)text[encoding.big_endian ? i : encoding.unit_bytes - 1 - i];
  return code;
}

static size_t encode_utf8(uint32_t code, char *out) {
  static const unsigned char lead[] = {0, 0, 0xC0, 0xE0, 0xF0};
  size_t length = 1U + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  for (size_t i = length - 1; i > 0; i--, code >>= 6) out[i] = (char)(0x80 | (code & 0x3F));
  out[0] = (char)(lead[length] | code);
  return length;
}

size_t qv_qasm_transcode(qv_qasm_encoding encoding, const char *text, size_t length,
                         char *out_utf8) {
  size_t written = 0;
  for (size_t at = 0; at + encoding.unit_bytes <= length; at += encoding.unit_bytes) {
    uint32_t code = read_unit(encoding, text + at);
    if (encoding.unit_bytes == 2 && within(code, 0xD800, 0xDBFF) && at + 4 <= length) {
      uint32_t low = read_unit(encoding, text + at + 2);
      if (within(low, 0xDC00, 0xDFFF)) {
        code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
        at += 2;
      }
    }
    if (within(code, 0xD800, 0xDFFF) || code > LAST_CODE) code = REPLACEMENT_CHARACTER;
    written += encode_utf8(code, out_utf8 + written);
  }
  return written;
}

size_t qv_qasm_decode_utf8(const char *text, const char *end, uint32_t *out_code) {
  static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  uint32_t code = (unsigned char)text[0];
  *out_code = code;
  if (code < 0x80) return 1;
  size_t length = 2U + (code >= 0xE0) + (code >= 0xF0);
  if (code < 0xC0 || code > 0xF4 || length > (size_t)(end - text)) return 0;
  code &= 0x7FU >> length;
  for (size_t i = 1; i < length; i++) {
    if ((text[i] & 0xC0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3FU);
  }
  if (code < least[length] || code > LAST_CODE || within(code, 0xD800, 0xDFFF)) return 0;
  *out_code = code;
  return length;
}

bool qv_qasm_is_wide_space(uint32_t code) {
  return code == 0xA0 || within(code, 0x2000, 0x200F) || code == 0x202F || code == 0x205F ||
         code == 0x2060 || code == 0x3000 || code == 0xFEFF;
}

bool qv_qasm_is_wide_letter(uint32_t code) {
  if (code < 0xC0) return code == 0xAA || code == 0xB5 || code == 0xBA;
  return code != 0xD7 && code != 0xF7 && code != 0x37E && !within(code, 0x2000, 0x207F) &&
         !within(code, 0x2190, 0x2BFF) && !within(code, 0x3000, 0x3004) &&
         !within(code, 0xFEFF, 0xFF20) && code < 0x40000 && code != REPLACEMENT_CHARACTER;
}

char qv_qasm_ascii_lookalike(uint32_t code) {
  if (within(code, 0x2010, 0x2015) || code == 0x2212) return '-';
  if (within(code, 0x2018, 0x201F)) return '"';
  if (code == 0xD7 || code == 0xB7 || code == 0x2217 || code == 0x22C5) return '*';
  if (code == 0xF7 || code == 0x2044 || code == 0x2215) return '/';
  if (code == 0x37E) return ';';
  if (within(code, 0xFF01, 0xFF20)) return (char)(code - 0xFF00 + ' ');
  return 0;
}

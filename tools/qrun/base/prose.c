#include "base/prose.h"

#include "base/decimal.h"
#include "base/heap.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

enum { MAX_LISTED_ITEMS = 8, MAX_EXCERPT_BYTES = 80 };

void qv_prose_add_va(qv_prose *prose, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  int length = vsnprintf(NULL, 0, format, again);
  va_end(again);
  size_t added = length > 0 ? (size_t)length : 0;
  prose->text = qv_heap_reserve(prose->text, &prose->capacity, prose->length + added + 1, 1);
  (void)vsnprintf(prose->text + prose->length, added + 1, format, arguments);
  prose->length += added;
}

void qv_prose_add(qv_prose *prose, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  qv_prose_add_va(prose, format, arguments);
  va_end(arguments);
}

void qv_prose_add_item(qv_prose *prose, size_t index, size_t count, const char *item) {
  if (index == 0) {
    qv_prose_add(prose, "%s", item);
  } else if (index + 1 == count) {
    qv_prose_add(prose, " and %s", item);
  } else if (count <= MAX_LISTED_ITEMS || index < MAX_LISTED_ITEMS / 2) {
    qv_prose_add(prose, ", %s", item);
  } else if (index == MAX_LISTED_ITEMS / 2) {
    qv_prose_add(prose, ", ...");
  }
}

void qv_prose_add_plain(qv_prose *prose, const char *text) {
  size_t start = prose->length;
  qv_prose_add(prose, "%s", "");
  for (bool is_after_blank = false; *text;) {
    int32_t code = 0;
    ptrdiff_t size = utf8proc_iterate((const uint8_t *)text, -1, &code);
    bool is_valid = size > 0 && (code | 1) != 0xffff; /* XML has no place for these two */
    bool is_blank = is_valid && (code == ' ' || utf8proc_category(code) == UTF8PROC_CATEGORY_CC);
    if (!is_blank)
      qv_prose_add(prose, "%s%.*s", is_after_blank && prose->length > start ? " " : "",
                   is_valid ? (int)size : 1, is_valid ? text : "?");
    is_after_blank = is_blank;
    text += size > 0 ? size : 1;
  }
}

qv_phrase qv_phrase_excerpt(const char *text, size_t length) {
  qv_phrase phrase = {{0}};
  size_t used = 0;
  size_t at = 0;
  while (at < length && used < MAX_EXCERPT_BYTES) {
    int32_t code = 0;
    ptrdiff_t size = utf8proc_iterate((const uint8_t *)text + at, (ptrdiff_t)(length - at), &code);
    if (size < 0 || utf8proc_category(code) == UTF8PROC_CATEGORY_CC) {
      used += (size_t)snprintf(phrase.text + used, 5, "\\x%02x", (uint8_t)text[at++]);
    } else {
      memcpy(phrase.text + used, text + at, (size_t)size);
      used += (size_t)size;
      at += (size_t)size;
    }
  }
  if (at < length) memcpy(phrase.text + used, "...", sizeof "...");
  return phrase;
}

qv_phrase qv_phrase_text(const char *text) { return qv_phrase_excerpt(text, strlen(text)); }

qv_phrase qv_phrase_number(double value) {
  qv_phrase phrase = {{0}};
  qv_decimal_write(phrase.text, value);
  return phrase;
}

qv_phrase qv_phrase_bytes(double bytes) {
  static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++) bytes /= 1024;
  qv_phrase phrase;
  (void)snprintf(phrase.text, sizeof phrase.text, "%.4g %s", bytes, units[unit]);
  return phrase;
}

qv_phrase qv_phrase_count(uint64_t count, const char *noun) {
  qv_phrase phrase;
  (void)snprintf(phrase.text, sizeof phrase.text, "%" PRIu64 " %s%s", count, noun,
                 count == 1 ? "" : "s");
  return phrase;
}

qv_phrase qv_phrase_row(uint64_t index) {
  qv_phrase phrase;
  (void)snprintf(phrase.text, sizeof phrase.text, "row %" PRIu64 " (index %" PRIu64 ")", index + 1,
                 index);
  return phrase;
}

qv_phrase qv_phrase_short(const char *text, size_t width) {
  if (qv_prose_width(text) <= width) return qv_phrase_text(text);
  size_t length = 0;
  for (size_t used = strlen("..."); used < width && text[length] && length + 8 < MAX_EXCERPT_BYTES;
       used++)
    do length++;
    while ((text[length] & 0xc0) == 0x80);
  qv_phrase phrase;
  (void)snprintf(phrase.text, sizeof phrase.text, "%.*s...", (int)length, text);
  return phrase;
}

size_t qv_prose_width(const char *text) {
  size_t width = 0;
  while (*text) {
    int32_t code = 0;
    ptrdiff_t size = utf8proc_iterate((const uint8_t *)text, -1, &code);
    width += size < 0 ? 1 : (size_t)utf8proc_charwidth(code);
    text += size < 0 ? 1 : size;
  }
  return width;
}

void qv_prose_add_ascii_json(qv_prose *prose, const char *text) {
  qv_prose_add(prose, "\"");
  for (const unsigned char *c = (const unsigned char *)text; *c; c++)
    qv_prose_add(prose, *c < ' ' || *c > '~' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
  qv_prose_add(prose, "\"");
}

/* Prints an array for people. The recursion is as deep as the array's rank. */
#include "call/array_text.h"
#include "call/element.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_UNABRIDGED = 1000, EDGE_ITEMS = 3, LINE_WIDTH = 80, DIGITS = 8, HALF_DIGITS = 4 };

typedef struct printer {
  const qv_view *array;
  qv_npy_type type;
  bool is_abridged;
  qv_prose *text; /* NULL while the items are only measured */
  size_t width;   /* of the widest item */
  size_t column;
} printer;

static qv_phrase item_text(const printer *p, int64_t index) {
  qv_number number =
      qv_element_read(p->type, (char *)p->array->data + (size_t)index * p->type.size);
  /* The sign of a NaN means nothing. */
  if (isnan(number.real)) number.real = NAN;
  size_t part = p->type.kind == 'c' ? p->type.size / 2 : p->type.size;
  int digits = part == sizeof(float) ? DIGITS - 1 : DIGITS;
  if (part < sizeof(float)) digits = HALF_DIGITS;
  qv_phrase item = {{0}};
  if (p->type.kind == 'b') {
    (void)snprintf(item.text, sizeof item.text, "%s", number.real != 0 ? "True" : "False");
  } else if (p->type.kind == 'c') {
    (void)snprintf(item.text, sizeof item.text, "%.*Lg%+.*Lgj", digits, number.real, digits,
                   number.imaginary);
  } else if (p->type.kind == 'f') {
    (void)snprintf(item.text, sizeof item.text, "%.*Lg", digits, number.real);
  } else {
    qv_element_write_text(item.text, p->type.kind, number.real);
  }
  return item;
}

static void put(printer *p, const char *word, size_t width) {
  if (!p->text) return;
  size_t before = p->text->length;
  qv_prose_add(p->text, "%*s", (int)width, word);
  p->column += p->text->length - before;
}

/* What stands between two neighbours along `axis`: a space, a new line, or an empty line too. */
static void separate(printer *p, size_t axis) {
  size_t rank = p->array->rank;
  if (axis + 1 == rank && p->column + 1 + p->width + rank <= LINE_WIDTH) {
    put(p, " ", 0);
    return;
  }
  put(p, axis + 2 < rank ? "\n\n" : "\n", 0);
  p->column = 0;
  put(p, "", axis + 1);
}

static void print_from(printer *p, size_t axis, int64_t first) { /* NOLINT(misc-no-recursion) */
  if (axis == p->array->rank) {
    qv_phrase item = item_text(p, first);
    if (strlen(item.text) > p->width) p->width = strlen(item.text);
    put(p, item.text, p->width);
    return;
  }
  int64_t extent = p->array->shape[axis];
  put(p, "[", 0);
  for (int64_t i = 0; i < extent; i++) {
    if (i > 0) separate(p, axis);
    if (p->is_abridged && i == EDGE_ITEMS && extent - i > EDGE_ITEMS) {
      put(p, "...", 0);
      i = extent - EDGE_ITEMS - 1;
    } else {
      print_from(p, axis + 1, first + i * p->array->strides[axis]);
    }
  }
  put(p, "]", 0);
}

void qv_array_print(qv_prose *text, const qv_view *array) {
  size_t count = qv_element_count(array);
  if (count == 0) {
    qv_prose_add(text, "[]\n");
    return;
  }
  printer p = {.array = array,
               .type = qv_element_type(array->dtype),
               .is_abridged = count > MOST_UNABRIDGED};
  print_from(&p, 0, 0);
  p.text = text;
  print_from(&p, 0, 0);
  qv_prose_add(text, "\n");
}

#include "call/argument.h"

#include "base/descriptor.h"
#include "call/element.h"
#include "call/literal.h"
#include "call/signature.h"
#include "input/npy_header.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A smaller file is read, which is as fast and leaves it free to change. */
enum { MIN_MAPPED_BYTES = 256 << 10 };

typedef struct loader {
  const char *name; /* the file's, or NULL for a number */
  const qv_function_info *function;
  size_t index;
  const qv_array_type *type;
  qv_diagnostic_sink sink;
  qv_view *view;
  qv_storage *storage;
} loader;

/* Says what the argument should be, and then what is wrong. */
__attribute__((format(printf, 2, 3))) static bool fail(const loader *l, const char *format, ...) {
  qv_prose cause = {0};
  va_list arguments;
  va_start(arguments, format);
  qv_prose_add_va(&cause, format, arguments);
  va_end(arguments);
  qv_say(l->sink, QV_SEVERITY_ERROR, qv_spot_file(l->name), "argument %zu of '%s' is %s, but %s",
         l->index + 1, qv_phrase_text(l->function->name).text, qv_phrase_type(l->type).text,
         cause.text);
  free(cause.text);
  return false;
}

static bool allocate(const loader *l, qv_storage *storage, size_t bytes) {
  return qv_storage_allocate(storage, bytes) ||
         fail(l, "there is no memory for its %s", qv_phrase_bytes((double)bytes).text);
}

static bool is_finite(qv_number number) {
  return isfinite(number.real) && isfinite(number.imaginary);
}

static bool load_number(const loader *l, const char *word, qv_number number) {
  if (l->type->rank > 0)
    return fail(l, "--arg %s is a scalar; save an array with numpy.save",
                qv_phrase_text(word).text);
  qv_npy_type type = qv_element_type(l->type->dtype);
  if (!allocate(l, l->storage, type.size)) return false;
  l->view->data = l->storage->bytes;
  if (qv_element_write(type, number, l->view->data)) return true;
  /* Decimals are rounded whatever the float, so a narrow one need only stay in range. */
  bool is_rounded = type.kind == 'c' || (type.kind == 'f' && number.imaginary == 0);
  return (is_rounded && is_finite(qv_element_read(type, l->view->data))) ||
         fail(l, "--arg %s is no such number", qv_phrase_text(word).text);
}

/* Each kind holds the values of those before it. */
static int breadth(char kind) {
  return kind == 'u' ? 1 : (int)(strcspn("bifc", (char[]){kind, 0}));
}

static bool check_type(const loader *l, const qv_npy_header *header) {
  if (header->has_fields) return fail(l, "the array has named fields");
  if (!qv_element_is_number(header->dtype))
    return fail(l, "the array holds %s (dtype '%s')", qv_npy_header_describe_kind(header),
                qv_phrase_text(header->descr).text);
  if (header->rank > QV_VIEW_MAX_RANK) return fail(l, "the array has %zu dimensions", header->rank);
  qv_view *view = l->view;
  bool fits = header->rank == l->type->rank;
  view->rank = header->rank;
  for (size_t i = 0; i < header->rank; i++) {
    view->shape[i] = (int64_t)header->shape[i];
    fits = fits && (l->type->shape[i] < 0 || l->type->shape[i] == view->shape[i]);
  }
  qv_phrase found =
      qv_phrase_array(qv_element_type_name(header->dtype).text, view->rank, view->shape);
  if (!fits) return fail(l, "the file holds %s", found.text);
  if (breadth(header->dtype.kind) > breadth(qv_element_type(view->dtype).kind))
    return fail(l, "the file holds %s; convert it with array.astype('%s')", found.text,
                qv_dtype_name(view->dtype));
  return true;
}

static bool fail_on_element(const loader *l, qv_npy_type found, const int64_t *at,
                            qv_number number) {
  char value[QV_ELEMENT_MAX_TEXT];
  *qv_element_write_number(value, found.kind, number) = '\0';
  return fail(l,
              "the file holds %s, and %s%s, %s, would change; convert it with array.astype('%s')",
              qv_element_type_name(found).text, l->view->rank ? "element " : "its value",
              qv_phrase_array("", l->view->rank, at).text, value, qv_dtype_name(l->view->dtype));
}

/* Takes the elements in the file's order, and puts each in its row-major place. */
static bool convert(const loader *l, const qv_npy_header *header, const char *raw) {
  const qv_view *view = l->view;
  qv_npy_type from = header->dtype, to = qv_element_type(view->dtype);
  bool is_same = from.kind == to.kind && from.size == to.size && !from.swapped && to.kind != 'b';
  int64_t at[QV_VIEW_MAX_RANK] = {0}, place = 0;
  for (size_t left = qv_element_count(view); left > 0; left--, raw += from.size) {
    char *out = (char *)view->data + (size_t)place * to.size;
    if (is_same) {
      memcpy(out, raw, to.size);
    } else if (!qv_element_write(to, qv_element_read(from, raw), out)) {
      return fail_on_element(l, from, at, qv_element_read(from, raw));
    }
    for (size_t i = 0; i < view->rank; i++) {
      size_t axis = header->fortran_order ? i : view->rank - 1 - i;
      place += view->strides[axis];
      if (++at[axis] < view->shape[axis]) break;
      place -= view->strides[axis] * at[axis];
      at[axis] = 0;
    }
  }
  return true;
}

static bool fail_to_read(const loader *l) {
  return QV_SAY_ERROR(l->sink, qv_spot_file(l->name), "cannot read argument %zu: %s", l->index + 1,
                      strerror(errno));
}

/* Brings the file's elements into `storage`, and returns the first. */
static char *fetch(const loader *l, qv_spool *bytes, const qv_npy_header *header,
                   qv_storage *storage) {
  size_t size = qv_element_count(l->view) * header->dtype.size;
  bool is_mappable = size >= MIN_MAPPED_BYTES && header->offset % header->dtype.size == 0;
  void *mapping = is_mappable ? qv_spool_map(bytes) : NULL;
  if (mapping) {
    *storage = qv_storage_adopt_mapping(mapping, qv_spool_size(bytes));
    return storage->bytes + header->offset;
  }
  if (!allocate(l, storage, size)) return NULL;
  return qv_spool_read(bytes, header->offset, storage->bytes, size) || fail_to_read(l)
             ? storage->bytes
             : NULL;
}

/* A file's bool may be any byte, and a function's must be 0 or 1. */
static bool is_usable_as_it_is(const qv_npy_header *header, qv_npy_type type) {
  return header->dtype.kind == type.kind && header->dtype.size == type.size && type.kind != 'b' &&
         !header->dtype.swapped && (!header->fortran_order || header->rank < 2);
}

static bool load_array(const loader *l, qv_spool *bytes) {
  qv_npy_header header;
  size_t size;
  if (!qv_npy_header_read(bytes, l->name, l->sink, &header) || !check_type(l, &header) ||
      !qv_npy_header_check_size(&header, bytes, l->name, l->sink))
    return false;
  if (!qv_view_make_dense(l->view, &size)) return fail(l, "the array's extents are too large");
  if (is_usable_as_it_is(&header, qv_element_type(l->view->dtype))) {
    l->view->data = fetch(l, bytes, &header, l->storage);
    return l->view->data != NULL;
  }
  qv_storage source = {0};
  const char *raw = fetch(l, bytes, &header, &source);
  bool ok = raw && allocate(l, l->storage, size);
  l->view->data = l->storage->bytes;
  ok = ok && convert(l, &header, raw);
  qv_storage_release(&source);
  return ok;
}

static bool open_array(const loader *l, int *fd, qv_spool *out_bytes) {
  char start[sizeof QV_NPY_MAGIC] = {0};
  size_t size = 0;
  if (*fd < 0 || !qv_descriptor_read(*fd, start, sizeof start - 1, &size)) return fail_to_read(l);
  if (size == 0) return fail(l, "the file is empty");
  if (strncmp(start, "PK", 2) == 0)
    return fail(l, "this is a zip archive, such as .npz; save each array with numpy.save");
  if (strcmp(start, QV_NPY_MAGIC) != 0)
    return fail(l, "this is not a .npy file; write it with numpy.save");
  qv_spool_fault fault = qv_spool_take(out_bytes, fd, start, size);
  if (fault != QV_SPOOL_CANNOT_KEEP) return fault == QV_SPOOL_OK || fail_to_read(l);
  const char *cause = strerror(errno);
  return fail(l, "it cannot be kept in %s: %s; set TMPDIR to a folder with room", qv_spool_folder(),
              cause);
}

bool qv_argument_load(const char *word, const qv_function_info *function, size_t index,
                      qv_diagnostic_sink sink, qv_view *out_view, qv_storage *out_storage) {
  loader l = {NULL, function, index, &function->arguments[index], sink, out_view, out_storage};
  *out_view = (qv_view){.dtype = l.type->dtype};
  *out_storage = (qv_storage){0};
  qv_number number;
  if (qv_literal_read(word, &number)) return load_number(&l, word, number);
  l.name = qv_input_file_name(word);
  int fd = qv_input_file_open(word);
  qv_spool bytes = {0};
  bool ok = open_array(&l, &fd, &bytes) && load_array(&l, &bytes);
  qv_spool_destroy(&bytes);
  if (fd >= 0) close(fd);
  return ok;
}

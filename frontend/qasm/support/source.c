#include "support/source.h"

#include "support/report.h"
#include "support/unicode.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static void decode(qv_qasm_unit *unit, qv_qasm_source *source) {
  qv_qasm_encoding encoding = qv_qasm_detect_encoding(source->text, source->length);
  if (encoding.unit_bytes > 1) {
    char *utf8 = qv_qasm_allocate(unit, &unit->lasting, source->length, 2);
    source->length = qv_qasm_transcode(encoding, source->text, source->length, utf8);
    source->text = utf8;
  }
  if (source->length >= 3 && memcmp(source->text, "\xEF\xBB\xBF", 3) == 0) {
    source->text += 3;
    source->length -= 3;
  }
}

static qv_qasm_source *add_source(qv_qasm_unit *unit, const char *path, const char *text,
                                  size_t length, const struct stat *file) {
  qv_qasm_source *source = qv_qasm_allocate(unit, &unit->lasting, 1, sizeof *source);
  *source = (qv_qasm_source){
      .path = path, .text = text, .length = length, .index = (uint32_t)unit->sources.count};
  if (file) {
    source->is_file = true;
    source->device = file->st_dev;
    source->inode = file->st_ino;
  }
  *QV_QASM_EXTEND(unit, unit->sources, 1) = source;
  if (length > QV_QASM_MAX_FILE_BYTES)
    qv_qasm_fail(unit, (qv_qasm_place){source->index, 0, 0},
                 "the file is larger than the limit of %d bytes", QV_QASM_MAX_FILE_BYTES);
  decode(unit, source);
  unit->steps_left += QV_QASM_STEPS_PER_BYTE * (int64_t)source->length;
  return source;
}

qv_qasm_source *qv_qasm_source_from_text(qv_qasm_unit *unit, const char *path, const char *text,
                                         size_t length) {
  struct stat file;
  return add_source(unit, path, text ? text : "", length, stat(path, &file) == 0 ? &file : NULL);
}

static const char *path_beside(qv_qasm_unit *unit, const char *sibling, const char *name) {
  const char *slash = strrchr(sibling, '/');
  int folder = name[0] == '/' || !slash ? 0 : (int)(slash - sibling + 1);
  size_t size = (size_t)folder + strlen(name) + 1;
  char *path = qv_qasm_allocate(unit, &unit->scratch, size, 1);
  (void)snprintf(path, size, "%.*s%s", folder, sibling, name);
  return path;
}

static _Noreturn void fail_to_read(qv_qasm_unit *unit, const char *path, qv_qasm_place place,
                                   const char *why) {
  qv_qasm_fail(unit, place, "cannot include '%s': %s", path, why);
}

static void check_room(qv_qasm_unit *unit, const char *path, qv_qasm_place place) {
  if (unit->sources.count + unit->aliases.count >= QV_QASM_MAX_FILES)
    fail_to_read(unit, path, place,
                 qv_qasm_format(unit, "a program may have %d files", QV_QASM_MAX_FILES));
}

static qv_qasm_source *include_again(qv_qasm_unit *unit, qv_qasm_source *known, const char *path,
                                     qv_qasm_place place) {
  if (known->is_open) fail_to_read(unit, path, place, "the includes form a cycle");
  /* Files that include each other twice over multiply as calls do; the constant is for stat. */
  qv_qasm_spend(unit, 500 + known->index + unit->aliases.count + known->length);
  if (strcmp(known->path, path) == 0) return known;
  for (size_t i = 0; i < unit->aliases.count; i++)
    if (strcmp(unit->aliases.items[i].path, path) == 0) return known;
  check_room(unit, path, place);
  qv_qasm_alias alias = {qv_qasm_format(unit, "%s", path), known};
  *QV_QASM_EXTEND(unit, unit->aliases, 1) = alias;
  return known;
}

/* The caller's own copy of the file, or NULL. */
static qv_qasm_source *find_copy(qv_qasm_unit *unit, const char *path, qv_qasm_place place) {
  if (!unit->includes.find) return NULL;
  qv_included_file copy = unit->includes.find(unit->includes.user, path);
  if (!copy.text) return NULL;
  for (size_t i = 0; i < unit->sources.count; i++)
    if (strcmp(unit->sources.items[i]->path, copy.path) == 0)
      return include_again(unit, unit->sources.items[i], path, place);
  check_room(unit, path, place);
  return add_source(unit, qv_qasm_format(unit, "%s", copy.path), copy.text, copy.length, NULL);
}

static qv_qasm_source *read_source(qv_qasm_unit *unit, const char *path, const struct stat *file,
                                   qv_qasm_place place) {
  check_room(unit, path, place);
  if (file->st_size > QV_QASM_MAX_FILE_BYTES)
    fail_to_read(
        unit, path, place,
        qv_qasm_format(unit, "it is larger than the limit of %d bytes", QV_QASM_MAX_FILE_BYTES));
  char *text = qv_qasm_allocate(unit, &unit->lasting, (size_t)file->st_size, 1);
  FILE *stream = fopen(path, "rbe");
  if (!stream) fail_to_read(unit, path, place, strerror(errno));
  size_t length = fread(text, 1, (size_t)file->st_size, stream);
  bool failed = ferror(stream);
  (void)fclose(stream);
  if (failed) fail_to_read(unit, path, place, "reading it failed");
  return add_source(unit, qv_qasm_format(unit, "%s", path), text, length, file);
}

qv_qasm_source *qv_qasm_source_from_include(qv_qasm_unit *unit, const char *name,
                                            qv_qasm_place place) {
  const char *path = path_beside(unit, unit->sources.items[place.source]->path, name);
  qv_qasm_source *copy = find_copy(unit, path, place);
  if (copy) return copy;
  struct stat file;
  if (stat(path, &file) != 0)
    fail_to_read(unit, path, place,
                 errno == ENOENT
                     ? "there is no such file; includes are sought beside the file that names "
                       "them, and \"stdgates.inc\" and \"qelib1.inc\" are built in"
                     : strerror(errno));
  if (S_ISDIR(file.st_mode)) fail_to_read(unit, path, place, "it is a directory");
  /* A pipe or a device could block, or never end. */
  if (!S_ISREG(file.st_mode)) fail_to_read(unit, path, place, "it is not a regular file");
  for (size_t i = 0; i < unit->sources.count; i++) {
    qv_qasm_source *known = unit->sources.items[i];
    if (known->is_file && known->device == file.st_dev && known->inode == file.st_ino)
      return include_again(unit, known, path, place);
  }
  return read_source(unit, path, &file, place);
}

static void note(qv_includes includes, const char *path, const qv_qasm_source *source) {
  if (includes.note && source->is_file)
    includes.note(includes.user, path,
                  (qv_included_file){source->path, source->text, source->length});
}

void qv_qasm_note_includes(const qv_qasm_unit *unit) {
  for (size_t i = 1; i < unit->sources.count; i++)
    note(unit->includes, unit->sources.items[i]->path, unit->sources.items[i]);
  for (size_t i = 0; i < unit->aliases.count; i++)
    note(unit->includes, unit->aliases.items[i].path, unit->aliases.items[i].source);
}

const char *qv_qasm_source_line(const qv_qasm_source *source, uint32_t line, size_t *out_length) {
  const char *start = source->text;
  const char *end = start + source->length;
  for (;;) {
    const char *stop = start;
    while (stop < end && *stop != '\n' && *stop != '\r') stop++;
    if (--line == 0 || stop == end) {
      *out_length = (size_t)(stop - start);
      return start;
    }
    start = stop + (stop[0] == '\r' && stop + 1 < end && stop[1] == '\n' ? 2 : 1);
  }
}

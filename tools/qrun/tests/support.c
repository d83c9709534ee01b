#include "tests/support.h"

#include "base/descriptor.h"
#include "base/heap.h"
#include "input/grid.h"

#include <check.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_INPUTS = 8, MAX_SOURCES = 4 };

static void record(void *user, const qv_diagnostic *diagnostic) {
  static const char *const severities[] = {"error", "warning", "note"};
  qv_prose_add(user, "%u:%u: %s: %s\n", diagnostic->location.line, diagnostic->location.column,
               severities[diagnostic->severity], diagnostic->message);
}

qv_diagnostic_sink recording_sink(qv_prose *said) {
  qv_prose_add(said, "%s", "");
  return (qv_diagnostic_sink){record, said};
}

int memory_file(const void *bytes, size_t size, qv_phrase *out_path) {
  int fd = memfd_create("table", 0);
  ck_assert(fd >= 0 && qv_descriptor_write(fd, bytes, size));
  (void)snprintf(out_path->text, sizeof out_path->text, "/proc/self/fd/%d", fd);
  return fd;
}

static qv_input_type type_of(const char *name) {
  if (strcmp(name, "n") == 0) return QV_INPUT_INT;
  if (strcmp(name, "u") == 0) return QV_INPUT_UINT;
  return strcmp(name, "on") == 0 ? QV_INPUT_BOOL : QV_INPUT_FLOAT;
}

static void parse_flag(const char *flag, qv_source_flag *out_flag) {
  const char *value = flag + strcspn(flag, " ") + 1;
  bool is_set = strncmp(flag, "--set", strlen("--set")) == 0;
  ck_assert_ptr_null((is_set ? qv_flag_parse_set : qv_flag_parse_sweep)(value, out_flag));
}

static void collect_rows(qv_grid *grid, size_t chunk_rows, loaded *result) {
  size_t width = grid->inputs->count;
  result->rows = grid->rows;
  result->values = qv_heap_zeroed(grid->rows * width, sizeof(double));
  for (uint64_t first = 0; first < grid->rows; first += chunk_rows) {
    size_t count = grid->rows - first < chunk_rows ? grid->rows - first : chunk_rows;
    ck_assert(qv_grid_fill(grid, first, count, result->values + first * width));
  }
  qv_prose text = {0};
  qv_prose_add(&text, "%s", "");
  for (size_t i = 0; i < grid->rows * width && i < 1000; i++) {
    if (i) qv_prose_add(&text, i % width ? " " : "|");
    qv_prose_add(&text, "%s", qv_phrase_number(result->values[i]).text);
  }
  result->text = text.text;
}

loaded load_sources(const char *names, const source *sources, size_t chunk_rows) {
  qv_input list[MAX_INPUTS] = {0};
  size_t input_count = 0;
  char *words = qv_heap_text(names, strlen(names));
  for (char *rest = words, *name; (name = strtok_r(rest, " ", &rest)) != NULL;)
    list[input_count++] = (qv_input){.name = name, .type = type_of(name)};
  qv_inputs inputs = qv_inputs_create(list, input_count);

  qv_source_flag flags[MAX_SOURCES] = {0};
  qv_phrase paths[MAX_SOURCES];
  int files[MAX_SOURCES];
  size_t count = 0;
  size_t file_count = 0;
  for (const source *s = sources; s->flag || s->bytes; s++, count++) {
    if (s->flag) {
      parse_flag(s->flag, &flags[count]);
      continue;
    }
    files[file_count++] =
        memory_file(s->bytes, s->size ? s->size : strlen(s->bytes), &paths[count]);
    flags[count].argument = paths[count].text;
  }

  qv_prose said = {0};
  qv_grid grid;
  loaded result = {0};
  result.ok = qv_grid_open(&grid, flags, count, &inputs, recording_sink(&said));
  if (result.ok) result.guessed_rows = qv_grid_guess_rows(&grid);
  result.ok = result.ok && qv_grid_load(&grid);
  if (result.ok) collect_rows(&grid, chunk_rows, &result);
  result.said = said.text;
  qv_grid_destroy(&grid);
  while (count) qv_source_flag_destroy(&flags[--count]);
  while (file_count) close(files[--file_count]);
  qv_inputs_destroy(&inputs);
  free(words);
  return result;
}

loaded load_table(const char *names, const void *bytes, size_t size) {
  return load_sources(names, (source[]){{.bytes = bytes, .size = size}, {0}}, 1000);
}

void loaded_destroy(loaded *result) {
  free(result->values);
  free(result->text);
  free(result->said);
}

void expect_loaded(loaded result, const char *rows, const char *said) {
  ck_assert_msg(result.ok == (rows != NULL), "rows: %s; said: %s", result.ok ? result.text : "none",
                result.said);
  if (rows) ck_assert_pstr_eq(result.text, rows);
  if (said) {
    ck_assert_msg(strstr(result.said, said) != NULL, "wanted: %s; said: %s", said, result.said);
  } else {
    ck_assert_str_eq(result.said, "");
  }
  loaded_destroy(&result);
}

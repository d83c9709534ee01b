/* Any bytes, as a table, give either rows that their inputs may take or exactly one error. */
#include "base/descriptor.h"
#include "base/prose.h"
#include "fuzz/entry.h"
#include "input/grid.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { INPUT_COUNT = 2, MAX_ROWS = 256 };

static void count_errors(void *user, const qv_diagnostic *diagnostic) {
  qv_fuzz_count_errors(user, diagnostic);
  const char *line = diagnostic->source_line;
  if (line && memchr(line, '\n', diagnostic->source_line_length)) abort();
}

static void check_rows(qv_grid *grid) {
  double rows[MAX_ROWS][INPUT_COUNT];
  size_t count = grid->rows < MAX_ROWS ? grid->rows : MAX_ROWS;
  if (!qv_grid_fill(grid, 0, count, rows[0])) abort();
  for (size_t r = 0; r < count; r++)
    for (size_t c = 0; c < INPUT_COUNT; c++)
      if (qv_input_requirement(&grid->inputs->list[c], rows[r][c])) abort();
  if (count) qv_grid_explain_row(grid, grid->rows - 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const qv_input_type types[] = {QV_INPUT_FLOAT, QV_INPUT_FLOAT, QV_INPUT_INT,
                                        QV_INPUT_BOOL};
  const qv_input list[INPUT_COUNT] = {{.name = "a"}, {.name = "θ[0]", .type = types[size % 4]}};
  int fd = memfd_create("table", 0);
  if (fd < 0 || !qv_descriptor_write(fd, data, size)) abort();
  qv_prose path = {0};
  qv_prose_add(&path, "/proc/self/fd/%d", fd);
  qv_source_flag flag = {.kind = QV_SOURCE_TABLE, .argument = path.text};
  qv_inputs inputs = qv_inputs_create(list, INPUT_COUNT);

  int errors = 0;
  qv_grid grid;
  bool ok = qv_grid_open(&grid, &flag, 1, &inputs, (qv_diagnostic_sink){count_errors, &errors}) &&
            qv_grid_load(&grid);
  if (errors != !ok) abort();
  if (ok) check_rows(&grid);
  qv_grid_destroy(&grid);
  qv_inputs_destroy(&inputs);
  free(path.text);
  close(fd);
  return 0;
}

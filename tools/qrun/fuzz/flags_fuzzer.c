/* Any command line, given as an argument a line, is either taken or gets exactly one error. Its
 * --set, --sweep and --grad flags are then bound, and its --arg numbers read; no file is opened. */
#include "base/heap.h"
#include "call/argument.h"
#include "call/literal.h"
#include "flags/command.h"
#include "fuzz/entry.h"
#include "input/gradient_inputs.h"
#include "input/grid.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_ARGUMENTS = 32, INPUT_COUNT = 3 };

static bool bind_flags(const qv_command *command, qv_diagnostic_sink sink) {
  static const qv_input list[INPUT_COUNT] = {
      {.name = "w[0]"}, {.name = "w[1]"}, {.name = "n", .type = QV_INPUT_UINT}};
  for (size_t i = 0; i < command->source_count; i++)
    if (command->sources[i].kind == QV_SOURCE_TABLE) return true;
  qv_inputs inputs = qv_inputs_create(list, INPUT_COUNT);
  qv_grid grid;
  bool ok = qv_grid_open(&grid, command->sources, command->source_count, &inputs, sink) &&
            qv_grid_load(&grid);
  double row[INPUT_COUNT] = {0};
  if (ok && !qv_grid_fill(&grid, grid.rows / 2, 1, row)) abort();
  for (size_t i = 0; i < INPUT_COUNT; i++)
    if (qv_input_requirement(&list[i], row[i])) abort();
  uint32_t chosen[INPUT_COUNT];
  ok = ok && qv_gradient_inputs_find(&inputs, command->gradient_names, chosen, sink);
  qv_grid_destroy(&grid);
  qv_inputs_destroy(&inputs);
  return ok;
}

static bool load_numbers(const qv_command *command, size_t salt, qv_diagnostic_sink sink) {
  bool ok = true;
  for (size_t i = 0; ok && i < command->argument_count; i++) {
    qv_number number;
    if (!qv_literal_read(command->arguments[i], &number)) continue;
    qv_array_type type = {.dtype = (qv_dtype)((salt + i) % QV_DTYPE_COUNT)};
    qv_function_info function = {.name = "f", .arguments = &type, .argument_count = 1};
    qv_view view;
    qv_storage storage;
    ok = qv_argument_load(command->arguments[i], &function, 0, sink, &view, &storage);
    qv_storage_release(&storage);
  }
  return ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = qv_heap_text((const char *)data, size);
  char *argv[MAX_ARGUMENTS + 1] = {"qrun"};
  int argc = 1;
  for (char *rest = text; rest && *rest && argc < MAX_ARGUMENTS;)
    argv[argc++] = strsep(&rest, "\n");

  int errors = 0;
  qv_diagnostic_sink sink = {qv_fuzz_count_errors, &errors};
  qv_command command;
  bool ok =
      qv_command_parse(&command, argc, argv, sink) &&
      (command.argument_count ? load_numbers(&command, size, sink) : bind_flags(&command, sink));
  if (errors != !ok) abort();
  qv_command_destroy(&command);
  free(text);
  return 0;
}

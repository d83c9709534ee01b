find_package(Threads REQUIRED)
find_library(QVMAP_UTF8PROC NAMES libutf8proc.a utf8proc)
if(NOT QVMAP_UTF8PROC)
  qv_fail_for_missing(utf8proc)
endif()

# All that needs neither MLIR nor a running circuit, so that tests and fuzzers link in a moment. Of
# the driver it takes only the types that describe a circuit's inputs.
add_library(qv_qrun_io STATIC
  base/decimal.c
  base/descriptor.c
  base/formula.c
  base/heap.c
  base/prose.c
  base/say.c
  base/spelling.c
  call/argument.c
  call/array_print.c
  call/array_text.c
  call/element.c
  call/literal.c
  call/results.c
  call/signature.c
  call/storage.c
  flags/combinations.c
  flags/command.c
  flags/help.c
  flags/values.c
  input/binding.c
  input/complex_array.c
  input/complex_text.c
  input/csv_layout.c
  input/csv_number.c
  input/csv_reader.c
  input/csv_record.c
  input/csv_rows.c
  input/csv_trim.c
  input/gradient_inputs.c
  input/grid.c
  input/inputs.c
  input/npy_header.c
  input/observable.c
  input/qubits.c
  input/spool.c
  input/states.c
  input/stored_array.c
  input/table_file.c
  input/text_stream.c
  output/bars.c
  output/buffered.c
  output/cells.c
  output/csv.c
  output/destination.c
  output/draft.c
  output/json.c
  output/likeliest.c
  output/listing.c
  output/npy.c
  output/numbers.c
  output/outputs.c
  output/pieces.c
  output/result.c
  output/tally.c
  output/terminal.c
  plot/figure.c
  plot/lines.c
  plot/maps.c
  plot/plot.c
  plot/svg.c
  run/budget.c)
target_include_directories(qv_qrun_io PUBLIC . $<TARGET_PROPERTY:qv_driver,INTERFACE_INCLUDE_DIRECTORIES>)
target_include_directories(qv_qrun_io SYSTEM PUBLIC $<TARGET_PROPERTY:qv_mlir,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(qv_qrun_io PUBLIC qvmap_static Threads::Threads m PRIVATE ${QVMAP_UTF8PROC} stdc++)

add_executable(qrun
  call/call.c
  main.c
  run/cache.c
  run/describe.c
  run/device.c
  run/explain.c
  run/job.c
  run/profile.c
  run/profile_gpu.c
  run/progress.c
  run/selection.c
  run/stream.c
  run/timeline.c)
target_link_libraries(qrun PRIVATE qv_qrun_io qv_driver qvmap_static qv_mlir_static)
install(TARGETS qrun)

add_subdirectory(tests)
add_subdirectory(fuzz)

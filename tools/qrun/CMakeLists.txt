find_package(Threads REQUIRED)
find_library(QVMAP_UTF8PROC NAMES libutf8proc.a utf8proc)
if(NOT QVMAP_UTF8PROC)
  qv_fail_for_missing(utf8proc)
endif()

find_library(QVMAP_STATIC_ZLIB NAMES libz.a z REQUIRED)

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
  output/printer.c
  output/result.c
  output/tally.c
  output/terminal.c
  plot/figure.c
  plot/lines.c
  plot/maps.c
  plot/plot.c
  plot/svg.c
  ranks/ledger.c
  ranks/shares.c
  resume/changes.c
  resume/journal.c
  run/budget.c
  run/pace.c)
target_include_directories(qv_qrun_io PUBLIC . $<TARGET_PROPERTY:qv_driver,INTERFACE_INCLUDE_DIRECTORIES>)
target_include_directories(qv_qrun_io SYSTEM PUBLIC $<TARGET_PROPERTY:qv_mlir,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(qv_qrun_io PUBLIC qvmap_static Threads::Threads m ${QVMAP_STATIC_ZLIB}
                      PRIVATE ${QVMAP_UTF8PROC} stdc++)

add_executable(qrun
  call/call.c
  main.c
  ranks/dealer.c
  ranks/launch.c
  ranks/meeting.c
  ranks/orders.c
  ranks/own_hand.c
  ranks/sent_shape.c
  ranks/team.c
  ranks/together.c
  ranks/worker.c
  resume/checkpoint.c
  resume/fingerprint.c
  resume/place.c
  resume/slices.c
  run/cache.c
  run/chunk.c
  run/describe.c
  run/device.c
  run/explain.c
  run/feed.c
  run/job.c
  run/job_plan.c
  run/outlet.c
  run/packed.c
  run/profile.c
  run/profile_gpu.c
  run/profile_ranks.c
  run/profile_tensors.c
  run/progress.c
  run/selection.c
  run/stream.c
  run/timeline.c)
# Ranks send each other requests and statuses in the runtime's own forms.
target_include_directories(qrun PRIVATE ../../runtime/src)
target_link_libraries(qrun PRIVATE qv_qrun_io qv_driver qv_plugin_loader qvmap_static qv_mlir_static)
install(TARGETS qrun)

include(ranks/module.cmake)

add_subdirectory(tests)
add_subdirectory(fuzz)

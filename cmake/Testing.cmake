# How a folder declares its unit tests and fuzzers.
if(QVMAP_TESTS)
  enable_testing()
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(Check REQUIRED IMPORTED_TARGET check)
endif()

# Each builds one kind of test, and only the code under it.
add_custom_target(unit_tests)
add_custom_target(fuzzers)

# qv_add_test(NAME SOURCES ... LINK ...): a Check executable, run by ctest under the label "unit".
function(qv_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  if(NOT QVMAP_TESTS)
    return()
  endif()
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LINK} PkgConfig::Check)
  add_dependencies(unit_tests ${name})
  # Beside its sources' objects, and not among the tools in bin/.
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  add_test(NAME ${name} COMMAND ${name})
  # Tests count and never time, so Check's own clock is off; ctest's catches a hang.
  set_tests_properties(${name} PROPERTIES LABELS unit TIMEOUT 900
                                          ENVIRONMENT CK_DEFAULT_TIMEOUT=0)
endfunction()

# qv_add_fuzzer(NAME SEEDS DIR RUNS N SOURCES ... LINK ... [ARGS ...]): a libFuzzer executable, and
# a short seeded run of it under the label "fuzz". New inputs go to the build folder, never to SEEDS.
function(qv_add_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SEEDS;RUNS" "SOURCES;LINK;ARGS")
  if(NOT QVMAP_FUZZ)
    return()
  endif()
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LINK})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name})
  set(found "${CMAKE_CURRENT_BINARY_DIR}/${name}.corpus")
  file(MAKE_DIRECTORY "${found}")
  add_test(NAME ${name} COMMAND ${name} -seed=1 -runs=${arg_RUNS} ${arg_ARGS} "${found}" "${arg_SEEDS}")
  set_tests_properties(${name} PROPERTIES LABELS fuzz TIMEOUT 900)
endfunction()

# Gives the fuzzers the coverage of the folders that follow, and of the parts of the runtime that
# they reach. They never plan or run a program, so the unit tests of the same build keep their speed.
macro(qv_instrument_for_fuzzers)
  add_compile_options(-fsanitize=fuzzer-no-link)
  file(GLOB reached runtime/src/base/*.c runtime/src/embed/*.c runtime/src/format/*.c
                    runtime/src/pauli/*.c runtime/src/program/*.c
                    runtime/src/codec/body.c runtime/src/codec/header.c)
  set_property(SOURCE ${reached} TARGET_DIRECTORY qvmap_objects APPEND
               PROPERTY COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
endmacro()

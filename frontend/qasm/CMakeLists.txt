target_sources(qv_frontend PRIVATE
  circuit/circuit.c
  circuit/emit.c
  circuit/library.c
  circuit/modifier.c
  circuit/needs.c
  circuit/power.c
  circuit/power_matrix.c
  circuit/power_rotation.c
  circuit/schur.c
  classical/arithmetic.c
  classical/bitwise.c
  classical/builtin.c
  classical/convert.c
  classical/value.c
  import.c
  interpreter/check.c
  interpreter/choices.c
  interpreter/control.c
  interpreter/declare.c
  interpreter/evaluate.c
  interpreter/execute.c
  interpreter/gate_call.c
  interpreter/index.c
  interpreter/measure.c
  interpreter/paths.c
  interpreter/qubits.c
  interpreter/reference.c
  interpreter/scope.c
  interpreter/subroutine.c
  support/arena.c
  support/names.c
  support/report.c
  support/source.c
  support/unicode.c
  support/unit.c
  syntax/lexer.c
  syntax/number.c
  syntax/parse_declaration.c
  syntax/parse_expression.c
  syntax/parse_statement.c
  syntax/parser.c
  syntax/token.c)
target_include_directories(qv_frontend PRIVATE .)

qv_add_test(qasm_test
  SOURCES tests/classical_test.c tests/dynamic_test.c tests/harness.c tests/library_test.c
          tests/limit_test.c tests/main.c tests/modifier_test.c tests/program_test.c
          tests/schur_test.c tests/text_test.c
  LINK qv_frontend qv_mlir_static)
qv_add_fuzzer(qasm_fuzzer SEEDS "${CMAKE_CURRENT_SOURCE_DIR}/fuzz/seeds" RUNS 15000
  SOURCES fuzz/qasm_fuzzer.c
  LINK qv_frontend qv_mlir_static
  ARGS "-dict=${CMAKE_CURRENT_SOURCE_DIR}/fuzz/qasm.dict" -max_len=1024)
foreach(target qasm_test qasm_fuzzer)
  if(TARGET ${target})
    target_include_directories(${target} PRIVATE .)
  endif()
endforeach()

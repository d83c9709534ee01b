find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(QVMAP_LIT NAMES lit llvm-lit lit.py REQUIRED
             HINTS "${QVMAP_LLVM_ROOT}/bin" "${QVMAP_LLVM_ROOT}/build/utils/lit")

# Run one test with: lit build/lit-tests/passes/batch.mlir
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME lit COMMAND "${QVMAP_LIT}" --succinct --verbose --show-unsupported
                          "${CMAKE_CURRENT_BINARY_DIR}")
set_tests_properties(lit PROPERTIES LABELS lit TIMEOUT 900)

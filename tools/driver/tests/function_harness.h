/* Compiles a module from its text and calls it, in either way. */
#ifndef QV_DRIVER_TESTS_FUNCTION_HARNESS_H
#define QV_DRIVER_TESTS_FUNCTION_HARNESS_H

#include "driver/driver.h"

#include <check.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The probabilities of RX(row[0]). Its gate is on line 4. */
#define CIRCUIT                                                                                    \
  "func.func private @c(%row: tensor<1xf64>) -> tensor<2xf64> attributes {qv.circuit} {\n"         \
  "  \"qv.qubits\"() {name = \"q\", size = 1} : () -> ()\n"                                        \
  "  %a = \"qv.element\"(%row) {index = 0} : (tensor<1xf64>) -> f64\n"                             \
  "  \"qv.rx\"(%a) {targets = array<i32: 0>} : (f64) -> ()\n"                                      \
  "  %p = \"qv.probs\"() : () -> tensor<2xf64>\n"                                                  \
  "  return %p : tensor<2xf64>\n"                                                                  \
  "}\n"

typedef enum way { DIRECT, BY_LLVM, WAY_COUNT } way;

/* The last call's. */
extern qv_call_report report;
extern qv_progress_callback progress;

void end_function(void);

/* Runs no pass on it. For BY_LLVM, an op that needs machine code goes ahead of the last return. */
qv_function *compile_function(const char *text, way wanted, uint64_t memory_limit);

qv_status call(size_t argument_count, const qv_view *arguments, size_t result_count,
               qv_view *results);

/* Dense, of float64. A negative extent is no axis. */
qv_view doubles(void *data, int64_t rows, int64_t columns);

void expect_success(qv_status status);

/* Ends the status. */
void expect_failure(qv_status status, qv_code code, uint32_t line, const char *message);

void expect_counts(uint64_t allocations, uint64_t bytes_allocated, uint64_t copies,
                   uint64_t bytes_copied);

void add_memory_tests(TCase *tests);

#endif

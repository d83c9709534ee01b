/* --verify-diagnostics: compares what is reported with the comments of the source. */
#ifndef QOPT_EXPECT_H
#define QOPT_EXPECT_H

#include "driver/module.h"

typedef struct qopt_expectations {
  const qv_source *source;
  struct qopt_expectation *items;
  size_t count;
  bool failed;
} qopt_expectations;

/* Reads each `expected-error`, `-warning` or `-note`, then maybe `-re`, then maybe `@+N`, `@-N`,
 * `@above`, `@below` or `@unknown`, then `{{text}}`. */
qopt_expectations qopt_expectations_read(const qv_source *source);

/* Ticks off an expected diagnostic, and prints any other. */
qv_diagnostic_sink qopt_expectations_sink(qopt_expectations *expectations);

/* Prints what is still expected, and frees the list. True if all went as the comments say. */
bool qopt_expectations_finish(qopt_expectations *expectations);

#endif

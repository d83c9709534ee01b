/* What all of the runtime's tests use. It does without Check, which a GPU's machine may lack. */
#ifndef QV_TESTS_HELPERS_H
#define QV_TESTS_HELPERS_H

#include "qvmap/qvmap.h"

/* Ends the test. The harness defines it. */
_Noreturn void test_fail(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Check records every assertion that passes, which would take most of the time in a long loop. */
#define CHECK(condition, ...)                                                                      \
  do {                                                                                             \
    if (!(condition)) test_fail(__FILE__, __LINE__, __VA_ARGS__);                                  \
  } while (0)

#define CHECK_OK(call)                                                                             \
  do {                                                                                             \
    qv_status checked_ = (call);                                                                   \
    CHECK(checked_ == QV_OK, "%s", qv_status_message(checked_));                                   \
  } while (0)

/* The status has that code, and `words` in its message. Destroys it. */
#define CHECK_FAILS(call, code, words) test_check_fails((call), (code), (words), __FILE__, __LINE__)
void test_check_fails(qv_status status, qv_code code, const char *words, const char *file,
                      int line);

/* Zeroed, and never NULL. */
void *test_allocate(size_t count, size_t size);
void *test_resize(void *data, size_t count, size_t size);

qv_value test_constant(qv_program *program, double constant);
qv_value test_parameter(qv_program *program, uint32_t index);
qv_value test_operation(qv_program *program, qv_operator op, qv_value a, qv_value b);
/* A one-qubit gate with one operand. */
qv_status test_rotate(qv_program *program, qv_gate_kind kind, uint32_t qubit, qv_value angle,
                      qv_location location);

qv_context *test_context(uint32_t threads, uint64_t memory_limit);
/* Destroys the program. */
qv_executable *test_executable(qv_context *context, qv_program *program, const qv_request *request);

#endif

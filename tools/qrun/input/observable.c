#include "input/observable.h"

#include "base/descriptor.h"
#include "base/heap.h"
#include "base/prose.h"
#include "input/complex_array.h"
#include "input/qubits.h"
#include "input/text_stream.h"
#include "qvmap/pauli_sum.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Ends a read of a device or a pipe that never does. */
enum { MAX_TEXT_BYTES = 1 << 30 };

typedef struct loader {
  qv_request *request;
  qv_observable_flag flag;
  const char *flag_name;
  const qv_lowered *circuit;
  qv_bit_order order;
  qv_diagnostic_sink sink;
} loader;

static bool add(const loader *l, qv_observable observable, const char *file) {
  return qv_say_status(l->sink, qv_spot_file(file),
                       l->flag.is_variance ? qv_request_add_variance(l->request, observable)
                                           : qv_request_add_expval(l->request, observable));
}

static qv_status parse(const loader *l, const char *text, size_t length, const char *file,
                       qv_pauli_sum **out_sum) {
  uint32_t *numbers = qv_qubits_physical_numbers(l->circuit);
  qv_status status = qv_pauli_sum_parse(
      text, length, file, qv_program_qubit_count(l->circuit->program), numbers, out_sum);
  free(numbers);
  return status;
}

static qv_spot spot_in(const char *text, size_t length, qv_location location) {
  const char *end = text + length;
  qv_spot spot = {.location = location, .line = text};
  uint32_t line = 1;
  for (const char *at = text; at < end && line < location.line; at++) {
    if (*at != '\n' && (*at != '\r' || (at + 1 < end && at[1] == '\n'))) continue;
    line++;
    spot.line = at + 1;
  }
  for (const char *at = spot.line; at < end && *at != '\r' && *at != '\n'; at++) spot.line_length++;
  return spot;
}

static bool add_sum(const loader *l, const char *text, size_t length, const char *file) {
  qv_pauli_sum *sum = NULL;
  qv_status status = parse(l, text, length, file, &sum);
  bool ok = status == QV_OK
                ? add(l, qv_pauli_sum_observable(sum), file)
                : qv_say_status(l->sink, spot_in(text, length, qv_status_location(status)), status);
  qv_pauli_sum_destroy(sum);
  return ok;
}

static bool add_text_file(const loader *l, const qv_file_start *start) {
  qv_text_stream text = qv_text_stream_create(start->fd, start->bytes, start->size);
  int error = 0;
  while (!error && !text.is_complete) {
    if (!qv_text_stream_extend(&text)) error = errno;
    if (text.end - text.at > MAX_TEXT_BYTES) error = EFBIG;
  }
  bool ok = error ? QV_SAY_ERROR(l->sink, qv_spot_file(start->path),
                                 "cannot read the observable: %s", strerror(error))
                  : add_sum(l, text.at, (size_t)(text.end - text.at), start->path);
  qv_text_stream_destroy(&text);
  return ok;
}

static bool check_matrix_size(const qv_complex_array *matrix, size_t count, bool is_listed) {
  qv_spot file = qv_spot_file(matrix->path);
  size_t size = matrix->columns;
  if (matrix->rows != size || size < 2 || (size & (size - 1)))
    return QV_SAY_ERROR(matrix->sink, file,
                        "the matrix is %" PRIu64 " by %zu; one on k qubits is 2^k by 2^k",
                        matrix->rows, size);
  size_t qubits = (size_t)__builtin_ctzll(size);
  if (qubits > QV_MATRIX_MAX_TARGETS)
    return QV_SAY_ERROR(matrix->sink, file,
                        "the matrix is on %zu qubits, and the most is %d; write it as a Pauli sum",
                        qubits, QV_MATRIX_MAX_TARGETS);
  return qubits == count ||
         QV_SAY_ERROR(matrix->sink, file,
                      "the matrix is on %s, but %s %zu; list its qubits after the file, as in "
                      "matrix.npy:0,2",
                      qv_phrase_count(qubits, "qubit").text,
                      is_listed ? "the list has" : "the circuit has", count);
}

static bool add_entries(const loader *l, const qv_complex_array *matrix, const uint32_t *qubits,
                        size_t qubit_count) {
  size_t count = 2 * matrix->columns * matrix->columns;
  double *parts = qv_heap_zeroed(count, sizeof *parts);
  qv_real *entries = qv_heap_zeroed(count, sizeof *entries);
  bool ok = qv_complex_array_read(matrix, 0, matrix->rows, parts);
  for (size_t i = 0; i < count; i++) entries[i].constant = parts[i];
  qv_observable_term term = {.coefficient.constant = 1,
                             .matrices = &(qv_hermitian){qubits, qubit_count, entries},
                             .matrix_count = 1};
  ok = ok && add(l, (qv_observable){&term, 1}, matrix->path);
  free(entries);
  free(parts);
  return ok;
}

/* `list` is the text of its qubits, or NULL for all. */
static bool add_matrix(const loader *l, qv_file_start *start, const char *list) {
  uint32_t *numbers = NULL, *qubits = NULL;
  size_t count = qv_program_qubit_count(l->circuit->program);
  const char *fault = list ? qv_flag_parse_qubits(list, &numbers, &count) : NULL;
  qv_complex_array matrix = {0};
  if (fault) {
    qv_say(l->sink, QV_SEVERITY_ERROR, QV_NOWHERE, "%s '%s': %s", l->flag_name,
           qv_phrase_text(l->flag.argument).text, fault);
  } else if (qv_complex_array_open_npy(&matrix, start, l->sink) &&
             check_matrix_size(&matrix, count, list != NULL)) {
    qubits = qv_qubits_find(l->circuit, numbers, count, l->order, l->flag_name, l->sink);
  }
  bool ok = qubits && add_entries(l, &matrix, qubits, count);
  qv_complex_array_close(&matrix);
  free(qubits);
  free(numbers);
  return ok;
}

char *qv_observable_path(const char *argument) {
  const char *colon = strrchr(argument, ':');
  bool has_list = colon && colon - argument >= 4 && strncmp(colon - 4, ".npy", 4) == 0;
  return qv_heap_text(argument, has_list ? (size_t)(colon - argument) : strlen(argument));
}

/* No sum ends in a suffix such as ".txt", or starts with a folder. */
static bool looks_like_path(const char *path) {
  const char *suffix = strrchr(path, '.');
  return *path == '/' || *path == '~' || strncmp(path, "./", 2) == 0 ||
         strncmp(path, "../", 3) == 0 ||
         (suffix && islower((unsigned char)suffix[1]) && islower((unsigned char)suffix[2]));
}

static bool names_file(const loader *l, const char *path) {
  if (qv_input_file_is_stdin(path)) return true;
  bool exists = access(path, F_OK) == 0;
  if (!exists && !looks_like_path(path)) return false;
  qv_pauli_sum *sum = NULL;
  qv_status_destroy(parse(l, path, strlen(path), path, &sum));
  bool is_sum = sum != NULL;
  qv_pauli_sum_destroy(sum);
  if (is_sum && exists)
    qv_say(l->sink, QV_SEVERITY_WARNING, QV_NOWHERE,
           "%s '%s' is read as an observable; the file of that name is './%s'", l->flag_name, path,
           path);
  return !is_sum;
}

bool qv_observable_request(qv_request *request, qv_observable_flag flag, const qv_lowered *circuit,
                           qv_bit_order order, qv_diagnostic_sink sink) {
  loader l = {request, flag, flag.is_variance ? "--variance" : "--expval", circuit, order, sink};
  char *path = qv_observable_path(flag.argument);
  const char *rest = flag.argument + strlen(path);
  qv_file_start start = {.fd = -1};
  bool ok;
  if (!names_file(&l, path)) {
    ok = add_sum(&l, flag.argument, strlen(flag.argument), l.flag_name);
  } else {
    ok = qv_file_start_open(&start, path, "the observable", sink) &&
         (qv_file_start_is_npy(&start) ? add_matrix(&l, &start, *rest ? rest + 1 : NULL)
                                       : add_text_file(&l, &start));
  }
  qv_file_start_close(&start);
  free(path);
  return ok;
}

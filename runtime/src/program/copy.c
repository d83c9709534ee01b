/* Copies of a program. Every value keeps its number, so a request holds for the copy too. */
#include "base/error.h"
#include "program/program.h"

#include <string.h>

#define COPY_ARRAY(to, from)                                                                       \
  (QV_RESIZE(to, (from).count) &&                                                                  \
   ((from).count == 0 || memcpy((to).data, (from).data, (from).count * sizeof *(from).data)))

static qv_status copy_body(const qv_program *program, qv_program *copy) {
  if (!COPY_ARRAY(copy->nodes, program->nodes) || !COPY_ARRAY(copy->gates, program->gates) ||
      !COPY_ARRAY(copy->targets, program->targets) ||
      !COPY_ARRAY(copy->controls, program->controls) ||
      !COPY_ARRAY(copy->operands, program->operands) || !COPY_ARRAY(copy->events, program->events))
    return qv_status_out_of_memory();
  for (size_t i = 0; i < copy->gates.count; i++)
    QV_TRY(qv_program_keep_location(copy, &copy->gates.data[i].location));
  for (size_t i = 0; i < program->checks.count; i++)
    QV_TRY(qv_program_add_check(copy, program->checks.data[i]));
  /* By the gates and events, so that the pages of unused qubits and bits stay untouched. */
  for (size_t i = 0; i < copy->events.count; i++) {
    qv_program_event *event = &copy->events.data[i];
    QV_TRY(qv_program_keep_location(copy, &event->location));
    /* So far, only the qubits of the copy's prepared state are in use. */
    if (event->kind == QV_EVENT_RESET) copy->is_dynamic |= copy->qubits[event->qubit].is_used;
    if (event->kind == QV_EVENT_MEASURE) copy->qubits[event->qubit].measured = true;
    if (event->kind != QV_EVENT_MEASURE && event->kind != QV_EVENT_WRITE) continue;
    copy->bit_sources[event->bit] = program->bit_sources[event->bit];
    copy->written_bits[event->bit] = true;
  }
  for (size_t i = 0; i < copy->targets.count; i++)
    copy->qubits[copy->targets.data[i]].is_used = true;
  for (size_t i = 0; i < copy->controls.count; i++)
    copy->qubits[copy->controls.data[i].qubit].is_used = true;
  copy->open_ifs = program->open_ifs;
  copy->is_dynamic |= program->is_dynamic;
  return QV_OK;
}

qv_status qv_program_copy(const qv_program *program, qv_program **out_copy) {
  QV_TRY(qv_program_create(program->qubit_count, program->bit_count, program->parameter_count,
                           out_copy));
  const qv_preparation *preparation = &program->preparation;
  if (preparation->qubits)
    QV_TRY(qv_program_prepare_state(*out_copy, preparation->qubits, preparation->qubit_count,
                                    preparation->first_column, preparation->location));
  return copy_body(program, *out_copy);
}

qv_status qv_program_copy_with_state(const qv_program *program, const uint32_t *qubits,
                                     size_t count, qv_program **out_program) {
  QV_REQUIRE_POINTER(out_program);
  *out_program = NULL;
  QV_REQUIRE_POINTER(program);
  QV_REQUIRE(!program->preparation.qubits, "the program already has a prepared state");
  uint32_t first = program->parameter_count;
  QV_REQUIRE(count < 31 && first + (UINT64_C(2) << count) <= UINT32_MAX,
             "a state of %zu qubits takes 2^%zu columns, and a program has fewer than 2^32", count,
             count + 1);
  qv_program *copy;
  QV_TRY(qv_program_create(program->qubit_count, program->bit_count, first + (UINT32_C(2) << count),
                           &copy));
  qv_status status = qv_program_prepare_state(copy, qubits, count, first, (qv_location){0});
  if (status == QV_OK) status = copy_body(program, copy);
  if (status == QV_OK)
    *out_program = copy;
  else
    qv_program_destroy(copy);
  return status;
}

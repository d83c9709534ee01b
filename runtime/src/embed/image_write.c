/* Writes an image, in the order in which image_read.c takes it. Signed numbers are at least -1, and
 * are stored plus one. */
#include "embed/image_format.h"
#include "format/program_records.h"
#include "format/request_records.h"

static void put_circuit(qv_sink *sink, const qv_image_circuit *circuit) {
  qv_sink measure = {.omits_locations = sink->omits_locations};
  qv_put_program(&measure, circuit->program);
  qv_put_number(sink, measure.size);
  qv_put_program(sink, circuit->program);
  qv_put_number(sink, circuit->has_shots);
  qv_put_number(sink, circuit->request != NULL);
  if (circuit->request) qv_put_results(sink, circuit->request);
}

static void put_shape(qv_sink *sink, const qv_shape *shape) {
  qv_put_number(sink, shape->dtype);
  qv_put_number(sink, shape->rank);
  for (size_t i = 0; i < shape->rank; i++) qv_put_number(sink, (uint64_t)shape->shape[i] + 1);
}

static void put_shapes(qv_sink *sink, const qv_shape *shapes, size_t count) {
  qv_put_number(sink, count);
  for (size_t i = 0; i < count; i++) put_shape(sink, &shapes[i]);
}

static void put_constant(qv_sink *sink, const qv_constant *constant) {
  const qv_view *view = &constant->view;
  size_t size = qv_dtype_size(view->dtype);
  for (size_t i = 0; i < view->rank && !constant->is_splat; i++) size *= (size_t)view->shape[i];
  put_shape(sink, view);
  qv_put_number(sink, constant->is_splat);
  qv_put_number(sink, size);
  qv_put_bytes(sink, view->data, size);
}

static void put_site_array(qv_sink *sink, qv_site_array array) {
  qv_put_number(sink, array.dtype);
  qv_put_number(sink, array.rank);
}

static void put_site(qv_sink *sink, const qv_site *site) {
  qv_put_number(sink, site->kind);
  qv_put_location(sink, site->location);
  qv_put_number(sink, site->scalar_count);
  qv_put_number(sink, site->array_count);
  for (size_t i = 0; i < site->array_count; i++) put_site_array(sink, site->arrays[i]);
  put_site_array(sink, site->yields);
  qv_put_number(sink, site->index);
  qv_put_number(sink, site->count);
  qv_put_number(sink, site->text != NULL);
  if (site->text) qv_put_text(sink, site->text);
  qv_put_number(sink, site->loop_count);
  for (size_t i = 0; i < (size_t)site->array_count * site->loop_count; i++)
    qv_put_number(sink, (uint32_t)site->axes[i] + 1);
  qv_put_number(sink, site->is_written);
  qv_put_number(sink, site->is_result);
  qv_put_number(sink, site->result);
}

static void put_script(qv_sink *sink, const qv_script *script) {
  qv_put_number(sink, script->step_count);
  for (size_t i = 0; i < script->step_count; i++) {
    qv_step step = script->steps[i];
    qv_put_number(sink, step.opcode);
    qv_put_number(sink, step.to);
    qv_put_number(sink, step.a);
    qv_put_number(sink, step.b);
  }
  qv_put_list(sink, script->lists, script->list_length);
  qv_put_number(sink, script->register_count);
  for (size_t i = 0; i < script->register_count; i++)
    qv_put_number(sink, (uint64_t)script->registers[i].integer);
}

void qv_put_image(qv_sink *sink, const qv_image *image) {
  qv_put_number(sink, QV_CONTRACT_VERSION);
  qv_put_text(sink, image->name);
  qv_put_location(sink, image->location);
  qv_put_number(sink, image->has_seed);
  qv_put_number(sink, image->seed);
  put_shapes(sink, image->arguments, image->argument_count);
  put_shapes(sink, image->results, image->result_count);
  qv_put_number(sink, image->site_count);
  for (size_t i = 0; i < image->site_count; i++) put_site(sink, &image->sites[i]);
  qv_put_number(sink, image->constant_count);
  for (size_t i = 0; i < image->constant_count; i++) put_constant(sink, &image->constants[i]);
  put_script(sink, &image->script);
  qv_put_number(sink, image->circuit_count);
  for (size_t i = 0; i < image->circuit_count; i++) put_circuit(sink, &image->circuits[i]);
}

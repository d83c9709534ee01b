/* The two things that the compiler yields: a circuit, and the image of a function. */
#include "cache/codec.h"

static void code_registers(qv_codec *codec, const qv_register **list, size_t *count) {
  QV_CODE(codec, *count);
  qv_register *registers = QV_CODE_ARRAY(codec, *list, *count);
  for (size_t i = 0; registers && i < *count; i++) {
    if (registers[i].physical_number >= 0)
      qv_code_text(codec, &registers[i].name);
    else
      qv_code_name(codec, QV_NAME_DECLARED, &registers[i].name);
    qv_code_location(codec, &registers[i].location);
  }
}

void qv_code_circuit(qv_codec *codec, qv_lowered *circuit) {
  qv_code_program(codec, &circuit->program);
  qv_code_request(codec, &circuit->request);
  QV_CODE(codec, circuit->input_count);
  qv_input *inputs = QV_CODE_ARRAY(codec, circuit->inputs, circuit->input_count);
  for (size_t i = 0; inputs && i < circuit->input_count; i++) {
    qv_code_name(codec, QV_NAME_DECLARED, &inputs[i].name);
    qv_code_location(codec, &inputs[i].location);
  }
  code_registers(codec, &circuit->qubit_registers, &circuit->qubit_register_count);
  code_registers(codec, &circuit->bit_registers, &circuit->bit_register_count);
}

static void code_sites(qv_codec *codec, qv_image *image) {
  qv_site *sites = QV_CODE_ARRAY(codec, image->sites, image->site_count);
  for (size_t i = 0; sites && i < image->site_count; i++) {
    qv_site *site = &sites[i];
    qv_code_location(codec, &site->location);
    QV_CODE_ARRAY(codec, site->arrays, site->array_count);
    qv_code_text(codec, &site->text);
    QV_CODE_ARRAY(codec, site->axes, (size_t)site->array_count * site->loop_count);
  }
}

static void code_constants(qv_codec *codec, qv_image *image) {
  qv_constant *constants = QV_CODE_ARRAY(codec, image->constants, image->constant_count);
  for (size_t i = 0; constants && i < image->constant_count; i++) {
    qv_view *view = &constants[i].view;
    size_t count = 1;
    for (size_t axis = 0; axis < view->rank && !constants[i].is_splat; axis++)
      count *= (size_t)view->shape[axis];
    qv_code_array(codec, (void *)&view->data, count, qv_dtype_size(view->dtype));
  }
}

static void code_circuits(qv_codec *codec, qv_image *image) {
  if (codec->is_reading)
    image->circuits = qv_codec_allocate(codec, image->circuit_count, sizeof *image->circuits);
  qv_image_circuit *circuits = (qv_image_circuit *)image->circuits;
  for (size_t i = 0; circuits && i < image->circuit_count; i++) {
    qv_code_program(codec, &circuits[i].program);
    qv_code_request(codec, &circuits[i].request);
    QV_CODE(codec, circuits[i].has_shots);
  }
}

/* A reader leaves the object to be loaded. */
void qv_code_image(qv_codec *codec, qv_image *image) {
  QV_CODE(codec, *image);
  if (codec->is_reading) image->machine_code = NULL;
  code_circuits(codec, image);
  qv_code_name(codec, QV_NAME_OF_FUNCTION, &image->name);
  qv_code_location(codec, &image->location);
  QV_CODE_ARRAY(codec, image->arguments, image->argument_count);
  QV_CODE_ARRAY(codec, image->results, image->result_count);
  code_sites(codec, image);
  code_constants(codec, image);
  qv_script *script = &image->script;
  QV_CODE_ARRAY(codec, script->steps, script->step_count);
  QV_CODE_ARRAY(codec, script->lists, script->list_length);
  QV_CODE_ARRAY(codec, script->registers, script->register_count);
  QV_CODE_ARRAY(codec, image->object.bytes, image->object.size);
  qv_code_text(codec, &image->object.processor);
}

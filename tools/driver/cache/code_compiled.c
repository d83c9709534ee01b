/* The two things that the compiler yields: a circuit, and the image of a function. */
#include "cache/codec.h"

#include "embed/image_format.h"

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

static const qv_format image_format = {"QVCIMAGE", "cached image", 1};
enum { IMAGE_SECTION = 2 }; /* a reader would skip an odd one */

static size_t put_tables(qv_image image, void *bytes, size_t capacity) {
  qv_sink sink = {.data = bytes, .capacity = capacity, .omits_locations = true};
  image.name = "";
  size_t frame = qv_begin_frame(&sink, &image_format);
  size_t section = qv_begin_section(&sink, IMAGE_SECTION);
  qv_put_image(&sink, &image);
  qv_end_section(&sink, section);
  qv_end_frame(&sink, frame);
  return sink.size;
}

static void write_tables(qv_codec *codec, const qv_image *image) {
  size_t size = put_tables(*image, NULL, 0);
  QV_CODE(codec, size);
  void *bytes = qv_codec_take(codec, size);
  if (bytes) put_tables(*image, bytes, size);
}

/* The image points into its bytes, so they are copied to a block. */
static qv_image *read_tables(qv_codec *codec) {
  size_t size = 0;
  QV_CODE(codec, size);
  const void *stored = qv_codec_take(codec, size);
  void *bytes = qv_codec_allocate(codec, size, 1);
  if (!bytes) return NULL;
  qv_byte_source source = qv_open_frame(&image_format, memcpy(bytes, stored, size), size);
  qv_open_section(&source, IMAGE_SECTION);
  qv_image *image = qv_take_image(&source);
  qv_codec_check(codec, qv_close_frame(&source));
  return image;
}

/* The tables are in the runtime's format. What follows them is what that lacks, or would tie to one
 * source. A reader leaves the object to be loaded. */
void qv_code_image(qv_codec *codec, qv_image **image) {
  if (codec->is_reading)
    *image = read_tables(codec);
  else
    write_tables(codec, *image);
  qv_image *self = *image;
  if (!self || codec->has_failed) return;
  qv_code_name(codec, QV_NAME_OF_FUNCTION, &self->name);
  qv_code_location(codec, &self->location);
  for (size_t i = 0; i < self->site_count; i++)
    qv_code_location(codec, (qv_location *)&self->sites[i].location);
  for (size_t i = 0; i < self->circuit_count; i++) qv_code_places(codec, self->circuits[i].program);
  QV_CODE(codec, self->object.size);
  QV_CODE_ARRAY(codec, self->object.bytes, self->object.size);
  qv_code_text(codec, &self->object.processor);
}

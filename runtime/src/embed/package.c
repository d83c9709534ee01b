/* A package as bytes: a frame like a program's, with the program's own inside it. */
#include "embed/package.h"

#include "base/error.h"
#include "embed/image_format.h"
#include "format/program_records.h"

#include <stdlib.h>

static const qv_format package_format = {"\x89QVE\r\n\x1a\n", "embedded program", 1};

enum { SECTION_KIND = 2, SECTION_PROGRAM = 4, SECTION_TABLE = 6, SECTION_IMAGE = 8 };
enum { SECTION_KERNELS = 9 }; /* odd, so a reader may skip it */
enum { KIND_CIRCUIT = 0, KIND_FUNCTION = 1, KIND_COUNT };

static void put_circuit(qv_sink *sink, const qv_package *package) {
  size_t section = qv_begin_section(sink, SECTION_PROGRAM);
  qv_put_program(sink, package->program);
  qv_end_section(sink, section);
  section = qv_begin_section(sink, SECTION_TABLE);
  qv_put_number(sink, package->result_bits);
  qv_put_number(sink, package->whole_input_count);
  for (size_t i = 0; i < package->whole_input_count; i++) {
    const qv_whole_input *input = &package->whole_inputs[i];
    qv_put_number(sink, input->column);
    qv_put_text(sink, input->name);
    qv_put_real(sink, input->least);
    qv_put_real(sink, input->most);
    qv_put_location(sink, input->location);
  }
  qv_end_section(sink, section);
}

void qv_put_package(qv_sink *sink, const qv_package *package) {
  size_t frame = qv_begin_frame(sink, &package_format);
  size_t section = qv_begin_section(sink, SECTION_KIND);
  qv_put_number(sink, package->image ? KIND_FUNCTION : KIND_CIRCUIT);
  qv_end_section(sink, section);
  if (package->image) {
    section = qv_begin_section(sink, SECTION_IMAGE);
    qv_put_image(sink, package->image);
    qv_end_section(sink, section);
  } else {
    put_circuit(sink, package);
  }
  if (package->kernels.size) {
    section = qv_begin_section(sink, SECTION_KERNELS);
    qv_put_bytes(sink, package->kernels.bytes, package->kernels.size);
    qv_end_section(sink, section);
  }
  qv_end_frame(sink, frame);
}

static qv_status read_circuit(qv_byte_source *source, qv_package *package) {
  qv_open_section(source, SECTION_PROGRAM);
  size_t size = (size_t)(source->end - source->at);
  QV_TRY(qv_program_deserialize(qv_take_bytes(source, size), size, &package->program));
  qv_open_section(source, SECTION_TABLE);
  package->result_bits = qv_take_u32(source);
  package->whole_input_count = qv_take_count(source);
  package->whole_inputs = calloc(package->whole_input_count + 1, sizeof *package->whole_inputs);
  if (!package->whole_inputs) return qv_status_out_of_memory();
  for (size_t i = 0; i < package->whole_input_count; i++) {
    qv_whole_input *input = &package->whole_inputs[i];
    input->column = qv_take_u32(source);
    input->name = qv_take_text(source);
    input->least = qv_take_real(source);
    input->most = qv_take_real(source);
    input->location = qv_take_location(source);
    QV_REQUIRE(input->column < qv_program_parameter_count(package->program),
               "there is no parameter %u", input->column);
  }
  return QV_OK;
}

qv_status qv_package_read(const void *bytes, size_t size, qv_package *out_package) {
  *out_package = (qv_package){0};
  qv_byte_source source = qv_open_frame(&package_format, bytes, size);
  qv_open_section(&source, SECTION_KIND);
  if (qv_take_kind(&source, KIND_COUNT, "the kind") == KIND_FUNCTION) {
    qv_open_section(&source, SECTION_IMAGE);
    out_package->image = qv_take_image(&source);
  } else {
    qv_accept(&source, read_circuit(&source, out_package));
  }
  if (qv_open_optional_section(&source, SECTION_KERNELS)) {
    size_t left = (size_t)(source.end - source.at);
    out_package->kernels = (qv_precompiled){qv_take_bytes(&source, left), left};
  }
  qv_status status = qv_close_frame(&source);
  if (status != QV_OK) qv_package_clear(out_package);
  return status;
}

void qv_package_clear(qv_package *package) {
  qv_taken_image_destroy(package->image);
  qv_program_destroy(package->program);
  free(package->whole_inputs);
  *package = (qv_package){0};
}

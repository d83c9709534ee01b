/* Compiles a module as a run would, and packs the result. */
#include "embed.h"

#include "embed/package.h"
#include "passes/any_rows.h"
#include "passes/pipeline.h"
#include "passes/verify.h"
#include "plugin/plugin.h"
#include "support/array.h"
#include "support/ir.h"

#include "llvm-c/Core.h"

#include <math.h>

static uint32_t count_result_bits(const qv_program *program) {
  uint32_t bits = 0;
  for (uint32_t bit = 0; bit < qv_program_bit_count(program); bit++)
    bits += qv_program_writes_bit(program, bit);
  return bits ? bits : qv_program_qubit_count(program);
}

static qv_whole_input range_of(const qv_input *input, uint32_t column) {
  const double exact = 0x1p53 - 1;
  double count = input->width ? exp2(input->width) : INFINITY;
  if (input->type == QV_INPUT_BOOL) count = 2;
  double least = input->type == QV_INPUT_INT ? -count / 2 : 0;
  double most = (input->type == QV_INPUT_INT ? count / 2 : count) - 1;
  return (qv_whole_input){column, input->name, fmax(least, -exact), fmin(most, exact),
                          input->location};
}

static bool write_bytes(const qopt_embedding *embedding, const qv_package *package, FILE *out) {
  qv_sink measure = {0};
  qv_put_package(&measure, package);
  qv_sink sink = {.data = qv_allocate(measure.size, 1), .capacity = measure.size};
  qv_put_package(&sink, package);
  /* What the library would refuse at a call is an error now. */
  qv_package again;
  qv_status status = qv_package_read(sink.data, sink.size, &again);
  qv_package_clear(&again);
  bool ok = status == QV_OK ||
            qv_fail(embedding->module, "cannot embed this module: %s", qv_status_message(status));
  qv_status_destroy(status);
  ok = ok && qopt_write_object(embedding, sink.data, sink.size, out);
  free(sink.data);
  return ok;
}

static bool write_package(const qopt_embedding *embedding, qv_package *package, FILE *out) {
  bool ok = (!embedding->has_kernels || qopt_compile_kernels(embedding, &package->kernels)) &&
            write_bytes(embedding, package, out);
  free((void *)package->kernels.bytes);
  return ok;
}

static bool write_circuit(const qopt_embedding *embedding, FILE *out) {
  const qv_lowered *circuit = embedding->circuit;
  qv_package package = {.program = circuit->program,
                        .result_bits = embedding->result_bits,
                        .whole_inputs =
                            qv_allocate(circuit->input_count + 1, sizeof(qv_whole_input))};
  for (uint32_t i = 0; i < circuit->input_count; i++) {
    const qv_input *input = &circuit->inputs[i];
    if (input->type != QV_INPUT_FLOAT && input->type != QV_INPUT_ANGLE)
      package.whole_inputs[package.whole_input_count++] = range_of(input, i);
  }
  bool ok = write_package(embedding, &package, out);
  free(package.whole_inputs);
  return ok;
}

static bool embed_function(MlirModule module, const char *entry, qopt_embedding *embedding,
                           qopt_emit emit, FILE *out) {
  if (!qv_pipeline_bufferize(module) || !qv_verify(module)) return false;
  qv_image *image = qv_image_translate(module, entry, &embedding->code);
  if (!image) return false;
  embedding->image = image;
  bool ok = true;
  if (emit == QOPT_EMIT_HEADER)
    qopt_write_header(embedding, out);
  else
    ok = write_package(embedding, &(qv_package){.image = image}, out);
  if (embedding->code)
    LLVMContextDispose(LLVMGetModuleContext(LLVMGetGlobalParent(embedding->code)));
  qv_image_destroy(image);
  return ok;
}

bool qopt_embed(MlirModule module, const qopt_options *options, FILE *out) {
  const char *entry_name = qv_plugin_choose_entry(module, options->entry);
  if (!entry_name || (options->any_rows && !qv_allow_any_rows(module, entry_name)) ||
      !qv_pipeline_run_on_tensors(module))
    return false;
  MlirOperation entry = qv_find_entry(module, entry_name);
  if (!entry.ptr) return false;
  qv_lowered *circuit = NULL;
  if (qv_is_table_entry(entry)) {
    circuit = qv_lower_table_entry(entry, NULL);
    if (!circuit) return false;
  }
  qopt_embedding embedding = {.name = options->name,
                              .module = mlirModuleGetOperation(module),
                              .has_kernels = options->has_kernels};
  bool ok = true;
  if (circuit && !circuit->request) {
    embedding.circuit = circuit;
    embedding.result_bits = count_result_bits(circuit->program);
    if (options->emit == QOPT_EMIT_HEADER)
      qopt_write_header(&embedding, out);
    else
      ok = write_circuit(&embedding, out);
  } else {
    embedding.has_rows = options->any_rows;
    ok = embed_function(module, entry_name, &embedding, options->emit, out);
  }
  qv_lowered_destroy(circuit);
  return ok;
}

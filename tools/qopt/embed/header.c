/* Declares what the object file defines, for C and C++. */
#include "embed.h"

#include <ctype.h>

/* A size_t counts the bytes of a row of 2^60 probabilities, and of no longer one. */
enum { MOST_COUNTED_BITS = 60 };

static void begin_macro(const char *name, const char *suffix, FILE *out) {
  fputs("#define ", out);
  for (; *name; name++) fputc(toupper((unsigned char)*name), out);
  fprintf(out, "_%s ", suffix);
}

static void define_count(const char *name, const char *suffix, size_t count, FILE *out) {
  begin_macro(name, suffix, out);
  fprintf(out, "%zu\n", count);
}

static void declare_circuit(const qopt_embedding *embedding, FILE *out) {
  const char *name = embedding->name;
  const qv_program *program = embedding->circuit->program;
  define_count(name, "QUBITS", qv_program_qubit_count(program), out);
  define_count(name, "INPUTS", qv_program_parameter_count(program), out);
  define_count(name, "RESULT_BITS", embedding->result_bits, out);
  if (embedding->result_bits <= MOST_COUNTED_BITS)
    define_count(name, "OUTPUTS", (size_t)1 << embedding->result_bits, out);
  fprintf(
      out,
      "\n/* Reads rows of INPUTS parameters, and writes rows of OUTPUTS probabilities. The first\n"
      " * result bit is the least significant of a column's number. The caller owns both buffers. "
      "*/\n"
      "QV_MUST_USE qv_status %s(size_t rows, const double *params, double *out_probs);\n\n"
      "/* A new program, for any other request. End it with qv_program_destroy. */\n"
      "QV_MUST_USE qv_status %s_program(qv_program **out_program);\n\n"
      "/* The name of each column of a row, in UTF-8, and then NULL. */\n"
      "extern const char *const %s_input_names[%zu];\n",
      name, name, name, embedding->circuit->input_count + 1);
}

static const char *c_type_of(qv_dtype dtype) {
  static const char *const names[QV_DTYPE_COUNT] = {
      [QV_DTYPE_FLOAT64] = "double",   [QV_DTYPE_FLOAT32] = "float",
      [QV_DTYPE_FLOAT16] = "uint16_t", [QV_DTYPE_COMPLEX128] = "double",
      [QV_DTYPE_COMPLEX64] = "float",  [QV_DTYPE_BOOL] = "bool",
      [QV_DTYPE_INT8] = "int8_t",      [QV_DTYPE_INT16] = "int16_t",
      [QV_DTYPE_INT32] = "int32_t",    [QV_DTYPE_INT64] = "int64_t",
      [QV_DTYPE_UINT8] = "uint8_t",    [QV_DTYPE_UINT16] = "uint16_t",
      [QV_DTYPE_UINT32] = "uint32_t",  [QV_DTYPE_UINT64] = "uint64_t"};
  return names[dtype];
}

/* const double *arg0, size_t arg0_size0, and then float64[arg0_size0, 3] as a comment. */
static void declare_array(const qv_shape *shape, bool is_result, size_t index, bool is_last,
                          bool has_rows, FILE *out) {
  const char *role = is_result ? "out" : "arg";
  fprintf(out, "\n    %s%s *%s%zu", is_result ? "" : "const ", c_type_of(shape->dtype), role,
          index);
  for (size_t axis = 0; axis < shape->rank; axis++)
    if (shape->shape[axis] < 0 && !has_rows)
      fprintf(out, ", size_t %s%zu_size%zu", role, index, axis);
  fprintf(out, "%s /* %s[", is_last ? "" : ",", qv_dtype_name(shape->dtype));
  for (size_t axis = 0; axis < shape->rank; axis++) {
    if (axis) fputs(", ", out);
    if (shape->shape[axis] < 0 && has_rows)
      fputs("rows", out);
    else if (shape->shape[axis] < 0)
      fprintf(out, "%s%zu_size%zu", role, index, axis);
    else
      fprintf(out, "%lld", (long long)shape->shape[axis]);
  }
  fputs("] */", out);
}

static void declare_function(const char *name, const qv_image *image, bool has_rows, FILE *out) {
  size_t arguments = image->argument_count, results = image->result_count;
  fprintf(
      out,
      "/* The caller owns every array. Each is dense and in row-major order, a complex element is\n"
      " * a real and an imaginary part, and no result overlaps another array. */\n"
      "QV_MUST_USE qv_status %s(%s",
      name, arguments + results ? "" : "void");
  if (has_rows) fputs("\n    size_t rows,", out);
  for (size_t i = 0; i < arguments; i++)
    declare_array(&image->arguments[i], false, i, i + 1 == arguments + results, has_rows, out);
  for (size_t i = 0; i < results; i++)
    declare_array(&image->results[i], true, i, i + 1 == results, has_rows, out);
  fputs(");\n", out);
}

void qopt_write_header(const qopt_embedding *embedding, FILE *out) {
  const char *name = embedding->name;
  fprintf(out,
          "/* Written by qopt --emit=header. Link the matching object file and libqvmap. */\n"
          "#ifndef QVMAP_EMBEDDED_%s_H\n#define QVMAP_EMBEDDED_%s_H\n\n"
          "#include <qvmap/qvmap.h>\n\n"
          "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n",
          name, name);
  if (embedding->image)
    declare_function(name, embedding->image, embedding->has_rows, out);
  else
    declare_circuit(embedding, out);
  fprintf(out,
          "\n/* For the functions of qvmap/embedded.h. */\n"
          "qv_embedded *%s_embedded(void);\n\n"
          "#ifdef __cplusplus\n}\n#endif\n\n#endif\n",
          name);
}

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

void qopt_write_header(const qopt_embedding *embedding, FILE *out) {
  const char *name = embedding->name;
  fprintf(out,
          "/* Written by qopt --emit=header. Link the matching object file and libqvmap. */\n"
          "#ifndef QVMAP_EMBEDDED_%s_H\n#define QVMAP_EMBEDDED_%s_H\n\n"
          "#include <qvmap/qvmap.h>\n\n"
          "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n",
          name, name);
  declare_circuit(embedding, out);
  fprintf(out,
          "\n/* For the functions of qvmap/embedded.h. */\n"
          "qv_embedded *%s_embedded(void);\n\n"
          "#ifdef __cplusplus\n}\n#endif\n\n#endif\n",
          name);
}

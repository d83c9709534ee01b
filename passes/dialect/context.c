/* Defines the qv dialect in IRDL, and loads it into a new context. */
#include "passes/dialect.h"

#include "mlir-c/Dialect/Arith.h"
#include "mlir-c/Dialect/Func.h"
#include "mlir-c/Dialect/IRDL.h"
#include "mlir-c/Dialect/Math.h"
#include "mlir-c/Dialect/SCF.h"
#include "mlir-c/Dialect/Tensor.h"
#include "support/array.h"
#include "support/ir.h"

#include <stdio.h>

/* IRDL has no optional attributes, ranks or ranges: verify.c checks those. */
static const char fixed_ops[] = "irdl.operation @input {\n"
                                "  %tensor = irdl.base \"!builtin.tensor\"\n"
                                "  %f64 = irdl.is f64\n"
                                "  %name = irdl.base \"#builtin.string\"\n"
                                "  irdl.operands(row: %tensor)\n"
                                "  irdl.attributes {\"name\" = %name}\n"
                                "  irdl.results(value: %f64)\n"
                                "}\n"
                                "irdl.operation @qubits {\n"
                                "  %name = irdl.base \"#builtin.string\"\n"
                                "  irdl.attributes {\"name\" = %name}\n"
                                "}\n"
                                "irdl.operation @physical_qubit {\n"
                                "  %number = irdl.base \"#builtin.integer\"\n"
                                "  irdl.attributes {\"number\" = %number}\n"
                                "}\n"
                                "irdl.operation @bits {\n"
                                "  %name = irdl.base \"#builtin.string\"\n"
                                "  irdl.attributes {\"name\" = %name}\n"
                                "}\n"
                                "irdl.operation @sign {\n"
                                "  %f64 = irdl.is f64\n"
                                "  irdl.operands(number: %f64)\n"
                                "  irdl.results(sign: %f64)\n"
                                "}\n"
                                "irdl.operation @measure {\n"
                                "  %qubit = irdl.base \"#builtin.integer\"\n"
                                "  %bit = irdl.base \"#builtin.integer\"\n"
                                "  irdl.attributes {\"qubit\" = %qubit, \"bit\" = %bit}\n"
                                "}\n"
                                "irdl.operation @probs {\n"
                                "  %tensor = irdl.base \"!builtin.tensor\"\n"
                                "  irdl.results(row: %tensor)\n"
                                "}\n"
                                "irdl.operation @columns {\n"
                                "  %callee = irdl.base \"#builtin.symbol_ref\"\n"
                                "  %index = irdl.is index\n"
                                "  irdl.attributes {\"callee\" = %callee}\n"
                                "  irdl.results(count: %index)\n"
                                "}\n"
                                "irdl.operation @batch {\n"
                                "  %callee = irdl.base \"#builtin.symbol_ref\"\n"
                                "  %table = irdl.base \"!builtin.tensor\"\n"
                                "  %out = irdl.base \"!builtin.tensor\"\n"
                                "  irdl.operands(table: %table, destination: %out)\n"
                                "  irdl.attributes {\"callee\" = %callee}\n"
                                "  irdl.results(filled: %out)\n"
                                "}\n";

static const char gate_op[] = "irdl.operation @%s {\n"
                              "  %%f64 = irdl.is f64\n"
                              "  %%targets = irdl.base \"#builtin.dense_array\"\n"
                              "  irdl.operands(angles: variadic %%f64)\n"
                              "  irdl.attributes {\"targets\" = %%targets}\n"
                              "}\n";

static bool load_qv(MlirContext context) {
  char *text = NULL;
  size_t length = 0;
  FILE *stream = open_memstream(&text, &length);
  if (!stream) return false;
  (void)fprintf(stream, "irdl.dialect @qv {\n%s", fixed_ops);
  for (qv_gate_kind kind = 0; kind < QV_GATE_KIND_COUNT; kind++)
    (void)fprintf(stream, gate_op, qv_gate_describe(kind)->name);
  (void)fputs("}\n", stream);
  MlirModule definition = {0};
  if (fclose(stream) == 0)
    definition = mlirModuleCreateParse(context, mlirStringRefCreate(text, length));
  free(text);
  if (!definition.ptr) return false;
  bool loaded = mlirLogicalResultIsSuccess(mlirLoadIRDLDialects(definition));
  mlirModuleDestroy(definition);
  return loaded;
}

MlirContext qv_dialect_context_create(void) {
  /* A module has one large function, so MLIR's threads would add only locks and start-up time. */
  MlirContext context = mlirContextCreateWithThreading(false);
  const MlirDialectHandle upstream[] = {
      mlirGetDialectHandle__arith__(), mlirGetDialectHandle__func__(),
      mlirGetDialectHandle__irdl__(),  mlirGetDialectHandle__math__(),
      mlirGetDialectHandle__scf__(),   mlirGetDialectHandle__tensor__(),
  };
  for (size_t i = 0; i < QV_COUNT_OF(upstream); i++)
    mlirDialectHandleLoadDialect(upstream[i], context);
  if (!load_qv(context)) {
    (void)fputs("error: the qv dialect does not load\n", stderr);
    abort();
  }
  return context;
}

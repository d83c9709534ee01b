/* What Catalyst can ask for and qvmap does not do, each with its reason. */
#include "steps.h"

static const char allocation[] = "a circuit has only the wires of its device";
static const char python[] = "an exported program cannot call Python";

/* The first row that starts an op's name applies. */
static const struct {
  const char *prefix;
  const char *reason; /* null if it is supported, or left to the check of each quantum op */
} rules[] = {
    {"quantum.mcmobs",
     "trace without program capture, which leaves the outcomes' statistics to classical code"},
    {"quantum.alloc_qb", allocation},
    {"quantum.dealloc_qb", allocation},
    {"quantum.", NULL},
    {"catalyst.launch_kernel", NULL},
    {"catalyst.callback", python},
    {"catalyst.print", "return the value instead"},
    {"catalyst.list_", "export the program before Catalyst's adjoint-lowering pass"},
    {"catalyst.", "it needs Catalyst's runtime"},
    {"gradient.", "export the program before Catalyst's lower-gradients pass"},
    {"mitigation.", "circuits run without noise"},
    {"ion.", "only the gates of the quantum dialect are"},
    {"mbqc.", "only the gates of the quantum dialect are"},
    {"pauli_frame.", "only the gates of the quantum dialect are"},
    {"pbc.", "only the gates of the quantum dialect are"},
    {"qec.", "only the gates of the quantum dialect are"},
};

/* Catalyst's passes that keep every result, so that a program is the same without them. */
static const char *const optimizations[] = {
    "adjoint-lowering",
    "cancel-inverses",
    "canonicalize",
    "combine-global-phases",
    "cse",
    "decompose-lowering",
    "diagonalize-final-measurements",
    "disentangle-cnot",
    "disentangle-swap",
    "empty",
    "graph-decomposition",
    "loop-boundary",
    "merge-rotations",
    "parity-synth",
    "remove-chained-self-inverse",
    "split-non-commuting",
    "split-to-single-terms",
};

static size_t find_rule(MlirOperation op) {
  size_t i = 0;
  while (i < QV_COUNT_OF(rules) && !qv_op_has_prefix(op, rules[i].prefix)) i++;
  return i;
}

/* What is left of a program after all of Catalyst's passes declares its runtime. */
static bool is_compiled(MlirOperation op) {
  const char *name = qv_op_is(op, "llvm.func") ? qv_string_named(op, "sym_name") : NULL;
  return name && strncmp(name, "__catalyst__", strlen("__catalyst__")) == 0;
}

bool qv_catalyst_owns(MlirOperation op) {
  return find_rule(op) < QV_COUNT_OF(rules) || is_compiled(op);
}

static bool check_transform(MlirOperation op) {
  if (qv_op_is(op, "transform.named_sequence") || qv_op_is(op, "transform.yield")) return true;
  const char *pass = qv_string_named(op, "pass_name");
  if (!pass) return qv_fail(op, "'%s' is not supported", qv_op_name(op));
  for (size_t i = 0; i < QV_COUNT_OF(optimizations); i++)
    if (strcmp(pass, optimizations[i]) == 0) return true;
  return qv_fail(op,
                 "Catalyst's pass '%s' may change the results, and qvmap does not run it; remove "
                 "it, or apply it with 'catalyst --tool=opt'",
                 pass);
}

static bool check(MlirOperation op) {
  if (qv_op_has_prefix(op, "transform.")) return check_transform(op);
  if (is_compiled(op))
    return qv_fail(op, "Catalyst has already compiled this program to LLVM; give 'catalyst "
                       "--tool=opt' the flag --pass-pipeline='builtin.module(canonicalize)'");
  if (qv_is_gradient_op(op)) return true;
  const char *reason = rules[find_rule(op)].reason;
  return !reason || qv_fail(op, "'%s' is not supported: %s", qv_op_name(op), reason);
}

static bool has_rule(MlirOperation op) {
  return qv_op_has_prefix(op, "transform.") || qv_catalyst_owns(op);
}

bool qv_catalyst_check_support(MlirOperation module) {
  qv_op_list ops = qv_catalyst_collect(module, has_rule);
  bool ok = true;
  for (size_t i = 0; ok && i < ops.count; i++) ok = check(ops.items[i]);
  free(ops.items);
  return ok;
}

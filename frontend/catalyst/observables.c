/* Expands nested sums and products of observables into the tape's flat terms. */
#include "recorder.h"

#include <math.h>

/* A product of sums grows exponentially. */
enum { MAX_ENTRIES = 1 << 22 };

void qv_observables_clear(qv_observables *self) {
  qv_map_clear(&self->by_op);
  free(self->sums.items);
  free(self->products.items);
  free(self->factors.items);
  free(self->qubits.items);
  *self = (qv_observables){0};
}

/* The op's observable is the sum of the products from `first` on. */
static bool define(qv_recorder *self, size_t first) {
  qv_observables *all = &self->observables;
  qv_map_set(&all->by_op, qv_key_pointer(self->op.ptr), (uint32_t)all->sums.count);
  QV_PUSH(all->sums, (qv_span){first, all->products.count - first});
  return true;
}

static bool find_sum(const qv_recorder *self, MlirValue observable, qv_span *out_sum) {
  const qv_observables *all = &self->observables;
  uint32_t index = qv_map_get(&all->by_op, qv_key_pointer(qv_definition(observable).ptr));
  if (index == QV_NONE)
    return qv_fail(self->op, "'%s' needs an operator on this circuit's wires",
                   qv_op_name(self->op));
  *out_sum = all->sums.items[index];
  return true;
}

static bool check_room(const qv_recorder *self, size_t more) {
  const qv_observables *all = &self->observables;
  return all->products.count + all->factors.count + all->recorded_count + more <= MAX_ENTRIES ||
         qv_fail(self->op, "multiplying out '%s' takes more than %d terms and factors",
                 qv_op_name(self->op), MAX_ENTRIES);
}

/* One factor, on the op's operands from `first_qubit` on. */
static bool define_factor(qv_recorder *self, char letter, MlirValue matrix, size_t first_qubit) {
  qv_observables *all = &self->observables;
  qv_span qubits = {all->qubits.count, qv_operand_count(self->op) - first_qubit};
  qv_push_reversed(&all->qubits, self->op, first_qubit, qubits.count);
  QV_PUSH(all->products, (qv_product){.factors = {all->factors.count, 1}});
  QV_PUSH(all->factors, (qv_factor){letter, matrix, qubits});
  return define(self, all->products.count - 1);
}

/* As a sum of X and Z, a product of k of them would have 2^k terms. */
static MlirValue hadamard_matrix(qv_recorder *self) {
  static const double entries[] = {M_SQRT1_2, 0, M_SQRT1_2, 0, M_SQRT1_2, 0, -M_SQRT1_2, 0};
  MlirType complex = mlirComplexTypeGet(mlirF64TypeGet(self->context));
  MlirType type = mlirRankedTensorTypeGet(2, (int64_t[]){2, 2}, complex, mlirAttributeGetNull());
  return qv_record_constant(self, mlirDenseElementsAttrRawBufferGet(type, sizeof entries, entries));
}

static bool is_named(MlirAttribute type, const char *text) {
  return type.ptr && mlirAttributeIsAOpaque(type) &&
         mlirStringRefEqual(mlirOpaqueAttrGetData(type), qv_ref(text));
}

bool qv_expand_named(qv_recorder *self) {
  static const char *const paulis[] = {"named_observable PauliX", "named_observable PauliY",
                                       "named_observable PauliZ"};
  MlirAttribute type = qv_attribute(self->op, "type");
  for (size_t i = 0; i < QV_COUNT_OF(paulis); i++)
    if (is_named(type, paulis[i])) return define_factor(self, "XYZ" [i], (MlirValue) { 0 }, 0);
  if (is_named(type, "named_observable Hadamard"))
    return define_factor(self, 0, hadamard_matrix(self), 0);
  if (!is_named(type, "named_observable Identity"))
    return qv_fail(self->op, "the 'type' of 'quantum.namedobs' must be Identity, PauliX, PauliY, "
                             "PauliZ or Hadamard");
  QV_PUSH(self->observables.products, (qv_product){0});
  return define(self, self->observables.products.count - 1);
}

bool qv_expand_hermitian(qv_recorder *self) {
  return define_factor(self, 0, qv_operand(self->op, 0), 1);
}

static MlirValue multiply(const qv_recorder *self, MlirValue a, MlirValue b) {
  if (!a.ptr || !b.ptr) return a.ptr ? a : b;
  return qv_emit_binary(self->builder, "arith.mulf", a, b);
}

bool qv_expand_sum(qv_recorder *self) {
  qv_observables *all = &self->observables;
  size_t first = all->products.count;
  for (size_t i = 1; i < qv_operand_count(self->op); i++) {
    qv_span sum = {0};
    if (!find_sum(self, qv_operand(self->op, i), &sum) || !check_room(self, sum.count))
      return false;
    qv_index at = {.constant = (int64_t)i - 1};
    MlirValue weight = qv_emit_extract(self->builder, qv_operand(self->op, 0), &at);
    for (size_t j = 0; j < sum.count; j++) {
      qv_product product = all->products.items[sum.first + j];
      product.coefficient = multiply(self, weight, product.coefficient);
      QV_PUSH(all->products, product);
    }
  }
  return define(self, first);
}

/* Adds the product of one term of each sum. `choice` picks them by its digits, in mixed radix. */
static bool add_product(qv_recorder *self, const qv_span *sums, size_t count, size_t choice) {
  qv_observables *all = &self->observables;
  qv_product product = {.factors = {all->factors.count, 0}};
  for (size_t i = 0; i < count; choice /= sums[i++].count) {
    qv_product part = all->products.items[sums[i].first + (choice % sums[i].count)];
    if (!check_room(self, part.factors.count + 1)) return false;
    product.coefficient = multiply(self, product.coefficient, part.coefficient);
    product.factors.count += part.factors.count;
    for (size_t j = 0; j < part.factors.count; j++) {
      qv_factor factor = all->factors.items[part.factors.first + j];
      QV_PUSH(all->factors, factor);
    }
  }
  QV_PUSH(all->products, product);
  return true;
}

bool qv_expand_product(qv_recorder *self) {
  size_t count = qv_operand_count(self->op);
  qv_span *sums = qv_allocate(count, sizeof *sums);
  size_t term_count = 1;
  bool ok = true;
  for (size_t i = 0; ok && i < count; i++) {
    ok = find_sum(self, qv_operand(self->op, i), &sums[i]);
    term_count *= sums[i].count;
    ok = ok && check_room(self, term_count) && check_room(self, term_count * count);
  }
  size_t first = self->observables.products.count;
  for (size_t choice = 0; ok && choice < term_count; choice++)
    ok = add_product(self, sums, count, choice);
  free(sums);
  return ok && define(self, first);
}

static void push_qubits(qv_value_list *list, const qv_observables *all, qv_span qubits) {
  for (size_t i = 0; i < qubits.count; i++) QV_PUSH(*list, all->qubits.items[qubits.first + i]);
}

static bool record_term(qv_recorder *self, qv_product product) {
  const qv_observables *all = &self->observables;
  size_t first = product.factors.first;
  size_t end = first + product.factors.count;
  const qv_factor *factors = all->factors.items;
  char *paulis = qv_allocate(product.factors.count + 1, 1);
  qv_value_list operands = {0};
  QV_PUSH(operands, product.coefficient.ptr ? product.coefficient : qv_record_real(self, 1));
  for (size_t i = first; i < end; i++) {
    if (!factors[i].letter) continue;
    paulis[operands.count - 1] = factors[i].letter;
    push_qubits(&operands, all, factors[i].qubits);
  }
  for (size_t i = first; i < end; i++)
    if (!factors[i].letter) push_qubits(&operands, all, factors[i].qubits);
  /* Lightning too refuses a product whose factors share a wire. */
  bool ok =
      qv_are_distinct(operands.items + 1, operands.count - 1) ||
      qv_fail(self->op,
              "the observable of '%s' has a product whose factors share a wire; use qml.simplify",
              qv_op_name(self->op));
  for (size_t i = first; i < end; i++)
    if (!factors[i].letter) QV_PUSH(operands, factors[i].matrix);
  MlirNamedAttribute word = qv_named("paulis", qv_string_attribute(self->context, paulis));
  if (ok) qv_record_op(self, "qv.tape_term", operands, 1, &word);
  free(operands.items);
  free(paulis);
  return ok;
}

bool qv_record_terms(qv_recorder *self, MlirValue observable) {
  qv_span sum = {0};
  bool ok = find_sum(self, observable, &sum);
  if (ok && !sum.count)
    return record_term(self, (qv_product){.coefficient = qv_record_real(self, 0)});
  for (size_t i = 0; ok && i < sum.count; i++) {
    qv_product product = self->observables.products.items[sum.first + i];
    self->observables.recorded_count += product.factors.count + 1;
    ok = check_room(self, 0) && record_term(self, product);
  }
  return ok;
}

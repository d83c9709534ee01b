/* What the last segment measures, and how each of the caller's results comes from that. */
#include "base/error.h"
#include "dynamic/tree.h"

typedef QV_ARRAY(uint32_t) qubit_list;

/* The last segment's qubit that holds the tap, or QV_NO_WIRE if a branch knows its value. */
static uint32_t qubit_of(const qv_tree_order *order, qv_tap tap) {
  if (tap.wire == QV_NO_WIRE)
    tap.wire =
        qv_closed_wire_of(order->writer->script, tap, qv_last_segment(order->tree)->first_outcome);
  return tap.wire == QV_NO_WIRE ? QV_NO_WIRE : order->writer->places[tap.wire];
}

static size_t position_of(const qv_request *request, const qv_goal *goal, size_t bit) {
  return request->bit_order == QV_BIT_ORDER_MSB ? goal->tap_count - 1 - bit : bit;
}

static size_t find(const uint32_t *qubits, size_t count, uint32_t qubit) {
  size_t i = 0;
  while (i < count && qubits[i] != qubit) i++;
  return i;
}

/* Each once, in the order of the columns. */
static void add_qubits(const qv_tree_order *order, const qv_goal *goal, qubit_list *list) {
  const qv_script *script = order->writer->script;
  for (size_t i = 0; i < goal->tap_count; i++) {
    uint32_t qubit = qubit_of(order, goal->taps[position_of(script->request, goal, i)]);
    if (qubit != QV_NO_WIRE && find(list->data, list->count, qubit) == list->count)
      QV_PUSH(script->arena, *list, qubit);
  }
}

static qv_status add_probs(qv_request *request, const uint32_t *qubits, size_t count) {
  static const uint32_t no_qubit;
  return qv_request_add_probs(request, count ? qubits : &no_qubit, count);
}

static void check_real(qv_writer *writer, qv_real real, const char *role) {
  if (real.varies)
    QV_WRITE(writer,
             qv_program_add_check(writer->program, (qv_check){.value = real.value, .role = role}));
}

/* With shots, the plans do not see the observables. */
static void check_terms(qv_writer *writer) {
  for (size_t i = 0; i < writer->terms.count; i++) {
    const qv_observable_term *term = &writer->terms.data[i];
    check_real(writer, term->coefficient, "a coefficient");
    for (const qv_hermitian *m = term->matrices; m < term->matrices + term->matrix_count; m++)
      for (size_t j = 0; j < qv_hermitian_reals(m); j++)
        check_real(writer, m->entries[j], "an entry");
  }
}

static void ask_for_observable(qv_writer *writer, const qv_goal *goal) {
  writer->terms.count = 0;
  for (size_t i = 0, count; i < goal->observable.term_count; i++) {
    const qv_observable_term *term = &goal->observable.terms[i];
    qv_writer_add_term(writer, term, qv_term_values(writer->script, term, &count), NULL, 0);
  }
  /* The variance of a mixture takes each branch's mean too. */
  if (writer->script->request->shots)
    check_terms(writer);
  else if (goal->kind == QV_RESULT_VARIANCE)
    qv_writer_add_observable(writer, QV_RESULT_EXPVAL);
  qv_writer_add_observable(writer, goal->kind);
}

void qv_tree_ask(const qv_tree_order *order) {
  qv_writer *writer = order->writer;
  qv_script *script = writer->script;
  for (size_t i = 0; i < script->goals.count && !writer->status; i++) {
    const qv_goal *goal = &script->goals.data[i];
    qv_leaf_result result = {
        .kind = goal->kind, .columns = goal->columns, .source = writer->request->results.count};
    QV_PUSH(&order->tree->arena, order->tree->results, result);
    if (qv_is_observable(goal->kind)) {
      ask_for_observable(writer, goal);
    } else if (goal->kind == QV_RESULT_STATE) {
      writer->status = qv_request_add_state(writer->request);
    } else {
      qubit_list list = {0};
      add_qubits(order, goal, &list);
      writer->status = add_probs(writer->request, list.data, list.count);
    }
  }
}

static void flip(uint64_t *words, size_t position) {
  words[position / 64] ^= UINT64_C(1) << position % 64;
}

/* Bit i of an index is of qubits[i]. */
static void describe_picks(const qv_tree_order *order, const qv_goal *goal, const uint32_t *qubits,
                           qv_leaf_result *result) {
  const qv_request *request = order->writer->script->request;
  uint64_t *indices = QV_NEW(&order->tree->arena, uint64_t, result->columns);
  uint64_t *rests = QV_NEW(&order->tree->arena, uint64_t, result->columns * result->words);
  for (size_t pick = 0; pick < result->columns; pick++) {
    uint64_t *rest = rests + pick * result->words;
    for (size_t bit = 0; bit < goal->tap_count; bit++) {
      if (!request->outcome_bits.data[pick * goal->tap_count + bit]) continue;
      flip(rest, position_of(request, goal, bit));
      size_t i = find(qubits, result->wire_count, qubit_of(order, goal->taps[bit]));
      if (i < result->wire_count) indices[pick] |= UINT64_C(1) << i;
    }
    /* If two bits of one qubit differ, a bit is left that no branch knows. */
    for (size_t i = 0; i < result->wire_count * result->words; i++)
      if (indices[pick] >> i / result->words & 1) rest[i % result->words] ^= result->masks[i];
  }
  result->pick_indices = indices;
  result->pick_rests = rests;
}

static void describe_outcomes(const qv_tree_order *order, const qv_goal *goal,
                              const uint32_t *qubits, size_t count, qv_leaf_result *result) {
  qv_tree *tree = order->tree;
  qv_script *script = order->writer->script;
  result->words = qv_sample_words(goal->tap_count);
  result->wire_count = count;
  uint64_t *masks = QV_NEW(&tree->arena, uint64_t, count * result->words);
  result->masks = masks;
  for (size_t bit = 0; bit < goal->tap_count; bit++) {
    qv_tap tap = goal->taps[bit];
    uint32_t qubit = qubit_of(order, tap),
             position = (uint32_t)position_of(script->request, goal, bit);
    if (qubit != QV_NO_WIRE) {
      flip(masks + find(qubits, count, qubit) * result->words, position);
    } else if (tap.value != QV_NEVER) {
      qv_known_bit known = {position,
                            qv_tree_slot_of(tree, script, qv_last_segment(tree), tap.value)};
      QV_PUSH(&tree->arena, result->known, known);
    }
  }
  if (script->has_plain_goal && script->request->outcome_count)
    describe_picks(order, goal, qubits, result);
}

static qv_status add_basis(const qv_tree_order *order, size_t basis, qv_program **program,
                           qv_request **request) {
  const qv_survey *survey = order->tree->survey;
  QV_TRY(qv_program_copy(order->writer->program, program));
  uint32_t first_gate_column = (*program)->parameter_count;
  (*program)->parameter_count += (uint32_t)survey->gate_values;
  QV_TRY(qv_survey_turn(survey, basis, first_gate_column, *program));
  QV_TRY(qv_request_create(request));
  return add_probs(*request, survey->qubits, survey->qubit_count);
}

static qv_status add_survey(const qv_tree_order *order) {
  qv_writer *writer = order->writer;
  qubit_list pinned = {0};
  for (size_t i = 0; i < writer->script->goals.count; i++)
    add_qubits(order, &writer->script->goals.data[i], &pinned);
  qv_survey_order wanted = {.program = writer->program,
                            .results = writer->request->results.data,
                            .result_count = writer->request->results.count,
                            .pinned = pinned.data,
                            .pinned_count = pinned.count};
  QV_TRY(qv_survey_create(&wanted, &order->tree->survey));
  const qv_survey *survey = order->tree->survey;
  order->tree->survey_inputs = QV_NEW(&order->tree->arena, uint32_t, survey->inputs.count);
  for (size_t i = 0; i < survey->inputs.count; i++)
    order->tree->survey_inputs[i] = writer->program->nodes.data[survey->inputs.data[i].source].a -
                                    (UINT32_C(2) << qv_last_segment(order->tree)->carried);
  qv_status status = QV_OK;
  for (size_t basis = 0; basis < survey->bases.count && !status; basis++) {
    qv_executable **executable = qv_tree_next_executable(order->tree);
    qv_program *program = NULL;
    qv_request *request = NULL;
    status = add_basis(order, basis, &program, &request);
    if (!status)
      status =
          qv_executable_create_with(order->context, program, request, order->geometry, executable);
    qv_program_destroy(program);
    qv_request_destroy(request);
  }
  return status;
}

qv_status qv_tree_finish(const qv_tree_order *order) {
  qv_tree *tree = order->tree;
  const qv_writer *writer = order->writer;
  const qv_script *script = writer->script;
  QV_TRY(script->request->shots
             ? add_survey(order)
             : qv_executable_create_with(order->context, writer->program, writer->request,
                                         order->geometry, qv_tree_next_executable(tree)));
  for (size_t i = 0; i < script->goals.count; i++) {
    qv_leaf_result *result = &tree->results.data[i];
    if (!qv_is_of_outcomes(result->kind)) continue;
    const qv_requested *asked = &writer->request->results.data[result->source];
    if (tree->survey)
      describe_outcomes(order, &script->goals.data[i], tree->survey->qubits,
                        tree->survey->qubit_count, result);
    else
      describe_outcomes(order, &script->goals.data[i], asked->qubits, asked->qubit_count, result);
  }
  return QV_OK;
}

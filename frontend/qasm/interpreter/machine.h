/* Runs a program's classical part now, and leaves its gates in a circuit. */
#ifndef QV_QASM_MACHINE_H
#define QV_QASM_MACHINE_H

#include "circuit/library.h"
#include "interpreter/paths.h"
#include "support/source.h"

typedef struct qv_qasm_symbol {
  qv_qasm_name *name;
  qv_qasm_place place;
  /* The variable's type, and a view of its cells (one, for a scalar) or of its qubits. */
  qv_qasm_value storage;
  bool is_constant, is_input;
  bool is_mentioned; /* the checker has met its name */
  uint32_t scope, frame;
  struct qv_qasm_symbol *shadowed; /* the same name further out */
  struct qv_qasm_symbol *previous; /* whatever was declared before it */
} qv_qasm_symbol;

typedef struct qv_qasm_loop {
  qv_qasm_join exit, next_turn;
} qv_qasm_loop;

/* Of a subroutine. */
typedef struct qv_qasm_call {
  const qv_qasm_statement *definition;
  qv_qasm_value result; /* as a symbol's storage */
  qv_qasm_join exit;
} qv_qasm_call;

typedef struct qv_qasm_machine {
  qv_qasm_unit *unit;
  qv_qasm_circuit *circuit;
  qv_qasm_memory memory;
  qv_qasm_paths paths;
  QV_QASM_VECTOR(uint64_t) qubits; /* for each, the last check for duplicates that met it */
  uint64_t claims;
  qv_qasm_symbol *symbols;
  uint32_t scope; /* the depth of blocks, 0 at the top level */
  uint32_t frame; /* the depth of calls */
  uint32_t gate_depth;
  uint32_t gate_cells; /* the cells below this are outside the innermost gate */
  uint32_t include_depth;
  int version;
  bool reads_files;
  bool is_for_braket;
  /* The innermost of each. */
  qv_qasm_loop *loop;
  qv_qasm_call *call;
  struct qv_qasm_choices *choices; /* NULL where an index must be known */
  qv_qasm_join end;
  QV_QASM_VECTOR(qv_qasm_value) returned; /* the cells of a result, while its scope closes */
} qv_qasm_machine;

static inline void qv_qasm_move_to(qv_qasm_machine *machine, qv_qasm_place place) {
  machine->circuit->place = place;
}

/* scope.c */
/* Where the temporaries end. Restoring it frees those made since. */
typedef struct qv_qasm_watermark {
  qv_qasm_arena_mark scratch;
  size_t cells;
} qv_qasm_watermark;

typedef struct qv_qasm_scope {
  qv_qasm_watermark watermark;
  qv_qasm_symbol *symbols;
} qv_qasm_scope;

static inline qv_qasm_watermark qv_qasm_save_temporaries(const qv_qasm_machine *machine) {
  return (qv_qasm_watermark){qv_qasm_arena_save(&machine->unit->scratch),
                             machine->memory.cells.count};
}
static inline void qv_qasm_free_temporaries(qv_qasm_machine *machine, qv_qasm_watermark watermark) {
  qv_qasm_arena_restore(&machine->unit->scratch, watermark.scratch);
  machine->memory.cells.count = watermark.cells;
}

qv_qasm_scope qv_qasm_open_scope(qv_qasm_machine *machine);
void qv_qasm_close_scope(qv_qasm_machine *machine, qv_qasm_scope scope);
qv_qasm_symbol *qv_qasm_bind(qv_qasm_machine *machine, qv_qasm_name *name, qv_qasm_place place,
                             qv_qasm_value storage);
/* NULL if no declaration is in sight. A call does not see its caller's variables. */
const qv_qasm_symbol *qv_qasm_find_symbol(const qv_qasm_machine *machine, const qv_qasm_name *name);
_Noreturn void qv_qasm_fail_on_unknown_name(qv_qasm_machine *machine,
                                            const qv_qasm_expression *name);

/* check.c: resolves gates, and finds the faults that need no values, also in code that never runs.
 */
void qv_qasm_check(qv_qasm_machine *machine, qv_qasm_statement *statement);

/* evaluate.c. Each leaves the circuit's place at the expression. */
qv_qasm_value qv_qasm_evaluate(qv_qasm_machine *machine, const qv_qasm_expression *expression);
int64_t qv_qasm_evaluate_integer(qv_qasm_machine *machine, const qv_qasm_expression *expression,
                                 const char *what);

/* reference.c */
/* Something that can be read or assigned. */
typedef struct qv_qasm_reference {
  qv_qasm_value storage;        /* as a symbol's */
  const qv_qasm_symbol *symbol; /* that it is a part of; NULL for a temporary */
  /* If not empty, only these bits of a scalar. */
  qv_qasm_view bits;
  bool is_lone_bit;
} qv_qasm_reference;

qv_qasm_reference qv_qasm_refer(qv_qasm_machine *machine, const qv_qasm_expression *expression);
qv_qasm_value qv_qasm_load(qv_qasm_machine *machine, const qv_qasm_reference *reference);
/* Converts `value` to the storage's type, and writes it there. */
void qv_qasm_store(qv_qasm_machine *machine, qv_qasm_value storage, qv_qasm_value value);
void qv_qasm_assign(qv_qasm_machine *machine, const qv_qasm_statement *statement);

/* index.c */
qv_qasm_reference qv_qasm_index(qv_qasm_machine *machine, qv_qasm_reference base,
                                const qv_qasm_expression *indexed);
/* How many of start, start + step, ... do not pass `stop`. */
qv_qasm_integer qv_qasm_range_length(int64_t start, int64_t step, int64_t stop);
int64_t qv_qasm_evaluate_step(qv_qasm_machine *machine, const qv_qasm_expression *step);

/* declare.c */
qv_qasm_type qv_qasm_evaluate_type(qv_qasm_machine *machine, const qv_qasm_type_syntax *syntax);
qv_qasm_shape *qv_qasm_evaluate_shape(qv_qasm_machine *machine, const qv_qasm_type_syntax *syntax);
/* For a variable of any type but qubits and arrays. */
qv_qasm_value qv_qasm_new_storage(qv_qasm_machine *machine, qv_qasm_type type);
/* Stores the value of an expression, or of nested lists in braces. */
void qv_qasm_initialize(qv_qasm_machine *machine, qv_qasm_value storage,
                        const qv_qasm_expression *value);
void qv_qasm_declare(qv_qasm_machine *machine, const qv_qasm_statement *statement);
void qv_qasm_declare_alias(qv_qasm_machine *machine, const qv_qasm_statement *statement);

/* qubits.c */
qv_qasm_value qv_qasm_add_qubits(qv_qasm_machine *machine, qv_qasm_register qubits);
qv_qasm_value qv_qasm_physical_qubit(qv_qasm_machine *machine,
                                     const qv_qasm_expression *expression);
qv_qasm_value qv_qasm_evaluate_qubits(qv_qasm_machine *machine,
                                      const qv_qasm_expression *expression);
/* "q[3]", for messages. */
const char *qv_qasm_qubit_name(qv_qasm_machine *machine, uint32_t qubit);
/* Fails if `qubit` has been claimed since the machine's `claims` last grew. */
void qv_qasm_claim_qubit(qv_qasm_machine *machine, uint32_t qubit, qv_qasm_place place);

/* measure.c */
qv_qasm_value qv_qasm_measure(qv_qasm_machine *machine, const qv_qasm_expression *measure);
void qv_qasm_reset(qv_qasm_machine *machine, const qv_qasm_statement *statement);
/* Gives the circuit its result: the global bits that measurements have decided. */
void qv_qasm_collect_bits(qv_qasm_machine *machine);

/* choices.c */
typedef void qv_qasm_action(qv_qasm_machine *machine, const void *what);
/* Runs `action`, which must evaluate all its indices before it has an effect, once for each of
 * their combinations, and frees its temporaries. */
void qv_qasm_for_each_choice(qv_qasm_machine *machine, qv_qasm_action *action, const void *what);
bool qv_qasm_can_choose(const qv_qasm_machine *machine);
/* The position in this run of the action. An index that is out of range makes the guard NaN. */
uint32_t qv_qasm_choose_position(qv_qasm_machine *machine, qv_qasm_real index, uint32_t size);
/* For a fault that may be this combination's alone: a run that takes it will fail. False if no
 * index was chosen, so that the fault is certain. */
bool qv_qasm_rule_out_choice(qv_qasm_machine *machine);

/* gate_call.c and subroutine.c */
void qv_qasm_call_gate(qv_qasm_machine *machine, const qv_qasm_statement *call);
qv_qasm_value qv_qasm_call_subroutine(qv_qasm_machine *machine, const qv_qasm_expression *call);
void qv_qasm_return(qv_qasm_machine *machine, const qv_qasm_statement *statement);

/* execute.c and control.c */
void qv_qasm_run_source(qv_qasm_machine *machine, qv_qasm_source *source);
/* Runs a list of statements in the current scope, and in one of its own. */
void qv_qasm_execute(qv_qasm_machine *machine, const qv_qasm_statement *statements);
void qv_qasm_execute_block(qv_qasm_machine *machine, const qv_qasm_statement *statements);
/* The body of the gate or subroutine whose call is the innermost. */
void qv_qasm_execute_definition(qv_qasm_machine *machine, const qv_qasm_statement *definition);
void qv_qasm_execute_if(qv_qasm_machine *machine, const qv_qasm_statement *statement);
void qv_qasm_execute_switch(qv_qasm_machine *machine, const qv_qasm_statement *statement);
void qv_qasm_execute_loop(qv_qasm_machine *machine, const qv_qasm_statement *statement);

#endif

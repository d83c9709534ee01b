/* What a tool may ask about a program, to advise on a run that does not fit. */
#ifndef QV_PROGRAM_TRAITS_H
#define QV_PROGRAM_TRAITS_H

#include "qvmap/program.h"

/* Whether it measures or resets before its end. */
bool qv_program_is_dynamic(const qv_program *program);

/* Whether no state vector can hold all its qubits, under any limit and on any number of ranks. */
bool qv_program_exceeds_states(const qv_program *program);

#endif

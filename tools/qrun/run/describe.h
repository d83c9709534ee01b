/* The text of --describe. It plans nothing, so it works for a circuit of any size. */
#ifndef QV_QRUN_RUN_DESCRIBE_H
#define QV_QRUN_RUN_DESCRIBE_H

#include "base/prose.h"
#include "run/selection.h"

void qv_describe_circuit(qv_prose *text, const qv_command *command, const qv_lowered *circuit,
                         const qv_selection *selection);

#endif

/* From the passes named on the command line to a pass manager. */
#ifndef QOPT_SCHEDULE_H
#define QOPT_SCHEDULE_H

#include "options.h"
#include "passes/pipeline.h"

/* The name and summary of each pass that has a flag. False past the last. */
bool qopt_describe_pass(size_t index, qv_pass *out_pass);

/* The caller owns the manager. It is null, after a message, if a pipeline is malformed. */
MlirPassManager qopt_schedule(MlirContext context, const qopt_options *options,
                              MlirOpPrintingFlags flags);

#endif

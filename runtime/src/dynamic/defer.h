/* One static program for a whole script. Closed wires stay in the state, and control what depends
 * on their outcomes. */
#ifndef QV_DYNAMIC_DEFER_H
#define QV_DYNAMIC_DEFER_H

#include "dynamic/writer.h"

/* Leaves the program and the request in a writer of the script. It fails if the state is asked for
 * and wires are left over, or if the dependence on outcomes takes too many gates. */
qv_status qv_defer(qv_writer *writer);

#endif

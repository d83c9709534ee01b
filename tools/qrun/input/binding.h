/* Decides which flag or column gives each input its values. Names bind first; then the tables
 * without names, in the order typed, take the inputs that are left, in declaration order. */
#ifndef QV_QRUN_INPUT_BINDING_H
#define QV_QRUN_INPUT_BINDING_H

#include "input/grid.h"

/* Sets flag_inputs of each flag, and column_inputs of each table. */
bool qv_grid_bind(qv_grid *grid);

#endif

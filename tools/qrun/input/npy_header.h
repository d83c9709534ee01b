/* The header of a .npy file, versions 1 to 3. */
#ifndef QV_QRUN_INPUT_NPY_HEADER_H
#define QV_QRUN_INPUT_NPY_HEADER_H

#include "base/say.h"
#include "input/stored_array.h"

#define QV_NPY_MAGIC "\x93NUMPY"

/* Fills in the rest of `array` from the header in array->bytes, and checks that all of the data is
 * there. A one-dimensional array comes out as one column, with *out_is_flat set. */
bool qv_npy_header_read(qv_stored_array *array, const char *path, qv_diagnostic_sink sink,
                        bool *out_is_flat);

#endif

/* Writes qopt's result. */
#ifndef QOPT_OUTPUT_H
#define QOPT_OUTPUT_H

#include <stdbool.h>
#include <stddef.h>

/* "-" is standard output. A regular file is replaced whole or not at all. False after a message. */
bool qopt_write_output(const char *path, const char *bytes, size_t length);

#endif

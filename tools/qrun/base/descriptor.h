/* Whole reads and writes on a file descriptor, however the kernel splits or interrupts them. */
#ifndef QV_QRUN_BASE_DESCRIPTOR_H
#define QV_QRUN_BASE_DESCRIPTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* "-" and /dev/stdin are standard input, which messages call "<stdin>". */
bool qv_input_file_is_stdin(const char *path);
const char *qv_input_file_name(const char *path);

/* A descriptor for the caller to close, or -1 with errno set. */
int qv_input_file_open(const char *path);

/* Each returns false with errno set. */

/* Reads fewer than `size` bytes only at the end of the file. */
bool qv_descriptor_read(int fd, void *out_bytes, size_t size, size_t *out_size);

/* A file that ends too soon is ENODATA. */
bool qv_descriptor_read_at(int fd, uint64_t offset, void *out_bytes, size_t size);

bool qv_descriptor_write(int fd, const void *bytes, size_t size);

#endif

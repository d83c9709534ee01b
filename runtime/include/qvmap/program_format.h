/* A program as bytes that any later version reads. docs/program-format.md describes them. */
#ifndef QVMAP_PROGRAM_FORMAT_H
#define QVMAP_PROGRAM_FORMAT_H

#include "qvmap/program.h"

/* The newest version that this library reads. */
#define QV_PROGRAM_FORMAT_VERSION 1

typedef enum qv_serialize_flag {
  QV_SERIALIZE_WITHOUT_LOCATIONS = 1 << 0,
} qv_serialize_flag;

/* Sets `out_size` to the bytes that the program takes, and writes them unless `out_bytes` is NULL.
 * Too small a capacity is an error, which still sets the size. Equal programs give equal bytes. */
QV_API QV_MUST_USE qv_status qv_program_serialize(const qv_program *program, uint32_t flags,
                                                  void *out_bytes, size_t capacity,
                                                  size_t *out_size);

/* Every value keeps its number, so a request for the original holds for the new program, which
 * keeps nothing of `bytes`. They need no alignment. Damaged or truncated ones are
 * QV_CODE_INVALID_ARGUMENT, and those that need a newer library QV_CODE_UNSUPPORTED. */
QV_API QV_MUST_USE qv_status qv_program_deserialize(const void *bytes, size_t size,
                                                    qv_program **out_program);

#endif

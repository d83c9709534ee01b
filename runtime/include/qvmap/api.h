/* Linkage of the public functions. */
#ifndef QVMAP_API_H
#define QVMAP_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define QV_API extern "C" __attribute__((visibility("default")))
#else
#define QV_API __attribute__((visibility("default")))
#endif

#define QV_MUST_USE __attribute__((warn_unused_result))

/* The library's version, as "major.minor.patch". */
QV_API const char *qv_version(void);

#endif

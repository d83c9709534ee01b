/* What the machine and the process's cgroups allow. `root` is put before /proc and /sys. */
#ifndef QV_BASE_LIMITS_H
#define QV_BASE_LIMITS_H

#include <stdint.h>

/* The cores' worth of time that the cgroups grant, rounded up; 0 without a limit. */
uint32_t qv_core_quota(const char *root);

/* The CPUs that the calling thread may run on. */
uint32_t qv_allowed_cpus(void);

/* The fewer of those two. */
uint32_t qv_available_cores(const char *root);

/* The bytes that the process could still take. Caches that the kernel would give up count. */
uint64_t qv_available_memory(const char *root);

#endif

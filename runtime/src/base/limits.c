#include "base/limits.h"

#include "base/array.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static FILE *open_in(const char *folder, const char *name) {
  char path[PATH_MAX];
  int length = snprintf(path, sizeof path, "%s/%s", folder, name);
  return length > 0 && length < PATH_MAX ? fopen(path, "re") : NULL;
}

/* The number, counted from 0, after `key` on the first line that starts with it. NaN if there is
 * none, as for "max", or it is negative: both mean no limit, and fmin passes over NaN. */
static double read_number(const char *folder, const char *name, const char *key, int index) {
  FILE *file = open_in(folder, name);
  if (!file) return NAN;
  double number = NAN;
  char line[256];
  while (fgets(line, sizeof line, file)) {
    if (strncmp(line, key, strlen(key)) != 0) continue;
    char *end = line + strlen(key);
    for (int i = 0; i <= index; i++) {
      char *start = end;
      long long whole = strtoll(start, &end, 10);
      number = end == start || whole < 0 ? NAN : (double)whole;
    }
    break;
  }
  (void)fclose(file);
  return number;
}

static double cores_in(const char *group) {
  return fmin(read_number(group, "cpu.max", "", 0) / read_number(group, "cpu.max", "", 1),
              read_number(group, "cpu.cfs_quota_us", "", 0) /
                  read_number(group, "cpu.cfs_period_us", "", 0));
}

static double memory_left(const char *group, const char *limit, const char *usage,
                          const char *active, const char *inactive) {
  double left = read_number(group, limit, "", 0);
  /* Version 1 writes "no limit" as nearly 2^63, and the files below are slow to read. */
  if (!(left < 0x1p62)) return NAN;
  double cache =
      read_number(group, "memory.stat", active, 0) + read_number(group, "memory.stat", inactive, 0);
  return left - fmax(read_number(group, usage, "", 0) - fmax(cache, 0), 0);
}

static double memory_in(const char *group) {
  return fmin(memory_left(group, "memory.max", "memory.current", "active_file ", "inactive_file "),
              memory_left(group, "memory.limit_in_bytes", "memory.usage_in_bytes",
                          "total_active_file ", "total_inactive_file "));
}

/* The least that `measure` gives for the process's groups and their ancestors. A line of
 * /proc/self/cgroup is "number:controllers:path", and version 2 names no controllers. */
static double least_in_groups(const char *root, const char *controller,
                              double (*measure)(const char *group)) {
  FILE *file = open_in(root, "proc/self/cgroup");
  if (!file) return NAN;
  double least = NAN;
  char line[PATH_MAX], group[PATH_MAX];
  while (fgets(line, sizeof line, file)) {
    char *rest = line;
    strsep(&rest, ":");
    const char *controllers = strsep(&rest, ":"), *path = strsep(&rest, "\n");
    if (!path || (*controllers && !strstr(controllers, controller))) continue;
    int length = snprintf(group, sizeof group, "%s/sys/fs/cgroup/%s%s", root, controllers, path);
    if (length < 0 || length >= PATH_MAX) continue;
    const char *top = group + length - strlen(path);
    for (char *end = group + length; end && end >= top; end = strrchr(group, '/')) {
      *end = '\0';
      least = fmin(least, measure(group));
    }
  }
  (void)fclose(file);
  return least;
}

uint32_t qv_core_quota(const char *root) {
  double cores = ceil(least_in_groups(root, "cpu", cores_in));
  return cores >= 1 && cores < UINT32_MAX ? (uint32_t)cores : 0;
}

uint32_t qv_allowed_cpus(void) {
  /* The kernel refuses a set that is shorter than its own, and one holds only 1,024 CPUs. */
  cpu_set_t sets[8];
  long cpus = sched_getaffinity(0, sizeof sets, sets) == 0 ? CPU_COUNT_S(sizeof sets, sets)
                                                           : sysconf(_SC_NPROCESSORS_ONLN);
  return (uint32_t)QV_MAX(cpus, 1);
}

uint32_t qv_available_cores(const char *root) {
  uint32_t cores = qv_allowed_cpus(), quota = qv_core_quota(root);
  return quota ? QV_MIN(cores, quota) : cores;
}

uint64_t qv_available_memory(const char *root) {
  double bytes = 1024 * read_number(root, "proc/meminfo", "MemAvailable:", 0);
  if (isnan(bytes)) bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
  return (uint64_t)fmax(fmin(bytes, least_in_groups(root, "memory", memory_in)), 1);
}

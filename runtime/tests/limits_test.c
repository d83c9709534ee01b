/* The default limits, read from made-up /proc and /sys trees. */
#include "base/limits.h"
#include "cpu/pool.h"
#include "support.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char root[PATH_MAX / 2];

static void put(const char *name, const char *text) {
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/%s", root, name);
  for (char *slash = path + strlen(root) + 1; (slash = strchr(slash, '/')); *slash++ = '/') {
    *slash = '\0';
    (void)mkdir(path, 0700);
  }
  FILE *file = fopen(path, "w");
  ck_assert_ptr_nonnull(file);
  (void)fputs(text, file);
  ck_assert_int_eq(fclose(file), 0);
}

static void make_root(void) {
  const char *folder = getenv("TMPDIR");
  (void)snprintf(root, sizeof root, "%s/qvmap-XXXXXX", folder ? folder : "/tmp");
  ck_assert_ptr_nonnull(mkdtemp(root));
  put("proc/meminfo", "MemTotal: 9000 kB\nMemFree: 10 kB\nMemAvailable:    8000 kB\n");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  return remove(path);
}

static void remove_root(void) { (void)nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

START_TEST(without_a_limit_the_machine_decides) {
  uint32_t cores = qv_available_cores(root);
  put("proc/self/cgroup", "0::/\n");
  put("sys/fs/cgroup/memory.max", "max\n");
  put("sys/fs/cgroup/cpu.max", "max 100000\n");
  ck_assert_uint_eq(qv_available_memory(root), 8192000);
  ck_assert_uint_eq(qv_available_cores(root), cores);
  ck_assert_uint_eq(qv_core_quota(root), 0);
  put("sys/fs/cgroup/cpu.max", "999950000 100000\n");
  ck_assert_uint_eq(qv_available_cores(root), cores);
  ck_assert_uint_eq(qv_core_quota(root), 10000);
}
END_TEST

START_TEST(the_tightest_ancestor_decides_and_its_file_cache_is_free) {
  put("proc/self/cgroup", "0::/jobs/42\n");
  put("sys/fs/cgroup/jobs/42/memory.max", "7000000\n");
  put("sys/fs/cgroup/jobs/memory.max", "5000000\n");
  put("sys/fs/cgroup/jobs/memory.current", "3000000\n");
  put("sys/fs/cgroup/jobs/memory.stat", "anon 5\ninactive_file 1500000\nactive_file 500000\n");
  put("sys/fs/cgroup/cpu.max", "50000 100000\n");
  ck_assert_uint_eq(qv_available_memory(root), 4000000);
  ck_assert_uint_eq(qv_available_cores(root), 1);
}
END_TEST

START_TEST(a_quota_that_binds_shortens_the_spin) {
  put("proc/self/cgroup", "0::/\n");
  put("sys/fs/cgroup/cpu.max", "999950000 100000\n");
  ck_assert_int_eq(qv_affordable_spin(1, root), QV_SPIN_LONG);
  put("sys/fs/cgroup/cpu.max", "100000 100000\n");
  ck_assert_int_eq(qv_affordable_spin(1, root),
                   qv_allowed_cpus() > 1 ? QV_SPIN_SHORT : QV_SPIN_LONG);
  ck_assert_int_eq(qv_affordable_spin(2, root), QV_SPIN_NEVER);
}
END_TEST

/* A container sees its own group at the top, whatever path /proc gives. */
START_TEST(version_1_groups_are_read_too) {
  put("proc/self/cgroup", "7:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "2000000\n");
  put("sys/fs/cgroup/memory/memory.usage_in_bytes", "500000\n");
  put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n");
  put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  ck_assert_uint_eq(qv_available_memory(root), 1500000);
  ck_assert_uint_eq(qv_available_cores(root), 1);
}
END_TEST

void test_register(TCase *tests) {
  tcase_add_checked_fixture(tests, make_root, remove_root);
  tcase_add_test(tests, without_a_limit_the_machine_decides);
  tcase_add_test(tests, the_tightest_ancestor_decides_and_its_file_cache_is_free);
  tcase_add_test(tests, a_quota_that_binds_shortens_the_spin);
  tcase_add_test(tests, version_1_groups_are_read_too);
}

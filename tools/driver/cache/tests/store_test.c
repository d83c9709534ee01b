#include "cache/folder.h"

#include <check.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* With its checksum, an entry of SIZE bytes takes one block. */
enum { SIZE = 4000, BLOCK = 4096, ROOM = 16, NOBODY = 65534 };

static char scratch[64];
static qv_cache cache;

static void set_up(void) {
  snprintf(scratch, sizeof scratch, "/tmp/qv-store-XXXXXX");
  ck_assert_ptr_nonnull(mkdtemp(scratch));
  /* Root may write anywhere, so the tests would show less. */
  if (geteuid() == 0 && chown(scratch, NOBODY, NOBODY) == 0) ck_assert_int_eq(seteuid(NOBODY), 0);
  cache = (qv_cache){.disk_limit = (uint64_t)ROOM * BLOCK};
  snprintf(cache.folder, sizeof cache.folder, "%s/new/folder", scratch);
  qv_memory_store_clear();
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

static void tear_down(void) {
  ck_assert_int_eq(seteuid(getuid()), 0);
  chmod(cache.folder, S_IRWXU);
  ck_assert_int_eq(nftw(scratch, remove_one, 8, FTW_DEPTH | FTW_PHYS), 0);
}

static qv_digest key_of(int number) {
  qv_hasher hasher;
  qv_hasher_begin(&hasher, "test");
  qv_hasher_add(&hasher, &number, sizeof number);
  return qv_hasher_end(&hasher);
}

static const char *path_in_folder(const char *name) {
  static char path[2 * PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", cache.folder, name);
  return path;
}

static const char *path_of(int number) {
  qv_digest key = key_of(number);
  return path_in_folder(qv_folder_entry_name(&key).text);
}

static void fill(unsigned char bytes[SIZE], int number) {
  for (int i = 0; i < SIZE; i++) bytes[i] = (unsigned char)((i * 7) + number);
}

static void put(int number) {
  unsigned char bytes[SIZE];
  fill(bytes, number);
  qv_digest key = key_of(number);
  qv_store_put(&cache, &key, bytes, SIZE);
}

/* Wrong bytes end the process, which may be a child that Check does not know. */
static bool has(int number) {
  unsigned char expected[SIZE];
  fill(expected, number);
  qv_digest key = key_of(number);
  size_t size = 0;
  void *bytes = qv_store_get(&cache, &key, &size);
  if (!bytes) return false;
  if (size != SIZE || memcmp(bytes, expected, SIZE) != 0) abort();
  free(bytes);
  return true;
}

static uint64_t files(void) { return qv_cache_measure(&cache).disk_entries; }

static void expect_failure(qv_status status, const char *part) {
  ck_assert(status != QV_OK);
  ck_assert_ptr_nonnull(strstr(qv_status_message(status), part));
  qv_status_destroy(status);
}

START_TEST(an_entry_comes_back_from_a_new_private_folder) {
  umask(0);
  ck_assert(!has(1));
  ck_assert_int_ne(access(cache.folder, F_OK), 0);
  put(1);
  ck_assert(has(1) && !has(2));
  struct stat status;
  ck_assert(stat(cache.folder, &status) == 0 && (status.st_mode & 0777) == 0700);
  ck_assert(stat(path_of(1), &status) == 0 && (status.st_mode & 0777) == 0600);
}
END_TEST

START_TEST(a_cache_that_is_off_neither_reads_nor_writes) {
  put(1);
  cache.is_off = true;
  put(2);
  ck_assert(!has(1));
  ck_assert_uint_eq(files(), 1);
}
END_TEST

START_TEST(each_level_is_bounded_and_drops_what_was_used_least_recently) {
  if (_i) cache = (qv_cache){.memory_limit = (uint64_t)ROOM * SIZE};
  for (int number = 0; number < 5 * ROOM; number++) {
    put(number);
    ck_assert(has(0) && has(number));
    qv_cache_usage usage = qv_cache_measure(&cache);
    ck_assert_uint_le(usage.disk_bytes, cache.disk_limit);
    ck_assert_uint_le(usage.memory_bytes, cache.memory_limit);
  }
  for (int age = 1; age < 5 * ROOM; age++)
    if (age <= ROOM / 2 || age > ROOM) ck_assert_int_eq(has((5 * ROOM) - age), age <= ROOM);
}
END_TEST

START_TEST(the_memory_holds_a_bounded_number_of_entries) {
  cache = (qv_cache){.memory_limit = 1 << 30};
  for (int number = 0; number < 1100; number++) put(number);
  put(1099);
  ck_assert_uint_eq(qv_cache_measure(&cache).memory_entries, 1024);
  ck_assert(!has(75) && has(76));
}
END_TEST

START_TEST(the_bound_holds_after_the_tally_is_lost) {
  for (int number = 0; number < 3 * ROOM; number++) {
    put(number);
    ck_assert_int_eq(unlink(path_in_folder("qvmap-tally")), 0);
  }
  ck_assert_uint_le(files(), ROOM);
}
END_TEST

START_TEST(an_entry_that_would_push_most_others_out_is_not_kept) {
  cache.disk_limit = cache.memory_limit = (uint64_t)3 * BLOCK;
  put(1);
  ck_assert(!has(1));
}
END_TEST

START_TEST(a_damaged_entry_is_a_miss_and_is_replaced) {
  static const off_t places[] = {0, 1, 31, 32, SIZE - 1, SIZE, SIZE + 31, SIZE + 33};
  for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
    put(1);
    ck_assert(has(1));
    int file = open(path_of(1), O_RDWR);
    ck_assert_int_ge(file, 0);
    char byte = 0;
    ck_assert_int_ge(pread(file, &byte, 1, places[i]), 0);
    byte ^= 1;
    ck_assert(_i ? ftruncate(file, places[i]) == 0 : pwrite(file, &byte, 1, places[i]) == 1);
    close(file);
    ck_assert(!has(1));
  }
}
END_TEST

START_TEST(an_entry_under_another_key_a_link_and_a_pipe_are_misses) {
  char first[2 * PATH_MAX];
  put(1);
  snprintf(first, sizeof first, "%s", path_of(1));
  ck_assert_int_eq(rename(first, path_of(2)), 0);
  ck_assert_int_eq(symlink(path_of(2), first), 0);
  ck_assert_int_eq(mkfifo(path_of(3), S_IRWXU), 0);
  ck_assert(!has(1) && !has(2) && !has(3));
}
END_TEST

START_TEST(nothing_is_loaded_that_others_can_write) {
  mode_t others = _i ? S_IWGRP : S_IWOTH;
  put(1);
  ck_assert_int_eq(chmod(path_of(1), S_IRUSR | others), 0);
  ck_assert(!has(1));
  put(1);
  ck_assert_int_eq(chmod(cache.folder, S_IRWXU | S_ISVTX | others), 0);
  ck_assert(!has(1));
  put(2);
  qv_cache_usage usage = qv_cache_measure(&cache);
  ck_assert_ptr_nonnull(strstr(usage.problem, "another user"));
  expect_failure(qv_cache_clear(&cache, &usage), "another user");
  ck_assert_int_eq(chmod(cache.folder, S_IRWXU), 0);
  ck_assert(has(1) && !has(2));
}
END_TEST

START_TEST(nothing_is_loaded_that_another_user_owns) {
  struct stat status = {.st_uid = geteuid(), .st_mode = S_IFREG | S_IRUSR};
  ck_assert(qv_file_is_private(&status));
  status.st_uid++;
  ck_assert(!qv_file_is_private(&status));
  if (geteuid() == getuid()) return;
  /* Only root has a second user at hand. */
  put(1);
  ck_assert_int_eq(seteuid(0), 0);
  ck_assert(!has(1));
  ck_assert_int_eq(chown(cache.folder, 0, 0), 0);
  ck_assert(!has(1));
  ck_assert_int_eq(chown(path_of(1), 0, 0), 0);
  ck_assert(has(1));
  snprintf(cache.folder, sizeof cache.folder, "%s/root", scratch);
  put(1);
  ck_assert_int_ne(access(cache.folder, F_OK), 0);
}
END_TEST

START_TEST(a_read_only_folder_still_serves_what_it_has) {
  put(1);
  ck_assert_int_eq(chmod(cache.folder, S_IRUSR | S_IXUSR), 0);
  if (geteuid() == 0) return;
  put(2);
  ck_assert(has(1) && !has(2));
  qv_cache_usage usage = qv_cache_measure(&cache);
  ck_assert_ptr_nonnull(strstr(usage.problem, "not written"));
  expect_failure(qv_cache_clear(&cache, &usage), "cannot clear");
}
END_TEST

static void die(int number) {
  (void)number;
  raise(SIGKILL);
}

/* A limit on a file's size stops the write half way, with an error or with the handler's kill. */
static int put_half(int number, void (*handler)(int)) {
  pid_t child = fork();
  if (child == 0) {
    signal(SIGXFSZ, handler);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){SIZE / 2, SIZE / 2});
    put(number);
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

START_TEST(a_write_without_room_leaves_nothing) {
  ck_assert_int_eq(put_half(1, SIG_IGN), 0);
  ck_assert_uint_eq(files(), 0);
}
END_TEST

START_TEST(a_killed_write_harms_no_entry_and_its_draft_goes_in_time) {
  put(1);
  ck_assert_int_eq(WTERMSIG(put_half(1, die)), SIGKILL);
  ck_assert_int_eq(WTERMSIG(put_half(2, die)), SIGKILL);
  ck_assert(has(1) && !has(2));
  ck_assert_uint_eq(files(), 3);
  uint64_t found = 0;
  for (int number = 0; number < 2 * ROOM; number++) put(number);
  for (int number = 0; number < 2 * ROOM; number++) found += has(number);
  ck_assert_uint_eq(files(), found);
}
END_TEST

START_TEST(eight_processes_read_write_and_evict_at_once) {
  for (int process = 0; process < 8; process++) {
    if (fork() != 0) continue;
    int hits = 0;
    for (int i = 0; i < 200; i++) {
      int number = ((i / 2) * (process + 1)) % (2 * ROOM);
      if (has(number))
        hits++;
      else
        put(number);
    }
    _exit(hits == 0);
  }
  for (int process = 0, status; process < 8; process++) ck_assert(wait(&status) > 0 && status == 0);
  /* Writes during a listing can go uncounted until the next one. */
  for (int number = 0; number < ROOM; number++) put(100 + number);
  ck_assert_uint_le(files(), ROOM);
}
END_TEST

START_TEST(clearing_removes_only_the_own_files) {
  cache.memory_limit = 1 << 20;
  put(1);
  put(2);
  qv_digest key = key_of(1);
  char backup[128];
  snprintf(backup, sizeof backup, "%s.bak", qv_folder_entry_name(&key).text);
  const char *others[] = {"notes.txt", "abc.qvc", backup};
  for (size_t i = 0; i < 3; i++) ck_assert_int_eq(mknod(path_in_folder(others[i]), S_IRUSR, 0), 0);
  qv_cache_usage removed;
  ck_assert(qv_cache_clear(&cache, &removed) == QV_OK);
  ck_assert(removed.disk_entries == 2 && removed.memory_entries == 2 && !has(1) && !has(2));
  for (size_t i = 0; i < 3; i++) ck_assert_int_eq(unlink(path_in_folder(others[i])), 0);
  ck_assert_int_eq(rmdir(cache.folder), 0);
  ck_assert(qv_cache_clear(&cache, &removed) == QV_OK);
}
END_TEST

static const char *folder_with(const char *name, const char *value) {
  setenv(name, value, true);
  ck_assert(qv_cache_from_environment(&cache) == QV_OK);
  return cache.folder;
}

START_TEST(the_environment_gives_the_settings) {
  clearenv();
  ck_assert_str_eq(folder_with("QVMAP_NO_CACHE", "0"), "");
  ck_assert(!cache.is_off);
  ck_assert_str_eq(folder_with("HOME", "/absent"), "/absent/.cache/qvmap");
  ck_assert_str_eq(folder_with("XDG_CACHE_HOME", "relative"), "/absent/.cache/qvmap");
  ck_assert_str_eq(folder_with("XDG_CACHE_HOME", "/absent/x"), "/absent/x/qvmap");
  ck_assert_str_eq(folder_with("QVMAP_CACHE_DIR", ""), "/absent/x/qvmap");
  ck_assert_str_eq(folder_with("QVMAP_CACHE_DIR", "/absent/y"), "/absent/y");
  folder_with("QVMAP_NO_CACHE", "1");
  folder_with("QVMAP_CACHE_MIB", "3");
  ck_assert(cache.is_off && cache.disk_limit == 3 << 20);
  static const char *const wrong[] = {"-1", "1G", "0.5", "99999999999999999999"};
  for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
    setenv("QVMAP_CACHE_MIB", wrong[i], true);
    expect_failure(qv_cache_from_environment(&cache), wrong[i]);
  }
}
END_TEST

int main(void) {
  TCase *tests = tcase_create("store");
  tcase_add_checked_fixture(tests, set_up, tear_down);
  tcase_add_test(tests, an_entry_comes_back_from_a_new_private_folder);
  tcase_add_test(tests, a_cache_that_is_off_neither_reads_nor_writes);
  tcase_add_loop_test(tests, each_level_is_bounded_and_drops_what_was_used_least_recently, 0, 2);
  tcase_add_test(tests, the_memory_holds_a_bounded_number_of_entries);
  tcase_add_test(tests, the_bound_holds_after_the_tally_is_lost);
  tcase_add_test(tests, an_entry_that_would_push_most_others_out_is_not_kept);
  tcase_add_loop_test(tests, a_damaged_entry_is_a_miss_and_is_replaced, 0, 2);
  tcase_add_test(tests, an_entry_under_another_key_a_link_and_a_pipe_are_misses);
  tcase_add_loop_test(tests, nothing_is_loaded_that_others_can_write, 0, 2);
  tcase_add_test(tests, nothing_is_loaded_that_another_user_owns);
  tcase_add_test(tests, a_read_only_folder_still_serves_what_it_has);
  tcase_add_test(tests, a_write_without_room_leaves_nothing);
  tcase_add_test(tests, a_killed_write_harms_no_entry_and_its_draft_goes_in_time);
  tcase_add_test(tests, eight_processes_read_write_and_evict_at_once);
  tcase_add_test(tests, clearing_removes_only_the_own_files);
  tcase_add_test(tests, the_environment_gives_the_settings);
  Suite *suite = suite_create("store");
  suite_add_tcase(suite, tests);
  SRunner *runner = srunner_create(suite);
  srunner_run_all(runner, CK_ENV);
  int failed = srunner_ntests_failed(runner);
  srunner_free(runner);
  return failed != 0;
}

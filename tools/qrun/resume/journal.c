#include "resume/journal.h"

#include "base/descriptor.h"
#include "base/heap.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define MAGIC "QVRESUME"

/* In a record's `rows`: the other bits count the bytes of what is done of one row. */
#define PARTIAL (UINT64_C(1) << 63)

enum { MAX_HEAD_BYTES = 4096, BLOCK_BYTES = 256 << 10 };

/* The values of all its rows follow, and then their derivatives. */
typedef struct record {
  uint64_t first, rows;
  double seconds, error_estimate;
  uint32_t results_checksum;
  uint32_t checksum; /* goes on from the head's, so that no other run's chunk passes */
} record;

static_assert(sizeof(qv_journal_head) == 208 && sizeof(record) == 40 &&
                  __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
              "files hold these structs, so a change needs a new QV_JOURNAL_VERSION");

static uint32_t checksum(uint32_t so_far, const void *bytes, size_t size) {
  return size ? (uint32_t)crc32_z(so_far, bytes, size) : so_far;
}

static uint32_t record_checksum(const qv_journal *journal, const record *r) {
  return checksum(journal->head.checksum, r, offsetof(record, checksum));
}

/* Every version keeps the magic, the version, the size, and the checksum at the end. */
static qv_journal_state judge_head(const char *bytes, size_t size, qv_journal_head *out_head) {
  if (size == 0) return QV_JOURNAL_EMPTY;
  /* A crash may leave a file's length without its bytes. */
  if (size >= sizeof *out_head && !*bytes && memcmp(bytes, bytes + 1, size - 1) == 0)
    return QV_JOURNAL_DAMAGED;
  if (memcmp(bytes, MAGIC, size < strlen(MAGIC) ? size : strlen(MAGIC)) != 0)
    return QV_JOURNAL_FOREIGN;
  qv_journal_head head;
  uint32_t stored;
  memcpy(&head, bytes, sizeof head);
  if (head.bytes > size || head.bytes < offsetof(qv_journal_head, rows) + sizeof stored)
    return QV_JOURNAL_DAMAGED;
  memcpy(&stored, bytes + head.bytes - sizeof stored, sizeof stored);
  if (stored != checksum(0, bytes, head.bytes - sizeof stored)) return QV_JOURNAL_DAMAGED;
  *out_head = head;
  if (head.version > QV_JOURNAL_VERSION) return QV_JOURNAL_NEWER;
  bool is_sound = head.version && head.bytes == sizeof head && head.value_bytes &&
                  (head.value_bytes | head.derivative_bytes) >> 62 == 0 &&
                  (head.device == QV_DEVICE_CPU || head.device == QV_DEVICE_CUDA) &&
                  memchr(head.arithmetic, 0, sizeof head.arithmetic);
  return is_sound ? QV_JOURNAL_SOUND : QV_JOURNAL_DAMAGED;
}

static bool sum_results(int fd, uint64_t offset, uint64_t size, char *block, uint32_t *out_sum) {
  *out_sum = 0;
  for (uint64_t done = 0; done < size; done += BLOCK_BYTES) {
    size_t count = size - done < BLOCK_BYTES ? size - done : BLOCK_BYTES;
    if (!qv_descriptor_read_at(fd, offset + done, block, count)) return false;
    *out_sum = checksum(*out_sum, block, count);
  }
  return true;
}

/* Damaged results cost their chunk. A damaged record hides where the next one starts. */
static bool scan_records(qv_journal *j, uint64_t size, char *block) {
  uint64_t row_bytes = j->head.value_bytes + j->head.derivative_bytes;
  record r;
  while (size - j->end >= sizeof r) {
    if (!qv_descriptor_read_at(j->fd, j->end, &r, sizeof r)) return false;
    uint64_t offset = j->end + sizeof r;
    if (r.checksum != record_checksum(j, &r) || r.rows == 0 || r.first >= j->head.rows) break;
    bool is_partial = r.rows & PARTIAL;
    if (is_partial ? r.rows - PARTIAL > size - offset
                   : r.rows > j->head.rows - r.first || r.rows > (size - offset) / row_bytes)
      break;
    uint64_t bytes = is_partial ? r.rows - PARTIAL : r.rows * row_bytes;
    uint32_t sum;
    if (!sum_results(j->fd, offset, bytes, block, &sum)) return false;
    j->end = offset + bytes;
    if (sum != r.results_checksum) {
      j->lost_bytes += sizeof r + bytes;
      continue;
    }
    j->seconds += fmax(r.seconds, 0);
    j->has_work = true;
    if (is_partial) {
      j->partial = (qv_journal_partial){r.first, offset, bytes};
      continue;
    }
    j->entries =
        qv_heap_reserve(j->entries, &j->entry_capacity, j->entry_count + 1, sizeof *j->entries);
    j->entries[j->entry_count++] = (qv_journal_entry){r.first, r.rows, offset, r.error_estimate};
  }
  j->lost_bytes += size - j->end;
  return true;
}

static int compare_entries(const void *a, const void *b) {
  uint64_t x = ((const qv_journal_entry *)a)->first, y = ((const qv_journal_entry *)b)->first;
  return (x > y) - (x < y);
}

static void order_entries(qv_journal *j) {
  if (j->entry_count) qsort(j->entries, j->entry_count, sizeof *j->entries, compare_entries);
  size_t kept = 0;
  uint64_t next = 0;
  for (size_t i = 0; i < j->entry_count; i++) {
    qv_journal_entry entry = j->entries[i];
    if (entry.first < next) continue;
    j->entries[kept++] = entry;
    j->rows += entry.rows;
    next = entry.first + entry.rows;
  }
  j->entry_count = kept;
}

bool qv_journal_scan(qv_journal *journal, int fd, qv_journal_state *out_state) {
  *journal = (qv_journal){.fd = fd};
  struct stat status;
  if (fstat(fd, &status) != 0) return false;
  uint64_t size = (uint64_t)status.st_size;
  size_t start = size < MAX_HEAD_BYTES ? size : MAX_HEAD_BYTES;
  char *block = qv_heap_zeroed(BLOCK_BYTES, 1);
  bool ok = qv_descriptor_read_at(fd, 0, block, start);
  *out_state = judge_head(block, start, &journal->head);
  if (ok && *out_state == QV_JOURNAL_SOUND) {
    journal->end = sizeof journal->head;
    ok = scan_records(journal, size, block);
    order_entries(journal);
  }
  free(block);
  return ok;
}

static bool cut_at_end(const qv_journal *journal) {
  off_t end = (off_t)journal->end;
  return lseek(journal->fd, 0, SEEK_END) == end ||
         (ftruncate(journal->fd, end) == 0 && lseek(journal->fd, end, SEEK_SET) == end);
}

bool qv_journal_start(qv_journal *journal, int fd, const qv_journal_head *head) {
  qv_journal_head *own = &journal->head;
  *own = *head;
  memcpy(own->magic, MAGIC, sizeof own->magic);
  own->version = QV_JOURNAL_VERSION;
  own->bytes = sizeof *own;
  own->checksum = checksum(0, own, offsetof(qv_journal_head, checksum));
  *journal = (qv_journal){.fd = fd, .head = *own};
  if (!cut_at_end(journal) || !qv_descriptor_write(fd, own, sizeof *own)) return false;
  journal->end = sizeof *own;
  return true;
}

static bool append(qv_journal *journal, record r, const void *head, size_t head_bytes,
                   const void *tail, size_t tail_bytes) {
  r.results_checksum = checksum(checksum(0, head, head_bytes), tail, tail_bytes);
  r.checksum = record_checksum(journal, &r);
  if (!cut_at_end(journal) || !qv_descriptor_write(journal->fd, &r, sizeof r) ||
      !qv_descriptor_write(journal->fd, head, head_bytes) ||
      !qv_descriptor_write(journal->fd, tail, tail_bytes))
    return false;
  journal->end += sizeof r + head_bytes + tail_bytes;
  journal->seconds += r.seconds;
  journal->has_work = true;
  return true;
}

bool qv_journal_append(qv_journal *journal, const qv_chunk *chunk, double seconds) {
  record r = {chunk->first, chunk->rows, seconds, chunk->error_estimate, 0, 0};
  if (!append(journal, r, chunk->parts[QV_CHUNK_VALUES], chunk->rows * journal->head.value_bytes,
              chunk->parts[QV_CHUNK_DERIVATIVES], chunk->rows * journal->head.derivative_bytes))
    return false;
  journal->rows += chunk->rows;
  return true;
}

bool qv_journal_append_partial(qv_journal *journal, uint64_t row, const void *bytes, size_t size,
                               double seconds) {
  return append(journal, (record){row, PARTIAL | size, seconds, 0, 0, 0}, bytes, size, NULL, 0);
}

/* The first entry that ends after the row, or the count. */
static size_t find_entry(const qv_journal *journal, uint64_t row) {
  size_t low = 0, high = journal->entry_count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    const qv_journal_entry *entry = &journal->entries[middle];
    if (entry->first + entry->rows > row)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

uint64_t qv_journal_stretch(const qv_journal *journal, uint64_t first, bool *out_is_held) {
  size_t index = find_entry(journal, first);
  *out_is_held = false;
  if (index == journal->entry_count) return UINT64_MAX;
  const qv_journal_entry *entry = &journal->entries[index];
  *out_is_held = entry->first <= first;
  return entry->first + (*out_is_held ? entry->rows : 0) - first;
}

bool qv_journal_read(const qv_journal *journal, qv_chunk *chunk) {
  const qv_journal_entry *entry = &journal->entries[find_entry(journal, chunk->first)];
  uint64_t skipped = chunk->first - entry->first;
  uint64_t values = journal->head.value_bytes, derivatives = journal->head.derivative_bytes;
  chunk->error_estimate = entry->error_estimate;
  return qv_descriptor_read_at(journal->fd, entry->offset + skipped * values,
                               chunk->parts[QV_CHUNK_VALUES], chunk->rows * values) &&
         qv_descriptor_read_at(journal->fd,
                               entry->offset + entry->rows * values + skipped * derivatives,
                               chunk->parts[QV_CHUNK_DERIVATIVES], chunk->rows * derivatives);
}

void qv_journal_destroy(qv_journal *journal) {
  free(journal->entries);
  *journal = (qv_journal){0};
}

/* Keeps spans, and writes them in the Trace Event Format that Chrome and Perfetto read. */
#include "qvmap/trace.h"

#include "base/array.h"
#include "base/error.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifdef QV_HAS_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

enum { MAX_SPANS = 1 << 20, MAX_TRACKS = 1 << 10 };

/* A thread, or else a name. */
typedef struct track {
  pid_t thread;
  char name[24];
} track;

typedef struct span {
  char name[48];
  size_t track;
  double start, end;
} span;

struct qv_trace {
  pthread_mutex_t lock;
  QV_ARRAY(track) tracks;
  QV_ARRAY(span) spans;
  uint64_t dropped;
};

qv_status qv_trace_create(qv_trace **out_trace) {
  QV_REQUIRE_POINTER(out_trace);
  *out_trace = malloc(sizeof **out_trace);
  if (!*out_trace) return qv_status_out_of_memory();
  **out_trace = (qv_trace){.lock = PTHREAD_MUTEX_INITIALIZER};
  return QV_OK;
}

void qv_trace_destroy(qv_trace *trace) {
  if (!trace) return;
  pthread_mutex_destroy(&trace->lock);
  free(trace->tracks.data);
  free(trace->spans.data);
  free(trace);
}

double qv_trace_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Into zeroed room. It cuts between UTF-8 characters, as half of one is not JSON. */
static void copy_name(char *to, size_t room, const char *name) {
  size_t length = strnlen(name, room - 1);
  while (length > 0 && ((unsigned char)name[length] & 0xc0) == 0x80) length--;
  memcpy(to, name, length);
}

static bool find_track(qv_trace *trace, const track *wanted, size_t *out_index) {
  for (*out_index = 0; *out_index < trace->tracks.count; ++*out_index) {
    const track *t = &trace->tracks.data[*out_index];
    if (t->thread == wanted->thread && strcmp(t->name, wanted->name) == 0) return true;
  }
  if (trace->tracks.count == MAX_TRACKS || !QV_RESERVE(trace->tracks, 1)) return false;
  trace->tracks.data[trace->tracks.count++] = *wanted;
  return true;
}

void qv_trace_add(qv_trace *trace, const char *track_name, const char *name, double start,
                  double end) {
  if (!trace) return;
  track wanted = {.thread = track_name ? 0 : gettid()};
  span added = {.start = start, .end = fmax(start, end)};
  if (track_name) copy_name(wanted.name, sizeof wanted.name, track_name);
  if (name) copy_name(added.name, sizeof added.name, name);
  pthread_mutex_lock(&trace->lock);
  if (isfinite(1e6 * (added.end - start)) && trace->spans.count < MAX_SPANS &&
      QV_RESERVE(trace->spans, 1) && find_track(trace, &wanted, &added.track))
    trace->spans.data[trace->spans.count++] = added;
  else
    trace->dropped++;
  pthread_mutex_unlock(&trace->lock);
}

qv_trace_span qv_trace_begin(qv_trace *trace, const char *name) {
#ifdef QV_HAS_NVTX
  nvtxRangePushA(name ? name : "");
#endif
  return (qv_trace_span){trace, name, qv_trace_now()};
}

double qv_trace_end(qv_trace_span open) {
  double end = qv_trace_now();
#ifdef QV_HAS_NVTX
  nvtxRangePop();
#endif
  qv_trace_add(open.trace, NULL, open.name, open.start, end);
  return end - open.start;
}

static void write_text(FILE *file, const char *text) {
  (void)fputc('"', file);
  for (const unsigned char *c = (const unsigned char *)text; *c; c++)
    (void)fprintf(file, *c < ' ' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
  (void)fputc('"', file);
}

/* As whole nanoseconds, so that the locale's decimal point stays out, and spans still nest. */
static void write_microseconds(FILE *file, const char *key, double nanoseconds) {
  (void)fprintf(file, ",\"%s\":%.0f.%03.0f", key, floor(nanoseconds / 1000),
                fmod(nanoseconds, 1000));
}

static void write_track(FILE *file, pid_t process, size_t index, const track *t) {
  char name[sizeof t->name] = "main thread";
  if (t->thread != process) (void)snprintf(name, sizeof name, "thread %d", (int)t->thread);
  (void)fprintf(file,
                ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%d,\"tid\":%zu,"
                "\"args\":{\"name\":",
                (int)process, index + 1);
  write_text(file, t->thread ? name : t->name);
  (void)fputs("}}", file);
}

static void write_events(const qv_trace *trace, FILE *file) {
  pid_t process = getpid();
  double origin = INFINITY;
  for (size_t i = 0; i < trace->spans.count; i++) origin = fmin(origin, trace->spans.data[i].start);
  (void)fprintf(file,
                "{\"otherData\":{\"dropped_spans\":%" PRIu64 "},\"traceEvents\":[\n"
                "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":\"qvmap\"}}",
                trace->dropped, (int)process);
  for (size_t i = 0; i < trace->tracks.count; i++)
    write_track(file, process, i, &trace->tracks.data[i]);
  for (size_t i = 0; i < trace->spans.count; i++) {
    const span *s = &trace->spans.data[i];
    double start = round(1e9 * (s->start - origin)), end = round(1e9 * (s->end - origin));
    (void)fputs(",\n{\"ph\":\"X\",\"name\":", file);
    write_text(file, s->name);
    (void)fprintf(file, ",\"pid\":%d,\"tid\":%zu", (int)process, s->track + 1);
    write_microseconds(file, "ts", start);
    write_microseconds(file, "dur", end - start);
    (void)fputc('}', file);
  }
  (void)fputs("\n]}\n", file);
}

qv_status qv_trace_write(qv_trace *trace, FILE *file) {
  QV_REQUIRE_POINTER(trace);
  QV_REQUIRE_POINTER(file);
  pthread_mutex_lock(&trace->lock);
  write_events(trace, file);
  pthread_mutex_unlock(&trace->lock);
  if (fflush(file) == 0 && !ferror(file)) return QV_OK;
  return qv_status_create(QV_CODE_IO, "cannot write the trace: %s", strerror(errno));
}

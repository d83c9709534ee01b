#include "run/timeline.h"

#include "base/descriptor.h"
#include "base/say.h"
#include "output/outputs.h"

#include <stdlib.h>

static bool succeeded(const qv_timeline *timeline, qv_status status) {
  const qv_destination *file = &timeline->destination;
  return qv_say_status(file->sink, qv_spot_file(file->path), status);
}

bool qv_timeline_open(qv_timeline *timeline, const qv_command *command, qv_diagnostic_sink sink) {
  *timeline = (qv_timeline){0};
  return !command->trace || (qv_outputs_check_trace(command, sink) &&
                             qv_destination_open(&timeline->destination, command->trace, sink) &&
                             succeeded(timeline, qv_trace_create(&timeline->trace)));
}

bool qv_timeline_write(qv_timeline *timeline) {
  if (!timeline->trace) return true;
  qv_destination *destination = &timeline->destination;
  char *text = NULL;
  size_t length = 0;
  FILE *memory = open_memstream(&text, &length);
  if (!memory) return qv_destination_fail(destination);
  bool ok = succeeded(timeline, qv_trace_write(timeline->trace, memory));
  bool is_whole = fclose(memory) == 0;
  if (ok && !(is_whole && qv_descriptor_write(destination->fd, text, length)))
    ok = qv_destination_fail(destination);
  free(text);
  return ok && qv_destination_commit(destination);
}

void qv_timeline_close(qv_timeline *timeline) {
  qv_destination_close(&timeline->destination);
  qv_trace_destroy(timeline->trace);
  timeline->trace = NULL;
}

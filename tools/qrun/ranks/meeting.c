#include "ranks/meeting.h"

#include "base/heap.h"
#include "base/limits.h"
#include "base/say.h"
#include "ranks/launch.h"
#include "ranks/shares.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

extern const char qv_build_identity[];

/* How many words from here on make a flag that ranks may differ in. */
static size_t own_words(char *const *words) {
  static const char *const flags[] = {"--threads", "--memory-limit", "--device", "--jit"};
  for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
    size_t length = strlen(flags[i]);
    if (strncmp(*words, flags[i], length) != 0) continue;
    if ((*words)[length] == '=') return 1;
    if ((*words)[length] == '\0') return words[1] ? 2 : 1;
  }
  return 0;
}

static uint32_t add_word(uint32_t sum, const char *word) {
  return (uint32_t)crc32_z(sum, (const Bytef *)word, strlen(word) + 1);
}

static uint32_t sum_command(const qv_command *command, char **argv) {
  uint32_t sum = command ? command->context.device + 1 : 0;
  for (char **word = argv + 1; *word;) {
    size_t skipped = own_words(word);
    if (!skipped) sum = add_word(sum, *word);
    word += skipped ? skipped : 1;
  }
  return sum;
}

/* A failure to ask comes again when the rank opens its device, and is reported then. */
static void describe_self(const qv_team *team, qv_member *self) {
  qv_context *context = NULL;
  qv_context_options asked = {.device = QV_DEVICE_CPU};
  qv_status status = qv_context_create(&asked, &context);
  bool has_instruction_set = status == QV_OK;
  qv_status_destroy(status);
  asked.instruction_set = "portable";
  if (!context) qv_status_destroy(qv_context_create(&asked, &context));
  qv_context_options found = qv_context_describe(context);
  memcpy(self->host, team->host, sizeof self->host);
  if (has_instruction_set)
    (void)snprintf(self->instruction_set, sizeof self->instruction_set, "%s",
                   found.instruction_set);
  if (sched_getaffinity(0, sizeof self->cpus, &self->cpus) != 0) CPU_ZERO(&self->cpus);
  self->cores = found.threads;
  self->quota = qv_core_quota("");
  self->free_bytes = found.memory_limit;
  qv_context_destroy(context);
}

static bool check_commands(const qv_member *members, uint32_t count, qv_diagnostic_sink sink) {
  for (uint32_t rank = 1; rank < count; rank++)
    if (members[rank].command != members[0].command)
      return QV_SAY_ERROR(sink, QV_NOWHERE,
                          "rank %" PRIu32 " on %s has another command than rank 0; "
                          "ranks share one run, and may differ only in --threads, --memory-limit, "
                          "--jit and their GPUs; " QV_ALONE_ADVICE,
                          rank, members[rank].host);
  return true;
}

/* Before anything else travels, since another build may lay that out otherwise. */
static bool check_builds(const qv_team *team, qv_diagnostic_sink sink) {
  struct {
    char host[64];
    uint32_t sum;
  } self = {.sum = add_word(add_word(0, qv_version()), qv_build_identity)}, *all;
  memcpy(self.host, team->host, sizeof self.host);
  uint32_t count = team->communicator.size, rank = 0;
  all = qv_heap_zeroed(count, sizeof self);
  qv_team_gather(team, &self, sizeof self, all);
  while (rank < count && all[rank].sum == all[0].sum) rank++;
  bool ok = rank == count ||
            QV_SAY_ERROR(sink, QV_NOWHERE,
                         "rank %" PRIu32 " on %s runs another build of qrun than rank 0, whose "
                         "results may differ; install one build on all machines",
                         rank, all[rank].host);
  free(all);
  return ok;
}

/* By default, mpirun binds each of two ranks to a single core. */
static void tell_of_idle_cores(const qv_share *share, qv_diagnostic_sink sink) {
  cpu_set_t launcher;
  if (!getenv("OMPI_COMM_WORLD_SIZE") || sched_getaffinity(getppid(), sizeof launcher, &launcher))
    return;
  if ((uint32_t)CPU_COUNT(&launcher) > 2 * share->machine_cpus)
    qv_say(sink, QV_SEVERITY_NOTE, QV_NOWHERE,
           "the ranks are bound to %" PRIu32 " of this machine's %d CPUs; mpirun --bind-to none "
           "lets them use all",
           share->machine_cpus, CPU_COUNT(&launcher));
}

static void apply_share(const qv_share *share, qv_context_options *options,
                        qv_diagnostic_sink sink) {
  bool may_use_cpu = options->device != QV_DEVICE_CUDA;
  if (may_use_cpu && share->mixes_instruction_sets)
    qv_say(sink, QV_SEVERITY_WARNING, QV_NOWHERE,
           "the ranks' instruction sets differ, and so would their rounding; all use %s",
           share->instruction_set);
  if (may_use_cpu && !options->threads) tell_of_idle_cores(share, sink);
  if (!options->threads) options->threads = share->threads;
  /* By default a GPU's limit is what is free on it. */
  if (!options->memory_limit) options->gpu_memory_limit = UINT64_MAX;
  options->memory_limit = share->memory_limit;
  options->local_rank = share->local_rank;
  options->local_ranks = share->local_ranks;
}

bool qv_team_meet(const qv_team *team, const qv_command *command, char **argv,
                  qv_diagnostic_sink sink, qv_context_options *out_options) {
  *out_options = command ? command->context : (qv_context_options){0};
  if (!qv_team_is_many(team)) return true;
  if (!check_builds(team, sink)) return false;
  uint32_t count = team->communicator.size, rank = team->communicator.rank;
  qv_member *self = qv_heap_zeroed(count + 1, sizeof *self), *members = self + 1;
  describe_self(team, self);
  self->memory_limit = out_options->memory_limit;
  self->command = sum_command(command, argv);
  qv_team_gather(team, self, sizeof *self, members);
  bool ok = check_commands(members, count, sink);
  if (ok && command && command->action == QV_ACTION_RUN) {
    qv_share share = qv_share_of(members, count, rank);
    apply_share(&share, out_options, sink);
    if (*self->instruction_set) out_options->instruction_set = share.instruction_set;
  }
  free(self);
  return ok;
}

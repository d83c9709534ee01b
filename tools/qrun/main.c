/* qrun: a circuit and rows of parameters in, each row's results out; or a function and its
 * arguments in, its results out. */
#include "base/descriptor.h"
#include "base/say.h"
#include "call/call.h"
#include "call/signature.h"
#include "ranks/meeting.h"
#include "ranks/worker.h"
#include "resume/fingerprint.h"
#include "run/cache.h"
#include "run/describe.h"
#include "run/job.h"
#include "run/timeline.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

enum { EXIT_BAD_USAGE = 2 };

static void print_diagnostic(void *user, const qv_diagnostic *diagnostic) {
  (void)user;
  qv_diagnostic shown = *diagnostic;
  if (!shown.location.file) shown.location = (qv_location){.file = "qrun"};
  qv_diagnostic_print(stderr, &shown);
}

static const qv_diagnostic_sink sink = {.report = print_diagnostic};

static qv_team team;

static void prepare_process(void) {
  /* As failed writes, these are reported and cleaned up after like any other. */
  (void)signal(SIGPIPE, SIG_IGN);
  (void)signal(SIGXFSZ, SIG_IGN);
  /* A file that we open must not take the number of a closed standard stream, or messages would go
   * into it. The stand-in faces the wrong way, so using it still fails. */
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
    if (fcntl(fd, F_GETFD) < 0) (void)!open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

static bool print(const char *text) {
  if (qv_descriptor_write(STDOUT_FILENO, text, strlen(text))) return true;
  return errno != EPIPE &&
         QV_SAY_ERROR(sink, qv_spot_file("<stdout>"), "cannot write: %s", strerror(errno));
}

static bool use_circuit(const qv_command *command, const qv_lowered *circuit,
                        const qv_hasher *sources, qv_run_device *device) {
  qv_selection selection;
  qv_prose description = {0};
  bool ok = qv_selection_create(&selection, command, circuit, sink);
  if (ok && command->action == QV_ACTION_DESCRIBE) {
    qv_describe_circuit(&description, command, circuit, &selection);
    ok = print(description.text);
  } else if (ok) {
    ok = qv_job_run(command, circuit, sources, &selection, &team, device, sink);
  }
  free(description.text);
  qv_selection_destroy(&selection);
  return ok;
}

static bool describe_function(const qv_function *function) {
  qv_prose description = {0};
  qv_function_info info = qv_function_describe(function);
  qv_signature_describe(&description, &info);
  bool ok = print(description.text);
  free(description.text);
  return ok;
}

static int exit_status(bool ok) { return ok ? EXIT_SUCCESS : EXIT_FAILURE; }

static qv_compiled *compile(const qv_command *command, const qv_cache *cache,
                            qv_run_profile *profile, qv_hasher *out_sources) {
  qv_compile_options options = {.entry = command->entry,
                                .wants_function = command->argument_count > 0,
                                .passes = command->passes,
                                .cache = cache,
                                .precision = command->precision,
                                .includes = qv_fingerprint_sources(command, out_sources)};
  qv_run_profile_enter(profile, QV_STAGE_COMPILE);
  qv_compiled *compiled = qv_driver_compile_file_with(command->program, &options, sink);
  if (!compiled) return NULL;
  double start = profile->span.start;
  qv_trace_add(profile->trace, NULL, "parse", start, start + compiled->parse_seconds);
  qv_run_profile_move(profile, compiled->parse_seconds, QV_STAGE_COMPILE, QV_STAGE_PARSE);
  profile->compiles = compiled->compiles;
  profile->cache_hits = compiled->cache_hits;
  return compiled;
}

/* Its classical code cannot be shared, so the workers sleep and leave the leader the machine. */
static bool call_function(const qv_command *command, qv_compiled *compiled, qv_run_device *device) {
  if (qv_team_is_many(&team)) {
    qv_say(sink, QV_SEVERITY_WARNING, qv_spot_file(command->program),
           "ranks share only a circuit's rows; rank 0 runs this function alone");
    device->options.threads = command->context.threads;
    device->options.memory_limit = command->context.memory_limit;
  }
  return qv_call_run(command, compiled, device, sink);
}

static int use_program(const qv_command *command, const qv_cache *cache, qv_run_device *device) {
  qv_hasher sources;
  qv_compiled *compiled = compile(command, cache, device->profile, &sources);
  if (!compiled) return EXIT_FAILURE;
  int status;
  if (!qv_command_suits(command, !compiled->circuit, sink)) {
    status = EXIT_BAD_USAGE;
  } else if (compiled->circuit) {
    status = exit_status(use_circuit(command, compiled->circuit, &sources, device));
  } else if (command->action == QV_ACTION_DESCRIBE) {
    status = exit_status(describe_function(compiled->function));
  } else {
    status = exit_status(call_function(command, compiled, device));
    compiled = NULL;
  }
  qv_compiled_destroy(compiled);
  return status;
}

static int use_and_profile(const qv_command *command, qv_context_options options,
                           qv_timeline *timeline) {
  qv_run_profile profile = qv_run_profile_start(timeline->trace);
  qv_cache cache;
  bool ok = qv_run_cache_connect(command, sink, &cache, &options);
  qv_run_device device = qv_run_device_start(options, &profile);
  int status = ok ? use_program(command, &cache, &device) : EXIT_FAILURE;
  qv_run_profile_enter(&profile, QV_STAGE_COUNT);
  qv_run_device_close(&device);
  qv_workers_dismiss(&team, &profile);
  qv_profile_style style = status == EXIT_SUCCESS ? command->profile : QV_PROFILE_NONE;
  if (style == QV_PROFILE_TEXT) qv_run_profile_print_text(&profile, stderr);
  if (style == QV_PROFILE_JSON) qv_run_profile_print_json(&profile, stderr);
  free(profile.ranks);
  return status == EXIT_SUCCESS ? exit_status(qv_timeline_write(timeline)) : status;
}

/* Below 2^53, so that a reader of JSON that has only doubles gets it exactly. */
static uint64_t fresh_seed(void) {
  uint64_t seed = 0;
  if (getentropy(&seed, sizeof seed) != 0)
    seed = (uint64_t)time(NULL) << 33 ^ (uint64_t)getpid() << 11;
  return seed >> 11;
}

static bool manage_cache(const qv_command *command) {
  qv_prose report = {0};
  bool ok = qv_run_cache_manage(command, sink, &report) && print(report.text);
  free(report.text);
  return ok;
}

static int execute(qv_command *command, qv_context_options options) {
  if (command->action == QV_ACTION_HELP) return exit_status(print(qv_command_help));
  if (command->action == QV_ACTION_VERSION)
    return exit_status(print("qrun (qvmap) ") && print(qv_version()) && print("\n"));
  if (command->action == QV_ACTION_CACHE_INFO || command->action == QV_ACTION_CACHE_CLEAR)
    return exit_status(manage_cache(command));
  if (command->shots && !command->has_seed) command->seed = fresh_seed();
  qv_timeline timeline;
  int status = qv_timeline_open(&timeline, command, sink)
                   ? use_and_profile(command, options, &timeline)
                   : EXIT_FAILURE;
  qv_timeline_close(&timeline);
  return status;
}

static int lead(qv_command *command, qv_context_options options) {
  int status = command ? execute(command, options) : EXIT_BAD_USAGE;
  if (status == EXIT_BAD_USAGE) (void)fputs("Try 'qrun --help'.\n", stderr);
  qv_run_profile unread = {0};
  qv_workers_dismiss(&team, &unread);
  free(unread.ranks);
  return status;
}

static void serve(const qv_command *command, qv_context_options options) {
  qv_cache cache;
  if (command) (void)qv_run_cache_connect(command, qv_silent_sink, &cache, &options);
  qv_worker_serve(&team, options);
}

int main(int argc, char **argv) {
  prepare_process();
  if (!qv_team_join(&team, sink)) return EXIT_FAILURE;
  /* Were a worker to fail, the launcher might end the leader before that had said why. */
  bool leads = qv_team_is_leader(&team);
  int status = leads ? EXIT_BAD_USAGE : EXIT_SUCCESS;
  qv_diagnostic_sink voice = leads ? sink : qv_silent_sink;
  qv_command command;
  qv_command *parsed = qv_command_parse(&command, argc, argv, voice) ? &command : NULL;
  qv_context_options options;
  if (qv_team_meet(&team, parsed, argv, voice, &options)) {
    /* A description needs no device. */
    if (!parsed || command.action != QV_ACTION_RUN) options = (qv_context_options){0};
    if (leads)
      status = lead(parsed, options);
    else
      serve(parsed, options);
  }
  qv_command_destroy(&command);
  qv_team_leave(&team);
  return status;
}

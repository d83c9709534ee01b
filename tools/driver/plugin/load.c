/* Finds the plugin from the place of the binary that holds this code. */
#include "plugin/place.h"
#include "plugin/plugin.h"
#include "plugin/trust.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define PLUGIN "qvmap_compiler.so"
/* Several Pythons may share bin/, so the way leads through the record of this very version. */
#define FROM_SITE "qvmap-" QV_VERSION ".dist-info/../qvmap/" PLUGIN

enum { PATH_SIZE = QV_PLUGIN_PATH_SIZE };

/* A wheel has the plugin in its package, and pip puts the tools wherever its scheme has scripts. */
static const char *const places[] = {
#ifdef QV_IN_WHEEL
    PLUGIN,                                   /* from the extension */
    "../lib*/python3*/*-packages/" FROM_SITE, /* an environment, --user or --prefix */
    "../" FROM_SITE,                          /* --target */
    "../../" FROM_SITE,                       /* a link into the unpacked wheel */
#else
    QV_PLUGINS_FROM_BIN "/" PLUGIN,
#endif
};

/* The main program's entry among the loaded objects has no name. A binary that has since been
 * removed keeps its place if that is known, and else gets one below which nothing can lie. */
static void find_own_file(char out_path[PATH_MAX]) {
  static const char anchor = 0;
  Dl_info info;
  struct link_map *object = NULL;
  bool is_library =
      dladdr1(&anchor, &info, (void **)&object, RTLD_DL_LINKMAP) && object && *object->l_name;
  const char *name = is_library ? object->l_name : "/proc/self/exe";
  if (realpath(name, out_path)) return;
  ssize_t length = is_library ? -1 : readlink(name, out_path, PATH_MAX - 1);
  out_path[length > 0 ? length : 0] = '\0';
  if (*out_path == '/') return;
  /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives an address */
  const char *as_started = (const char *)getauxval(AT_EXECFN); /* for a chroot without /proc */
  if (!is_library && realpath(as_started, out_path)) return;
  snprintf(out_path, PATH_MAX, "%s", is_library && *name == '/' ? name : "/dev/null/");
}

static void find_own_folder(char out_path[PATH_MAX]) {
  find_own_file(out_path);
  strrchr(out_path, '/')[1] = '\0';
}

/* Only `place` is a pattern: the folder's name may hold any character. */
static bool find_in(const char *folder, const char *place, char out_path[PATH_SIZE]) {
  char pattern[2 * PATH_SIZE];
  size_t length = 0;
  for (; *folder; folder++) {
    if (strchr("*?[\\", *folder)) pattern[length++] = '\\';
    pattern[length++] = *folder;
  }
  snprintf(pattern + length, sizeof pattern - length, "%s", place);
  glob_t matches = {0};
  bool is_found = glob(pattern, 0, NULL, &matches) == 0;
  if (is_found) snprintf(out_path, PATH_SIZE, "%s", matches.gl_pathv[0]);
  globfree(&matches);
  return is_found;
}

/* An installed tool never falls back on the build tree, whose plugin may be of another version. */
void qv_plugin_find(char out_path[PATH_SIZE]) {
  static const char build[] = QV_BUILD_FOLDER "/";
  char folder[PATH_MAX];
  find_own_folder(folder);
  for (size_t i = 0; i < sizeof places / sizeof *places; i++)
    if (find_in(folder, places[i], out_path)) return;
  if (strncmp(folder, build, sizeof build - 1) == 0)
    snprintf(out_path, PATH_SIZE, "%sbin/%s", build, QV_PLUGINS_FROM_BIN "/" PLUGIN);
  else
    snprintf(out_path, PATH_SIZE, "%s%s", folder, places[0]);
}

const char *qv_plugin_objection(const char *path) {
  char own[PATH_MAX];
  find_own_file(own);
  return qv_distrust(path, own);
}

static _Thread_local char refusal[PATH_SIZE + 64];

const char *qv_plugin_error(void) { return *refusal ? refusal : dlerror(); }

void *qv_plugin_open(const char *file, int flags) {
  char path[PATH_SIZE];
  qv_plugin_find(path);
  /* All lie beside the compiler's, which is always there. */
  char *name = strrchr(path, '/') + 1;
  snprintf(name, sizeof path - (size_t)(name - path), "%s", file);
  *refusal = '\0';
  const char *objection = qv_plugin_objection(path);
  if (!objection) return dlopen(path, flags);
  snprintf(refusal, sizeof refusal, "%s: %s", path, objection);
  return NULL;
}

void *qv_plugin_symbol(const char *name) {
  void *library = qv_plugin_open(PLUGIN, RTLD_LAZY | RTLD_LOCAL);
  return library ? dlsym(library, name) : NULL;
}

const qv_plugin *qv_plugin_load(const char *file, qv_diagnostic_sink sink) {
  const qv_plugin *plugin = qv_plugin_symbol(QV_PLUGIN_TABLE_NAME);
  if (plugin) return plugin;
  char message[2 * PATH_MAX];
  snprintf(message, sizeof message, "cannot load qvmap's compiler plugin, which MLIR needs: %s",
           qv_plugin_error());
  sink.report(sink.user, &(qv_diagnostic){.location.file = file, .message = message});
  return NULL;
}

/* Finds the plugin from the place of the binary that holds this code. */
#include "plugin/plugin.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

/* The main program's entry among the loaded objects has no name. */
static bool find_own_file(char out_path[PATH_MAX]) {
  static const char anchor = 0;
  Dl_info info;
  struct link_map *object = NULL;
  bool is_library =
      dladdr1(&anchor, &info, (void **)&object, RTLD_DL_LINKMAP) && object && *object->l_name;
  return realpath(is_library ? object->l_name : "/proc/self/exe", out_path) != NULL;
}

/* An installed tool never falls back on the build tree, whose plugin may be of another version. */
static void find_plugin(char *out_path, size_t size) {
  static const char build[] = QV_BUILD_FOLDER "/";
  char own[PATH_MAX];
  if (!find_own_file(own)) strcpy(own, "./");
  int folder = (int)(strrchr(own, '/') - own);
  snprintf(out_path, size, "%.*s/%s", folder, own, QV_PLUGIN_FROM_BIN);
  char found[PATH_MAX];
  if (!realpath(out_path, found) && strncmp(own, build, sizeof build - 1) == 0)
    snprintf(out_path, size, "%sbin/%s", build, QV_PLUGIN_FROM_BIN);
}

const qv_plugin *qv_plugin_load(const char *file, qv_diagnostic_sink sink) {
  char path[PATH_MAX + sizeof QV_PLUGIN_FROM_BIN];
  find_plugin(path, sizeof path);
  void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
  const qv_plugin *plugin = library ? dlsym(library, QV_PLUGIN_TABLE_NAME) : NULL;
  if (plugin) return plugin;
  char message[2 * PATH_MAX];
  snprintf(message, sizeof message, "cannot load qvmap's compiler plugin, which MLIR needs: %s",
           dlerror());
  sink.report(sink.user, &(qv_diagnostic){.location.file = file, .message = message});
  return NULL;
}

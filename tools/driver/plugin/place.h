/* The libraries that come with the tools, and are loaded only when they are needed. */
#ifndef QV_DRIVER_PLUGIN_PLACE_H
#define QV_DRIVER_PLUGIN_PLACE_H

/* As dlopen, for the file of that name in the plugins' folder. */
void *qv_plugin_open(const char *file, int flags);

/* As dlerror, after that call or a dlsym. */
const char *qv_plugin_error(void);

#endif

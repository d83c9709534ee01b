/* A qrun that was copied to /tmp/bin must not run what anybody puts into /tmp/lib. */
#ifndef QV_DRIVER_PLUGIN_TRUST_H
#define QV_DRIVER_PLUGIN_TRUST_H

/* NULL if the file at `path` exists, and only those can replace it who can replace the binary at
 * `own`. Else the reason. Both paths are absolute, and `own` has no links. */
const char *qv_distrust(const char *path, const char *own);

#endif

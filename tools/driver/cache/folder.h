/* The cache's folder: whether to trust it, which files in it are the cache's, and their bound. */
#ifndef QV_DRIVER_CACHE_FOLDER_H
#define QV_DRIVER_CACHE_FOLDER_H

#include "cache/store.h"

#include <sys/stat.h>

/* The key in hexadecimal and ".qvc"; while it is written, a dot and 16 more digits follow. */
typedef struct qv_entry_name {
  char text[96];
} qv_entry_name;

qv_entry_name qv_folder_entry_name(const qv_digest *key);
qv_entry_name qv_folder_draft_name(const qv_digest *key);

/* Whether this user owns the file, and no other can write it. */
bool qv_file_is_private(const struct stat *file);

/* Returns a descriptor of a private folder, or -1 with errno EPERM for another. All files are
 * opened through it, so nobody can put another folder in its place after the check. */
int qv_folder_open(const char *path, bool creates);

/* Removes the least recently used entries, if a new file of `size` bytes needs that. False if the
 * folder cannot be written. */
bool qv_folder_make_room(int folder, uint64_t size, uint64_t limit);

#endif

#include "output/terminal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

size_t qv_terminal_width(int fd) {
  struct winsize size;
  return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

/* By name, since a container often names a locale that it has not installed. */
static bool locale_is_utf8(void) {
  static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
  for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
    const char *name = getenv(variables[i]);
    if (name && *name) return strcasestr(name, "utf-8") || strcasestr(name, "utf8");
  }
  return false;
}

size_t qv_terminal_add_bar(qv_prose *prose, double fraction, size_t width) {
  static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  bool has_blocks = locale_is_utf8();
  size_t steps = has_blocks ? 8 : 1;
  size_t length = (size_t)lround(fmin(fmax(fraction, 0), 1) * (double)(width * steps));
  for (size_t i = 0; i < length / steps; i++) qv_prose_add(prose, "%s", has_blocks ? "█" : "#");
  qv_prose_add(prose, "%s", eighths[length % steps]);
  return (length + steps - 1) / steps;
}

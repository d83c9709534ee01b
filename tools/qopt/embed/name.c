/* The name of an embedded function. */
#include "embed.h"

#include <dlfcn.h>
#include <string.h>

static const char identifier_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

/* Of C and C++, with the names that the header or any program uses. */
static const char taken_words[] =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue decltype default delete do double dynamic_cast else enum explicit export"
    " extern false float for friend goto if inline int long mutable namespace new noexcept not"
    " not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires"
    " restrict return short signed sizeof static static_assert static_cast struct switch template"
    " this thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned"
    " using virtual void volatile wchar_t while xor xor_eq EOF FILE NULL linux main offsetof "
    "ptrdiff_t"
    " size_t std unix ";

void qopt_name_from_path(const char *path, char *out_name, size_t size) {
  const char *slash = strrchr(path, '/');
  snprintf(out_name, size, "%s", slash ? slash + 1 : path);
  char *dot = strrchr(out_name, '.');
  if (dot) *dot = '\0';
  for (char *at = out_name; *at; at++)
    if (!strchr(identifier_characters, *at)) *at = '_';
}

static bool is_taken(const char *name) {
  size_t length = strlen(name);
  /* The header brings <stdint.h> and <stdio.h>. Other names may well end in _t. */
  if (length > 2 && strcmp(name + length - 2, "_t") == 0 &&
      strncmp(name + (*name == 'u'), "int", 3) == 0)
    return true;
  for (const char *at = strstr(taken_words, name); at; at = strstr(at + 1, name))
    if (at[-1] == ' ' && at[length] == ' ') return true;
  return false;
}

/* The linker would silently give the runtime our function in place of the library's. */
static bool is_in_c_library(const char *name) {
  void *library = dlopen("libm.so.6", RTLD_LAZY); /* which brings libc */
  bool found = library && dlsym(library, name);
  if (library) dlclose(library);
  return found;
}

const char *qopt_name_fault(const char *name) {
  if (!*name || name[strspn(name, identifier_characters)] || strchr("_0123456789", *name))
    return "a name is an ASCII letter, and then letters, digits and underscores";
  if (strlen(name) > QOPT_MAX_NAME) return "it is too long";
  if (strncasecmp(name, "qv_", 3) == 0 || strcasecmp(name, "qv") == 0)
    return "the prefix qv is the library's";
  if (is_taken(name)) return "C or C++ reserves it";
  return is_in_c_library(name) ? "the C library has a symbol of that name" : NULL;
}

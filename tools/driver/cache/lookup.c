#include "cache/lookup.h"

#include "cache/entry.h"

#include <sys/auxv.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

/* From identity.cmake. */
extern const char qv_build_identity[];

/* This only keeps machines that share a folder from replacing each other's entries. Whether machine
 * code may run here is decided when it is loaded. */
static void add_processor(qv_hasher *hasher) {
  unsigned long words[] = {getauxval(AT_HWCAP), getauxval(AT_HWCAP2), 0};
#ifdef __x86_64__
  unsigned model = 0, ignored[3];
  __get_cpuid(1, &model, &ignored[0], &ignored[1], &ignored[2]);
  words[2] = model;
#endif
  qv_hasher_add(hasher, words, sizeof words);
}

static qv_digest digest_of_setting(const qv_plugin_job *job) {
  uint32_t options[] = {job->language, job->options->wants_function, job->options->precision};
  qv_hasher hasher;
  qv_hasher_begin(&hasher, "setting");
  qv_hasher_add_text(&hasher, qv_build_identity);
  qv_hasher_add(&hasher, options, sizeof options);
  if (qv_job_needs_plugin(job)) add_processor(&hasher);
  return qv_hasher_end(&hasher);
}

static qv_digest key_of_shape(const qv_lookup *lookup) {
  qv_hasher hasher;
  qv_hasher_begin(&hasher, "shape");
  qv_hasher_add(&hasher, &lookup->setting, sizeof lookup->setting);
  qv_hasher_add(&hasher, &lookup->outline.shape, sizeof lookup->outline.shape);
  return qv_hasher_end(&hasher);
}

static qv_digest key_of_text(const qv_lookup *lookup, const qv_plugin_job *job,
                             const qv_record *record) {
  qv_hasher hasher;
  qv_hasher_begin(&hasher, record ? "record" : "text");
  qv_hasher_add(&hasher, &lookup->setting, sizeof lookup->setting);
  qv_hasher_add_text(&hasher, job->options->entry);
  /* MLIR can spell out a place in a file of the source's own name, which must not follow a copy. */
  qv_hasher_add_text(&hasher, job->language == QV_LANGUAGE_MLIR ? job->source->name : NULL);
  qv_hasher_add(&hasher, job->source->text, job->source->length);
  for (size_t i = 0; record && i < record->part_count; i++)
    qv_hasher_add(&hasher, record->parts[i].data, record->parts[i].length);
  return qv_hasher_end(&hasher);
}

static bool names_a_built_in_file(const char *at) {
  at += strspn(at, " \t");
  static const char *const names[] = {"\"stdgates.inc\"", "\"qelib1.inc\""};
  return strncmp(at, names[0], strlen(names[0])) == 0 ||
         strncmp(at, names[1], strlen(names[1])) == 0;
}

/* It may err on the safe side, as for the word in a comment: the source is then only parsed. */
static bool may_read_files(const qv_source *source) {
  static const char word[] = "include";
  /* In UTF-16 and UTF-32, zeros stand between the word's letters. */
  if (memchr(source->text, 0, source->length)) return true;
  const char *end = source->text + source->length;
  for (const char *at = source->text; (at = memmem(at, (size_t)(end - at), word, strlen(word)));) {
    at += strlen(word);
    if (!names_a_built_in_file(at)) return true;
  }
  return false;
}

static void note_diagnostic(void *user, const qv_diagnostic *diagnostic) {
  qv_lookup *lookup = user;
  *(lookup->outline.is_whole ? &lookup->compiler_spoke : &lookup->parser_spoke) = true;
  lookup->sink.report(lookup->sink.user, diagnostic);
}

static bool recall(qv_plugin_job *job) {
  qv_lookup *lookup = job->lookup;
  qv_digest key = key_of_shape(lookup);
  lookup->is_hit = lookup->outline.is_whole && qv_entry_load(lookup->cache, &key, job);
  return lookup->is_hit;
}

bool qv_lookup_begin(qv_plugin_job *job, const qv_record *record, qv_lookup *out_lookup) {
  qv_lookup *lookup = out_lookup;
  const qv_cache *cache = job->options->cache;
  *lookup = (qv_lookup){.sink = job->sink};
  /* Passes that are named may be there for what they print. */
  if (!cache || cache->is_off || job->options->passes) return false;
  lookup->cache = cache;
  lookup->setting = digest_of_setting(job);
  job->lookup = lookup;
  job->outline = &lookup->outline;
  job->recall = recall;
  job->sink = (qv_diagnostic_sink){note_diagnostic, lookup};
  lookup->has_text_key = record ? record->part_count > 0
                                : job->language == QV_LANGUAGE_MLIR || !may_read_files(job->source);
  if (!lookup->has_text_key) return false;
  lookup->text_key = key_of_text(lookup, job, record);
  lookup->is_text_hit = qv_entry_load_outline(cache, &lookup->text_key, job) && recall(job);
  if (!lookup->is_text_hit) qv_outline_clear(&lookup->outline);
  return lookup->is_text_hit;
}

static void save(const qv_lookup *lookup, const qv_plugin_job *job) {
  qv_digest key = key_of_shape(lookup);
  if (!lookup->is_hit && !qv_entry_save(lookup->cache, &key, job)) return;
  if (lookup->has_text_key && !lookup->parser_spoke)
    qv_entry_save_outline(lookup->cache, &lookup->text_key, job);
}

bool qv_lookup_end(qv_lookup *lookup, qv_plugin_job *job) {
  if (lookup->outline.is_whole && (job->circuit || job->image) && !lookup->is_text_hit &&
      !lookup->compiler_spoke)
    save(lookup, job);
  qv_outline_clear(&lookup->outline);
  job->sink = lookup->sink;
  job->lookup = NULL;
  job->outline = NULL;
  return lookup->is_hit;
}

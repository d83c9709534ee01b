/* Reads a generated kernel's text into instructions on numbered values. */
#include "cuda/engine/emulator/ptx.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct reader {
  const char *text;
  qv_ptx_program *program;
  uint32_t first_register[128], *labels, count;
} reader;

static bool starts(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

static uint32_t add_value(reader *self, uint64_t value) {
  self->program->values[self->program->value_count] = value;
  return self->program->value_count++;
}

static bool read_operand(reader *self, qv_ptx_instruction *in, const char *word) {
  static const char *const names[] = {[PTX_TRUE] = "",
                                      [PTX_THREAD] = "%tid.x",
                                      [PTX_BLOCK] = "%ctaid.x",
                                      [PTX_Y] = "%tid.y",
                                      [PTX_ROUND] = "%ctaid.z",
                                      [PTX_SHARED] = "shared_memory",
                                      [PTX_CALL_ADDRESS] = "call_",
                                      [PTX_CIS] = "cis",
                                      [PTX_LISTS] = "qv_lists"};
  uint32_t value = PTX_THREAD;
  while (value < PTX_FIRST_OWN && strcmp(word, names[value]) != 0) value++;
  if (value < PTX_FIRST_OWN) {
    in->of[in->count++] = value;
  } else if (*word == '%') {
    in->of[in->count++] =
        self->first_register[word[1] & 127] + (uint32_t)strtoul(word + 2, NULL, 10);
  } else if (*word == 'L') {
    in->target = (uint32_t)strtoul(word + 1, NULL, 10);
  } else if (starts(word, "qv_part_")) {
    char head[64];
    (void)snprintf(head, sizeof head, " %s(\n", word);
    in->target = (uint32_t)qv_emulator_find_part(word);
    return strstr(self->text, head);
  } else {
    bool is_real = starts(word, "0d") || starts(word, "0f");
    char *end;
    in->of[in->count++] =
        add_value(self, strtoull(is_real ? word + 2 : word, &end, is_real ? 16 : 10));
    return !*end;
  }
  return true;
}

static bool read_opcode(qv_ptx_instruction *in, const char *opcode) {
  static const char *const verbs[PTX_VERB_COUNT] = {
      "abs",  "add",  "and", "bar",  "bra", "call",  "copysign", "cvt",  "cvta",
      "div",  "exit", "fma", "ld",   "mad", "max",   "min",      "mov",  "mul",
      "neg",  "not",  "or",  "popc", "rcp", "ret",   "rsqrt",    "selp", "setp",
      "shfl", "shl",  "shr", "st",   "sub", "testp", "xor"};
  size_t length = strcspn(opcode, ".");
  while (in->verb < PTX_VERB_COUNT &&
         (strlen(verbs[in->verb]) != length || !starts(opcode, verbs[in->verb])))
    in->verb++;
  const char *type = opcode[length] ? strrchr(opcode, '.') + 1 : "p";
  in->bytes = (uint8_t)(strtoul(type + 1, NULL, 10) / 8);
  in->is_real = *type == 'f';
  in->is_wide = strstr(opcode, ".wide");
  in->is_shared = strstr(opcode, ".shared");
  in->is_of_warp = strstr(opcode, ".warp");
  if (in->verb == PTX_SETP) in->relation = opcode[length + 1];
  return in->verb < PTX_VERB_COUNT;
}

static bool read_line(reader *self, char *line) {
  qv_ptx_program *program = self->program;
  if (starts(line, ".reg")) {
    const char *name = strchr(line, '%');
    self->first_register[name[1] & 127] = program->value_count;
    for (size_t count = strtoul(name + 3, NULL, 10); count > 0; count--)
      add_value(self, UINT64_MAX);
  } else if (starts(line, ".maxntid")) {
    program->threads = (uint32_t)strtoul(strchr(line, ' '), NULL, 10);
    program->joined = (uint32_t)strtoul(strrchr(line, ' '), NULL, 10);
  } else if (*line == 'L') {
    self->labels[strtoul(line + 1, NULL, 10)] = self->count;
  }
  if (strchr(".{}L", *line)) return true;
  const char *separators = " ,;{}()[]+";
  qv_ptx_instruction *in = &program->instructions[self->count++];
  char *rest, *word = strtok_r(line, separators, &rest);
  if (*word == '@') {
    in->is_negated = word[1] == '!';
    read_operand(self, in, word + 1 + in->is_negated);
    in->guard = in->of[--in->count];
    word = strtok_r(NULL, separators, &rest);
  }
  if (!read_opcode(in, word)) return false;
  in->is_wide |= in->verb == PTX_MOV && *rest != '{';
  while ((word = strtok_r(NULL, separators, &rest)))
    if (in->count == sizeof in->of / sizeof *in->of || !read_operand(self, in, word)) return false;
  return true;
}

qv_ptx_program *qv_emulator_read_ptx(const char *text) {
  const char *start = strstr(text, ".u16 qv_lists[");
  if (!start) return NULL;
  /* Nothing takes less than a character of the text, and an instruction takes several. */
  size_t room = strlen(start);
  char *copy = strdup(start), *rest, *number = strchr(strtok_r(copy, "\n", &rest), '{');
  reader self = {.text = text,
                 .program = malloc(sizeof *self.program),
                 .labels = calloc(room, sizeof *self.labels)};
  qv_ptx_program *program = self.program;
  *program = (qv_ptx_program){.instructions = calloc(room / 5, sizeof *program->instructions),
                              .values = calloc(room, sizeof *program->values),
                              .lists = calloc(room, sizeof *program->lists),
                              .value_count = PTX_FIRST_OWN};
  program->values[PTX_TRUE] = 1;
  program->values[PTX_LISTS] = (uintptr_t)program->lists;
  for (size_t i = 0; *number != '}'; i++)
    program->lists[i] = (uint16_t)strtoul(number + 1, &number, 10);
  bool is_known = true;
  for (char *line; is_known && (line = strtok_r(NULL, "\n", &rest));)
    is_known = read_line(&self, line);
  for (qv_ptx_instruction *in = program->instructions; in < program->instructions + self.count;
       in++)
    if (in->verb == PTX_BRA) in->target = self.labels[in->target];
  free(copy);
  free(self.labels);
  if (is_known) return program;
  qv_emulator_drop_ptx(program);
  return NULL;
}

void qv_emulator_drop_ptx(qv_ptx_program *program) {
  if (!program) return;
  free(program->instructions);
  free(program->values);
  free(program->lists);
  free(program);
}

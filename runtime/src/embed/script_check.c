/* Checks a script: each step stays within the registers and lists, each register is written once
 * and before it is read, and every address starts from an array that the host or the script made.
 */
#include "base/error.h"
#include "embed/image_format.h"

#include <stdlib.h>

/* A register that no step writes is a constant. */
typedef enum content { CONSTANT, READ_CONSTANT, NUMBER, ADDRESS } content;

typedef struct checker {
  const qv_image *image;
  uint8_t *contents;
} checker;

static qv_status check_range(checker self, size_t first, size_t count) {
  size_t end = first + count;
  QV_REQUIRE(end <= self.image->script.register_count, "there is no register %zu", end - 1);
  return QV_OK;
}

static qv_status use(checker self, size_t number, bool as_address) {
  QV_TRY(check_range(self, number, 1));
  QV_REQUIRE((self.contents[number] == ADDRESS) == as_address, "register %zu holds %s address",
             number, as_address ? "no" : "an");
  if (self.contents[number] == CONSTANT) self.contents[number] = READ_CONSTANT;
  return QV_OK;
}

static qv_status define(checker self, size_t number, content kind) {
  QV_TRY(check_range(self, number, 1));
  QV_REQUIRE(self.contents[number] == CONSTANT, "register %zu is already in use", number);
  self.contents[number] = kind;
  return QV_OK;
}

static bool is_address(size_t word) { return word == QV_WORD_BLOCK || word == QV_WORD_BASE; }

static qv_status check_perform(checker self, qv_step step) {
  const qv_script *script = &self.image->script;
  QV_REQUIRE(step.a < self.image->site_count, "there is no site %u", step.a);
  const qv_site *site = &self.image->sites[step.a];
  QV_REQUIRE(step.b + qv_site_words(site) <= script->list_length, "its operands are not listed");
  size_t at = step.b;
  for (size_t i = 0; i < site->scalar_count; i++) QV_TRY(use(self, script->lists[at++], false));
  for (size_t i = 0; i < site->array_count; i++)
    for (size_t word = 0; word < qv_array_words(site->arrays[i].rank); word++)
      QV_TRY(use(self, script->lists[at++], is_address(word)));
  for (size_t word = 0; qv_site_yields(site) && word < qv_array_words(site->yields.rank); word++)
    QV_TRY(define(self, step.to + word, is_address(word) ? ADDRESS : NUMBER));
  return QV_OK;
}

static qv_status check_arithmetic(checker self, qv_step step) {
  QV_TRY(check_range(self, step.a, 1));
  bool moves_address = step.opcode == QV_STEP_ADD && self.contents[step.a] == ADDRESS;
  QV_TRY(use(self, step.a, moves_address));
  QV_TRY(use(self, step.b, false));
  QV_REQUIRE(step.opcode != QV_STEP_DIVIDE || (self.contents[step.b] == READ_CONSTANT &&
                                               self.image->script.registers[step.b].integer > 0),
             "its divisor is no positive constant");
  return define(self, step.to, moves_address ? ADDRESS : NUMBER);
}

static qv_status check_step(checker self, qv_step step) {
  switch (step.opcode) {
  case QV_STEP_PERFORM:
    return check_perform(self, step);
  case QV_STEP_ADDRESS:
    QV_TRY(define(self, step.a, NUMBER));
    return define(self, step.to, ADDRESS);
  case QV_STEP_LOAD:
  case QV_STEP_STORE:
    QV_REQUIRE(step.b <= sizeof(qv_word), "%u bytes do not fit a register", step.b);
    QV_TRY(use(self, step.a, step.opcode == QV_STEP_LOAD));
    return step.opcode == QV_STEP_LOAD ? define(self, step.to, NUMBER) : use(self, step.to, true);
  default:
    return check_arithmetic(self, step);
  }
}

qv_status qv_script_check(const qv_image *image) {
  const qv_script *script = &image->script;
  checker self = {image, calloc(script->register_count + 1, 1)};
  if (!self.contents) return qv_status_out_of_memory();
  qv_status status = QV_OK;
  for (size_t i = 0; status == QV_OK && i < script->step_count; i++)
    status = qv_image_fault_in("step", i, check_step(self, script->steps[i]));
  free(self.contents);
  return status;
}

/* LLVM's own linker would have to be in every process that loads the code. */
#include "kernels/flatten.h"

#include "base/error.h"
#include "cpu/special/sketch.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64, MAX_SECTIONS = 32 };

typedef struct linker {
  const char *object;
  const Elf64_Shdr *sections;
  size_t section_count;
  size_t places[MAX_SECTIONS]; /* 0 for a section that is left out */
  char *code;
} linker;

static qv_status unexpected(const char *what) {
  return qv_status_create(QV_CODE_UNSUPPORTED, "LLVM's object file for the kernels has %s", what);
}

static const void *contents(const linker *self, size_t section) {
  return self->object + self->sections[section].sh_offset;
}

/* 0 if it is not in the code. */
static size_t place_of(const linker *self, const Elf64_Sym *symbol) {
  if (symbol->st_shndx >= self->section_count || !self->places[symbol->st_shndx]) return 0;
  return self->places[symbol->st_shndx] + symbol->st_value;
}

static qv_status relocate(const linker *self, size_t section) {
  const Elf64_Shdr *header = &self->sections[section];
  const Elf64_Sym *symbols = contents(self, header->sh_link);
  const Elf64_Rela *all = contents(self, section);
  size_t count = header->sh_size / sizeof *all;
  for (const Elf64_Rela *r = all; r < all + count; r++) {
    size_t target = place_of(self, &symbols[ELF64_R_SYM(r->r_info)]);
    if (ELF64_R_TYPE(r->r_info) != R_X86_64_PC32 || !target)
      return unexpected("a reference to the outside");
    size_t place = self->places[header->sh_info] + r->r_offset;
    int32_t distance = (int32_t)((int64_t)target + r->r_addend - (int64_t)place);
    memcpy(self->code + place, &distance, sizeof distance);
  }
  return QV_OK;
}

static void list_kernels(const linker *self, size_t section, qv_code_directory *directory) {
  const Elf64_Shdr *header = &self->sections[section];
  const char *names = contents(self, header->sh_link);
  const Elf64_Sym *all = contents(self, section);
  size_t count = header->sh_size / sizeof *all;
  for (const Elf64_Sym *symbol = all; symbol < all + count; symbol++) {
    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC) continue;
    size_t number = strtoul(names + symbol->st_name + strlen(QV_KERNEL_PREFIX), NULL, 10);
    directory->offsets[number] = (uint32_t)place_of(self, symbol);
  }
}

static qv_status fill(const linker *self, size_t count) {
  qv_code_directory *directory = (qv_code_directory *)self->code;
  directory->count = (uint32_t)count;
  for (size_t i = 0; i < self->section_count; i++)
    if (self->places[i])
      memcpy(self->code + self->places[i], contents(self, i), self->sections[i].sh_size);
  for (size_t i = 0; i < self->section_count; i++) {
    const Elf64_Shdr *section = &self->sections[i];
    if (section->sh_type == SHT_SYMTAB) list_kernels(self, i, directory);
    if (section->sh_type == SHT_RELA && self->places[section->sh_info]) QV_TRY(relocate(self, i));
  }
  return QV_OK;
}

qv_status qv_kernels_flatten(const char *object, size_t count, qv_kernel_code *out_code) {
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)object;
  linker self = {
      object, (const Elf64_Shdr *)(object + header->e_shoff), header->e_shnum, {0}, NULL};
  if (self.section_count > MAX_SECTIONS) return unexpected("too many sections");
  size_t size = sizeof(qv_code_directory) + count * sizeof(uint32_t);
  for (size_t i = 0; i < self.section_count; i++) {
    const Elf64_Shdr *section = &self.sections[i];
    if (section->sh_type != SHT_PROGBITS || !(section->sh_flags & SHF_ALLOC)) continue;
    if (section->sh_flags & SHF_WRITE || section->sh_addralign > ALIGNMENT)
      return unexpected("data that cannot lie beside code");
    self.places[i] = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    size = self.places[i] + section->sh_size;
  }
  self.code = calloc(size, 1);
  qv_status status = self.code ? fill(&self, count) : qv_status_out_of_memory();
  if (status == QV_OK)
    *out_code = (qv_kernel_code){self.code, size, true};
  else
    free(self.code);
  return status;
}

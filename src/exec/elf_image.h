/* Reading and replacing the sections of 64-bit ELF files, without trusting their content. */
#pragma once

#include <elf.h>

#include "base/buf.h"
#include "base/error.h"

/* A file mapped into memory. Anything but ELF, such as an archive, simply has no sections. */
struct elf_image {
    struct bytes content;
    Elf64_Ehdr header; /* zeroed unless it is ELF */
    size_t section_count, names_index;
};

/* False, with `image` zeroed, unless `path` is a regular file with something in it. */
bool elf_open(struct elf_image *image, const char *path);
void elf_close(struct elf_image *image);

/* `index` is below `section_count`. */
Elf64_Shdr elf_section_header(const struct elf_image *image, size_t index);
/* Empty if there is no such section. */
struct bytes elf_section_at(const struct elf_image *image, size_t index);
struct bytes elf_section(const struct elf_image *image, const char *name);
/* The string at `offset` in a string table; "" if there is none. */
const char *elf_string(struct bytes table, size_t offset);

/* Gives the file at `path` a section that is never loaded. It takes the place of the section called
 * `replaced`, if there is one. The file changes whole or not at all. */
bool elf_put_section(const char *path, const char *replaced, const char *name, struct bytes content,
                     harrier_error *err);

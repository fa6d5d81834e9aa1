#include "exec/elf_image.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

/* Bytes are cut out of a file in multiples of this, so that what follows stays aligned. */
enum { CUT_UNIT = 4096 };

static bool holds(struct bytes all, uint64_t offset, uint64_t size) {
    return offset <= all.size && size <= all.size - offset;
}

static void read_header(struct elf_image *image) {
    Elf64_Ehdr header;
    if (image->content.size < sizeof header) return;
    memcpy(&header, image->content.data, sizeof header);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_shentsize != sizeof(Elf64_Shdr) || !header.e_shoff ||
        !holds(image->content, header.e_shoff, sizeof(Elf64_Shdr)))
        return;
    image->header = header;
    /* Numbers too large for the file's header are kept in the first section's. */
    Elf64_Shdr first = elf_section_header(image, 0);
    size_t count = header.e_shnum ? header.e_shnum : first.sh_size;
    image->names_index = header.e_shstrndx == SHN_XINDEX ? first.sh_link : header.e_shstrndx;
    if (count <= (image->content.size - header.e_shoff) / sizeof first &&
        image->names_index < count)
        image->section_count = count;
}

bool elf_open(struct elf_image *image, const char *path) {
    *image = (struct elf_image){0};
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (data == MAP_FAILED) return false;
    image->content = bytes_at(data, (size_t)status.st_size);
    read_header(image);
    return true;
}

void elf_close(struct elf_image *image) {
    if (image->content.data) munmap((void *)image->content.data, image->content.size);
    *image = (struct elf_image){0};
}

Elf64_Shdr elf_section_header(const struct elf_image *image, size_t index) {
    Elf64_Shdr section;
    memcpy(&section, image->content.data + image->header.e_shoff + index * sizeof section,
           sizeof section);
    return section;
}

struct bytes elf_section_at(const struct elf_image *image, size_t index) {
    if (!index || index >= image->section_count) return (struct bytes){0};
    Elf64_Shdr section = elf_section_header(image, index);
    if (section.sh_type == SHT_NOBITS || !holds(image->content, section.sh_offset, section.sh_size))
        return (struct bytes){0};
    return bytes_at(image->content.data + section.sh_offset, section.sh_size);
}

const char *elf_string(struct bytes table, size_t offset) {
    bool sound = offset < table.size && !table.data[table.size - 1];
    return sound ? (const char *)table.data + offset : "";
}

/* 0 if there is none. */
static size_t find_section(const struct elf_image *image, const char *name) {
    struct bytes names = elf_section_at(image, image->names_index);
    for (size_t index = 1; index < image->section_count; index++)
        if (strcmp(elf_string(names, elf_section_header(image, index).sh_name), name) == 0)
            return index;
    return 0;
}

struct bytes elf_section(const struct elf_image *image, const char *name) {
    return elf_section_at(image, find_section(image, name));
}

/* Copies the file but for the content of one section, unless something loaded lies behind that. */
static void copy_without(const struct elf_image *image, size_t index, Elf64_Shdr *sections,
                         struct buf *out) {
    size_t size = elf_section_at(image, index).size / CUT_UNIT * CUT_UNIT;
    size_t start = size ? sections[index].sh_offset : 0;
    for (size_t i = 0; i < image->section_count; i++)
        if (image->header.e_phnum && sections[i].sh_flags & SHF_ALLOC &&
            sections[i].sh_type != SHT_NOBITS && sections[i].sh_offset > start)
            size = 0;
    if (image->header.e_phoff > start) size = 0;
    buf_add(out, bytes_slice(image->content, 0, start));
    buf_add(out, bytes_slice(image->content, start + size, image->content.size));
    for (size_t i = 0; i < image->section_count; i++)
        if (sections[i].sh_offset >= start + size) sections[i].sh_offset -= size;
}

/* The content, a longer table of names and new section headers all go at the end of the file. */
static void rewrite(const struct elf_image *image, size_t index, const char *name,
                    struct bytes content, struct buf *out) {
    size_t count = image->section_count;
    Elf64_Shdr *sections = mem_new(count + 1, sizeof *sections);
    memcpy(sections, image->content.data + image->header.e_shoff, count * sizeof *sections);
    copy_without(image, index, sections, out);
    if (!index) index = count++;

    struct bytes names = elf_section_at(image, image->names_index);
    sections[index] = (Elf64_Shdr){.sh_name = (Elf64_Word)names.size,
                                   .sh_type = SHT_PROGBITS,
                                   .sh_offset = out->size,
                                   .sh_size = content.size,
                                   .sh_addralign = 1};
    buf_add(out, content);
    sections[image->names_index].sh_offset = out->size;
    sections[image->names_index].sh_size = names.size + strlen(name) + 1;
    buf_add(out, names);
    buf_add(out, bytes_at(name, strlen(name) + 1));
    while (out->size % _Alignof(Elf64_Shdr)) buf_add_byte(out, 0);

    Elf64_Ehdr header = image->header;
    header.e_shoff = out->size;
    header.e_shnum = count < SHN_LORESERVE ? (Elf64_Half)count : 0;
    sections[0].sh_size = header.e_shnum ? 0 : count;
    buf_add(out, bytes_at(sections, count * sizeof *sections));
    memcpy(out->data, &header, sizeof header);
    free(sections);
}

bool elf_put_section(const char *path, const char *replaced, const char *name, struct bytes content,
                     harrier_error *err) {
    struct elf_image image;
    struct stat status;
    struct buf out = {0};
    bool ok = (elf_open(&image, path) && image.section_count && stat(path, &status) == 0) ||
              fail(err, "%s is not a 64-bit ELF file", path);
    if (ok) rewrite(&image, find_section(&image, replaced), name, content, &out);
    ok = ok && file_write(path, buf_bytes(&out), err) &&
         (chmod(path, status.st_mode) == 0 ||
          fail_system_errno(err, "cannot set the mode of %s", path));
    buf_free(&out);
    elf_close(&image);
    return ok;
}

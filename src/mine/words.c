#include "mine/words.h"

#include "base/tokens.h"
#include "exec/elf_image.h"
#include "exec/python.h"

/* A table of keywords may point into the middle of a longer string. */
void words_of_program(const char *path, struct interner *words) {
    struct elf_image image;
    GElf_Shdr header;
    if (!elf_open(&image, path)) return;
    if (elf_find_section(image.elf, ".rodata", &header)) {
        struct bytes strings = elf_section(&image, ".rodata");
        struct elf_table relocations = elf_table(&image, ".rela.dyn");
        GElf_Rela entry;
        for (int i = 0; gelf_getrela(relocations.entries, i, &entry); i++)
            if ((uint64_t)entry.r_addend - header.sh_addr < strings.size)
                keywords_add_string(words, strings, (uint64_t)entry.r_addend - header.sh_addr);
        keywords_add_all(words, strings);
    }
    elf_close(&image);
}

void words_of_target(struct executor *executor, struct interner *words) {
    const struct python_symbols *python = python_symbols(executor);
    if (python)
        vec_each (word, &python->words.strings) intern(words, *word);
    else
        words_of_program(exec_facts(executor)->program, words);
}

static uint64_t start_address(Elf *elf) {
    GElf_Phdr segment;
    for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD) return segment.p_vaddr;
    return 0;
}

void function_names_read(struct function_names *functions, const char *path) {
    struct elf_image image;
    if (!elf_open(&image, path)) return;
    uint64_t start = start_address(image.elf);
    struct elf_table symbols = elf_table(&image, ".symtab");
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols.entries, i, &symbol); i++)
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
            table_put(&functions->by_offset, symbol.st_value - start,
                      intern(&functions->names, bytes_of(elf_table_name(symbols, symbol.st_name))));
    elf_close(&image);
}

const char *function_names_get(const struct function_names *functions, uint32_t offset) {
    uint32_t index = table_get(&functions->by_offset, offset);
    return index == NONE ? NULL : (const char *)functions->names.strings.items[index].data;
}

void function_names_free(struct function_names *functions) {
    table_free(&functions->by_offset);
    interner_free(&functions->names);
}

void words_add_usual_operators(struct interner *words) {
    static const char OPERATORS[] = "+ - * / % ^ & | ! ~ < > = <= >= == != <> ~= =~ !~ && || << >> "
                                    "** // += -= *= /= %= &= |= ^= := -> => :: ++ -- .. === !== "
                                    ">>> <<= >>= >>>=";
    for (const char *at = OPERATORS; *at; at += strspn(at, " ")) {
        size_t size = strcspn(at, " ");
        intern(words, bytes_at(at, size));
        at += size;
    }
}

/* clang gives a function's counters one run of bytes, and its code names each by its distance. A
 * table of addresses would say the same, but would slow every run. */
#include "exec/harness_edges.h"

#include "exec/elf_image.h"
#include "exec/program.h"

static bool find_harness(const struct elf_image *image, GElf_Sym *symbol) {
    struct elf_table symbols = elf_table(image, ".symtab");
    for (int i = 0; gelf_getsym(symbols.entries, i, symbol); i++)
        if (!strcmp(elf_table_name(symbols, symbol->st_name), "LLVMFuzzerTestOneInput"))
            return true;
    return false;
}

static struct range counters_named(struct bytes code, uint64_t address, const GElf_Shdr *counters) {
    struct range found = {0};
    for (size_t end = sizeof(int32_t); end <= code.size; end++) {
        int32_t distance;
        memcpy(&distance, code.data + end - sizeof distance, sizeof distance);
        /* An operand after the distance makes this one too small. */
        size_t counter = address + end + (uint64_t)distance - counters->sh_addr + 1;
        if (counter > counters->sh_size) continue;
        found.start = found.end ? min_size(found.start, counter) : counter;
        found.end = max_size(found.end, counter + 1);
    }
    found.start -= found.start > 0;
    return found;
}

struct range harness_edges(const struct exec_facts *facts) {
    struct elf_image image;
    struct range edges = {0};
    GElf_Shdr text, counters;
    GElf_Sym harness;
    if (!facts->harness || facts->edges_hashed || !elf_open(&image, program_image(facts->program)))
        return edges;
    if (image.header.e_machine == EM_X86_64 && elf_find_section(image.elf, ".text", &text) &&
        elf_find_section(image.elf, "__sancov_cntrs", &counters) &&
        counters.sh_size <= facts->edge_count && find_harness(&image, &harness)) {
        struct bytes code = elf_section(&image, ".text");
        size_t start = min_size(harness.st_value - text.sh_addr, code.size);
        code = bytes_at(code.data + start, min_size(harness.st_size, code.size - start));
        edges = counters_named(code, harness.st_value, &counters);
        /* Libraries are numbered first. */
        edges.start += facts->edge_count - counters.sh_size;
        edges.end += facts->edge_count - counters.sh_size;
    }
    elf_close(&image);
    return edges;
}

/* What the bytes of an executable say about how it was built. */
#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "exec/launch.h"
#include "runtime/protocol.h"

/* Only what is loaded counts, since a whole traced twin may ride in the rest. A linked program's
 * symbol names count too, since a sanitizer that is linked statically may export nothing. */
struct searched {
    struct bytes parts[32];
    size_t count;
    bool interpreted;
};

static void add_part(struct searched *searched, struct bytes file, uint64_t start, uint64_t size) {
    if (start <= file.size && size <= file.size - start &&
        searched->count < COUNT_OF(searched->parts))
        searched->parts[searched->count++] = bytes_slice(file, start, start + size);
}

static bool read_entry(struct bytes file, uint64_t table, size_t index, void *entry, size_t size) {
    if (table > file.size || (index + 1) * size > file.size - table) return false;
    memcpy(entry, file.data + table + index * size, size);
    return true;
}

static void find_parts(struct bytes file, struct searched *searched) {
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    Elf64_Shdr section;
    if (!read_entry(file, 0, 0, &header, sizeof header) || header.e_ident[EI_CLASS] != ELFCLASS64) {
        add_part(searched, file, 0, file.size);
        return;
    }
    for (size_t i = 0; i < header.e_phnum; i++) {
        if (!read_entry(file, header.e_phoff, i, &segment, sizeof segment)) break;
        if (segment.p_type == PT_LOAD) add_part(searched, file, segment.p_offset, segment.p_filesz);
        searched->interpreted |= segment.p_type == PT_INTERP;
    }
    for (size_t i = 0; i < header.e_shnum; i++)
        if (read_entry(file, header.e_shoff, i, &section, sizeof section) &&
            section.sh_type == SHT_STRTAB)
            add_part(searched, file, section.sh_offset, section.sh_size);
}

static bool has(const struct searched *searched, const char *text) {
    for (size_t i = 0; i < searched->count; i++)
        if (bytes_find(searched->parts[i], bytes_of(text))) return true;
    return false;
}

static bool has_mark(const struct searched *searched, const char *mark) {
    char *whole = mem_format("%s%s", MARK_PREFIX, mark);
    bool found = has(searched, whole);
    free(whole);
    return found;
}

static struct program_traits traits_of(struct bytes file) {
    if (!bytes_starts_with(file, bytes_of(ELFMAG))) return (struct program_traits){0};
    struct searched in = {0};
    find_parts(file, &in);
    struct program_traits traits = {
        .elf = true,
        .dynamic = in.interpreted && has(&in, "__libc_start_main"),
        .runtime = has_mark(&in, RUNTIME_MARK),
        .afl = has(&in, "__AFL_SHM_ID"),
        .asan = has(&in, "__asan_init"),
    };
    traits.harness = traits.runtime && has_mark(&in, HARNESS_MARK);
    traits.afl_persistent = traits.afl && has(&in, "##SIG_AFL_PERSISTENT##");
    traits.afl_deferred = traits.afl && has(&in, "##SIG_AFL_DEFER_FORKSRV##");
    traits.afl_harness = traits.afl_persistent && has(&in, "This binary is built for");
    traits.leak_checker = traits.asan || has(&in, "__lsan_init") || has(&in, "liblsan.so");
    traits.sanitized = traits.leak_checker || has(&in, "__ubsan_handle_") ||
                       has(&in, "__msan_init") || has(&in, "__tsan_init");
    return traits;
}

bool program_read_traits(const char *path, struct program_traits *traits, harrier_error *err) {
    *traits = (struct program_traits){0};
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return true; /* A program may be executable and yet not readable. */
    size_t size = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    void *content = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
    close(fd);
    if (content == MAP_FAILED) return fail_system_errno(err, "cannot read %s", path);
    *traits = traits_of(bytes_at(content, size));
    if (size) munmap(content, size);
    return true;
}

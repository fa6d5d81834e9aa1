#include "finding/target_facts.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "exec/elf_image.h"
#include "exec/launch.h"
#include "finding/names.h"
#include "finding/record.h"

enum { LONGEST_NAME = 256 };

static void add_number(struct fingerprint *print, uint64_t number) {
    print->hash = hash_mix(print->hash, number);
}

/* By the time of the last change of status, which no copying tool can set back. */
static void add_file(struct fingerprint *print, const char *path) {
    struct stat status;
    bool of_the_kernel = string_starts_with(path, "/proc/") || string_starts_with(path, "/sys/") ||
                         string_starts_with(path, "/dev/");
    if (of_the_kernel || stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return;
    add_number(print, (uint64_t)status.st_size);
    add_number(print, (uint64_t)status.st_ctim.tv_sec);
    add_number(print, (uint64_t)status.st_ctim.tv_nsec);
}

/* With any file that it names, as in "--config=a.conf" or "verbosity=1:suppressions=known". */
static void add_word(struct fingerprint *print, const char *word) {
    if (!word) return;
    add_number(print, hash_bytes(bytes_of(word)));
    add_file(print, word);
    char *pieces = mem_string(word), *rest;
    for (char *piece = strtok_r(pieces, "=:, '\"", &rest); piece;
         piece = strtok_r(NULL, "=:, '\"", &rest))
        add_file(print, piece);
    free(pieces);
}

static void lower_view(struct fingerprint *print, enum target_view view) {
    if (view < print->view) print->view = view;
}

static bool runs_other_code(const char *function) {
    static const char *const names[] = {
        "execl",       "execle", "execlp",       "execv", "execve", "execvp",  "execvpe",
        "posix_spawn", "system", "posix_spawnp", "popen", "dlopen", "dlmopen", "fexecve"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(function, names[i]) == 0) return true;
    return false;
}

static void read_imports(struct fingerprint *print, struct elf_table table, bool harness) {
    GElf_Sym symbol;
    for (int i = 0; table.entries && gelf_getsym(table.entries, i, &symbol); i++) {
        const char *name = elf_table_name(table, symbol.st_name);
        /* With that one, the runtime hands libFuzzer's arguments over to Harrier. */
        if (runs_other_code(name) && !(harness && strcmp(name, "execvp") == 0))
            lower_view(print, symbol.st_shndx == SHN_UNDEF ? VIEW_PARTIAL : VIEW_UNSURE);
    }
}

/* A program's constants name its settings files. */
static void add_named_files(struct fingerprint *print, struct bytes constants) {
    const char *all = (const char *)constants.data;
    for (size_t at = 0, length; at < constants.size; at += length + 1) {
        /* ASan pads each constant with zeros. */
        length = all[at] ? strnlen(all + at, constants.size - at) : 0;
        if (length && at + length < constants.size && length < LONGEST_NAME &&
            strpbrk(all + at, "./"))
            add_file(print, all + at);
    }
}

static void add_module(struct fingerprint *print, const char *path, bool harness) {
    add_file(print, path);
    if (module_is_system(path)) return;
    struct elf_image image;
    elf_open(&image, path);
    if (!image.header.e_shstrndx) lower_view(print, VIEW_PARTIAL);
    add_named_files(print, elf_section(&image, ".rodata"));
    read_imports(print, elf_table(&image, ".dynsym"), harness);
    elf_close(&image);
}

static void add_program(struct fingerprint *print, const struct program *program) {
    add_module(print, program->path, program->traits.harness);
    vec_each (library, &program->libraries) add_module(print, *library, false);
    if (!program->traits.dynamic) lower_view(print, VIEW_UNSURE);
}

/* In any order, and without what a shell changes by itself. */
static void add_environment(struct fingerprint *print, char *const *entries) {
    uint64_t sum = 0;
    for (; entries && *entries; entries++) {
        struct bytes name = bytes_at(*entries, strcspn(*entries, "="));
        struct fingerprint entry = {0};
        if (!bytes_equal(name, bytes_of("_")) && !bytes_equal(name, bytes_of("OLDPWD")) &&
            !bytes_equal(name, bytes_of("SHLVL")))
            add_word(&entry, *entries);
        sum += entry.hash;
    }
    add_number(print, sum);
}

struct fingerprint target_fingerprint(const struct target *target) {
    const struct program *program = program_hold(target->argv[0], &(harrier_error){0});
    char *here = path_absolute(".");
    struct fingerprint print = {
        .view = program && !target->after_each && !target->cwd ? VIEW_WHOLE : VIEW_PARTIAL};
    if (program) add_program(&print, program);
    const char *words[] = {program ? program->path : NULL,
                           here,
                           target->preload,
                           target->after_each,
                           target->cwd,
                           target->extension};
    for (size_t i = 0; i < COUNT_OF(words); i++) add_word(&print, words[i]);
    for (char *const *word = target->argv + 1; *word; word++) {
        add_word(&print, *word);
        const char *value = strchr(*word, '=');
        if (path_is_folder(value ? value + 1 : *word)) lower_view(&print, VIEW_PARTIAL);
    }
    add_environment(&print, environ);
    add_environment(&print, target->environment);
    add_number(&print, (uint64_t)(target->timeout * 1000));
    add_number(&print, target->memory_mb);
    add_number(&print, target->malloc_limit_mb);
    add_number(&print, target->address_space_mb);
    add_number(&print, target->leaks);
    free(here);
    return print;
}

json_t *target_describe(const struct target *target) {
    const struct program *program = program_hold(target->argv[0], &(harrier_error){0});
    json_t *words = json_pack("[o]", json_text(program ? program->path : target->argv[0]));
    for (char *const *word = target->argv + 1; *word; word++)
        json_array_append_new(words, json_text(*word));
    if (target->extension) json_array_append_new(words, json_text(target->extension));
    return words;
}

/* A project's folder may move, as it does between the jobs of CI. */
static bool is_same_word(const char *earlier, const char *now) {
    if (!earlier || !now) return false;
    if (strcmp(earlier, now) == 0) return true;
    struct stat first, second;
    if (stat(now, &second) != 0) return false;
    if (stat(earlier, &first) != 0) return strcmp(path_name(earlier), path_name(now)) == 0;
    return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static bool is_same_program(const json_t *now, const json_t *record) {
    const json_t *earlier = json_object_get(record, "program");
    /* Release 0.1.0 has it in the command alone. */
    const char *name = strrchr(json_string_value(json_array_get(now, 0)), '/');
    if (!earlier) return name && strstr(record_text(record, "command"), name);
    bool same = json_array_size(earlier) == json_array_size(now);
    for (size_t i = 0; same && i < json_array_size(now); i++)
        same = is_same_word(json_string_value(json_array_get(earlier, i)),
                            json_string_value(json_array_get(now, i)));
    return same;
}

static bool lacks_sanitizer(const struct target *target, const json_t *record) {
    const char *sanitizer = record_text(record, "sanitizer");
    if (!*sanitizer || *record_text(record, "signal")) return false;
    struct program_traits traits = target_traits(target);
    bool has = strcmp(sanitizer, "AddressSanitizer") == 0 ? traits.asan
               : strcmp(sanitizer, "LeakSanitizer") == 0  ? traits.leak_checker
                                                          : true;
    /* A wrapper has no sanitizer of its own. */
    return !has && (traits.runtime || target_fingerprint(target).view != VIEW_PARTIAL);
}

bool target_can_clear(const struct target *target, const json_t *record) {
    json_t *now = target_describe(target);
    bool can = is_same_program(now, record) && !lacks_sanitizer(target, record);
    json_decref(now);
    return can;
}

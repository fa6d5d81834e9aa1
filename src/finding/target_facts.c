#include "finding/target_facts.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "exec/launch.h"

/* By size and time, as make would judge. */
static uint64_t add_file(uint64_t hash, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return hash;
    hash = hash_mix(hash_mix(hash, (uint64_t)status.st_size), (uint64_t)status.st_mtim.tv_sec);
    return hash_mix(hash, (uint64_t)status.st_mtim.tv_nsec);
}

static uint64_t add_word(uint64_t hash, const char *word) {
    return word ? add_file(hash_mix(hash, hash_bytes(bytes_of(word))), word) : hash;
}

/* The loader lists them, without running the program, when this variable is set. */
static uint64_t add_libraries(uint64_t hash, char *program) {
    enum { LISTING_SECONDS = 10 };
    struct program_traits traits;
    harrier_error ignored;
    if (!program_read_traits(program, &traits, &ignored) || !traits.dynamic) return hash;
    char *argv[] = {"env", "LD_TRACE_LOADED_OBJECTS=1", program, NULL};
    struct command_result listing = {0};
    command_run(argv, bytes_of(""), deadline_within((struct deadline){0}, LISTING_SECONDS),
                &listing, &ignored);
    for (char *path = buf_text(&listing.output), *end;
         (path = strstr(path, "=> ")) && (end = strstr(path, " (0x")); path = end + 1) {
        *end = '\0';
        hash = add_file(hash, path + strlen("=> "));
    }
    buf_free(&listing.output);
    buf_free(&listing.errors);
    return hash;
}

uint64_t target_fingerprint(const struct target *target) {
    harrier_error ignored;
    char *program = program_find(target->argv[0], &ignored);
    uint64_t hash = add_word(add_word(0, program), target->preload);
    if (program) hash = add_libraries(hash, program);
    for (char *const *word = target->argv + 1; *word; word++) hash = add_word(hash, *word);
    free(program);
    hash = hash_mix(hash, (uint64_t)(target->timeout * 1000));
    return hash_mix(hash, target->memory_mb);
}

static void add_setting(const char *name, size_t name_length, const char *value, struct buf *out) {
    buf_printf(out, "%.*s=", (int)name_length, name);
    text_add_shell_word(out, value);
    buf_add_byte(out, ' ');
}

static void add_settings(const struct target *target, const struct program_traits *traits,
                         struct buf *out) {
    if (target->preload && traits->asan)
        buf_add_text(out, "ASAN_OPTIONS=verify_asan_link_order=0 ");
    if (target->preload) add_setting("LD_PRELOAD", strlen("LD_PRELOAD"), target->preload, out);
    for (char *const *entry = target->environment; entry && *entry; entry++) {
        size_t length = strcspn(*entry, "=");
        if ((*entry)[length]) add_setting(*entry, length, *entry + length + 1, out);
    }
}

/* Returns whether any argument took the path. */
static bool add_arguments(char *const *words, const char *path, struct buf *out) {
    bool placed = false;
    struct buf word = {0};
    for (; *words; words++) {
        word.size = 0;
        placed |= text_add_replacing(&word, *words, "@@", path);
        buf_add_byte(out, ' ');
        text_add_shell_word(out, buf_text(&word));
    }
    buf_free(&word);
    return placed;
}

void target_add_command(const struct target *target, const char *path, bool undefined,
                        struct buf *out) {
    harrier_error ignored;
    struct program_traits traits = {0};
    char *program = program_find(target->argv[0], &ignored), *input = path_absolute(path);
    if (program) program_read_traits(program, &traits, &ignored);
    if (target->input_path) {
        buf_add_text(out, "cp ");
        text_add_shell_word(out, input);
        buf_add_byte(out, ' ');
        text_add_shell_word(out, target->input_path);
        buf_add_text(out, " && ");
    }
    /* Left to itself, UBSan prints a line and goes on. */
    if (undefined) buf_add_text(out, "UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 ");
    add_settings(target, &traits, out);
    text_add_shell_word(out, program ? program : target->argv[0]);
    bool placed =
        add_arguments(target->argv + 1, target->input_path ? target->input_path : input, out);
    if (!placed && !target->input_path) {
        buf_add_text(out, traits.harness ? " " : " < ");
        text_add_shell_word(out, input);
    }
    free(input);
    free(program);
}

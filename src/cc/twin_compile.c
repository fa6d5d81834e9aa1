/* Compiles one source for the twin. */
#include <sys/stat.h>

#include "base/file.h"
#include "base/table.h"
#include "cc/twin_build.h"
#include "exec/elf_image.h"
#include "exec/twin_record.h"
#include "runtime/trace/flags.h"

/* The way to compile for the twin, and then the ways out for code that will not compile so. */
enum style {
    STYLE_TRACED,
    STYLE_GNU_INLINE, /* C99 `inline` functions get a body of their own */
    STYLE_UNTRACED    /* with the user's optimisation and no hooks */
};

/* Leaves a make rule that names the source and its headers in `path`.d. */
static bool compile(struct build *build, const struct argument *source, enum style style,
                    const char *path, struct elf_image *object) {
    word_vec command = {0};
    build_add_compile_basics(build, &command);
    vec_each (option, &build->arguments.list) {
        if (option->kind == ARGUMENT_OPTION) argument_add_to(&command, option);
    }
    if (style != STYLE_UNTRACED)
        build_add_flags(build, &command,
                        build->clang ? TWIN_CLANG_FLAGS " -fsanitize-coverage=inline-8bit-counters"
                                     : TWIN_GCC_FLAGS);
    if (style == STYLE_GNU_INLINE) vec_push(&command, "-fgnu89-inline");
    words_add_split(&command, &build->arena, "-w -c -MMD -MF");
    vec_push(&command, arena_format(&build->arena, "%s.d", path));
    vec_push(&command, "-x");
    vec_push(&command, source->language ? source->language : "none");
    vec_push(&command, source->word);
    vec_push(&command, "-o");
    vec_push(&command, path);
    harrier_error ignored;
    bool ok = build_run(build, &command, "/dev/null", &ignored) == 0 && elf_open(object, path);
    vec_free(&command);
    return ok;
}

static bool is_c(const struct build *build, const struct argument *source) {
    if (source->language) return strcmp(source->language, "c") == 0;
    return build->language == CC_C && strcmp(path_extension(source->word), ".c") == 0;
}

static bool has_bare_inline(char *text) {
    for (const char *line; (line = strsep(&text, "\n"));)
        if (strstr(line, "inline") && !strstr(line, "static")) return true;
    return false;
}

/* Whether any file in a make rule may have an `inline` function that is not static. */
static bool rule_has_bare_inline(struct build *build, const char *rule_path) {
    harrier_error ignored;
    struct buf text = {0};
    word_vec files = {0};
    if (file_read(rule_path, "rule", INPUT_LIMIT, &text, &ignored))
        words_add_split(&files, &build->arena, buf_text(&text));
    bool found = false;
    for (size_t i = 0; i < files.count && !found; i++)
        found = file_read(files.items[i], "source", INPUT_LIMIT, &text, &ignored) &&
                has_bare_inline(buf_text(&text));
    vec_free(&files);
    buf_free(&text);
    return found;
}

/* Finds the next strong definition in an object's symbol table, from the offset `at`. */
static bool next_definition(const struct elf_image *object, size_t *at, Elf64_Sym *symbol,
                            struct bytes *name) {
    struct bytes table = elf_section(object, ".symtab");
    for (; *at + sizeof *symbol <= table.size; *at += sizeof *symbol) {
        memcpy(symbol, table.data + *at, sizeof *symbol);
        if (ELF64_ST_BIND(symbol->st_info) != STB_GLOBAL || symbol->st_shndx == SHN_UNDEF) continue;
        *name = bytes_of(elf_string(elf_section(object, ".strtab"), symbol->st_name));
        return true;
    }
    return false;
}

/* Copies `fuller` to `out`, with the definitions that `plain` lacks made weak. False if it has lost
 * one of those that `plain` has. */
static bool weaken_additions(const struct elf_image *plain, const struct elf_image *fuller,
                             struct buf *out) {
    struct interner wanted = {0};
    Elf64_Sym symbol;
    struct bytes name;
    for (size_t at = 0; next_definition(plain, &at, &symbol, &name); at += sizeof symbol)
        intern(&wanted, name);
    size_t missing = wanted.strings.count;
    buf_set(out, fuller->content);
    for (size_t at = 0; next_definition(fuller, &at, &symbol, &name); at += sizeof symbol) {
        if (interner_find(&wanted, name) != NONE) {
            missing--;
            continue;
        }
        symbol.st_info = (unsigned char)ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(symbol.st_info));
        size_t table = (size_t)(elf_section(fuller, ".symtab").data - fuller->content.data);
        memcpy(out->data + table + at, &symbol, sizeof symbol);
    }
    interner_free(&wanted);
    return missing == 0;
}

/* Optimised code links even if a C99 `inline` function has no external definition anywhere; at -O0
 * it needs one. Puts an object that has weak ones in `out`, if there can be such functions. */
static bool compile_inline_bodies(struct build *build, const struct argument *source,
                                  const char *plain_path, const struct elf_image *plain,
                                  struct buf *out) {
    struct arena *arena = &build->arena;
    struct elf_image fuller = {0};
    bool ok = is_c(build, source) &&
              rule_has_bare_inline(build, arena_format(arena, "%s.d", plain_path)) &&
              compile(build, source, STYLE_GNU_INLINE, arena_format(arena, "%s.o", plain_path),
                      &fuller) &&
              weaken_additions(plain, &fuller, out);
    elf_close(&fuller);
    return ok;
}

/* A pipe has been drained by the fast build. */
static bool can_read_again(const struct argument *source) {
    struct stat status;
    return argument_is_stdin(source) ||
           (stat(source->word, &status) == 0 && S_ISREG(status.st_mode));
}

void twin_compile(struct build *build, const struct argument *source, struct buf *records) {
    harrier_error ignored;
    const char *path = build_scratch_path(build, ".o", &ignored);
    if (!path || !can_read_again(source)) return;
    struct elf_image object;
    bool assembly = argument_is_assembly(source);
    bool traced = !assembly && compile(build, source, STYLE_TRACED, path, &object);
    if (!traced && !compile(build, source, STYLE_UNTRACED, path, &object)) return;

    struct twin_record record = {bytes_of(traced || assembly ? "" : source->word), object.content};
    struct buf fuller = {0};
    if (traced && compile_inline_bodies(build, source, path, &object, &fuller))
        record.body = buf_bytes(&fuller);
    twin_record_add(records, record);
    buf_free(&fuller);
    elf_close(&object);
}

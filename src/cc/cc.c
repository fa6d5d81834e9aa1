#include "cc/cc.h"

#include "base/file.h"
#include "cc/variant.h"
#include "exec/build_record.h"
#include "exec/elf_image.h"
#include "runtime/driver/handover.h"
#include "runtime/variant/entry.h"

static const char *output_path(const struct build *build) {
    return build->arguments.output ? build->arguments.output : "a.out";
}

/* Configuring makes hundreds of programs that nobody fuzzes. */
static bool is_configure_probe(const struct build *build) {
    vec_each (argument, &build->arguments.list) {
        if (argument->kind != ARGUMENT_SOURCE && argument->kind != ARGUMENT_FILE) continue;
        if (string_starts_with(argument->word, "conftest.") ||
            strstr(argument->word, "meson-private/"))
            return true;
    }
    return strstr(output_path(build), "cmTC_");
}

static bool wants_variants(const struct build *build) {
    return build->arguments.product != PRODUCT_TEXT && !is_configure_probe(build);
}

/* The source is compiled again, and standard input can be read only once. */
static bool save_input(struct build *build, harrier_error *err) {
    bool needed = false;
    vec_each (source, &build->arguments.list)
        needed |= source->kind == ARGUMENT_SOURCE && argument_is_stdin(source);
    if (!needed) return true;
    struct buf text = {0};
    const char *path = build_scratch_path(build, ".in", err);
    bool ok = path && file_read("/dev/stdin", "source", INPUT_LIMIT, &text, err) &&
              file_write(path, buf_bytes(&text), err);
    build->saved_input = path;
    buf_free(&text);
    return ok;
}

static void add_link_flags(struct build *build, word_vec *command) {
    const struct arguments *arguments = &build->arguments;
    /* Coverage alone would bring in UBSan's runtime, and its signal handlers. */
    if (build->clang && !arguments->sanitized)
        build_add_flags(build, command, "-fno-sanitize-link-runtime");
    if (arguments->product == PRODUCT_PROGRAM) build_add_runtime(build, command);
    if (arguments->product == PRODUCT_SHARED && build->clang) {
        words_add_split(command, &build->arena, "-Wl,--undefined=harrier_unload_counters -Xlinker");
        vec_push(command, build->unload_hook);
    }
    /* A shared library leaves its hooks undefined, whatever the project's policy. */
    if (arguments->product == PRODUCT_SHARED &&
        (arguments_mention(arguments, "no-undefined") || arguments_mention(arguments, "defs")))
        vec_push(command, "-Wl,--unresolved-symbols=ignore-all");
}

/* Only the runtime, which comes last, refers to these; but they may be in the user's archives. */
static void add_entry_points(const struct build *build, word_vec *command) {
    vec_push(command, "-Wl,--undefined=LLVMFuzzerTestOneInput");
    if (!build->arguments.links_engine) vec_push(command, "-Wl,--undefined=main");
}

static int run_given_build(struct build *build, const char *log, harrier_error *err) {
    const struct arguments *arguments = &build->arguments;
    word_vec command = {0};
    if (arguments->has_input) {
        build_add_compile_basics(build, &command);
        build_add_coverage(build, arguments->sanitized, &command);
    }
    /* Sanitizers record stacks by frame pointers. */
    if (arguments->sanitized)
        build_add_flags(build, &command, "-fno-omit-frame-pointer -fno-optimize-sibling-calls");
    if (arguments->product == PRODUCT_PROGRAM) add_entry_points(build, &command);
    vec_each (argument, &arguments->list) {
        if (argument->kind != ARGUMENT_DROPPED) argument_add_to(&command, argument);
    }
    /* MSan does not know the checked forms of libc's functions, and takes their output for unset.
     */
    if (arguments->memory_sanitized) build_add_flags(build, &command, "-Wp,-U_FORTIFY_SOURCE");
    if (arguments->product >= PRODUCT_PARTIAL) add_link_flags(build, &command);
    int status = build_run(build, &command, log, err);
    vec_free(&command);
    return status;
}

static void choose_entry(struct build *build) {
    struct elf_image program;
    GElf_Sym symbol, main = {0};
    bool harness = false, driver = false;
    elf_open(&program, output_path(build));
    struct elf_table symbols = elf_table(&program, ".symtab");
    for (int i = 0; gelf_getsym(symbols.entries, i, &symbol); i++) {
        if (symbol.st_shndx == SHN_UNDEF) continue;
        const char *name = elf_table_name(symbols, symbol.st_name);
        harness |= strcmp(name, "LLVMFuzzerTestOneInput") == 0;
        driver |= strcmp(name, "LLVMFuzzerRunDriver") == 0;
        if (strcmp(name, "main") == 0) main = symbol;
    }
    elf_close(&program);
    /* A weak main, or that of a shared library, is there for programs that have nothing else. */
    bool own_main = main.st_shndx != SHN_UNDEF && GELF_ST_BIND(main.st_info) != STB_WEAK;
    if (harness && !driver)
        build->entry = build->arguments.links_engine || !own_main ? HARNESS_RUNS : MAIN_RUNS;
}

static int build_given(struct build *build, harrier_error *err) {
    int status = run_given_build(build, NULL, err);
    if (status == 0 && build->arguments.product == PRODUCT_PROGRAM) choose_entry(build);
    if (build->entry != HARNESS_RUNS) return status;
    /* Any warning has been printed, but not a reason for failing now. */
    return run_given_build(build, "/dev/null", err) ? run_given_build(build, NULL, err) : 0;
}

static bool is_elf(const char *path) {
    struct elf_image image;
    bool elf = elf_open(&image, path) && image.header.e_type;
    elf_close(&image);
    return elf;
}

/* Adds the variants of `count` arguments' sources to those that the file at `path` carries. */
static void carry_objects(struct build *build, const char *path, const struct argument *first,
                          size_t count) {
    struct elf_image image;
    struct buf records[VARIANT_COUNT] = {0};
    struct elf_change changes[VARIANT_COUNT];
    size_t changed = 0;
    elf_open(&image, path);
    for (size_t i = 0; i < VARIANT_COUNT && image.header.e_type; i++) {
        const char *section = BUILD_SECTIONS[VARIANTS[i]].objects;
        for (const struct argument *source = first; source < first + count; source++)
            if (source->kind == ARGUMENT_SOURCE)
                variant_compile(build, VARIANTS[i], source, &records[i]);
        if (!records[i].size) continue;
        buf_add(&records[i], elf_section(&image, section));
        changes[changed++] = (struct elf_change){section, buf_bytes(&records[i])};
    }
    harrier_error ignored;
    if (changed) elf_change_sections(path, changes, changed, &ignored);
    for (size_t i = 0; i < VARIANT_COUNT; i++) buf_free(&records[i]);
    elf_close(&image);
}

/* So that a harness that is asked to fuzz finds the engine. Changes nothing in other programs. */
static struct elf_change name_engine(struct build *build, const char *program) {
    struct elf_image image;
    elf_open(&image, program);
    size_t size = elf_section(&image, ENGINE_SECTION).size;
    elf_close(&image);
    char *text = arena_new(&build->arena, size + 1, 1), *engine = realpath("/proc/self/exe", NULL);
    if (engine && strlen(engine) < size) memcpy(text, engine, strlen(engine) + 1);
    free(engine);
    return (struct elf_change){ENGINE_SECTION, bytes_at(text, size)};
}

static void carry_programs(struct build *build, const char *path) {
    struct buf records[VARIANT_COUNT] = {0};
    struct elf_change changes[2 * VARIANT_COUNT + 2] = {
        [2 * VARIANT_COUNT] = name_engine(build, path),
        {ENTRY_SECTION, bytes_of(build->entry == MAIN_RUNS ? "main" : "")}};
    for (size_t i = 0; i < VARIANT_COUNT; i++) {
        struct build_sections sections = BUILD_SECTIONS[VARIANTS[i]];
        variant_link(build, VARIANTS[i], path, &records[i]);
        changes[2 * i] = (struct elf_change){.section = sections.objects};
        changes[2 * i + 1] = (struct elf_change){sections.program, buf_bytes(&records[i])};
    }
    harrier_error ignored;
    elf_change_sections(path, changes, COUNT_OF(changes), &ignored);
    for (size_t i = 0; i < VARIANT_COUNT; i++) buf_free(&records[i]);
}

static const char *object_path(struct build *build, const struct argument *source) {
    if (build->arguments.output) return build->arguments.output;
    const char *name = path_name(source->word);
    return arena_format(&build->arena, "%.*s.o", (int)(path_extension(name) - name), name);
}

static void add_variants(struct build *build) {
    const struct arguments *arguments = &build->arguments;
    if (arguments->product == PRODUCT_OBJECTS) {
        vec_each (source, &arguments->list) {
            if (source->kind == ARGUMENT_SOURCE)
                carry_objects(build, object_path(build, source), source, 1);
        }
    } else if (arguments->product != PRODUCT_PROGRAM) {
        carry_objects(build, output_path(build), arguments->list.items, arguments->list.count);
    } else if (is_elf(output_path(build))) {
        carry_programs(build, output_path(build));
    }
}

bool cc_run(enum cc_language language, char *const *words, struct deadline deadline, int *status,
            harrier_error *err) {
    struct build build = {.language = language, .deadline = deadline};
    bool ok = arguments_read(&build.arguments, words, &build.arena, err) &&
              build_prepare(&build, err) && (!wants_variants(&build) || save_input(&build, err)) &&
              (*status = build_given(&build, err)) >= 0;
    if (ok && *status == 0 && wants_variants(&build)) add_variants(&build);
    /* Or make would take a product without its variants for finished. */
    if (ok && *status == 0 && deadline_due(deadline)) *status = 128 + SIGINT;
    build_free(&build);
    return ok;
}

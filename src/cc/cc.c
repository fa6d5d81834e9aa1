#include "cc/cc.h"

#include "base/file.h"
#include "cc/twin_build.h"
#include "exec/elf_image.h"
#include "exec/twin_record.h"

/* Counters only: comparison operands come from the twin. The -Xclang pair has no hooks; it stops
 * the optimiser from folding branches into selects, which coverage cannot see. */
#define CLANG_COVERAGE "-fsanitize-coverage=inline-8bit-counters -Xclang -fsanitize=fuzzer-no-link"
#define GCC_COVERAGE "-fsanitize-coverage=trace-pc"

/* Only the runtime, which comes last, refers to these; but they may be in the user's archives. */
#define ENTRY_POINTS "-Wl,--undefined=main,--undefined=LLVMFuzzerTestOneInput"

static const char *output_path(const struct build *build) {
    return build->arguments.output ? build->arguments.output : "a.out";
}

/* Configuring makes hundreds of programs that nobody fuzzes. */
static bool is_configure_probe(const struct build *build) {
    vec_each (argument, &build->arguments.list) {
        if (argument->kind != ARGUMENT_SOURCE && argument->kind != ARGUMENT_FILE) continue;
        if (bytes_starts_with(bytes_of(argument->word), bytes_of("conftest.")) ||
            strstr(argument->word, "meson-private/"))
            return true;
    }
    return strstr(output_path(build), "cmTC_");
}

static bool wants_twin(const struct build *build) {
    return build->arguments.product != PRODUCT_TEXT && !is_configure_probe(build);
}

/* The source is compiled twice, and standard input can be read only once. */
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
    /* A shared library leaves its hooks undefined, whatever the project's policy. */
    if (arguments->product == PRODUCT_SHARED &&
        (arguments_mention(arguments, "no-undefined") || arguments_mention(arguments, "defs")))
        vec_push(command, "-Wl,--unresolved-symbols=ignore-all");
}

static int run_fast_build(struct build *build, harrier_error *err) {
    const struct arguments *arguments = &build->arguments;
    word_vec command = {0};
    if (arguments->has_input) {
        build_add_compile_basics(build, &command);
        build_add_flags(build, &command, build->clang ? CLANG_COVERAGE : GCC_COVERAGE);
    }
    /* Sanitizers record stacks by frame pointers. */
    if (arguments->sanitized)
        build_add_flags(build, &command, "-fno-omit-frame-pointer -fno-optimize-sibling-calls");
    if (arguments->product == PRODUCT_PROGRAM) vec_push(&command, ENTRY_POINTS);
    vec_each (argument, &arguments->list) {
        if (argument->kind != ARGUMENT_DROPPED) argument_add_to(&command, argument);
    }
    if (arguments->product >= PRODUCT_PARTIAL) add_link_flags(build, &command);
    int status = build_run(build, &command, NULL, err);
    vec_free(&command);
    return status;
}

static bool is_elf(const char *path) {
    struct elf_image image;
    bool elf = elf_open(&image, path) && image.section_count;
    elf_close(&image);
    return elf;
}

/* Adds the twin objects of `count` arguments' sources to those that the file at `path` has. */
static void add_twin_objects(struct build *build, const char *path, const struct argument *first,
                             size_t count) {
    if (!is_elf(path)) return;
    struct buf records = {0};
    for (const struct argument *source = first; source < first + count; source++)
        if (source->kind == ARGUMENT_SOURCE) twin_compile(build, source, &records);
    if (records.size) {
        struct elf_image image;
        elf_open(&image, path);
        buf_add(&records, elf_section(&image, TWIN_OBJECTS_SECTION));
        elf_close(&image);
        harrier_error ignored;
        elf_put_section(path, TWIN_OBJECTS_SECTION, TWIN_OBJECTS_SECTION, buf_bytes(&records),
                        &ignored);
    }
    buf_free(&records);
}

static const char *object_path(struct build *build, const struct argument *source) {
    if (build->arguments.output) return build->arguments.output;
    const char *name = path_name(source->word);
    return arena_format(&build->arena, "%.*s.o", (int)(path_extension(name) - name), name);
}

static void add_twin(struct build *build) {
    const struct arguments *arguments = &build->arguments;
    if (arguments->product == PRODUCT_OBJECTS) {
        vec_each (source, &arguments->list) {
            if (source->kind == ARGUMENT_SOURCE)
                add_twin_objects(build, object_path(build, source), source, 1);
        }
    } else if (arguments->product != PRODUCT_PROGRAM) {
        add_twin_objects(build, output_path(build), arguments->list.items, arguments->list.count);
    } else if (is_elf(output_path(build))) {
        twin_link(build, output_path(build));
    }
}

bool cc_run(enum cc_language language, char *const *words, struct deadline deadline, int *status,
            harrier_error *err) {
    struct build build = {.language = language, .deadline = deadline};
    bool ok = arguments_read(&build.arguments, words, &build.arena, err) &&
              build_prepare(&build, err) && (!wants_twin(&build) || save_input(&build, err)) &&
              (*status = run_fast_build(&build, err)) >= 0;
    if (ok && *status == 0 && wants_twin(&build)) add_twin(&build);
    /* Or make would take a product without its twin for finished. */
    if (ok && *status == 0 && deadline_due(deadline)) *status = 128 + SIGINT;
    build_free(&build);
    return ok;
}

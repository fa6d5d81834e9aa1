/* Links a variant: the user's link, with that variant's objects in place of the given ones. */
#include "base/file.h"
#include "base/hash.h"
#include "base/table.h"
#include "cc/variant.h"
#include "exec/build_record.h"
#include "exec/elf_image.h"
#include "runtime/trace/flags.h"
#include "runtime/variant/entry.h"

/* Ways to link, from the most faithful to the most forgiving. The first that works is taken. */
enum attempt {
    ATTEMPT_ABSORB_SHARED, /* the objects of shared libraries become part of the program */
    ATTEMPT_KEEP_SHARED,
    ATTEMPT_KEEP_GIVEN,   /* `ld -r` may have mixed code that has no variant into a given object */
    ATTEMPT_ALLOW_UNUSED, /* -O0 keeps calls that can never happen, to functions that nobody has */
    ATTEMPT_COUNT
};

enum {
    /* Each round finds the archive members that only -O0 code refers to; one more is usual. */
    MOST_ROUNDS = 4,
    LONGEST_LOG = 1000
};

/* Linking these says nothing about whether the parser is traced. */
static const char *const SYSTEM_LIBRARIES[] = {
    "c", "m", "dl", "rt", "pthread", "util", "stdc++", "c++", "c++abi", "gcc", "gcc_s", "atomic"};

/* Whether an input carries objects of the variant, and how. */
enum input_kind {
    INPUT_OTHER,
    INPUT_OBJECT,
    INPUT_ARCHIVE,
    INPUT_MIXED_ARCHIVE, /* only some of its members do */
    INPUT_SHARED
};

/* A variant's objects that have been written to the scratch folder. */
struct objects {
    word_vec paths;
    struct table hashes;
};

struct link {
    struct build *build;
    enum build_kind kind;
    const char *section; /* that carries its objects */
    const char *program, *output, *log, *tracer, *stand_ins;
    enum input_kind *carriers; /* for each argument */
    bool shared_cxx_library;   /* in the link that is being tried */
    bool needs_crypt;          /* which ASan defines, so that the given link did without it */
    bool kept_needs_sanitizer; /* a shared library does that cannot be absorbed */
    struct objects own, shared;
    struct interner shared_names, shared_needs; /* of the libraries that gave `shared` */
    struct interner untraced;
    harrier_error error;
};

/* Returns how many were new. */
static size_t unpack(struct link *link, struct bytes records, struct objects *objects) {
    size_t before = objects->paths.count;
    for (struct build_record record; build_record_next(&records, &record);) {
        if (!table_add(&objects->hashes, hash_bytes(record.body))) continue;
        const char *path = build_scratch_path(link->build, ".o", &link->error);
        if (path && file_write(path, record.body, &link->error)) vec_push(&objects->paths, path);
        if (record.note.size) intern(&link->untraced, record.note);
    }
    return objects->paths.count - before;
}

static size_t unpack_file(struct link *link, const char *path) {
    struct elf_image image;
    elf_open(&image, path);
    size_t added = unpack(link, elf_section(&image, link->section), &link->own);
    elf_close(&image);
    return added;
}

/* Only among the -L folders: what lies elsewhere was not built by Harrier. "" if it is not there.
 */
static const char *find_library(struct build *build, const char *name) {
    bool archives_only =
        build->arguments.is_static || arguments_mention(&build->arguments, "-Bstatic");
    vec_each (option, &build->arguments.list) {
        if (!string_starts_with(option->word, "-L")) continue;
        const char *folder = argument_value(option);
        const char *paths[] = {
            name[0] == ':' ? arena_format(&build->arena, "%s/%s", folder, name + 1) : "",
            archives_only ? "" : arena_format(&build->arena, "%s/lib%s.so", folder, name),
            arena_format(&build->arena, "%s/lib%s.a", folder, name)};
        for (size_t i = 0; i < COUNT_OF(paths); i++)
            if (path_exists(paths[i])) return paths[i];
    }
    return "";
}

static bool is_system_library(const struct argument *input) {
    for (size_t i = 0; input->kind == ARGUMENT_LIBRARY && i < COUNT_OF(SYSTEM_LIBRARIES); i++)
        if (strcmp(argument_value(input), SYSTEM_LIBRARIES[i]) == 0) return true;
    return false;
}

static enum input_kind kind_of_carrier(const struct link *link, const struct elf_image *image) {
    if (elf_section(image, link->section).size)
        return image->header.e_type == ET_DYN ? INPUT_SHARED : INPUT_OBJECT;
    /* A thin archive only names its members, so it is given the benefit of the doubt. */
    if (bytes_starts_with(image->content, bytes_of("!<thin>"))) return INPUT_ARCHIVE;
    struct elf_members members = elf_count_members(image, link->section);
    if (!members.with_section) return INPUT_OTHER;
    return members.with_section == members.count ? INPUT_ARCHIVE : INPUT_MIXED_ARCHIVE;
}

/* As gcc links it: a shared library. */
static bool is_sanitizer(struct bytes library) { return bytes_find(library, bytes_of("san.so")); }

static void note_dependencies(struct link *link, const struct elf_image *library, bool absorbed) {
    struct elf_table table = elf_table(library, ".dynamic");
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(table.entries, i, &entry); i++) {
        if (entry.d_tag != DT_NEEDED && entry.d_tag != DT_SONAME) continue;
        struct bytes name = bytes_of(elf_table_name(table, entry.d_un.d_val));
        if (absorbed)
            intern(entry.d_tag == DT_NEEDED ? &link->shared_needs : &link->shared_names, name);
        else
            link->kept_needs_sanitizer |= is_sanitizer(name);
    }
}

static enum input_kind gather_file(struct link *link, const struct argument *input) {
    struct build *build = link->build;
    bool library = input->kind == ARGUMENT_LIBRARY;
    const char *path = library ? find_library(build, argument_value(input)) : input->word;
    struct elf_image image;
    elf_open(&image, path);
    enum input_kind kind = kind_of_carrier(link, &image);
    unpack(link, elf_section(&image, link->section),
           kind == INPUT_SHARED ? &link->shared : &link->own);
    note_dependencies(link, &image, kind == INPUT_SHARED);
    elf_close(&image);
    bool is_harriers = string_starts_with(path_name(path), "libharrier-");
    if (kind == INPUT_OTHER && !is_system_library(input) && !is_harriers)
        intern(
            &link->untraced,
            bytes_of(library ? arena_format(&build->arena, "-l%s", argument_value(input)) : path));
    return kind;
}

/* In the order of the command, since that is the order in which constructors run. The members of
 * archives come last: the program's own section says which of them were wanted. */
static void gather(struct link *link) {
    const struct arguments *arguments = &link->build->arguments;
    struct buf records = {0};
    for (size_t i = 0; i < arguments->list.count; i++) {
        const struct argument *input = &arguments->list.items[i];
        if (input->kind == ARGUMENT_SOURCE) {
            records.size = 0;
            variant_compile(link->build, link->kind, input, &records);
            unpack(link, buf_bytes(&records), &link->own);
        } else if (input->kind == ARGUMENT_FILE || input->kind == ARGUMENT_LIBRARY) {
            link->carriers[i] = gather_file(link, input);
        }
    }
    unpack_file(link, link->program);
    buf_free(&records);
}

/* A variant runs from a temporary folder, so it must be told where the program's libraries are. */
static const char *pin_origin(struct link *link, const char *word) {
    const char *origin = strstr(word, "$ORIGIN");
    if (!origin) return word;
    char *program = path_absolute(link->program), *folder = path_folder(program);
    do {
        word = arena_format(&link->build->arena, "%.*s%s%s", (int)(origin - word), word, folder,
                            origin + strlen("$ORIGIN"));
    } while (!strstr(folder, "$ORIGIN") && (origin = strstr(word, "$ORIGIN")));
    free(folder);
    free(program);
    return word;
}

static bool is_replaced(enum input_kind carrier, enum attempt attempt) {
    return (carrier == INPUT_OBJECT && attempt < ATTEMPT_KEEP_GIVEN) ||
           (carrier == INPUT_SHARED && attempt == ATTEMPT_ABSORB_SHARED);
}

/* Of an archive that is linked whole. A twin may do without a member's constructors, but a plain
 * build that is not the whole program is worse than none. */
static bool is_linked_already(const struct link *link, enum input_kind carrier) {
    return carrier == INPUT_ARCHIVE || (carrier == INPUT_MIXED_ARCHIVE && link->kind == BUILD_TWIN);
}

/* The tracer's wrappers must not reach into the C library, so the variant of a static program has
 * the system's libraries shared, and only the others static. */
static void add_argument(const struct link *link, const struct argument *argument,
                         word_vec *command) {
    bool archive = link->build->arguments.is_static && argument->kind == ARGUMENT_LIBRARY &&
                   !is_system_library(argument);
    if (archive) vec_push(command, "-Wl,-Bstatic");
    argument_add_to(command, argument);
    if (archive) vec_push(command, "-Wl,-Bdynamic");
}

static void add_user_arguments(struct link *link, enum attempt attempt, word_vec *command) {
    const struct arguments *arguments = &link->build->arguments;
    bool whole_archives = false;
    for (size_t i = 0; i < arguments->list.count; i++) {
        struct argument argument = arguments->list.items[i];
        bool wanted = argument.kind == ARGUMENT_OPTION || argument.kind == ARGUMENT_FILE ||
                      argument.kind == ARGUMENT_LIBRARY;
        if (!wanted || is_replaced(link->carriers[i], attempt)) continue;
        if (argument_mentions(&argument, "whole-archive"))
            whole_archives = !argument_mentions(&argument, "no-whole-archive");
        argument.word = pin_origin(link, argument.word);
        if (argument.value) argument.value = pin_origin(link, argument.value);
        bool only_on_demand = whole_archives && is_linked_already(link, link->carriers[i]);
        if (only_on_demand) vec_push(command, "-Wl,--no-whole-archive");
        add_argument(link, &argument, command);
        if (only_on_demand) vec_push(command, "-Wl,--whole-archive");
    }
}

/* The compiler adds these itself, or must not: sanitizers, and a shared C++ library. */
static bool is_part_of_driver(struct bytes library) {
    return is_sanitizer(library) || bytes_starts_with(library, bytes_of("libc.so")) ||
           bytes_starts_with(library, bytes_of("libstdc++")) ||
           bytes_starts_with(library, bytes_of("ld-"));
}

/* Libraries that the given program did not have to name. */
static void add_more_libraries(struct link *link, enum attempt attempt, word_vec *command) {
    vec_push(command, "-Wl,--as-needed");
    vec_push(command, "-lm"); /* at -O0, even fabs is a call */
    if (link->needs_crypt) vec_push(command, "-lcrypt");
    if (attempt != ATTEMPT_ABSORB_SHARED) return;
    vec_each (name, &link->shared_needs.strings) {
        if (interner_find(&link->shared_names, *name) == NONE && !is_part_of_driver(*name))
            vec_push(command, arena_format(&link->build->arena, "-l:%s", name->data));
    }
}

static void add_tracer(struct link *link, word_vec *command) {
    struct build *build = link->build;
    words_add_split(command, &build->arena, TWIN_LINK_FLAGS);
    if (build->language == CC_CXX && !link->shared_cxx_library)
        build_add_flags(build, command, TWIN_CXX_LINK_FLAGS);
    if (build->entry == MAIN_RUNS) vec_push(command, ENTRY_LINK_FLAG);
    vec_push(command, "-Wl,--whole-archive");
    vec_push(command, link->tracer);
    vec_push(command, "-Wl,--no-whole-archive");
}

static void add_variant_flags(struct link *link, enum attempt attempt, word_vec *command) {
    struct build *build = link->build;
    if (link->kind == BUILD_TWIN) add_tracer(link, command);
    if (link->kind == BUILD_PLAIN) vec_push(command, "-Wl,--wrap=dlopen,--strip-debug");
    vec_push(command, link->stand_ins);
    if (build->arguments.is_static) vec_push(command, "-no-pie");
    if (attempt >= ATTEMPT_KEEP_GIVEN) vec_push(command, "-Wl,--allow-multiple-definition");
    /* GNU ld makes a broken program of this unless it has a fixed address. */
    if (attempt == ATTEMPT_ALLOW_UNUSED)
        words_add_split(command, &build->arena, "-no-pie -Wl,--unresolved-symbols=ignore-all");
    /* These files describe the given build, and must stay as it left them. */
    static const char *const side_outputs[] = {"-Map", "--dependency-file"};
    for (size_t i = 0; i < COUNT_OF(side_outputs); i++)
        if (arguments_mention(&build->arguments, side_outputs[i]))
            vec_push(command,
                     arena_format(&build->arena, "-Wl,%s=%s.side", side_outputs[i], link->output));
}

static bool try_link(struct link *link, enum attempt attempt) {
    word_vec command = {0};
    vec_each (path, &link->own.paths) vec_push(&command, *path);
    if (attempt == ATTEMPT_ABSORB_SHARED)
        vec_each (path, &link->shared.paths) vec_push(&command, *path);
    add_user_arguments(link, attempt, &command);
    add_more_libraries(link, attempt, &command);
    add_variant_flags(link, attempt, &command);
    build_add_runtime(link->build, &command);
    words_add_split(&command, &link->build->arena, "-w -o");
    vec_push(&command, link->output);
    bool ok = build_run(link->build, &command, link->log, &link->error) == 0;
    vec_free(&command);
    return ok;
}

static bool is_worth_trying(const struct link *link, enum attempt attempt) {
    if (attempt == ATTEMPT_ABSORB_SHARED) return link->shared.paths.count;
    /* Any other way would leave sanitized code in it. */
    if (link->kind == BUILD_PLAIN)
        return attempt == ATTEMPT_KEEP_SHARED && !link->shared.paths.count;
    /* What is unresolved may then be a sanitizer's runtime, which given objects do call. */
    return attempt != ATTEMPT_ALLOW_UNUSED || !link->build->arguments.sanitized;
}

static bool log_mentions(struct link *link, const char *text) {
    struct buf log = {0};
    bool found = file_read(link->log, "log", INPUT_LIMIT, &log, &link->error) &&
                 bytes_find(buf_bytes(&log), bytes_of(text));
    buf_free(&log);
    return found;
}

/* Some systems keep the static C++ library in a package of its own. */
static bool link_by(struct link *link, enum attempt attempt) {
    link->shared_cxx_library = false;
    if (try_link(link, attempt)) return true;
    if (!link->needs_crypt && (log_mentions(link, "`crypt") || log_mentions(link, ": crypt"))) {
        link->needs_crypt = true;
        if (try_link(link, attempt)) return true;
    }
    link->shared_cxx_library = link->kind == BUILD_TWIN && link->build->language == CC_CXX;
    return link->shared_cxx_library && try_link(link, attempt);
}

/* Returns ATTEMPT_COUNT if none works. */
static enum attempt link_somehow(struct link *link) {
    enum attempt attempt = 0;
    while (attempt < ATTEMPT_COUNT && !(is_worth_trying(link, attempt) && link_by(link, attempt)))
        attempt++;
    return attempt;
}

static void describe_untraced(struct link *link, enum attempt attempt, struct buf *note) {
    const struct arguments *arguments = &link->build->arguments;
    for (size_t i = 0; i < arguments->list.count; i++)
        if (link->carriers[i] == INPUT_SHARED && attempt != ATTEMPT_ABSORB_SHARED)
            intern(&link->untraced,
                   bytes_of(arguments->list.items[i].value ? arguments->list.items[i].value
                                                           : arguments->list.items[i].word));
    vec_each (name, &link->untraced.strings) {
        if (note->size) buf_add_text(note, ", ");
        buf_add(note, *name);
    }
}

static void describe_failure(struct link *link, struct buf *note) {
    struct buf log = {0};
    if (!file_read(link->log, "log", INPUT_LIMIT, &log, &link->error)) log.size = 0;
    buf_printf(note,
               "it did not link; build all of the program with `harrier cc`%s. The linker said:\n",
               link->kind == BUILD_TWIN ? ", and try that without sanitizers" : "");
    buf_add(note, bytes_at(log.data, min_size(log.size, LONGEST_LOG)));
    buf_free(&log);
}

/* Code that was instrumented for libFuzzer elsewhere, as by `cargo fuzz`, has hooks on its
 * comparisons already, so its own objects make a twin that is good for fuzzing. */
static bool is_its_own_twin(const struct link *link) {
    struct elf_image image;
    elf_open(&image, link->program);
    bool hooked = link->kind == BUILD_TWIN && elf_section(&image, "__sancov_pcs").size;
    elf_close(&image);
    return hooked;
}

/* Leaves the variant at `link->output`, or the reason why not in `note`. */
static bool make_variant(struct link *link, struct buf *note) {
    gather(link);
    bool has_objects = link->own.paths.count || link->shared.paths.count;
    if (!has_objects && !is_its_own_twin(link)) {
        buf_printf(note, "none of its objects was compiled by `harrier cc`%s",
                   link->kind == BUILD_PLAIN ? " with a sanitizer" : "");
        return false;
    }
    if (link->kind == BUILD_PLAIN && link->kept_needs_sanitizer) {
        buf_add_text(note, "a library of it needs the sanitizer; build that with `harrier cc`");
        return false;
    }
    enum attempt attempt = link_somehow(link);
    /* A given object that the linker drew from an archive brings its own variant along. */
    for (int round = 1; round < MOST_ROUNDS; round++)
        if (attempt < ATTEMPT_COUNT && unpack_file(link, link->output))
            attempt = link_somehow(link);
    if (attempt == ATTEMPT_COUNT)
        describe_failure(link, note);
    else if (link->kind == BUILD_TWIN && has_objects)
        describe_untraced(link, attempt, note);
    return attempt < ATTEMPT_COUNT;
}

/* Given objects that are part of it have brought in variants that nobody needs. */
static void open_without_objects(struct link *link, struct elf_image *image) {
    struct elf_change changes[VARIANT_COUNT];
    size_t count = 0;
    elf_open(image, link->output);
    for (size_t i = 0; i < VARIANT_COUNT; i++) {
        const char *section = BUILD_SECTIONS[VARIANTS[i]].objects;
        if (elf_section(image, section).size)
            changes[count++] = (struct elf_change){.section = section};
    }
    if (!count) return;
    elf_close(image);
    elf_change_sections(link->output, changes, count, &link->error);
    elf_open(image, link->output);
}

static void link_free(struct link *link) {
    interner_free(&link->untraced);
    interner_free(&link->shared_names);
    interner_free(&link->shared_needs);
    vec_free(&link->own.paths);
    table_free(&link->own.hashes);
    vec_free(&link->shared.paths);
    table_free(&link->shared.hashes);
}

void variant_link(struct build *build, enum build_kind kind, const char *program,
                  struct buf *record) {
    if (kind == BUILD_PLAIN && !build->arguments.sanitized) return;
    struct link link = {
        .build = build, .kind = kind, .section = BUILD_SECTIONS[kind].objects, .program = program};
    link.carriers = arena_new(&build->arena, build->arguments.list.count, sizeof *link.carriers);
    harrier_error *err = &link.error;
    struct buf note = {0};
    struct elf_image linked = {0};
    bool ready = (link.tracer = build_find_support(build, "libharrier-trace.a", err)) &&
                 (link.stand_ins = build_find_support(build, "libharrier-variant.a", err)) &&
                 (link.output = build_scratch_path(build, ".out", err)) &&
                 (link.log = build_scratch_path(build, ".log", err));
    if (!ready) buf_add_text(&note, err->message);
    if (ready && make_variant(&link, &note)) open_without_objects(&link, &linked);
    build_record_add(record, (struct build_record){buf_bytes(&note), linked.content});
    elf_close(&linked);
    buf_free(&note);
    link_free(&link);
}

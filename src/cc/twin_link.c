/* Links the twin: the user's link, with twin objects in place of the fast ones. */
#include "base/file.h"
#include "base/hash.h"
#include "base/table.h"
#include "cc/twin_build.h"
#include "exec/elf_image.h"
#include "exec/twin_record.h"
#include "runtime/trace/flags.h"

/* Ways to link, from the most traced to the most forgiving. The first that works is taken. */
enum attempt {
    ATTEMPT_ABSORB_SHARED, /* the twin objects of shared libraries become part of the program */
    ATTEMPT_PLAIN,
    ATTEMPT_KEEP_FAST,    /* `ld -r` may have mixed code that has no twin into a fast object */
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

enum input_kind { INPUT_OTHER, INPUT_OBJECT, INPUT_ARCHIVE, INPUT_SHARED };

/* Twin objects that have been written to the scratch folder. */
struct objects {
    word_vec paths;
    struct table hashes;
};

struct link {
    struct build *build;
    const char *program, *twin, *log, *tracer;
    /* For each argument, what kind of carrier of twin objects it is. */
    enum input_kind *carriers;
    struct objects own, shared;
    struct interner shared_names, shared_needs; /* of the libraries that gave `shared` */
    struct interner untraced;
    harrier_error error;
};

/* Returns how many were new. */
static size_t unpack(struct link *link, struct bytes records, struct objects *objects) {
    size_t before = objects->paths.count;
    for (struct twin_record record; twin_record_next(&records, &record);) {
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
    size_t added = unpack(link, elf_section(&image, TWIN_OBJECTS_SECTION), &link->own);
    elf_close(&image);
    return added;
}

/* Only among the -L folders: what lies elsewhere was not built by Harrier. "" if it is not there.
 */
static const char *find_library(struct build *build, const char *name) {
    bool archives_only = arguments_mention(&build->arguments, "-Bstatic");
    vec_each (option, &build->arguments.list) archives_only |= strcmp(option->word, "-static") == 0;
    vec_each (option, &build->arguments.list) {
        if (!bytes_starts_with(bytes_of(option->word), bytes_of("-L"))) continue;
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

static enum input_kind kind_of_carrier(const struct elf_image *image) {
    if (elf_section(image, TWIN_OBJECTS_SECTION).size)
        return image->header.e_type == ET_DYN ? INPUT_SHARED : INPUT_OBJECT;
    /* A thin archive only names its members, so it is given the benefit of the doubt. */
    bool archive = bytes_starts_with(image->content, bytes_of("!<thin>")) ||
                   (bytes_starts_with(image->content, bytes_of("!<arch>")) &&
                    bytes_find(image->content, bytes_of(TWIN_RECORD_MARK)));
    return archive ? INPUT_ARCHIVE : INPUT_OTHER;
}

static void note_dependencies(struct link *link, const struct elf_image *library) {
    struct bytes entries = elf_section(library, ".dynamic"),
                 names = elf_section(library, ".dynstr");
    Elf64_Dyn entry;
    for (size_t at = 0; at + sizeof entry <= entries.size; at += sizeof entry) {
        memcpy(&entry, entries.data + at, sizeof entry);
        if (entry.d_tag == DT_NEEDED || entry.d_tag == DT_SONAME)
            intern(entry.d_tag == DT_NEEDED ? &link->shared_needs : &link->shared_names,
                   bytes_of(elf_string(names, entry.d_un.d_val)));
    }
}

static enum input_kind gather_file(struct link *link, const struct argument *input) {
    struct build *build = link->build;
    bool library = input->kind == ARGUMENT_LIBRARY;
    const char *path = library ? find_library(build, argument_value(input)) : input->word;
    struct elf_image image;
    elf_open(&image, path);
    enum input_kind kind = kind_of_carrier(&image);
    unpack(link, elf_section(&image, TWIN_OBJECTS_SECTION),
           kind == INPUT_SHARED ? &link->shared : &link->own);
    if (kind == INPUT_SHARED) note_dependencies(link, &image);
    elf_close(&image);
    bool is_harriers = bytes_starts_with(bytes_of(path_name(path)), bytes_of("libharrier-"));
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
            twin_compile(link->build, input, &records);
            unpack(link, buf_bytes(&records), &link->own);
        } else if (input->kind == ARGUMENT_FILE || input->kind == ARGUMENT_LIBRARY) {
            link->carriers[i] = gather_file(link, input);
        }
    }
    unpack_file(link, link->program);
    buf_free(&records);
}

/* The twin runs from a temporary folder, so it must be told where the program's libraries are. */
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
    return (carrier == INPUT_OBJECT && attempt < ATTEMPT_KEEP_FAST) ||
           (carrier == INPUT_SHARED && attempt == ATTEMPT_ABSORB_SHARED);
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
        /* The twins of all its members are in already. */
        bool only_on_demand = whole_archives && link->carriers[i] == INPUT_ARCHIVE;
        if (only_on_demand) vec_push(command, "-Wl,--no-whole-archive");
        argument_add_to(command, &argument);
        if (only_on_demand) vec_push(command, "-Wl,--whole-archive");
    }
}

/* The compiler adds these itself, or must not: sanitizers, and a shared C++ library. */
static bool is_part_of_driver(struct bytes library) {
    return bytes_find(library, bytes_of("san.so")) ||
           bytes_starts_with(library, bytes_of("libc.so")) ||
           bytes_starts_with(library, bytes_of("libstdc++")) ||
           bytes_starts_with(library, bytes_of("ld-"));
}

/* Libraries that the fast program did not have to name. */
static void add_more_libraries(struct link *link, enum attempt attempt, word_vec *command) {
    vec_push(command, "-Wl,--as-needed");
    vec_push(command, "-lm"); /* at -O0, even fabs is a call */
    if (attempt != ATTEMPT_ABSORB_SHARED) return;
    vec_each (name, &link->shared_needs.strings) {
        if (interner_find(&link->shared_names, *name) == NONE && !is_part_of_driver(*name))
            vec_push(command, arena_format(&link->build->arena, "-l:%s", name->data));
    }
}

static void add_twin_flags(struct link *link, enum attempt attempt, word_vec *command) {
    struct build *build = link->build;
    words_add_split(command, &build->arena, TWIN_LINK_FLAGS);
    if (build->language == CC_CXX) build_add_flags(build, command, TWIN_CXX_LINK_FLAGS);
    if (attempt >= ATTEMPT_KEEP_FAST) vec_push(command, "-Wl,--allow-multiple-definition");
    /* GNU ld makes a broken program of this unless it has a fixed address. */
    if (attempt == ATTEMPT_ALLOW_UNUSED)
        words_add_split(command, &build->arena, "-no-pie -Wl,--unresolved-symbols=ignore-all");
    /* These files describe the fast build, and must stay as it left them. */
    static const char *const side_outputs[] = {"-Map", "--dependency-file"};
    for (size_t i = 0; i < COUNT_OF(side_outputs); i++)
        if (arguments_mention(&build->arguments, side_outputs[i]))
            vec_push(command,
                     arena_format(&build->arena, "-Wl,%s=%s.side", side_outputs[i], link->twin));
}

static bool try_link(struct link *link, enum attempt attempt) {
    word_vec command = {0};
    vec_each (path, &link->own.paths) vec_push(&command, *path);
    if (attempt == ATTEMPT_ABSORB_SHARED)
        vec_each (path, &link->shared.paths) vec_push(&command, *path);
    add_user_arguments(link, attempt, &command);
    add_more_libraries(link, attempt, &command);
    add_twin_flags(link, attempt, &command);
    vec_push(&command, "-Wl,--whole-archive");
    vec_push(&command, link->tracer);
    vec_push(&command, "-Wl,--no-whole-archive");
    build_add_runtime(link->build, &command);
    words_add_split(&command, &link->build->arena, "-w -o");
    vec_push(&command, link->twin);
    bool ok = build_run(link->build, &command, link->log, &link->error) == 0;
    vec_free(&command);
    return ok;
}

static bool is_worth_trying(const struct link *link, enum attempt attempt) {
    if (attempt == ATTEMPT_ABSORB_SHARED) return link->shared.paths.count;
    /* What is unresolved may then be a sanitizer's runtime, which fast objects do call. */
    return attempt != ATTEMPT_ALLOW_UNUSED || !link->build->arguments.sanitized;
}

/* Returns ATTEMPT_COUNT if none works. */
static enum attempt link_somehow(struct link *link) {
    enum attempt attempt = 0;
    while (attempt < ATTEMPT_COUNT && !(is_worth_trying(link, attempt) && try_link(link, attempt)))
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
    buf_add_text(note, "it did not link; build all of the program with `harrier cc`, and try that "
                       "without sanitizers. The linker said:\n");
    buf_add(note, bytes_at(log.data, min_size(log.size, LONGEST_LOG)));
    buf_free(&log);
}

/* Leaves the twin at `link->twin`, or the reason why not in `note`. */
static bool make_twin(struct link *link, struct buf *note) {
    gather(link);
    if (!link->own.paths.count && !link->shared.paths.count) {
        buf_add_text(note, "none of its objects was compiled by `harrier cc`");
        return false;
    }
    enum attempt attempt = link_somehow(link);
    /* A fast object that the twin drew from an archive brings its own twin along. */
    for (int round = 1; round < MOST_ROUNDS; round++)
        if (attempt < ATTEMPT_COUNT && unpack_file(link, link->twin)) attempt = link_somehow(link);
    if (attempt == ATTEMPT_COUNT)
        describe_failure(link, note);
    else
        describe_untraced(link, attempt, note);
    return attempt < ATTEMPT_COUNT;
}

static void store_twin(struct link *link, bool linked, struct bytes note) {
    struct elf_image twin = {0};
    struct buf record = {0};
    if (linked) elf_open(&twin, link->twin);
    twin_record_add(&record, (struct twin_record){note, twin.content});
    elf_put_section(link->program, TWIN_OBJECTS_SECTION, TWIN_PROGRAM_SECTION, buf_bytes(&record),
                    &link->error);
    buf_free(&record);
    elf_close(&twin);
}

void twin_link(struct build *build, const char *program) {
    struct link link = {.build = build, .program = program};
    link.carriers = arena_new(&build->arena, build->arguments.list.count, sizeof *link.carriers);
    char *tracer = support_path("libharrier-trace.a", &link.error);
    struct buf note = {0};
    bool ready = (link.tracer = tracer) &&
                 (link.twin = build_scratch_path(build, ".twin", &link.error)) &&
                 (link.log = build_scratch_path(build, ".log", &link.error));
    if (!ready) buf_add_text(&note, link.error.message);
    bool linked = ready && make_twin(&link, &note);
    store_twin(&link, linked, buf_bytes(&note));

    buf_free(&note);
    free(tracer);
    interner_free(&link.untraced);
    interner_free(&link.shared_names);
    interner_free(&link.shared_needs);
    vec_free(&link.own.paths);
    table_free(&link.own.hashes);
    vec_free(&link.shared.paths);
    table_free(&link.shared.hashes);
}

#include "finding/names.h"

#include <ctype.h>
#include <dlfcn.h>
#include <gnu/lib-names.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "base/file.h"
#include "base/hash.h"

typedef struct demangle_component component;

static bool starts_with_any(const char *text, const char *const *prefixes) {
    for (; *prefixes; prefixes++)
        if (string_starts_with(text, *prefixes)) return true;
    return false;
}

static void add_scope(component *scope, struct buf *out) {
    size_t allocated;
    char *text = cplus_demangle_print(DMGL_NO_OPTS, scope, 0, &allocated);
    if (text && strcmp(text, "(anonymous namespace)") != 0)
        buf_printf(out, "%s%s", out->size ? "::" : "", text);
    free(text);
}

/* "int ns::box<int>::get(int) const" gives "ns::box::get". Returns whether it met a template. */
static bool add_scopes(component *tree, struct buf *out) {
    bool generic = false;
    VEC(component *) pending = {0};
    vec_push(&pending, tree);
    while (pending.count) {
        component *part = vec_pop(&pending);
        switch (part->type) {
        case DEMANGLE_COMPONENT_QUAL_NAME:
        case DEMANGLE_COMPONENT_LOCAL_NAME:
            vec_push(&pending, part->u.s_binary.right);
            vec_push(&pending, part->u.s_binary.left);
            break;
        case DEMANGLE_COMPONENT_TEMPLATE:
        case DEMANGLE_COMPONENT_TYPED_NAME:
        case DEMANGLE_COMPONENT_TAGGED_NAME:
        case DEMANGLE_COMPONENT_CONST_THIS:
        case DEMANGLE_COMPONENT_VOLATILE_THIS:
        case DEMANGLE_COMPONENT_REFERENCE_THIS:
        case DEMANGLE_COMPONENT_RVALUE_REFERENCE_THIS:
            generic |= part->type == DEMANGLE_COMPONENT_TEMPLATE;
            vec_push(&pending, part->u.s_binary.left);
            break;
        case DEMANGLE_COMPONENT_LAMBDA: generic = true; break; /* Compilers number them apart. */
        default: add_scope(part, out);
        }
    }
    vec_free(&pending);
    return generic;
}

/* "<shapes::Box<i32>>::get::<u8>" gives "shapes::Box::get". A trait's name stays. */
static void add_rust_path(const char *path, struct buf *out) {
    if (strstr(path, " as ")) {
        buf_add_text(out, path);
        return;
    }
    int depth = 0;
    for (const char *at = path + (*path == '<'); *at; at++) {
        if (!depth && string_starts_with(at, "::<")) at += strlen("::");
        if (*at == '<' || (*at == '>' && (at == path || at[-1] != '-')))
            depth += *at == '<' ? 1 : -(depth > 0);
        else if (!depth)
            buf_add_byte(out, (uint8_t)*at);
    }
}

/* Adds the plain name, and returns the overload. */
static uint64_t demangle(const char *symbol, struct buf *out) {
    char *text = rust_demangle(symbol, DMGL_NO_OPTS);
    if (text) {
        add_rust_path(text, out);
        free(text);
        return 0;
    }
    char *bare = mem_copy(symbol, *symbol ? 1 + strcspn(symbol + 1, ".@") : 0);
    void *memory = NULL;
    component *tree = cplus_demangle_v3_components(bare, DMGL_PARAMS, &memory);
    /* Printed, since the symbols of one constructor differ. */
    size_t allocated;
    if (tree && !add_scopes(tree, out))
        text = cplus_demangle_print(DMGL_PARAMS, tree, 0, &allocated);
    uint64_t overload = text ? hash_bytes(bytes_of(text)) : 0;
    if (!out->size) buf_add_text(out, bare);
    free(text);
    free(memory);
    free(bare);
    return overload;
}

const char *name_plain(const char *symbol, struct arena *arena) {
    struct buf plain = {0};
    demangle(symbol, &plain);
    const char *name = arena_string(arena, buf_text(&plain));
    buf_free(&plain);
    return name;
}

uint64_t name_overload(const char *symbol) {
    struct buf plain = {0};
    uint64_t overload = demangle(symbol, &plain);
    buf_free(&plain);
    return overload;
}

/* "ns::LogLine::do_flush" gives " log line do flush ". Only the innermost class is kept, and "$"
 * marks the end. */
static char *words_of(const char *function) {
    const char *start = function, *name = function;
    for (const char *at = function; (at = strstr(at, "::")); at += strlen("::"))
        start = name, name = at + strlen("::");
    struct buf words = {0};
    for (const char *at = start; *at; at++) {
        if (!isalpha((unsigned char)*at)) continue;
        bool hump = at > start && isupper((unsigned char)*at) && islower((unsigned char)at[-1]);
        if (at == start || hump || !isalpha((unsigned char)at[-1])) buf_add_byte(&words, ' ');
        buf_add_byte(&words, (uint8_t)tolower((unsigned char)*at));
    }
    buf_add_text(&words, " $");
    return buf_text(&words);
}

static bool has_any_word(const char *function, const char *const *patterns) {
    char *words = words_of(function);
    while (*patterns && !strstr(words, *patterns)) patterns++;
    free(words);
    return *patterns;
}

bool name_is_reporter(const char *function) {
    /* check_header checks a header; parser_check checks what it is told to. */
    static const char *const patterns[] = {
        " log ",    " vlog ",    " logf ",     " logger ",  "fatal",     "panic",     " abort ",
        " die ",    " fail",     "error ",     " report ",  " throw ",   " raise ",   " terminate ",
        " check $", " assert $", " require $", " ensure $", " verify $", " expect $", NULL};
    return has_any_word(function, patterns);
}

bool name_is_allocator(const char *function) {
    static const char *const patterns[] = {"alloc",  " new",   "dup ",    " create ",
                                           " make ", " copy ", " clone ", NULL};
    return has_any_word(function, patterns);
}

bool module_is_system(const char *path) {
    static const char *const libraries[] = {
        "libc.so",     "libc-2.",     "ld-linux",   "ld-2.",     "ld-musl",
        "libm.so",     "libm-2.",     "libpthread", "libdl.so",  "librt.so",
        "libstdc++.",  "libc++.",     "libc++abi.", "libgcc_s.", "libunwind.",
        "libasan.",    "libubsan.",   "libtsan.",   "liblsan.",  "libhwasan.",
        "libclang_rt", "linux-vdso.", "libharrier", "[",         NULL};
    return !*path || starts_with_any(path_name(path), libraries);
}

static bool libc_exports(const char *name) {
    void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
    bool exported = libc && dlsym(libc, name);
    if (libc) dlclose(libc);
    return exported;
}

bool frame_is_own(const struct frame *frame) {
    static const char *const reserved[] = {
        "harrier_", "__wrap_",  "__asan",       "__lsan",          "__msan",
        "__tsan",   "__ubsan",  "__sanitizer",  "__interceptor_",  "___interceptor_",
        "__libc_",  "__GI_",    "__cxa_",       "__gnu_cxx::",     "__afl_",
        "std::",    "fuzzer::", "operator new", "operator delete", "LLVMFuzzerRunDriver",
        NULL};
    static const char *const rusts[] = {"core::",
                                        "alloc::",
                                        "<core::",
                                        "<alloc::",
                                        "<std::",
                                        "panic_abort::",
                                        "panic_unwind::",
                                        "libfuzzer_sys::",
                                        "rust_panic",
                                        "rust_begin_unwind",
                                        NULL};
    /* What a static C library or sanitizer holds besides the names that libc exports. */
    static const char *const linked_in[] = {"__",
                                            "_IO_",
                                            "_dl_",
                                            "_int_",
                                            "_start",
                                            "_Unwind_",
                                            "start_thread",
                                            "clone3",
                                            "malloc_printerr",
                                            "malloc_consolidate",
                                            "munmap_chunk",
                                            "unlink_chunk",
                                            "sysmalloc",
                                            "printf_common",
                                            "scanf_common",
                                            "MemcmpInterceptor",
                                            NULL};
    static const char *const system_sources[] = {"/usr/include/",
                                                 "/usr/lib/gcc/",
                                                 "/usr/lib/llvm",
                                                 "/rustc/",
                                                 "/rust/deps/",
                                                 "/usr/src/rustc",
                                                 NULL};
    if (module_is_system(frame->module) || starts_with_any(frame->function, reserved)) return false;
    if (*frame->file)
        return !starts_with_any(frame->file, system_sources) &&
               !strstr(frame->file, "/compiler-rt/lib/") &&
               !strstr(frame->file, "/libsanitizer/") && !strstr(frame->file, "/rustlib/src/");
    /* With no file to go by, a C++ project's own namespace `core` is lost too. */
    return !starts_with_any(frame->function, rusts) &&
           !starts_with_any(frame->function, linked_in) && !libc_exports(frame->function);
}

/* What such a function calls is the program's one way of dying, whatever the bug. */
static bool calls_last_handler(const char *function) {
    return strstr(function, "panic_with_hook") || strcmp(function, "std::terminate") == 0;
}

static bool is_harness_entry(const char *function) {
    return strcmp(function, "LLVMFuzzerTestOneInput") == 0 ||
           strcmp(function, "rust_fuzzer_test_input") == 0 ||
           strcmp(function, "harrier_serve_harness") == 0 ||
           strcmp(function, "LLVMFuzzerRunDriver") == 0;
}

void stack_settle_ownership(frame_vec *frames) {
    for (size_t i = 0; i < frames->count; i++) {
        if (calls_last_handler(frames->items[i].function))
            for (size_t inner = 0; inner < i; inner++) frames->items[inner].own = false;
        if (is_harness_entry(frames->items[i].function))
            while (++i < frames->count) frames->items[i].own = false;
    }
    /* In a module whose own code has source lines, a frame without any that a foreign frame of the
     * same module called is foreign too. */
    const struct frame *caller = NULL, *with_source = NULL;
    for (size_t i = frames->count; i--; caller = &frames->items[i]) {
        struct frame *frame = &frames->items[i];
        if (frame->own && *frame->file) with_source = frame;
        if (!*frame->file && with_source && with_source->module == frame->module && !caller->own &&
            caller->module == frame->module)
            frame->own = false;
    }
}

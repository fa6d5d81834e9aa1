#include "finding/names.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

#include "base/file.h"

char *__cxa_demangle(const char *mangled, char *buffer, size_t *length, int *status);

static bool starts_with_any(const char *text, const char *const *prefixes) {
    for (; *prefixes; prefixes++)
        if (strncmp(text, *prefixes, strlen(*prefixes)) == 0) return true;
    return false;
}

/* The length of "operator<<" or the like at the start of `text`; 0 if there is none. */
static size_t operator_length(const char *text) {
    const size_t word = strlen("operator");
    if (strncmp(text, "operator", word) != 0) return 0;
    if (strncmp(text + word, "()", 2) == 0) return word + 2;
    if (text[word] == ' ') return word + strcspn(text + word, "(<");
    return word + strspn(text + word, "<>=!+-*/%&|^~[],");
}

/* "int ns::box<int>::get(int) const" becomes "ns::box::get". */
static void add_without_brackets(struct buf *out, const char *name) {
    size_t depth = 0;
    bool after_space = false;
    for (const char *at = name; *at; at++) {
        size_t kept = depth ? 0 : max_size(1, operator_length(at));
        if (kept == 1 && *at == ' ') {
            after_space = true;
        } else if (kept <= 1 && strchr("<([{", *at)) {
            /* What follows the parameters is a qualifier, or the name of something local. */
            if (!depth++ && *at == '(' && out->size && !after_space && !strstr(at, ")::") &&
                !strstr(at, " const::"))
                return;
        } else if (depth) {
            depth -= strchr(">)]}", *at) != NULL;
        } else {
            if (after_space && strncmp(at, "const::", strlen("const::")) == 0) {
                at += strlen("const");
                after_space = false;
            }
            if (after_space) out->size = 0; /* That was the return type. */
            after_space = false;
            /* An anonymous namespace leaves its "::" behind. */
            bool stray =
                *at == ':' && (!out->size || (out->size > 1 && out->data[out->size - 2] == ':' &&
                                              out->data[out->size - 1] == ':'));
            if (!stray) buf_add(out, bytes_at(at, kept));
            at += kept - 1;
        }
    }
}

const char *name_plain(const char *symbol, struct arena *arena) {
    char *bare = arena_copy(arena, symbol, *symbol ? 1 + strcspn(symbol + 1, ".@") : 0);
    int status;
    char *demangled = strncmp(bare, "_Z", 2) ? NULL : __cxa_demangle(bare, NULL, NULL, &status);
    if (!demangled) return bare;
    struct buf plain = {0};
    add_without_brackets(&plain, demangled);
    const char *name = plain.size ? arena_string(arena, buf_text(&plain)) : bare;
    buf_free(&plain);
    free(demangled);
    return name;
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
        "std::",    "fuzzer::", "operator new", "operator delete", NULL};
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
    static const char *const system_sources[] = {"/usr/include/", "/usr/lib/gcc/", "/usr/lib/llvm",
                                                 NULL};
    if (module_is_system(frame->module) || starts_with_any(frame->function, reserved)) return false;
    if (*frame->file)
        return !starts_with_any(frame->file, system_sources) &&
               !strstr(frame->file, "/compiler-rt/lib/") && !strstr(frame->file, "/libsanitizer/");
    return !starts_with_any(frame->function, linked_in) && !libc_exports(frame->function);
}

void stack_settle_ownership(frame_vec *frames) {
    for (size_t i = 0; i < frames->count; i++)
        if (strcmp(frames->items[i].function, "LLVMFuzzerTestOneInput") == 0)
            while (++i < frames->count) frames->items[i].own = false;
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

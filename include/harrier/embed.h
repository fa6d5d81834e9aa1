/* Builds a grammar into a program that is linked with one of the mutator plug-ins. At file scope,
 * in C or C++, one to a line:
 *
 *     HARRIER_EMBED_GRAMMAR("grammars/LuaParser.g4")
 *     HARRIER_EMBED_IMPORT("grammars/LuaLexer.g4")    any file that the grammar names
 *     HARRIER_EMBED_RULE("chunk")                     another start rule than the grammar's own
 *
 * The assembler reads the files, relative to the folder in which the compiler runs. */
#ifndef HARRIER_EMBED_H
#define HARRIER_EMBED_H

#include <harrier/error.h>

#define HARRIER_EMBED_GRAMMAR(path) HARRIER_EMBED_ON_(__LINE__, 'g', path, ".incbin \"" path "\"")
#define HARRIER_EMBED_IMPORT(path) HARRIER_EMBED_ON_(__LINE__, 'i', path, ".incbin \"" path "\"")
#define HARRIER_EMBED_RULE(name) HARRIER_EMBED_ON_(__LINE__, 'r', name, "")

/* The rest is for those macros alone. */

#ifdef __cplusplus
extern "C"
#endif
    HARRIER_API void
    harrier_embed(char role, const char *name, const char *start, const char *end);

#define HARRIER_EMBED_ON_(line, role, name, content) HARRIER_EMBED_(line, role, name, content)
#define HARRIER_EMBED_(line, role, name, content)                                                  \
    __asm__(".pushsection .rodata\nharrier_start_" #line ":\n" content "\nharrier_end_" #line      \
            ":\n.popsection");                                                                     \
    extern const char harrier_start_##line[] __asm__("harrier_start_" #line)                       \
        __attribute__((visibility("hidden")));                                                     \
    extern const char harrier_end_##line[] __asm__("harrier_end_" #line)                           \
        __attribute__((visibility("hidden")));                                                     \
    __attribute__((constructor)) static void harrier_embed_##line(void) {                          \
        harrier_embed(role, name, harrier_start_##line, harrier_end_##line);                       \
    }

#endif

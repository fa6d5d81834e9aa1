/* Loading grammars. A loaded grammar never changes, so threads may share it. */
#ifndef HARRIER_GRAMMAR_H
#define HARRIER_GRAMMAR_H

#include <stddef.h>

#include <harrier/error.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct harrier_grammar harrier_grammar;

/* Zero it and set `size`, so that later versions can add fields. Zero means the default. */
typedef struct harrier_grammar_options {
    size_t size;              /* sizeof(harrier_grammar_options) */
    const char *start_rule;   /* by default the grammar's own */
    const char *second_path;  /* the other file of a split ANTLR pair, unless it lies beside it */
    const char *weights_path; /* as for `harrier gen --weights` */
    /* Called with each warning, such as that of an unreachable rule. */
    void (*warn)(void *context, const char *text);
    void *warn_context;
} harrier_grammar_options;

/* Reads a .g4, .bnf or .json file. `options` may be NULL. Returns NULL on failure. */
HARRIER_API harrier_grammar *
harrier_grammar_load(const char *path, const harrier_grammar_options *options, harrier_error *err);
/* The same for .bnf or JSON text in memory, which is copied. */
HARRIER_API harrier_grammar *harrier_grammar_read(const char *text, size_t size,
                                                  const harrier_grammar_options *options,
                                                  harrier_error *err);
/* Whatever borrows the grammar must be freed first. NULL is allowed. */
HARRIER_API void harrier_grammar_free(harrier_grammar *grammar);

#ifdef __cplusplus
}
#endif

#endif

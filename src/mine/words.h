/* What a program's file says about its language: its constant strings, and its functions' names. */
#pragma once

#include "base/table.h"
#include "exec/exec.h"

/* Adds each short printable string without spaces in the read-only data of the ELF file `program`.
 * A file that cannot be read has none. A linker may keep "if" only as the end of "elseif", so the
 * strings that its data points at are added too. The words of lists come last. */
void words_of_program(const char *program, struct interner *words);
/* The same for what an executor runs, which may be Python. */
void words_of_target(struct executor *executor, struct interner *words);
/* Those of well-known languages, since a program has few of its own as strings. */
void words_add_usual_operators(struct interner *words);

/* A zeroed one is empty. */
struct function_names {
    struct table by_offset; /* from the program's start, to an index into `names` */
    struct interner names;
};

void function_names_read(struct function_names *functions, const char *program);
/* NULL if no function starts there. */
const char *function_names_get(const struct function_names *functions, uint32_t offset);
void function_names_free(struct function_names *functions);

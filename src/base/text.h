/* Users' bytes as text: decoding them, and showing them without letting them act. */
#pragma once

#include "base/buf.h"

/* The length of the UTF-8 character at the start of `text`; 0 if there is no valid one. */
size_t utf8_decode(struct bytes text, uint32_t *code_point);
void utf8_add(struct buf *out, uint32_t code_point);
bool utf8_valid(struct bytes text);

/* 0 to 15, or -1. */
int hex_value(int character);

/* For a terminal: control characters and bytes that are not UTF-8 become \n, \t, \xNN and so on. */
void text_add_line(struct buf *out, struct bytes text);
/* The same, but newlines and tabs stay. */
void text_add_lines(struct buf *out, struct bytes text);
/* In double quotes, with \" and \\ as well. Past `limit` bytes it ends in "... */
void text_add_quoted(struct buf *out, struct bytes text, size_t limit);
/* One word of a POSIX shell's command, quoted if need be. */
void text_add_shell_word(struct buf *out, const char *word);

/* The ending of an English noun for that many. */
static inline const char *plural(uint64_t count) { return count == 1 ? "" : "s"; }

/* Adds `text` with `with` in place of each `mark`. Returns whether there was any. */
bool text_add_replacing(struct buf *out, const char *text, const char *mark, const char *with);

/* Finds the name that a misspelling meant: set `wanted`, offer every name, then read `best`, which
 * is NULL if none was close. */
struct nearest {
    const char *wanted, *best;
    size_t distance;
};

void nearest_offer(struct nearest *nearest, const char *name);

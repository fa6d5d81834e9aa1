/* Drives the lexer of Lua 5.1.5 by itself, with no parser. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct lua_token {
    const char *kind;  /* "<name>", "==", "char(1)", "<eof>" and so on */
    const char *value; /* decoded, for a name or a string; otherwise NULL */
    size_t value_size;
    bool is_string, is_last;
    size_t end; /* the offset after it, unless the lexer has already looked further ahead */
};

struct lua_listener {
    /* Returns whether to go on. */
    bool (*on_token)(void *context, const struct lua_token *token);
    void (*on_error)(void *context, const char *message); /* may be NULL */
    void *context;
    bool look_ahead; /* after a name in a table constructor, as the parser does */
};

/* False if the lexer gave an error. */
bool lua_lex(const char *text, size_t size, const struct lua_listener *listener);

/* For the tools: all of a file, or of standard input for NULL. Exits 2 if that fails. */
char *read_whole_file(const char *path, size_t *size);
/* For the tools: `status`, unless standard output could not be written. */
int finish_output(int status);

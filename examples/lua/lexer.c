#include "lexer.h"

#include <lauxlib.h>
#include <ldo.h>
#include <llex.h>
#include <lparser.h>
#include <lstate.h>
#include <lstring.h>
#include <ltable.h>
#include <stdio.h>
#include <stdlib.h>

struct lexing {
    const char *text;
    size_t size;
    bool handed_over;
    const struct lua_listener *listener;
    ZIO stream;
    Mbuffer buffer;
};

static const char *hand_over(lua_State *lua, void *context, size_t *size) {
    struct lexing *lexing = context;
    (void)lua;
    *size = lexing->handed_over ? 0 : lexing->size;
    lexing->handed_over = true;
    return lexing->text;
}

static bool report_token(const struct lexing *lexing, LexState *lexer) {
    int type = lexer->t.token, height = lua_gettop(lexer->L);
    /* The lexer is always one character ahead. */
    struct lua_token token = {.kind = luaX_token2str(lexer, type),
                              .is_string = type == TK_STRING,
                              .is_last = type == TK_EOS,
                              .end = lexer->current == EOZ
                                         ? lexing->size
                                         : (size_t)(lexing->stream.p - lexing->text) - 1};
    if (type == TK_STRING || type == TK_NAME) {
        token.value = getstr(lexer->t.seminfo.ts);
        token.value_size = lexer->t.seminfo.ts->tsv.len;
    }
    bool wanted = lexing->listener->on_token(lexing->listener->context, &token);
    lua_settop(lexer->L, height);
    return wanted && !token.is_last;
}

static int lex_protected(lua_State *lua) {
    struct lexing *lexing = lua_touserdata(lua, 1);
    /* The chunk's name, and a table in which the lexer anchors its strings. */
    lua_pushliteral(lua, "fuzz");
    lua_newtable(lua);
    FuncState function = {.h = hvalue(lua->top - 1)};
    LexState lexer = {.buff = &lexing->buffer};
    luaZ_init(lua, &lexing->stream, hand_over, lexing);
    luaX_setinput(lua, &lexer, &lexing->stream, rawtsvalue(lua->top - 2));
    lexer.fs = &function;
    for (int previous = 0;; previous = lexer.t.token) {
        luaX_next(&lexer);
        if (!report_token(lexing, &lexer)) return 0;
        if (lexing->listener->look_ahead && previous == '{' && lexer.t.token == TK_NAME)
            luaX_lookahead(&lexer);
    }
}

bool lua_lex(const char *text, size_t size, const struct lua_listener *listener) {
    struct lexing lexing = {.text = text, .size = size, .listener = listener};
    lua_State *lua = luaL_newstate();
    int problem = lua ? lua_cpcall(lua, lex_protected, &lexing) : LUA_ERRMEM;
    /* That is no verdict on the input, and must not be recorded as one. */
    if (problem == LUA_ERRMEM) abort();
    if (problem && listener->on_error) listener->on_error(listener->context, lua_tostring(lua, -1));
    luaM_freemem(lua, lexing.buffer.buffer, lexing.buffer.buffsize);
    lua_close(lua);
    return !problem;
}

char *read_whole_file(const char *path, size_t *size) {
    FILE *file = path ? fopen(path, "rb") : stdin;
    char *text = NULL;
    *size = 0;
    for (size_t room = BUFSIZ; file && !ferror(file); room *= 2) {
        char *larger = realloc(text, room);
        if (!larger) break;
        text = larger;
        *size += fread(text + *size, 1, room - *size, file);
        if (!feof(file)) continue;
        fclose(file);
        return text;
    }
    perror(path ? path : "standard input");
    exit(2);
}

int finish_output(int status) {
    if (fflush(stdout) == 0 && !ferror(stdout)) return status;
    perror("standard output");
    return 2;
}

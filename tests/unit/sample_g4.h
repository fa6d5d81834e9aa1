/* ANTLR grammars for tests, from text. */
#pragma once

#include "unit.h"

#include "base/file.h"
#include "base/rng.h"
#include "syntax/parse.h"

/* `lexer` is the body of a lexer grammar, and `parser` of its parser grammar. With no `lexer`,
 * `parser` is that of a combined grammar. NULL on failure. */
static inline harrier_grammar *try_g4(const char *parser, const char *lexer, harrier_error *err) {
    char *folder = folder_make_temporary(err);
    char *paths[] = {path_join(folder, "G.g4"), path_join(folder, "L.g4")};
    char *texts[] = {mem_format("%sgrammar G;\n%s", lexer ? "parser " : "", parser),
                     mem_format("lexer grammar L;\n%s", lexer ? lexer : "")};
    for (int i = 0; i < 2; i++) assert_true(file_write(paths[i], bytes_of(texts[i]), err));
    struct grammar_request request = {.paths = paths, .path_count = lexer ? 2 : 1};
    harrier_grammar *grammar = grammar_load(&request, err);
    assert_true(path_remove(folder, err));
    for (int i = 0; i < 2; i++) {
        free(paths[i]);
        free(texts[i]);
    }
    free(folder);
    return grammar;
}

static inline harrier_grammar *g4_of(const char *parser, const char *lexer) {
    harrier_error err;
    harrier_grammar *grammar = try_g4(parser, lexer, &err);
    if (!grammar) fail_msg("%s", err.message);
    return grammar;
}

static inline bool is_sentence(harrier_parser *parser, const harrier_grammar *grammar,
                               struct bytes text) {
    return parser_parse(parser, grammar->start, text, NULL) == PARSE_ACCEPTED;
}

/* Keywords beside names, and operators that make comments and longer operators. */
#define PROGRAM_G4                                                                                 \
    "program : statement* EOF ;\n"                                                                 \
    "statement : 'if' e 'do' statement* 'end' | ID '=' e | 'f' ID+ ';' ;\n"                        \
    "e : e ('/' | '-' | '*' | '.' | '..') e | '-' e | '*' e | '(' e ')' | ID | N | S ;\n"          \
    "ID : [a-fino]+ ;  N : [0-9]+ ('.' [0-9]+)? ;  S : '\"' ~'\"'* '\"' ;\n"                       \
    "LINE : ('--' | '//') ~'\\n'* -> skip ;  BLOCK : '/*' .*? '*/' -> channel(HIDDEN) ;\n"         \
    "WS : [ \\n]+ -> skip ;\n"

/* Modes, `more`, and a token that one mode has and another lacks. */
#define MARKUP_PARSER_G4 "s : item* EOF ;  item : TEXT | OPEN (NAME | STRING | item)+ CLOSE ;\n"
#define MARKUP_LEXER_G4                                                                            \
    "OPEN : '<' -> pushMode(TAG) ;  TEXT : ~[<]+ ;\n"                                              \
    "mode TAG;  CLOSE : '>' -> popMode ;  NAME : [a-z]+ ;  WS : ' ' -> skip ;\n"                   \
    "INNER : '<' -> type(OPEN), pushMode(TAG) ;  QUOTE : '\"' -> more, pushMode(QUOTED) ;\n"       \
    "mode QUOTED;  STRING : '\"' -> popMode ;  CHAR : . -> more ;\n"

/* The last line needs no newline, and nothing can part two words. */
#define LINES_G4                                                                                   \
    "s : line+ ;  line : (W | ',' | '(' line ')')+ (NL | EOF) ;  W : [a-z]+ ;  NL : '\\n' ;\n"

/* A few tokens over a, b and c, which shadow and glue to one another in every way. */
static inline harrier_grammar *random_g4(struct rng *rng, struct buf *text) {
    static const char *const atoms[] = {"'a'", "'b'", "'c'", "'ab'", "[ab]", "[bc]", "('a'|'cb')"};
    static const char *const repeats[] = {"", "", "", "", "?", "*", "+", "*?", "+?"};
    static const char *const symbols[] = {"T0", "T1", "T2", "T3", "T0", "T1", "r", "~T0", "'cc'"};
    harrier_grammar *grammar = NULL;
    for (harrier_error err; !grammar;) {
        buf_set(text, bytes_of("s :"));
        for (int alternative = 0; alternative < 4; alternative++) {
            for (size_t left = rng_between(rng, 1, 3); left--;)
                buf_printf(text, " %s%s", symbols[rng_below(rng, COUNT_OF(symbols))],
                           repeats[rng_below(rng, COUNT_OF(repeats))]);
            buf_add_text(text, alternative == 1 ? ";\nr :" : alternative == 3 ? ";\n" : " |");
        }
        for (int token = 0; token < 5; token++) {
            buf_printf(text, "T%d :", token);
            for (size_t left = rng_between(rng, 1, 3); left--;)
                buf_printf(text, " %s%s", atoms[rng_below(rng, COUNT_OF(atoms))],
                           repeats[rng_below(rng, COUNT_OF(repeats))]);
            buf_add_text(text, token == 4 ? " -> skip;\n" : ";\n");
        }
        if (rng_one_in(rng, 2)) buf_add_text(text, "WS : ' ' -> skip;\n");
        grammar = try_g4(buf_text(text), NULL, &err);
    }
    return grammar;
}

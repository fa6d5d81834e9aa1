/* What the parts of antlr_write share: write.c has the files, write_rules.c the parser's rules, and
 * write_tokens.c the terminals and the lexer. */
#pragma once

#include "grammar/lexer_rules.h"
#include "grammar/naming.h"

struct g4_writer {
    const harrier_grammar *grammar;
    struct naming names;
    struct buf *out;

    /* With a lexer: a name for each type. */
    const char **type_names;

    /* Without one, a token is a character. Those of literals stand for themselves; the others are
     * in groups that no class tells apart. */
    bool as_utf8; /* or else each byte is the character of that number */
    char_set in_literals;
    VEC(struct byte_class) groups;
    const char **class_names; /* for those that have been used */
    u32_vec used_classes;
};

/* Does it make a type other than that of its name? */
bool g4_is_retyped(const struct lexer *lexer, const struct lexer_rule *rule);

void g4_prepare_terminals(struct g4_writer *to);
void g4_release_terminals(struct g4_writer *to);
/* Each word comes with a space before it. */
void g4_write_terminal(struct g4_writer *to, struct symbol terminal);
/* Says whether left recursion had to be `rewritten`, and fails if that makes too much text. */
bool g4_write_rules(struct g4_writer *to, bool *rewritten, harrier_error *err);
/* The rules that the terminals written so far need. */
void g4_write_tokens(struct g4_writer *to);

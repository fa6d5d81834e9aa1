/* The tokens of the .bnf format. Weights files and symbols on a command line use them too. */
#pragma once

#include "grammar/grammar.h"

enum bnf_kind {
    BNF_END,
    BNF_NAME,    /* `text` is the name, without angle brackets */
    BNF_LITERAL, /* `text` is its bytes: none for '', ε and EOF */
    BNF_CLASS,
    BNF_WEIGHT,  /* @N */
    BNF_DEFINES, /* ::= */
    /* Punctuation stands for itself: ; | ( ) * + ? */
};

enum { WEIGHT_LIMIT = 1000000000 };

/* Set `source`, call bnf_scan for each token, and release `text` at the end. */
struct bnf_scanner {
    const struct source *source;
    size_t start, end; /* of the current token */
    int kind;          /* an enum bnf_kind, or a character of punctuation */
    struct buf text;
    struct byte_class class;
    uint32_t weight;
    bool beyond_poirot; /* some token so far is not in Poirot's format */
};

bool bnf_scan(struct bnf_scanner *in, harrier_error *err);

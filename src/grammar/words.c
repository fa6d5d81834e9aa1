#include "grammar/words.h"

#include <ctype.h>

#include "grammar/analysis.h"
#include "grammar/lexer.h"
#include "grammar/write.h"

/* A lone letter or digit is part of a class, and a fuzzer finds it unaided. */
static void add_word(struct interner *words, struct bytes text) {
    if (text.size > LONGEST_WORD || !text.size || (text.size == 1 && isalnum(text.data[0]))) return;
    intern(words, text);
}

static void add_tokens(const harrier_grammar *grammar, struct interner *words) {
    for (uint32_t type = TOKEN_EOF + 1; type < lexer_type_count(grammar->lexer); type++) {
        struct bytes text;
        if (lexer_shortest_text(grammar->lexer, type, &text)) add_word(words, text);
    }
}

/* Is it one letter in either case, as in S ::= [sS] or S ::= 's' | 'S'? */
static bool is_letter(const harrier_grammar *grammar, struct symbol symbol) {
    if (symbol.kind == SYMBOL_CLASS) return class_size(&grammar->classes.items[symbol.index]) <= 2;
    return grammar->rules.items[symbol.index].min_length == 1 &&
           grammar->rules.items[symbol.index].count <= 2;
}

static void add_alternative(const harrier_grammar *grammar, const struct lengths *lengths,
                            const struct alternative *alternative, struct interner *words) {
    struct buf spelt = {0};
    bool is_word = alternative->count > 1 && alternative->min_length <= LONGEST_WORD;
    for (uint32_t i = 0; i < alternative->count; i++) {
        struct symbol symbol = alternative->symbols[i];
        if (symbol.kind == SYMBOL_LITERAL)
            add_word(words, grammar_literal(grammar, symbol));
        else
            is_word = is_word && is_letter(grammar, symbol);
        if (is_word) grammar_add_shortest(grammar, lengths, symbol, &spelt);
    }
    if (is_word) add_word(words, buf_bytes(&spelt));
    buf_free(&spelt);
}

void grammar_list_words(const harrier_grammar *grammar, struct interner *words) {
    if (grammar->lexer) {
        add_tokens(grammar, words);
        return;
    }
    struct lengths lengths = lengths_measure(grammar, MEASURE_ALL);
    vec_each (alternative, &grammar->alternatives)
        if (alternative->min_length != NEVER_ENDS &&
            grammar->rules.items[alternative->rule].reachable)
            add_alternative(grammar, &lengths, alternative, words);
    lengths_free(&lengths);
}

void grammar_write_dictionary(const harrier_grammar *grammar, struct buf *out) {
    struct interner words = {0};
    grammar_list_words(grammar, &words);
    vec_each (word, &words.strings) {
        buf_add_byte(out, '"');
        /* These fuzzers know no escape but \xNN, \\ and \". */
        for (const uint8_t *at = word->data; at < word->data + word->size; at++) {
            if (*at == '"' || *at == '\\') buf_add_byte(out, '\\');
            buf_printf(out, *at < ' ' || *at > '~' ? "\\x%02x" : "%c", *at);
        }
        buf_add_text(out, "\"\n");
    }
    interner_free(&words);
}

/* What a token is, as far as its spelling tells. */
#pragma once

#include "base/hash.h"
#include "base/tokens.h"

/* Any other symbol is a byte of punctuation, or stands for one keyword. */
enum {
    SYMBOL_EDGE = 256, /* beyond either end of the text */
    SYMBOL_NAME,
    SYMBOL_NUMBER,
    SYMBOL_STRING,
    SYMBOL_WORD,  /* of the language, but no keyword: it may be a built-in */
    SYMBOL_VALUE, /* one that runs clean by itself */
    FIRST_KEYWORD_SYMBOL
};

/* Of what next_token found. Any word is a name. */
static inline uint32_t token_symbol(struct bytes token) {
    return is_digit(*token.data)       ? SYMBOL_NUMBER
           : is_word_byte(*token.data) ? SYMBOL_NAME
           : token.size > 1            ? SYMBOL_STRING
                                       : *token.data;
}

static inline int symbol_depth_change(uint64_t symbol) {
    return symbol < SYMBOL_EDGE ? depth_change((uint8_t)symbol) : 0;
}

/* Many languages take a keyword in either case. */
static inline uint64_t hash_any_case(struct bytes word) {
    uint64_t hash = 0;
    for (size_t i = 0; i < word.size; i++) hash = hash * 131 + (word.data[i] | 0x20);
    return hash_mix(hash, word.size);
}

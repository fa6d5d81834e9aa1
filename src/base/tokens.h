/* Tokens, brackets and keywords as most languages have them, for text whose grammar is unknown. */
#pragma once

#include "base/table.h"

/* Bytes. Unlike <ctype.h>, these do not depend on the locale. */

static inline bool is_digit(uint8_t byte) { return (unsigned)byte - '0' < 10; }
/* With the underscore, as in C's grammar. */
static inline bool is_letter(uint8_t byte) {
    return (unsigned)(byte | 0x20) - 'a' < 26 || byte == '_';
}
static inline bool is_identifier_byte(uint8_t byte) { return is_letter(byte) || is_digit(byte); }
/* As in the names of grammars' rules. */
static inline bool is_identifier_or_hyphen(uint8_t byte) {
    return is_identifier_byte(byte) || byte == '-';
}
/* Many lexers also take any character outside ASCII into a name. */
static inline bool is_word_byte(uint8_t byte) { return is_identifier_byte(byte) || byte >= 0x80; }
static inline bool is_space(uint8_t byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }
static inline bool is_space_in_line(uint8_t byte) { return byte != '\n' && is_space(byte); }
static inline bool is_punctuation(uint8_t byte) {
    return byte > ' ' && byte < 0x7f && !is_identifier_byte(byte);
}
static inline bool is_quote(uint8_t byte) { return byte == '"' || byte == '\''; }
/* 1 for an opening bracket, -1 for a closing one, otherwise 0. */
static inline int depth_change(uint8_t byte) {
    return (byte == '(' || byte == '[' || byte == '{') -
           (byte == ')' || byte == ']' || byte == '}');
}

/* How many bytes at the start of `text` pass the test. */
static inline size_t run_length(struct bytes text, bool (*test)(uint8_t)) {
    size_t length = 0;
    while (length < text.size && test(text.data[length])) length++;
    return length;
}
static inline bool all_bytes(struct bytes text, bool (*test)(uint8_t)) {
    return run_length(text, test) == text.size;
}

/* Ranges of a text. */

struct range {
    size_t start, end;
};

static inline struct bytes slice(struct bytes text, struct range range) {
    return bytes_slice(text, range.start, range.end);
}
static inline bool range_holds(struct range outer, struct range inner) {
    return outer.start <= inner.start && inner.end <= outer.end;
}
static inline bool same_range(struct range a, struct range b) {
    return a.start == b.start && a.end == b.end;
}

/* Tokens. */

/* Of the string that the first byte of `text` opens, with both quotes; 0 if its line does not close
 * it. With `escapes`, a backslash hides the next byte. */
size_t quoted_length(struct bytes text, bool escapes);
/* The token at or after `at`: a word or number, a quoted string, or any other byte. A newline is a
 * token and other white space is not. It is empty at the end of the text. */
struct range next_token(struct bytes text, size_t at);
/* Whether `at` is between two bytes of a word. */
static inline bool splits_word(struct bytes text, size_t at) {
    return at && at < text.size && is_word_byte(text.data[at - 1]) && is_word_byte(text.data[at]);
}
/* The word that the byte at `at` is part of, or else that byte alone. */
struct range word_around(struct bytes text, size_t at);
/* Whether the two need a space between them to stay two words. */
static inline bool words_would_join(struct bytes left, struct bytes right) {
    return left.size && right.size && is_word_byte(left.data[left.size - 1]) &&
           is_word_byte(right.data[0]);
}
/* Of the bracketed group at the start of `text`, with its brackets; 0 if it is not closed, or if
 * there is none. Kinds of bracket are not told apart. */
size_t group_length(struct bytes text);

/* Keywords. */

enum { KEYWORD_LIMIT = 32 };

/* A letter, and then at least one more letter or digit, up to `limit` in all. */
bool looks_like_keyword(struct bytes text, size_t limit);
/* Two to four bytes of punctuation. */
bool looks_like_operator(struct bytes text);
/* Adds the string at `start` of a program's constant data, if it ends in a NUL, is printable, has
 * no space and is within KEYWORD_LIMIT. */
void keywords_add_string(struct interner *keywords, struct bytes data, size_t start);
/* Adds every such string, and then the words of lists such as "if else while", and those
 * that messages have in capitals. */
void keywords_add_all(struct interner *keywords, struct bytes data);

/* The samples as sentences of words. Words that can take one another's place form a class, and the
 * classes are the terminals of the grammar being learned. Layout (what may stand between tokens
 * without meaning anything) is left out. */
#pragma once

#include "base/rng.h"
#include "grammar/grammar.h"
#include "mine/blackbox/pieces.h"

struct word_class {
    u32_vec members; /* words; the first stands for the class */
    enum piece_kind kind;
    bool loose;     /* layout may follow */
    bool needs_gap; /* in some places it must */
};

struct vocabulary {
    struct subject *subject;
    struct interner words;
    u32_vec class_of; /* each word's */
    VEC(struct word_class) classes;
    VEC(u32_vec) sentences; /* shortest first */

    struct byte_class blanks;           /* those that are layout */
    VEC(struct comment_style) comments; /* likewise */
    bool leading_layout;
    struct buf text;
};

/* The samples must be accepted ones. */
void vocabulary_learn(struct vocabulary *vocabulary, struct subject *subject,
                      const struct bytes *samples, size_t count);
void vocabulary_free(struct vocabulary *vocabulary);

static inline struct bytes vocabulary_text(const struct vocabulary *vocabulary, uint32_t word) {
    return vocabulary->words.strings.items[word];
}
static inline const struct word_class *vocabulary_class(const struct vocabulary *vocabulary,
                                                        uint32_t word) {
    return &vocabulary->classes.items[vocabulary->class_of.items[word]];
}

/* Adds the words, with a space after each loose one. */
void vocabulary_spell(const struct vocabulary *vocabulary, const uint32_t *words, size_t count,
                      struct buf *out);
bool vocabulary_accepts(struct vocabulary *vocabulary, const u32_vec *sentence);
/* Whether two neighbours would run together into one word. */
bool vocabulary_has_fusion(const struct vocabulary *vocabulary, const u32_vec *sentence);

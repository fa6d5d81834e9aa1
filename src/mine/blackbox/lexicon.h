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

struct lexicon {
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
void lexicon_learn(struct lexicon *lexicon, struct subject *subject, const struct bytes *samples,
                   size_t count);
void lexicon_free(struct lexicon *lexicon);

static inline struct bytes lexicon_text(const struct lexicon *lexicon, uint32_t word) {
    return lexicon->words.strings.items[word];
}
static inline const struct word_class *lexicon_class(const struct lexicon *lexicon, uint32_t word) {
    return &lexicon->classes.items[lexicon->class_of.items[word]];
}

/* Adds the words, with a space after each loose one. */
void lexicon_spell(const struct lexicon *lexicon, const uint32_t *words, size_t count,
                   struct buf *out);
bool lexicon_accepts(struct lexicon *lexicon, const u32_vec *sentence);
/* Whether two neighbours would run together into one word. */
bool lexicon_has_fusion(const struct lexicon *lexicon, const u32_vec *sentence);

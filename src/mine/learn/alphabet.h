/* The learner reads and writes sentences: strings with a byte for each letter.
 *
 * In a language that takes space between any two tokens, a letter is a keyword, an operator, or a
 * kind of token such as a name, and layout is left out. In any other, a letter is a byte or a
 * keyword, and the "name" is any one small letter that means nothing. */
#pragma once

#include "base/tokens.h"
#include "grammar/grammar.h"
#include "mine/subject.h"

enum { MOST_LETTERS = 256 };
/* Over bytes, three letters stand for groups, and the rest below 128 for themselves. */
enum { LETTER_CONTROL = 1, LETTER_HIGH = 128, LETTER_UTF8, BYTE_LETTERS };

/* A byte that no syntax has a special use for. */
enum { PLAIN = 'q' };
/* A host is an accepted text with this in place of a token. */
enum { HOLE = 0x1a };

/* Free text between two marks. It runs to the end of its line if `close` is empty. */
struct quoting {
    struct bytes open, close;
};

struct letter {
    struct bytes text;
    bool is_open;     /* it stands for many texts, of which `text` is one */
    bool is_reserved; /* a keyword that is no name */
    bool any_case;
    bool is_apart; /* it may need space before it, whatever comes there */
    /* The rest is for open ones. */
    uint32_t shape;
    struct quoting quoting;
    struct bytes variants; /* take the place of PLAIN or a 7 in turn, so that no name comes twice */
    bool may_grow;         /* so that there are any number of variants */
    bytes_vec hosts;
    struct interner examples;
};

typedef VEC(struct letter) letter_vec;

struct net_alphabet {
    struct subject *subject;
    letter_vec letters;
    struct byte_class usable; /* the letters that are tried in place of others */
    /* A name that must be the same wherever it comes, as a tag's is; or NONE. The next letter is
     * another such name. */
    uint32_t tied;
    struct byte_class namelike; /* may stand wherever a name may, and mean more in some places */

    bool is_spaced;
    uint32_t name, newline; /* letters, or NONE */
    struct byte_class blanks;
    letter_vec comments;
    bool ends_with_gap, ends_with_comment;
    bool newline_is_risky;     /* it is layout, but not everywhere */
    bool newline_is_semicolon; /* where it is not layout, that is */
    struct table fixed, quoting_failures;

    struct arena arena;
    struct buf text;
};

void alphabet_of_bytes(struct net_alphabet *alphabet, struct subject *subject, bool printable);
void alphabet_free(struct net_alphabet *alphabet);
/* NONE if there is no room. */
uint32_t alphabet_add(struct net_alphabet *alphabet, struct bytes text);

static inline struct letter *letter_at(const struct net_alphabet *alphabet, size_t letter) {
    return &alphabet->letters.items[letter];
}
static inline bool ends_line(const struct letter *letter) {
    return letter->quoting.open.size && !letter->quoting.close.size;
}
/* A keyword or a mark. */
bool letter_is_syntax(const struct net_alphabet *alphabet, uint8_t letter);
/* Whether each of its brackets has its match. */
bool alphabet_is_balanced(const struct net_alphabet *alphabet, struct bytes sentence);
/* Those of the letters that are keywords or marks. */
struct byte_class alphabet_syntax(const struct net_alphabet *alphabet, struct byte_class letters);
/* The plainest of some letters, which stands for them all. */
unsigned alphabet_usual(const struct net_alphabet *alphabet, const struct byte_class *letters);
/* The letter of a byte by itself. */
uint8_t letter_of_byte(uint8_t byte);

/* Adds the letter's text; `turn` counts its like before it. */
void letter_spell(const struct letter *letter, size_t turn, struct buf *out);
/* Replaces the content of `out`. False if a token would be lost in the free text before it. */
bool alphabet_spell(const struct net_alphabet *alphabet, struct bytes sentence, struct buf *out);
/* The same, with a hole at `position`, and at every other tied letter if that is one. */
void alphabet_spell_host(const struct net_alphabet *alphabet, struct bytes sentence,
                         size_t position, struct buf *out);
bool alphabet_accepts(struct net_alphabet *alphabet, struct bytes sentence);
/* Of an alphabet of bytes: adds the letters of a text. */
void alphabet_read_bytes(struct bytes text, struct buf *sentence);

/* Replaces the content of `out`. */
void host_fill(struct bytes host, struct bytes token, struct buf *out);
bool host_accepts(struct net_alphabet *alphabet, struct bytes host, struct bytes token);
bool hosts_accept(struct net_alphabet *alphabet, const bytes_vec *hosts, struct bytes token);

static inline void class_remove(struct byte_class *class, unsigned member) {
    class->bits[member / 64] &= ~((uint64_t)1 << member % 64);
}
static inline struct byte_class class_or(struct byte_class one, const struct byte_class *other) {
    for (size_t i = 0; i < COUNT_OF(one.bits); i++) one.bits[i] |= other->bits[i];
    return one;
}
static inline struct byte_class class_and(struct byte_class one, const struct byte_class *other) {
    for (size_t i = 0; i < COUNT_OF(one.bits); i++) one.bits[i] &= other->bits[i];
    return one;
}
static inline struct byte_class class_without(struct byte_class one,
                                              const struct byte_class *other) {
    for (size_t i = 0; i < COUNT_OF(one.bits); i++) one.bits[i] &= ~other->bits[i];
    return one;
}
struct byte_class class_of_letters(struct bytes sentence);
/* The first member from `from` on; 256 if there is none. */
unsigned class_next(const struct byte_class *class, unsigned from);
#define class_each(member, class)                                                                  \
    for (unsigned(member) = class_next(class, 0); (member) < MOST_LETTERS;                         \
         (member) = class_next(class, (member) + 1))

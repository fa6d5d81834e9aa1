/* The observation table of Angluin's L*. A row is a place in a sentence, a column is a test, and a
 * cell says whether the test fits there. Cells are filled when they are first wanted, and kept. */
#pragma once

#include "mine/learn/alphabet.h"

enum { MOST_SETTINGS = 6, MOST_BYPASSES = 6, MOST_TESTS = 2048 };

#define NO_LETTERS ((struct bytes){0})

static inline struct bytes letters_from(struct bytes sentence, size_t start) {
    return bytes_slice(sentence, start, sentence.size);
}

/* Tests */

struct test_set {
    uint64_t bits[MOST_TESTS / 64];
};

static inline bool test_set_has(const struct test_set *set, uint32_t test) {
    return set->bits[test / 64] >> test % 64 & 1;
}
static inline void test_set_add(struct test_set *set, uint32_t test) {
    set->bits[test / 64] |= (uint64_t)1 << test % 64;
}
/* The first member from `from` on; MOST_TESTS if there is none. */
uint32_t test_set_next(const struct test_set *set, uint32_t from);
#define test_each(test, set)                                                                       \
    for (uint32_t(test) = test_set_next(set, 0); (test) < MOST_TESTS;                              \
         (test) = test_set_next(set, (test) + 1))
size_t test_set_size(const struct test_set *set);

/* One rule's. A test is the end of a phrase, and the ends of a test are tests too. */
struct tests {
    struct interner texts; /* the first is empty */
    u32_vec rests;         /* each without its first letter */
    struct test_set active;
    struct test_set splitters; /* have told apart letters that seemed alike */
};

/* Makes the text and its ends active. NONE if there is no room. */
uint32_t tests_add(struct tests *tests, struct bytes text);
void tests_free(struct tests *tests);

/* Rows */

/* The letters around a place in an accepted sentence. */
struct setting {
    struct bytes left, right;
};

/* What fits must fit them all. */
struct setting_list {
    struct setting of[MOST_SETTINGS];
    size_t count;
};

/* Another way on from an earlier point of a row's path: a phrase that fits `callee`, and then what
 * fits `after`. What it derives needs no arc of its own. */
struct bypass {
    const struct table_row *callee; /* NULL if it takes no phrase */
    const struct table_row *after;
    size_t start, least; /* in the path; how many letters the phrase must have */
};

struct table_row {
    uint64_t key, root; /* the second is the key of the row with no path */
    const struct tests *tests;
    struct setting_list settings;
    struct bytes closer; /* of a rule's home: how what follows it begins, if that must */
    struct bytes path;   /* with each call's first sample */
    struct bypass bypasses[MOST_BYPASSES];
    size_t bypass_count;
    struct test_set known, fits;
    struct test_set needs; /* fit, and are not bypassed */
};

/* The same for the letters that may come before one test. */
struct letter_cells {
    struct byte_class known, fits, needs;
};

struct question {
    struct bytes head, tail;
    bool fits;
};

typedef VEC(struct question) question_vec;

struct table_of_rows {
    struct net_alphabet *alphabet;
    /* If not NULL, this judges texts in the subject's place. */
    void (*judge)(void *context, const bytes_vec *texts, enum answer *answers);
    void *context;
    VEC(struct table_row *) rows;
    VEC(struct letter_cells) letters;
    struct table row_numbers, letter_numbers, answers;
    struct arena arena;
    struct buf sentence, text;
};

void table_of_rows_free(struct table_of_rows *table);
/* From then on nothing is found to fit, and nothing is kept. */
static inline bool table_spent(const struct table_of_rows *table) {
    return subject_spent(table->alphabet->subject);
}
/* The result lasts as long as the table. */
struct bytes table_join(struct table_of_rows *table, struct bytes first, struct bytes second);

/* Sets each one's `fits`. A batch is far cheaper than its questions one by one. */
void settings_ask(struct table_of_rows *table, const struct setting_list *settings,
                  question_vec *questions);
bool setting_takes(struct table_of_rows *table, struct setting setting, struct bytes head,
                   struct bytes tail);
bool row_takes(struct table_of_rows *table, const struct table_row *row, struct bytes head,
               struct bytes tail);
/* For a home. Not so `a) + (b`, which fits between parentheses only by leaving them. */
bool row_has_phrase(struct table_of_rows *table, const struct table_row *row, struct bytes phrase);
bool row_is_bypassed(struct table_of_rows *table, const struct table_row *row, struct bytes head,
                     struct bytes tail);

struct table_row *row_at(struct table_of_rows *table, const struct tests *tests,
                         const struct setting_list *settings);
struct table_row *row_after_letter(struct table_of_rows *table, const struct table_row *row,
                                   unsigned letter);
/* It has a setting for each of the callee's samples. */
struct table_row *row_after_call(struct table_of_rows *table, const struct table_row *row,
                                 const struct table_row *callee, const bytes_vec *samples);
/* The same place, for what the call that leads to `after` does not derive. */
struct table_row *row_beside_call(struct table_of_rows *table, const struct table_row *row,
                                  const struct table_row *callee, const struct table_row *after);

/* The active tests that it needs. */
struct test_set row_needs(struct table_of_rows *table, struct table_row *row);
/* At least those `among` are known. */
struct letter_cells row_letters(struct table_of_rows *table, const struct table_row *row,
                                uint32_t test, const struct byte_class *among);

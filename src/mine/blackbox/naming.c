#include "mine/blackbox/naming.h"

enum {
    FEWEST_NAMES = 4, /* to take turns */
    SENTENCES_TRIED = 40
};

static bool accepts_with_one_name(struct vocabulary *vocabulary, const u32_vec *sentence,
                                  const struct word_class *class) {
    u32_vec same = {0};
    bool accepted = false;
    /* A common name may be a keyword in some places. */
    for (size_t rare = 1; rare < FEWEST_NAMES && !accepted; rare++) {
        uint32_t name = class->members.items[class->members.count - rare];
        same.count = 0;
        vec_each (word, sentence)
            vec_push(&same, vocabulary_class(vocabulary, *word) == class ? name : *word);
        accepted = vocabulary_accepts(vocabulary, &same);
    }
    vec_free(&same);
    return accepted;
}

/* Where names have to be declared, one name everywhere does better than a new one each time. */
static bool new_names_do_better(struct vocabulary *vocabulary, struct word_class *class) {
    long lead = 0;
    size_t step = vocabulary->sentences.count / SENTENCES_TRIED + 1;
    for (size_t i = 0; i < vocabulary->sentences.count; i += step) {
        const u32_vec *sentence = &vocabulary->sentences.items[i];
        lead -= accepts_with_one_name(vocabulary, sentence, class);
        class->unique = true;
        lead += vocabulary_accepts(vocabulary, sentence);
        class->unique = false;
    }
    return lead > 0 && !subject_spent(vocabulary->subject);
}

/* A short name is likely to meet its twin when the token is widened. */
static void put_longest_first(const struct vocabulary *vocabulary, u32_vec *words) {
    for (size_t i = 0; i < min_size(words->count, SENTENCES_TRIED); i++) {
        for (size_t later = i + 1; later < words->count; later++) {
            uint32_t other = words->items[later];
            if (vocabulary_text(vocabulary, other).size <=
                vocabulary_text(vocabulary, words->items[i]).size)
                continue;
            words->items[later] = words->items[i];
            words->items[i] = other;
        }
    }
}

void naming_find_unique(struct vocabulary *vocabulary) {
    vec_each (class, &vocabulary->classes) {
        if (class->closed || class->members.count < FEWEST_NAMES) continue;
        class->unique = new_names_do_better(vocabulary, class);
        if (class->unique) put_longest_first(vocabulary, &class->members);
    }
}

bool naming_demote_keywords(struct vocabulary *vocabulary, u32_vec *sentence) {
    bool changed = false;
    vec_each (word, sentence) {
        uint32_t keyword = *word, name = vocabulary_class(vocabulary, keyword)->as_name;
        if (name == NONE) continue;
        *word = name;
        if (vocabulary_accepts(vocabulary, sentence))
            changed = true;
        else
            *word = keyword;
    }
    return changed;
}

static size_t count_marks(struct bytes text) {
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += text.data[i] == '+' ? 2 : is_operator_byte(text.data[i]);
    return count;
}

/* Of equals the first, or else the last. */
static uint32_t oddest_member(const struct vocabulary *vocabulary, const struct word_class *class,
                              bool last) {
    uint32_t oddest = class->members.items[0];
    size_t most = 0;
    vec_each (member, &class->members) {
        size_t marks = count_marks(vocabulary_text(vocabulary, *member));
        if (marks + last > most) oddest = *member, most = marks;
    }
    return oddest;
}

bool naming_suits_all_numbers(struct vocabulary *vocabulary, const u32_vec *sentence) {
    u32_vec odd = {0};
    bool accepted = false;
    /* One of them may be refused for its value, as 0.0 is for a divisor. */
    for (int last = 0; last < 2 && !accepted; last++) {
        odd.count = 0;
        vec_each (word, sentence) {
            const struct word_class *class = vocabulary_class(vocabulary, *word);
            vec_push(&odd,
                     class->kind == PIECE_NUMBER ? oddest_member(vocabulary, class, last) : *word);
        }
        accepted = vocabulary_accepts(vocabulary, &odd);
    }
    vec_free(&odd);
    return accepted;
}

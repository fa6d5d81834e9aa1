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

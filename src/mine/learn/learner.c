#include "mine/learn/learner.h"

#include "mine/learn/bytewise.h"
#include "mine/learn/cross.h"
#include "mine/learn/guess.h"
#include "mine/learn/layout.h"
#include "mine/learn/nests.h"
#include "mine/learn/reading.h"
#include "mine/learn/shrink.h"
#include "mine/learn/teach.h"
#include "mine/learn/writer.h"

enum {
    LONGEST_SENTENCE = 4096,
    /* What cannot be shrunk to this shows some count or checksum, and no construct. */
    MOST_TOKENS_OF_AN_EXAMPLE = 48,
    MOST_BYTES_OF_AN_EXAMPLE = 200,
    MOST_REVIEWS = 4
};

/* Each is a share of what is left of the budget. */
static const double FOR_READING = 0.4, FOR_GUESSING = 0.25, FOR_LAYOUT = 0.1, FOR_A_REVIEW = 0.7;

struct learner {
    struct learner_options options;
    struct net_alphabet alphabet;
    struct net net;
    struct token_kinds kinds;
    struct interner texts; /* of all inputs so far */
    /* Which letters have stood after each in them. */
    struct byte_class neighbours[MOST_LETTERS];
    uint32_t rule; /* whose phrase is being shrunk */
    bool has_guessed;
};

struct learner *learner_new(struct subject *subject, const bytes_vec *inputs,
                            struct learner_options options) {
    struct learner *learner = mem_new(1, sizeof *learner);
    learner->options = options;
    if (options.by_bytes || !layout_find(&learner->alphabet, subject, inputs, options.printable))
        bytewise_init(&learner->alphabet, subject, options.printable);
    net_init(&learner->net, &learner->alphabet, options.seed);
    token_kinds_init(&learner->kinds, subject, options.printable);
    return learner;
}

void learner_free(struct learner *learner) {
    if (!learner) return;
    token_kinds_free(&learner->kinds);
    interner_free(&learner->texts);
    net_free(&learner->net);
    alphabet_free(&learner->alphabet);
    free(learner);
}

bool learner_has_tokens(const struct learner *learner) { return learner->alphabet.is_spaced; }

static bytes_vec shortest_first(const struct interner *texts) {
    bytes_vec sorted = {0};
    vec_each (text, &texts->strings) vec_push(&sorted, *text);
    vec_sort(&sorted, bytes_compare_by_size);
    return sorted;
}

/* Phrases */

/* Most cuts are nonsense on their face, and are not worth a run. */
static bool is_likely(const struct learner *learner, struct bytes phrase) {
    if (!learner->alphabet.is_spaced) return true;
    for (size_t i = 1; i < phrase.size; i++)
        if (!class_has(&learner->neighbours[phrase.data[i - 1]], phrase.data[i])) return false;
    return alphabet_is_balanced(&learner->alphabet, phrase);
}

/* Cuts and crossings can make other tokens of the same letters, such as a string of two quotes. */
static bool is_sound(struct learner *learner, struct bytes phrase) {
    struct setting home = learner->net.rules[learner->rule].home->settings.of[0];
    struct buf sentence = {0};
    buf_set(&sentence, home.left);
    buf_add(&sentence, phrase);
    buf_add(&sentence, home.right);
    bool is_doubtful = (learner->alphabet.is_spaced
                            ? reading_is_doubtful
                            : bytewise_ties_by_chance)(&learner->alphabet, buf_bytes(&sentence));
    buf_free(&sentence);
    return !is_doubtful;
}

static bool is_lacked(struct learner *learner, struct bytes phrase) {
    return !rule_derives(&learner->net, learner->rule, phrase) &&
           rule_takes(&learner->net, learner->rule, phrase) && is_sound(learner, phrase);
}

static bool is_still_lacked(void *context, struct bytes phrase) {
    return is_likely(context, phrase) && is_lacked(context, phrase);
}

/* Teaches the least of it that is lacked. False if that fails, or if none is. */
static bool teach_least(struct learner *learner, uint32_t rule, struct bytes phrase) {
    struct net *net = &learner->net;
    struct buf least = {0};
    learner->rule = rule;
    if (!is_lacked(learner, phrase)) return false;
    for (size_t i = 1; i < phrase.size; i++)
        class_add(&learner->neighbours[phrase.data[i - 1]], phrase.data[i]);
    buf_set(&least, phrase);
    shrink_sentence(&learner->alphabet, &least, is_still_lacked, learner);
    if (least.size >
        (learner->alphabet.is_spaced ? MOST_TOKENS_OF_AN_EXAMPLE : MOST_BYTES_OF_AN_EXAMPLE))
        return buf_free(&least), false;
    if (!rule && !learner->alphabet.is_spaced) bytewise_find_keywords(&learner->alphabet, &least);
    nests_find_guests(net, rule, buf_bytes(&least));
    bool ok = teach(net, rule, buf_bytes(&least));
    nests_find(net, rule, buf_bytes(&least));
    nests_give_rules(net);
    ok = ok || teach(net, rule, buf_bytes(&least));
    teach_each_other(net);
    buf_free(&least);
    return ok;
}

static void take_lack(void *context, uint32_t rule, struct bytes phrase) {
    teach_least(context, rule, phrase);
}

/* It is read anew each time, since teaching may add letters. */
static void learn_text(struct learner *learner, struct bytes text) {
    struct buf sentence = {0};
    size_t mended;
    do {
        mended = learner->net.mended + learner->alphabet.letters.count;
        if (net_spent(&learner->net) || !reading_of(&learner->alphabet, text, &sentence) ||
            sentence.size > LONGEST_SENTENCE)
            break;
        for (size_t i = 1; i < sentence.size; i++)
            class_add(&learner->neighbours[sentence.data[i - 1]], sentence.data[i]);
    } while (teach_least(learner, 0, buf_bytes(&sentence)) &&
             learner->net.mended + learner->alphabet.letters.count > mended);
    buf_free(&sentence);
}

static void learn_texts(struct learner *learner, const struct interner *texts) {
    bytes_vec sorted = shortest_first(texts);
    struct subject *subject = learner->alphabet.subject;
    struct buf sentence = {0};
    /* Most new letters are like some old one, and then need no example. */
    size_t letters = learner->alphabet.letters.count;
    struct budget whole = subject_narrow(subject, FOR_READING);
    vec_each (text, &sorted)
        if (!subject_spent(subject) && reading_of(&learner->alphabet, *text, &sentence) &&
            sentence.size)
            class_add(&learner->net.initials, sentence.data[0]);
    subject_set_budget(subject, whole);
    if (learner->alphabet.letters.count > letters && learner->net.rules->states.count)
        teach_all_again(&learner->net);
    vec_each (text, &sorted) learn_text(learner, *text);
    buf_free(&sentence);
    vec_free(&sorted);
}

/* Steps */

bool learner_add(struct learner *learner, const bytes_vec *inputs) {
    vec_each (input, inputs) intern(&learner->texts, *input);
    learn_texts(learner, &learner->texts);
    teach_all_again(&learner->net);
    return learner->net.examples.strings.count;
}

/* One for each token that `seen` lacks. */
static void list_tokens_used(struct learner *learner, const struct net_rule *rule,
                             struct byte_class *seen, struct interner *sentences) {
    struct buf sentence = {0};
    vec_each (state, &rule->states) {
        vec_each (arc, &state->arcs) {
            struct byte_class fresh = class_without(arc->letters, seen);
            *seen = class_or(*seen, &fresh);
            class_each(letter, &fresh) {
                buf_set(&sentence, state->row->settings.of[0].left);
                buf_add_byte(&sentence, (uint8_t)letter);
                buf_add(&sentence, rule->states.items[arc->to].ending);
                buf_add(&sentence, state->row->settings.of[0].right);
                if (learner->alphabet.is_spaced || letter >= BYTE_LETTERS)
                    intern(sentences, buf_bytes(&sentence));
            }
        }
    }
    buf_free(&sentence);
}

/* Each example, at the home of the first rule that it fits, and each token in some place. */
static void list_sentences(struct learner *learner, struct interner *sentences) {
    struct net *net = &learner->net;
    struct table seen = {0};
    struct byte_class letters = {0};
    struct buf sentence = {0};
    for (uint32_t rule = 0; rule < net->rule_count; rule++) {
        struct setting home = net->rules[rule].home->settings.of[0];
        vec_each (phrase, &net->rules[rule].phrases) {
            if (!table_add(&seen, *phrase)) continue;
            buf_set(&sentence, home.left);
            buf_add(&sentence, example_at(net, *phrase));
            buf_add(&sentence, home.right);
            intern(sentences, buf_bytes(&sentence));
        }
        list_tokens_used(learner, &net->rules[rule], &letters, sentences);
    }
    table_free(&seen);
    buf_free(&sentence);
}

static void guess(struct learner *learner) {
    struct subject *subject = learner->alphabet.subject;
    struct interner sentences = {0}, texts = {0};
    list_sentences(learner, &sentences);
    struct budget whole = subject_narrow(subject, FOR_GUESSING);
    guess_texts(&learner->alphabet, &sentences, learner->options.words, &texts);
    subject_set_budget(subject, whole);
    subject_narrow(subject, FOR_GUESSING);
    learn_texts(learner, &texts);
    subject_set_budget(subject, whole);
    learner->has_guessed = true;
    interner_free(&sentences);
    interner_free(&texts);
}

static void find_layout_exceptions(struct learner *learner) {
    struct subject *subject = learner->alphabet.subject;
    struct interner sentences = {0};
    list_sentences(learner, &sentences);
    bytes_vec sorted = shortest_first(&sentences);
    struct budget whole = subject_narrow(subject, FOR_LAYOUT);
    layout_find_exceptions(&learner->alphabet, &sorted);
    subject_set_budget(subject, whole);
    vec_free(&sorted);
    interner_free(&sentences);
}

void learner_merge(struct learner *learner) {
    struct subject *subject = learner->alphabet.subject;
    struct net *net = &learner->net;
    if (!learner->has_guessed) guess(learner);
    if (learner->alphabet.is_spaced) find_layout_exceptions(learner);
    net->may_narrow = learner->alphabet.is_spaced;
    /* An input may have been derived only by an arc that is then refuted. */
    for (size_t round = 0; round < MOST_REVIEWS; round++) {
        struct budget whole = subject_narrow(subject, FOR_A_REVIEW);
        cross_until_settled(net, take_lack, learner);
        bool was_cut = net_spent(net);
        subject_set_budget(subject, whole);
        size_t mended = net->mended;
        learn_texts(learner, &learner->texts);
        if (net->mended == mended && !was_cut) break;
    }
}

void learner_widen(struct learner *learner) {
    token_kinds_learn(&learner->kinds, &learner->net, learner->options.seed);
}

harrier_grammar *learner_write(struct learner *learner, harrier_error *err) {
    return writer_grammar(&learner->net, &learner->kinds, err);
}

void learner_list_examples(struct learner *learner, struct interner *texts) {
    struct interner sentences = {0};
    struct buf text = {0};
    list_sentences(learner, &sentences);
    vec_each (sentence, &sentences.strings) {
        alphabet_spell(&learner->alphabet, *sentence, &text);
        intern(texts, buf_bytes(&text));
    }
    interner_free(&sentences);
    buf_free(&text);
}

void learner_list_tokens(const struct learner *learner, struct interner *tokens,
                         struct interner *unused) {
    const struct net_alphabet *alphabet = &learner->alphabet;
    struct byte_class used = {0};
    for (size_t rule = 0; rule < learner->net.rule_count; rule++) {
        vec_each (state, &learner->net.rules[rule].states) {
            vec_each (arc, &state->arcs) used = class_or(used, &arc->letters);
        }
    }
    for (unsigned index = 0; index < alphabet->letters.count && alphabet->is_spaced; index++) {
        const struct letter *letter = letter_at(alphabet, index);
        intern(letter->is_reserved && !class_has(&used, index) ? unused : tokens, letter->text);
    }
}

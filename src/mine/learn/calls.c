#include "mine/learn/calls.h"

#include "base/hash.h"

enum {
    STRIDE = 1009,  /* a prime above the number of phrases, to meet all sorts early */
    FIRST_FEW = 5,  /* phrases, which are asked about before the others */
    MOST_RESTS = 3, /* that are tried after one callee */
    FEWEST_FIRSTS = 3,
    RARE = 8, /* one in this many */
    /* Of a sample, in letters. */
    SHARING_COST = 4,
    OPEN_END_COST = 16,
    NESTS_TRIED = 8
};

/* Weighing */

static bool is_most(size_t fitting, size_t refused) { return fitting >= 2 * refused; }

static struct bytes wrap(const struct nesting_place *nest, struct bytes phrase, struct buf *out) {
    buf_set(out, nest->opener);
    buf_add(out, phrase);
    buf_add(out, nest->closer);
    return buf_bytes(out);
}

/* Unlike a block where an object is wanted, which fits only while it is empty. */
static bool takes_nest(struct net *net, const struct table_row *row, struct call_fit fit,
                       const struct nesting_place *nest) {
    const u32_vec *phrases = &net->rules[fit.callee].phrases;
    struct buf wrapped = {0};
    size_t fitting = 0, tried = min_size(phrases->count, FIRST_FEW);
    for (size_t i = 0; i < tried; i++) {
        struct bytes phrase = example_at(net, phrases->items[i * STRIDE % phrases->count]);
        fitting += row_takes(&net->table, row, wrap(nest, phrase, &wrapped), fit.rest);
    }
    buf_free(&wrapped);
    return is_most(fitting, tried - fitting);
}

/* Is it refused however it is wrapped, as `break` is outside a loop? */
static bool is_misplaced(struct net *net, const struct table_row *row, struct call_fit fit,
                         struct bytes phrase) {
    struct buf wrapped = {0};
    bool is_so = false;
    for (size_t i = 0; i < min_size(net->nests.count, NESTS_TRIED) && !is_so; i++) {
        const struct nesting_place *nest = &net->nests.items[i];
        is_so = rule_takes(net, fit.callee, wrap(nest, phrase, &wrapped)) &&
                !row_takes(&net->table, row, buf_bytes(&wrapped), fit.rest) &&
                takes_nest(net, row, fit, nest) && !net_spent(net);
    }
    buf_free(&wrapped);
    return is_so;
}

/* The letter for which a name would do, as for the `...` of `while ... do end` in a function; or
 * none. The phrase so mended is an example of the other letters. */
static struct byte_class find_culprit(struct net *net, const struct table_row *row,
                                      struct call_fit fit, struct bytes phrase) {
    const struct net_alphabet *alphabet = net->table.alphabet;
    struct byte_class culprit = {0};
    struct buf mended = {0};
    for (size_t at = 0; at < phrase.size && alphabet->name != NONE && !class_size(&culprit); at++) {
        buf_set(&mended, phrase);
        mended.data[at] = (uint8_t)alphabet->name;
        if (!letter_is_syntax(alphabet, phrase.data[at]) ||
            !row_takes(&net->table, row, buf_bytes(&mended), fit.rest))
            continue;
        class_add(&culprit, phrase.data[at]);
        intern(&net->examples, buf_bytes(&mended));
    }
    buf_free(&mended);
    return culprit;
}

/* Its culprit, or else its letters that are not `innocent`, are then never generated. */
static bool set_aside(struct net *net, const struct table_row *row, struct call_fit fit,
                      uint32_t example, const struct byte_class *innocent) {
    struct bytes phrase = example_at(net, example);
    if (!net->table.alphabet->is_spaced || !is_misplaced(net, row, fit, phrase)) return false;
    struct byte_class guilty = find_culprit(net, row, fit, phrase);
    if (!class_size(&guilty)) guilty = class_without(class_of_letters(phrase), innocent);
    guilty = class_without(guilty, &net->initials);
    if (!class_size(&guilty)) return false;
    table_add(&net->misplaced, example);
    net->guests = class_or(net->guests, &guilty);
    return true;
}

static void prefetch(struct net *net, const struct table_row *row, struct call_fit fit,
                     const u32_vec *phrases) {
    question_vec questions = {0};
    vec_each (phrase, phrases)
        vec_push(&questions, (struct question){example_at(net, *phrase), .tail = fit.rest});
    settings_ask(&net->table, &row->settings, &questions);
    vec_free(&questions);
}

static struct call_fit weigh(struct net *net, const struct table_row *row, uint32_t callee,
                             struct bytes rest, bool is_first) {
    const u32_vec *phrases = &net->rules[callee].phrases;
    const struct call_fit none = {callee, rest, .weighed = phrases->count};
    struct call_fit fit = none;
    struct byte_class innocent = {0}, firsts = {0}, fitting_firsts = {0};
    u32_vec refused = {0};
    for (size_t i = 0; i < phrases->count && refused.count < FIRST_FEW / 2 + 1 + fit.fitting; i++) {
        if (i == FIRST_FEW && is_first) prefetch(net, row, fit, phrases);
        uint32_t example = phrases->items[i * STRIDE % phrases->count];
        struct bytes phrase = example_at(net, example);
        class_add(&firsts, phrase.data[0]);
        if (!row_takes(&net->table, row, phrase, rest)) {
            vec_push(&refused, example);
            continue;
        }
        fit.fitting++;
        class_add(&fitting_firsts, phrase.data[0]);
        struct byte_class letters = class_of_letters(phrase);
        innocent = class_or(innocent, &letters);
    }
    /* Many phrases begin with a name, and so fit wherever one does. */
    bool is_close =
        is_most(fit.fitting, refused.count) &&
        is_most(class_size(&fitting_firsts), class_size(&firsts) - class_size(&fitting_firsts));
    vec_each (example, &refused)
        fit.refused += !is_close || fit.fitting < RARE * refused.count ||
                       !set_aside(net, row, fit, *example, &innocent);
    vec_free(&refused);
    return is_close && (!fit.refused || class_size(&fitting_firsts) >= FEWEST_FIRSTS) ? fit : none;
}

/* Most phrases that fit nowhere near are not made up for by a few more. */
static bool is_current(struct net *net, const struct table_row *row, struct call_fit *fit) {
    const u32_vec *phrases = rule_phrases(net, fit->callee);
    if (!fit->fitting) return phrases->count <= fit->weighed + fit->weighed / 4;
    for (; fit->weighed < phrases->count; fit->weighed++, fit->fitting++)
        if (!row_takes(&net->table, row, example_at(net, phrases->items[fit->weighed]), fit->rest))
            return false;
    return fit->weighed == phrases->count;
}

struct call_fit calls_weigh(struct net *net, const struct table_row *row, uint32_t callee,
                            struct bytes rest) {
    uint64_t key =
        hash_mix(hash_mix(row->key, hash_bytes(rest)), callee + net->misplaced.count * MOST_RULES);
    uint32_t known = table_get(&net->fit_numbers, key);
    if (known != NONE && is_current(net, row, &net->fits.items[known]))
        return net->fits.items[known];
    rule_phrases(net, callee);
    struct call_fit fit =
        weigh(net, row, callee, rest, known == NONE || !net->fits.items[known].fitting);
    if (net_spent(net)) return fit;
    if (known == NONE) table_put(&net->fit_numbers, key, (uint32_t)net->fits.count);
    if (known == NONE) vec_push(&net->fits, fit);
    return net->fits.items[known == NONE ? net->fits.count - 1 : known] = fit;
}

/* Narrowing */

static uint64_t extent_of(struct net *net, uint32_t rule, const struct table_row *row,
                          struct bytes rest) {
    uint64_t extent = 0;
    const u32_vec *phrases = rule_phrases(net, rule);
    vec_each (phrase, phrases)
        if (!row || row_takes(&net->table, row, example_at(net, *phrase), rest))
            extent = hash_mix(extent, *phrase);
    return extent;
}

static bool some_refuses(struct net *net, const struct setting_list *settings,
                         struct bytes phrase) {
    for (size_t i = 0; i < settings->count; i++)
        if (!setting_takes(&net->table, settings->of[i], phrase, NO_LETTERS)) return true;
    return false;
}

static void want_narrower(struct net *net, const struct table_row *row, struct call_fit fit) {
    uint64_t extent = extent_of(net, fit.callee, row, fit.rest);
    for (uint32_t rule = 0; rule < net->rule_count; rule++)
        if (net->rules[rule].nest != NONE && extent_of(net, rule, NULL, NO_LETTERS) == extent)
            return;
    const struct net_rule *parent = &net->rules[fit.callee];
    struct setting_list homes = parent->home->settings;
    vec_each (example, &parent->phrases) {
        struct bytes phrase = example_at(net, *example);
        for (size_t i = 0; i < row->settings.count; i++) {
            struct setting setting = row->settings.of[i];
            if (setting_takes(&net->table, setting, phrase, fit.rest) ||
                some_refuses(net, &homes, phrase))
                continue;
            if (homes.count == MOST_SETTINGS) return;
            setting.right = table_join(&net->table, fit.rest, setting.right);
            homes.of[homes.count++] = setting;
        }
    }
    if (!net_spent(net) && table_add(&net->done, extent))
        net->wanted = (struct narrowing){homes, parent->nest};
}

/* Choosing */

static bool begins_with_call(const struct net *net, uint32_t rule, uint32_t callee) {
    uint64_t reached = (uint64_t)1 << rule;
    for (uint64_t known = 0; known != reached;) {
        known = reached;
        for (uint32_t other = 0; other < net->rule_count; other++) {
            if (!(known >> other & 1) || !net->rules[other].states.count) continue;
            vec_each (arc, &net->rules[other].states.items->arcs)
                if (arc->callee != NONE) reached |= (uint64_t)1 << arc->callee;
        }
    }
    return reached >> callee & 1;
}

bool calls_has_most_of(struct net *net, uint32_t rule, uint32_t other) {
    const u32_vec *phrases = rule_phrases(net, other);
    size_t shared = 0;
    vec_each (phrase, phrases) shared += rule_takes(net, rule, example_at(net, *phrase));
    return is_most(shared, phrases->count - shared);
}

/* Where either half of a nest is accepted, there is free text. */
static bool is_free_text(struct net *net, const struct table_row *row, struct call_fit fit) {
    const struct nesting_place *nest = &net->nests.items[net->rules[fit.callee].nest];
    struct bytes whole = nest_whole(nest);
    return !net->table.alphabet->is_spaced &&
           row_takes(&net->table, row, letters_from(whole, nest->opener.size), fit.rest) &&
           row_takes(&net->table, row, bytes_at(whole.data, whole.size - nest->closer.size),
                     fit.rest);
}

static size_t score_of(struct call_fit fit) { return fit.fitting - 2 * fit.refused; }

/* The size of the longest that the test begins with; or NONE. */
static uint32_t longest_phrase(struct net *net, uint32_t rule, struct bytes test) {
    uint64_t key = hash_mix((uintptr_t)test.data, rule);
    uint32_t known = table_get(&net->phrase_sizes, key), end = (uint32_t)test.size + 1;
    if (known != NONE) return known - 1;
    while (end && !rule_takes(net, rule, bytes_at(test.data, end - 1))) end--;
    if (!net_spent(net)) table_put(&net->phrase_sizes, key, end);
    return end - 1;
}

/* Tries it before the shortest of what follows its longest phrases in the tests that are needed. */
static struct call_fit best_fit(struct net *net, const struct table_row *row, uint32_t callee,
                                const struct test_set *needs) {
    const struct tests *tests = row->tests;
    struct table seen = {0};
    bytes_vec rests = {0};
    test_each(need, needs) {
        struct bytes whole = tests->texts.strings.items[need];
        uint32_t size = longest_phrase(net, callee, whole);
        struct bytes rest = letters_from(whole, size == NONE ? 0 : size);
        if (size != NONE && !net_has_guest(net, rest) && table_add(&seen, hash_bytes(rest)))
            vec_push(&rests, rest);
    }
    table_free(&seen);
    vec_sort(&rests, bytes_compare_by_size);
    struct call_fit best = {.callee = callee};
    rests.count = min_size(rests.count, MOST_RESTS);
    vec_each (rest, &rests) {
        if (best.fitting && !best.refused) break;
        struct call_fit fit = calls_weigh(net, row, callee, *rest);
        if (score_of(fit) > score_of(best) && !is_free_text(net, row, fit)) best = fit;
    }
    vec_free(&rests);
    return best;
}

static bool adds_anything(struct net *net, const struct table_row *row, struct call_fit fit) {
    const u32_vec *phrases = &net->rules[fit.callee].phrases;
    for (size_t i = 0; i < min_size(phrases->count, 2 * (size_t)FIRST_FEW); i++) {
        struct bytes phrase = example_at(net, phrases->items[i * STRIDE % phrases->count]);
        if (row_takes(&net->table, row, phrase, fit.rest) &&
            !row_is_bypassed(&net->table, row, phrase, fit.rest))
            return true;
    }
    return false;
}

/* Nothing would fit after one, wherever it is out of place. */
static void drop_misplaced_samples(const struct net *net, struct net_rule *rule) {
    for (size_t i = rule->samples.count; i-- > 0;) {
        if (table_get(&net->misplaced, interner_find(&net->examples, rule->samples.items[i])) ==
            NONE)
            continue;
        if (i) rule->samples.items[i] = vec_last(&rule->samples), rule->samples.count--;
        rule->phrases_at_sample = 0;
    }
}

/* The first is a short phrase that few other rules have, so that what holds after it holds after
 * most. Counterexamples add others. */
static void choose_sample(struct net *net, struct net_rule *rule) {
    struct bytes best = {0};
    size_t least = SIZE_MAX;
    drop_misplaced_samples(net, rule);
    if (rule->samples.count && rule->rules_at_sample == net->rule_count &&
        rule->phrases.count < 2 * rule->phrases_at_sample)
        return;
    vec_each (example, &rule->phrases) {
        struct bytes phrase = example_at(net, *example);
        /* Over bytes, a name would run into what follows it. */
        bool is_open =
            !net->table.alphabet->is_spaced &&
            !strchr(")]}>\"';",
                    letter_at(net->table.alphabet, phrase.data[phrase.size - 1])->text.data[0]);
        size_t cost = phrase.size + (is_open ? OPEN_END_COST : 0);
        for (uint32_t other = 0; other < net->rule_count; other++)
            cost += SHARING_COST *
                    (size_t)(net->rules[other].nest != NONE && rule_takes(net, other, phrase));
        if (cost < least) least = cost, best = phrase;
    }
    if (!rule->samples.count) vec_push(&rule->samples, best);
    rule->samples.items[0] = best;
    rule->rules_at_sample = net->rule_count;
    rule->phrases_at_sample = rule->phrases.count;
}

/* How many tests it would leave to the row's other arcs; SIZE_MAX if it leads nowhere. */
static size_t needs_left(struct net *net, const struct table_row *row, uint32_t callee) {
    struct net_rule *rule = &net->rules[callee];
    choose_sample(net, rule);
    struct table_row *after = row_after_call(&net->table, row, rule->home, &rule->samples);
    struct test_set needs = row_needs(&net->table, after);
    if (!test_set_size(&needs)) return SIZE_MAX;
    needs = row_needs(&net->table, row_beside_call(&net->table, row, rule->home, after));
    return test_set_size(&needs);
}

uint32_t calls_choose(struct net *net, uint32_t caller, struct table_row *row, bool may_narrow) {
    struct test_set needs = row_needs(&net->table, row);
    struct call_fit exact = {.callee = NONE}, close = exact;
    size_t fewest = SIZE_MAX;
    for (uint32_t callee = 0; callee < net->rule_count; callee++) {
        bool is_first = !row->path.size;
        if (net->rules[callee].nest == NONE || (is_first && begins_with_call(net, callee, caller)))
            continue;
        if (is_first && net->rules[caller].stands_alone && calls_has_most_of(net, callee, caller))
            continue;
        struct call_fit fit = best_fit(net, row, callee, &needs);
        if (!fit.fitting || !adds_anything(net, row, fit)) continue;
        if (fit.refused) {
            /* Its own automaton can begin with such phrases, or loop back to them. */
            if (score_of(fit) > score_of(close) &&
                !((is_first || !fit.rest.size) && calls_has_most_of(net, caller, callee)))
                close = fit;
            continue;
        }
        size_t left = needs_left(net, row, callee);
        if (left < fewest || (left == fewest && left != SIZE_MAX && fit.fitting > exact.fitting))
            fewest = left, exact = fit;
    }
    if (may_narrow && score_of(close) > exact.fitting && !net->wanted.homes.count)
        want_narrower(net, row, close);
    return exact.callee;
}

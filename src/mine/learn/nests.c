#include "mine/learn/nests.h"

#include "base/hash.h"
#include "mine/learn/calls.h"
#include "mine/learn/teach.h"

enum {
    LONGEST_OPENER = 9,
    LONGEST_CONTENT = 8,
    LONGEST_CLOSER = 6,
    LONGEST_SEARCHED = 48,
    LONGEST_GUEST = 4,
    DEEP = 4,
    GROWTH_BY_A_GUEST = 16 /* states */
};

/* Finding */

static void add_repeated(const struct nesting_place *nest, int openers, int closers,
                         struct buf *out) {
    while (openers--) buf_add(out, nest->opener);
    buf_add(out, nest->content);
    while (closers--) buf_add(out, nest->closer);
}

static bool takes_repeated(struct net *net, const struct nesting_place *nest, int openers,
                           int closers) {
    struct buf phrase = {0};
    add_repeated(nest, openers, closers, &phrase);
    bool fits = setting_takes(&net->table, nest->inside, buf_bytes(&phrase), NO_LETTERS);
    buf_free(&phrase);
    return fits;
}

/* Also true where the closer is optional, or a lenient parser overlooks one too many. An automaton
 * with no stack takes some surplus of either, as of two quotes. */
static bool is_nest(struct net *net, struct nesting_place *nest) {
    for (int depth = 1; depth <= DEEP; depth++)
        if (!takes_repeated(net, nest, depth, depth)) return false;
    bool takes_more_closers = takes_repeated(net, nest, 0, 1);
    for (int surplus = 1; surplus <= DEEP; surplus++) {
        nest->may_stay_open |= takes_repeated(net, nest, 2 + surplus, 2);
        takes_more_closers |= takes_repeated(net, nest, 2, 2 + surplus);
    }
    return (!nest->may_stay_open || (nest->content.size && !takes_more_closers)) && !net_spent(net);
}

static bool begins_closer(const struct net *net, uint8_t letter) {
    vec_each (nest, &net->nests)
        if (nest->closer.data[0] == letter) return true;
    return false;
}

/* Or it is a shorter closer with some of the content before it. */
static bool may_close(const struct net *net, struct bytes closer, bool ends_with_closer) {
    const struct net_alphabet *alphabet = net->table.alphabet;
    for (size_t i = 1; i < closer.size && alphabet->is_spaced; i++)
        if (begins_closer(net, closer.data[i]) &&
            !depth_change(letter_at(alphabet, closer.data[i])->text.data[0]))
            return false;
    struct bytes first = letter_at(alphabet, closer.data[0])->text;
    struct bytes last = letter_at(alphabet, closer.data[closer.size - 1])->text;
    /* As in `[ 1 , ]`, where the bracket by itself is no closer. */
    bool ends_late = closer.size > 1 && !ends_with_closer && depth_change(last.data[0]) < 0 &&
                     alphabet_is_balanced(alphabet, bytes_at(closer.data, closer.size - 1));
    return (ends_late || alphabet_is_balanced(alphabet, letters_from(closer, 1))) &&
           letter_is_syntax(alphabet, closer.data[0]) &&
           (first.size > 1 || depth_change(first.data[0]) <= 0) &&
           /* A tag's end is no start of the next. */
           (closer.size == 1 || alphabet->is_spaced || first.data[0] != '>');
}

/* `if a then` can be pumped with the second `end` of `f = function() if a then end end`, but its
 * own is the first. */
static bool is_closed_sooner(const struct net *net, const struct nesting_place *nest) {
    const struct net_alphabet *alphabet = net->table.alphabet;
    if (!alphabet->is_spaced || !letter_at(alphabet, nest->closer.data[0])->is_reserved)
        return false;
    struct byte_class opening = {0};
    class_add(&opening, nest->opener.data[0]);
    vec_each (known, &net->nests)
        if (known->closer.data[0] == nest->closer.data[0])
            class_add(&opening, known->opener.data[0]);
    int depth = 0;
    for (size_t i = 0; i < nest->content.size && depth >= 0; i++)
        depth += class_has(&opening, nest->content.data[i]) -
                 (nest->content.data[i] == nest->closer.data[0]);
    return depth < 0;
}

/* Looks for the shortest opener that the closer has, and adds the nest if it is new. */
static bool find_opener(struct net *net, uint32_t rule, struct bytes sentence,
                        struct range closer) {
    const struct net_alphabet *alphabet = net->table.alphabet;
    size_t close = closer.start, longest = alphabet->is_spaced ? LONGEST_SEARCHED : LONGEST_CONTENT;
    size_t first = net->rules[rule].home->settings.of[0].left.size;
    for (size_t length = 1; length <= LONGEST_OPENER; length++) {
        for (size_t open = close - min_size(close, longest); open <= close; open++) {
            if (open < first + length || !letter_is_syntax(alphabet, sentence.data[open - 1]) ||
                !alphabet_is_balanced(alphabet, bytes_slice(sentence, open, close)))
                continue;
            size_t start = open - length;
            struct nesting_place nest = {
                {bytes_at(sentence.data, open), letters_from(sentence, close)},
                bytes_slice(sentence, start, open),
                bytes_slice(sentence, open, close),
                slice(sentence, closer),
                .rule = rule};
            uint64_t key = hash_mix(hash_bytes(bytes_slice(sentence, start - (start > 0), open)),
                                    hash_mix(hash_bytes(nest.closer), length));
            if (table_get(&net->done, key) != NONE) return true;
            if (net_has_guest(net, nest_whole(&nest)) || is_closed_sooner(net, &nest)) continue;
            if (!table_add(&net->done, hash_mix(key, hash_bytes(nest.content))) ||
                !is_nest(net, &nest))
                continue;
            table_add(&net->done, key);
            vec_push(&net->nests, nest);
            return true;
        }
    }
    return false;
}

static struct bytes put_at_home(struct net *net, uint32_t rule, struct bytes phrase) {
    struct setting home = net->rules[rule].home->settings.of[0];
    return table_join(&net->table, table_join(&net->table, home.left, phrase), home.right);
}

static struct bytes with_semicolon(struct net *net, struct bytes phrase) {
    uint32_t semicolon = table_get(&net->table.alphabet->fixed, hash_bytes(bytes_of(";")));
    if (semicolon == NONE || !phrase.size || phrase.data[phrase.size - 1] == semicolon)
        return phrase;
    return table_join(&net->table, phrase, bytes_at(&(uint8_t){(uint8_t)semicolon}, 1));
}

/* Without its last semicolon, `if (a) b; else c` would seem to close with `; else c`. */
static struct bytes ended(struct net *net, uint32_t rule, struct bytes phrase) {
    struct bytes longer = with_semicolon(net, phrase);
    return longer.size > phrase.size && rule_takes(net, rule, longer) ? longer : phrase;
}

static bool is_bracket(const struct net *net, uint8_t letter) {
    return depth_change(letter_at(net->table.alphabet, letter)->text.data[0]);
}

void nests_find(struct net *net, uint32_t rule, struct bytes phrase) {
    if (phrase.size > LONGEST_SEARCHED) return;
    phrase = ended(net, rule, phrase);
    struct bytes sentence = put_at_home(net, rule, phrase);
    size_t first = net->rules[rule].home->settings.of[0].left.size;
    uint64_t closing = 0, bracketed = 0; /* a bit for each letter that is in a closer */
    for (size_t length = 1; length <= LONGEST_CLOSER && length <= phrase.size; length++) {
        /* From the right, or `; x = 1` would be found as `= 1 ; x`. */
        for (size_t close = phrase.size - length;
             close && close <= LONGEST_SEARCHED && !net_spent(net); close--) {
            struct range closer = {first + close, first + close + length};
            uint64_t bits = (((uint64_t)1 << length) - 1) << close;
            /* A longer closer may hold a pair of brackets, as `else { }` does. */
            if (!(closing & bits) &&
                may_close(net, slice(sentence, closer), bracketed >> (close + length - 1) & 1) &&
                !(bracketed >> close & 1) && find_opener(net, rule, sentence, closer))
                *(is_bracket(net, phrase.data[close]) ? &bracketed : &closing) |= bits;
        }
    }
}

/* Guests */

/* The setting takes the phrase. It is a guest if that holds within the nest too, and at home
 * neither with the nest nor without. */
static void try_guest(struct net *net, uint32_t index, struct setting around, struct bytes phrase) {
    struct net_rule *rule = &net->rules[index];
    const struct nesting_place *nest = &net->nests.items[rule->nest];
    struct table_of_rows *table = &net->table;
    if (rule_derives(net, index, phrase) || rule_takes(net, index, phrase) ||
        rule_takes(net, index,
                   table_join(table, table_join(table, nest->opener, phrase), nest->closer)))
        return;
    struct setting within = {table_join(table, around.left, nest->opener),
                             table_join(table, nest->closer, around.right)};
    if (!setting_takes(table, within, phrase, NO_LETTERS) ||
        !setting_takes(table, within, nest_whole(nest), NO_LETTERS) ||
        setting_takes(table, nest->inside, phrase, NO_LETTERS) || net_spent(net))
        return;
    bool is_known = false;
    vec_each (guest, &rule->guests) is_known |= guest->phrase.data[0] == phrase.data[0];
    if (!is_known) {
        struct table_row *home = row_at(table, &rule->tests, &(struct setting_list){{within}, 1});
        vec_push(&rule->guests,
                 (struct guest){phrase, within, row_after_letter(table, home, phrase.data[0])});
    }
    class_add(&net->guests, phrase.data[0]);
    teach_test(net, index, letters_from(phrase, 1), GROWTH_BY_A_GUEST);
}

void nests_find_guests(struct net *net, uint32_t rule, struct bytes phrase) {
    const struct net_alphabet *alphabet = net->table.alphabet;
    phrase = ended(net, rule, phrase);
    struct bytes sentence = put_at_home(net, rule, phrase);
    size_t first = net->rules[rule].home->settings.of[0].left.size;
    for (size_t size = 1; size <= LONGEST_GUEST && alphabet->is_spaced; size++) {
        for (size_t start = first + 1; start + size <= first + phrase.size; start++) {
            struct bytes guest = bytes_slice(sentence, start, start + size);
            struct setting around = {bytes_at(sentence.data, start),
                                     letters_from(sentence, start + size)};
            if (!letter_at(alphabet, guest.data[0])->is_reserved ||
                class_has(&net->initials, guest.data[0]) ||
                net_has_guest(net, letters_from(guest, 1)))
                continue;
            for (uint32_t host = 0; host < net->rule_count; host++) {
                if (net->rules[host].nest == NONE) continue;
                try_guest(net, host, around, guest);
                /* It may be left out before a brace, but not before the `while` of a `do`. */
                if (size == 1) try_guest(net, host, around, with_semicolon(net, guest));
            }
        }
    }
}

static void share_guests(struct net *net) {
    for (uint32_t rule = 0; rule < net->rule_count; rule++) {
        for (size_t i = 0; i < net->rules[rule].guests.count; i++) {
            struct guest guest = net->rules[rule].guests.items[i];
            for (uint32_t host = 0; host < net->rule_count; host++)
                if (host != rule && net->rules[host].nest != NONE &&
                    table_add(&net->done, hash_mix(guest.row->key, host)))
                    try_guest(net, host, guest.within, guest.phrase);
        }
    }
}

/* Rules */

/* Or a closing tag in the phrase could match the opening one around it. */
static struct bytes renamed(struct net *net, struct bytes first, struct bytes second) {
    const struct net_alphabet *alphabet = net->table.alphabet;
    struct bytes joined = table_join(&net->table, first, second);
    uint8_t *letters = arena_copy(&net->table.arena, joined.data, joined.size);
    for (size_t i = 0; i < joined.size; i++)
        if (letters[i] == alphabet->tied) letters[i]++;
    return bytes_at(letters, joined.size);
}

/* What fits one deep by luck, as `a; if (b) c;` does before `else`, seldom fits two deep. Where
 * the closer is optional, the content can also stand without the nest. */
static struct setting_list homes_inside(struct net *net, const struct nesting_place *nest) {
    struct bytes left = nest->inside.left, right = nest->inside.right;
    struct setting outside = {bytes_at(left.data, left.size - nest->opener.size),
                              letters_from(right, nest->closer.size)};
    bool fits_outside =
        nest->may_stay_open && setting_takes(&net->table, outside, nest->content, NO_LETTERS);
    return (struct setting_list){
        {{renamed(net, left, NO_LETTERS), renamed(net, NO_LETTERS, right)},
         {renamed(net, left, nest->opener), renamed(net, nest->closer, right)},
         outside},
        2U + fits_outside};
}

/* The longest stretch of each example that fits it. */
static void teach_stretches(struct net *net, uint32_t rule) {
    bytes_vec found = {0};
    vec_each (example, &net->examples.strings) {
        size_t known = found.count;
        for (size_t size = min_size(example->size, LONGEST_CONTENT); size && found.count == known;
             size--)
            for (size_t at = 0; at + size <= example->size && found.count == known; at++)
                if (rule_takes(net, rule, bytes_slice(*example, at, at + size)))
                    vec_push(&found, bytes_slice(*example, at, at + size));
    }
    vec_sort(&found, bytes_compare_by_size);
    vec_each (phrase, &found) teach(net, rule, *phrase);
    vec_free(&found);
}

/* The rule with the most phrases, of those that fit inside and have the nest itself; or NONE. */
static uint32_t find_server(struct net *net, uint32_t index) {
    struct nesting_place *nest = &net->nests.items[index];
    struct call_fit best = {.callee = NONE};
    if (!nest->row) {
        struct setting_list homes = homes_inside(net, nest);
        nest->row = row_at(&net->table, NULL, &homes);
    }
    for (uint32_t rule = 0; rule < net->rule_count; rule++) {
        if (!rule_takes(net, rule, nest_whole(nest))) continue;
        struct call_fit fit = calls_weigh(net, nest->row, rule, NO_LETTERS);
        if (!fit.refused && fit.fitting > best.fitting) best = fit;
    }
    return best.callee;
}

static bool is_derived_when_deep(struct net *net, const struct nesting_place *nest) {
    struct setting home = net->rules[nest->rule].home->settings.of[0];
    struct buf phrase = {0};
    buf_set(&phrase, letters_from(nest->inside.left, home.left.size));
    add_repeated(nest, DEEP, DEEP, &phrase);
    buf_add(&phrase, bytes_at(nest->inside.right.data, nest->inside.right.size - home.right.size));
    bool is_derived = rule_derives(net, nest->rule, buf_bytes(&phrase));
    buf_free(&phrase);
    return is_derived;
}

void nests_give_rules(struct net *net) {
    bool is_changed = false;
    for (uint32_t index = 0; index < net->nests.count; index++) {
        if (is_derived_when_deep(net, &net->nests.items[index])) continue;
        uint32_t rule = find_server(net, index);
        struct nesting_place nest = net->nests.items[index];
        if (net_spent(net)) break;
        if (rule == NONE && table_add(&net->done, nest.row->key) &&
            (rule = net_add_rule(net, &nest.row->settings, index)) != NONE) {
            if (rule_takes(net, rule, nest.content)) teach(net, rule, nest.content);
            if (rule_takes(net, rule, nest_whole(&nest))) teach(net, rule, nest_whole(&nest));
            teach_stretches(net, rule);
            is_changed = true;
        } else if (rule != NONE && net->rules[rule].nest == NONE) {
            net->rules[rule].nest = index;
            is_changed = true;
        }
    }
    share_guests(net);
    if (is_changed) teach_all_again(net);
}

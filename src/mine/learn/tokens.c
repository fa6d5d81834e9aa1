#include "mine/learn/tokens.h"

#include <ctype.h>

#include "base/hash.h"
#include "mine/learn/cross.h"
#include "mine/learn/pieces.h"
#include "mine/learn/shrink.h"
#include "mine/learn/teach.h"

enum { MOST_PLACES = 24, MOST_HOSTS = 5, PROBES = 24, LONGEST_EXAMPLE = 40 };

/* A few inputs seldom show these, and one byte at a time does not lead to them. */
static const char *const NUMBERS[] = {"10",    "0",   "1.5", "1e5",  "1.5e+10", ".5",
                                      "1.",    "-1",  "017", "0x1F", "0b1",     "0o7",
                                      "1_000", "1LL", "1ul", "-1.5", "1.2.3",   "1q"};
static const char *const NAMES[] = {"qq", "q7", "z0", "Q", "_q", "q_q", "q-q", "q.q", "q@"};
static const char *const CONTENTS[] = {"",        "q",           "q q",   "\\n",
                                       "\\\\",    "\\123",       "\\x41", "\\u0041",
                                       "\\u{41}", "\\U00000041", "\\\n",  "[/]"};

void token_kinds_init(struct token_kinds *kinds, struct subject *subject, bool printable) {
    *kinds = (struct token_kinds){0};
    alphabet_of_bytes(&kinds->bytes, subject, printable);
    for (size_t i = 0; i < MOST_LETTERS; i++) kinds->leaders[i] = (uint8_t)i;
}

static void free_kind(struct token_kind *kind) {
    if (!kind) return;
    net_free(&kind->net);
    vec_free(&kind->hosts);
    interner_free(&kind->members);
    buf_free(&kind->trial);
    free(kind);
}

void token_kinds_free(struct token_kinds *kinds) {
    for (size_t i = 0; i < MOST_LETTERS; i++) {
        free_kind(kinds->of_letter[i]);
        free_kind(kinds->of_comment[i]);
    }
    alphabet_free(&kinds->bytes);
}

/* Membership */

static uint8_t initial_sort(const struct letter *letter) {
    uint8_t first = letter->text.data[0];
    if (is_digit(letter->text.data[letter->text.size > 1]) && strchr("+-.", first)) return '7';
    return is_digit(first) ? '7' : is_word_byte(first) ? PLAIN : first;
}

static bool has_right_form(const struct letter *letter, struct bytes text) {
    if (!text.size || !bytes_starts_with(text, letter->quoting.open)) return false;
    if (letter->quoting.open.size)
        return !ends_line(letter) ||
               (!memchr(text.data, '\n', text.size) && !memchr(text.data, '\r', text.size - 1));
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] <= ' ') return false;
    uint8_t first = text.data[0], sort = initial_sort(letter);
    if (sort == '7') return is_digit(first) || strchr("+-.", first);
    /* Which escapes a name may have is a matter of Unicode's tables. */
    return sort == PLAIN
               ? !is_digit(first) && !is_quote(first) && !memchr(text.data, '\\', text.size)
               : first == sort;
}

/* As `1+1` is, since `1 +1` does as well. */
static bool is_several(struct token_kind *kind, struct bytes text) {
    const struct letter *letter = &kind->letter;
    size_t close = letter->quoting.close.size;
    bool is_closed = !close;
    for (size_t at = 1; at < text.size && kind->outer->is_spaced && !ends_line(letter); at++) {
        is_closed =
            is_closed || (at >= letter->quoting.open.size + close &&
                          bytes_equal(bytes_slice(text, at - close, at), letter->quoting.close) &&
                          host_accepts(kind->outer, kind->hosts.items[0], bytes_at(text.data, at)));
        if (!is_closed || splits_word(text, at)) continue;
        buf_set(&kind->trial, text);
        buf_replace(&kind->trial, at, at, bytes_of(" "));
        if (hosts_accept(kind->outer, &kind->hosts, buf_bytes(&kind->trial))) return true;
    }
    return false;
}

static bool is_member(struct token_kind *kind, struct bytes text) {
    return interner_find(&kind->members, text) != NONE ||
           (has_right_form(&kind->letter, text) && hosts_accept(kind->outer, &kind->hosts, text) &&
            !is_several(kind, text));
}

static void judge(void *context, const bytes_vec *texts, enum answer *answers) {
    struct token_kind *kind = context;
    struct interner asked = {0};
    vec_each (text, texts) {
        if (texts->count == 1 || !has_right_form(&kind->letter, *text)) continue;
        host_fill(kind->hosts.items[0], *text, &kind->trial);
        intern(&asked, buf_bytes(&kind->trial));
    }
    subject_ask(kind->outer->subject, asked.strings.items, asked.strings.count, answers);
    interner_free(&asked);
    vec_each (text, texts) *answers++ = is_member(kind, *text) ? ANSWER_YES : ANSWER_NO;
}

/* Examples */

static void add_quoted(struct interner *texts, struct quoting quoting, struct bytes first,
                       struct bytes second) {
    struct buf text = {0};
    buf_add(&text, quoting.open);
    buf_add(&text, first);
    buf_add(&text, second);
    buf_add(&text, quoting.close);
    intern(texts, buf_bytes(&text));
    buf_free(&text);
}

static void add_conventional(const struct letter *letter, struct interner *texts) {
    struct quoting quoting = letter->quoting;
    if (quoting.open.size) {
        for (size_t i = 0; i < COUNT_OF(CONTENTS); i++)
            add_quoted(texts, quoting, bytes_of(CONTENTS[i]), NO_LETTERS);
        add_quoted(texts, quoting, bytes_of("\\"), quoting.close);
        add_quoted(texts, quoting, quoting.close, quoting.close);
        add_quoted(texts, quoting, bytes_at(quoting.close.data, quoting.close.size > 0),
                   bytes_of("q"));
    } else if (initial_sort(letter) == '7') {
        for (size_t i = 0; i < COUNT_OF(NUMBERS); i++) intern(texts, bytes_of(NUMBERS[i]));
    } else {
        for (size_t i = 0; i < COUNT_OF(NAMES); i++) intern(texts, bytes_of(NAMES[i]));
    }
}

/* Keywords count as names, or the automaton would spell out each of them. */
static void add_members(struct token_kind *kind) {
    struct buf text = {0};
    for (size_t turn = 0; turn <= kind->letter.variants.size; turn++, text.size = 0) {
        letter_spell(&kind->letter, turn, &text);
        intern(&kind->members, buf_bytes(&text));
    }
    vec_each (letter, &kind->outer->letters) {
        if (letter->is_open || kind->letter.shape % 256 != PLAIN ||
            !is_letter(letter->text.data[0]))
            continue;
        for (size_t cases = 0; cases < (letter->any_case && letter->text.size < 5 ? 16U : 1U);
             cases++) {
            buf_set(&text, letter->text);
            for (size_t i = 0; i < text.size; i++)
                if (cases >> i & 1 && isalpha(text.data[i])) text.data[i] ^= 0x20;
            struct bytes word = arena_bytes(&kind->net.table.arena, buf_bytes(&text));
            text.data[text.size - 1] = islower(text.data[text.size - 1]) ? PLAIN : 'Q';
            if (is_member(kind, buf_bytes(&text))) intern(&kind->members, word);
        }
    }
    buf_free(&text);
}

/* Hosts */

static struct bytes host_at(struct net *net, const struct net_state *from, uint8_t letter,
                            struct bytes ending) {
    struct setting setting = from->row->settings.of[0];
    struct buf sentence = {0}, host = {0};
    buf_set(&sentence, setting.left);
    buf_add_byte(&sentence, letter);
    buf_add(&sentence, ending);
    buf_add(&sentence, setting.right);
    if (alphabet_accepts(net->table.alphabet, buf_bytes(&sentence)))
        alphabet_spell_host(net->table.alphabet, buf_bytes(&sentence), setting.left.size, &host);
    struct bytes copy = arena_bytes(&net->table.arena, buf_bytes(&host));
    buf_free(&sentence);
    buf_free(&host);
    return copy;
}

/* Whether it refuses some text that the hosts so far take. */
static bool is_stricter(struct token_kind *kind, struct bytes host, const struct interner *texts) {
    for (size_t i = 0; i < min_size(texts->strings.count, PROBES) && kind->hosts.count; i++) {
        struct bytes text = texts->strings.items[i];
        if (is_member(kind, text) && interner_find(&kind->members, text) == NONE &&
            !host_accepts(kind->outer, host, text))
            return !subject_spent(kind->outer->subject);
    }
    return !kind->hosts.count;
}

static void choose_hosts(struct token_kind *kind, struct net *net, uint8_t letter,
                         const struct interner *texts) {
    struct table seen = {0};
    for (const struct net_rule *rule = net->rules; rule < net->rules + net->rule_count; rule++) {
        vec_each (state, &rule->states) {
            vec_each (arc, &state->arcs) {
                if (!class_has(&arc->letters, letter) || seen.count >= MOST_PLACES ||
                    kind->hosts.count == MOST_HOSTS ||
                    !table_add(&seen,
                               hash_bytes(bytes_at(&arc->letters, sizeof arc->letters)) + arc->to))
                    continue;
                struct bytes host = host_at(net, state, letter, rule->states.items[arc->to].ending);
                if (host.size && is_stricter(kind, host, texts)) vec_push(&kind->hosts, host);
            }
        }
    }
    table_free(&seen);
}

/* Learning */

static bool is_lacked(void *context, struct bytes sentence) {
    return !rule_derives(context, 0, sentence) && rule_takes(context, 0, sentence);
}

static void take_lack(void *context, uint32_t rule, struct bytes sentence) {
    struct net *net = context;
    struct buf least = {0};
    for (bool goes_on = true; goes_on && is_lacked(net, sentence);) {
        buf_set(&least, sentence);
        shrink_sentence(net->table.alphabet, &least, is_lacked, net);
        goes_on = teach(net, rule, buf_bytes(&least));
    }
    buf_free(&least);
}

static void teach_texts(struct token_kind *kind, const struct interner *texts) {
    struct net *net = &kind->net;
    size_t mended = net->mended;
    bytes_vec sorted = {0};
    struct buf sentence = {0};
    vec_push(&sorted, kind->letter.text);
    vec_each (text, &texts->strings)
        if (text->size <= LONGEST_EXAMPLE) vec_push(&sorted, *text);
    qsort(sorted.items + 1, sorted.count - 1, sizeof *sorted.items, bytes_compare_by_size);
    vec_each (text, &sorted) {
        sentence.size = 0;
        alphabet_read_bytes(*text, &sentence);
        take_lack(net, 0, buf_bytes(&sentence));
    }
    if (net->mended > mended) cross_until_settled(net, take_lack, net);
    vec_free(&sorted);
    buf_free(&sentence);
}

static struct token_kind *new_kind(struct token_kinds *kinds, struct net *net,
                                   const struct letter *letter, uint64_t seed) {
    struct token_kind *kind = mem_new(1, sizeof *kind);
    kind->outer = net->table.alphabet;
    kind->letter = *letter;
    net_init(&kind->net, &kinds->bytes, seed);
    kind->net.table.judge = judge;
    kind->net.table.context = kind;
    intern(&kind->members, letter->text);
    vec_each (host, &letter->hosts) vec_push(&kind->hosts, *host);
    return kind;
}

static void learn_letter(struct token_kinds *kinds, struct net *net, uint8_t index, uint64_t seed) {
    const struct letter *letter = letter_at(net->table.alphabet, index);
    struct interner texts = {0};
    add_conventional(letter, &texts);
    for (size_t other = 0; other < net->table.alphabet->letters.count; other++) {
        vec_each (example, &letter_at(net->table.alphabet, other)->examples.strings)
            if (kinds->leaders[other] == index) intern(&texts, *example);
    }
    struct token_kind *kind = kinds->of_letter[index];
    if (!kind) {
        kind = kinds->of_letter[index] = new_kind(kinds, net, letter, seed);
        if (kind->hosts.count) add_members(kind);
        choose_hosts(kind, net, index, &texts);
    }
    if (kind->hosts.count) teach_texts(kind, &texts);
    interner_free(&texts);
}

static void learn_comment(struct token_kinds *kinds, struct net *net, size_t index, uint64_t seed) {
    struct letter *comment = &net->table.alphabet->comments.items[index];
    if (!kinds->of_comment[index]) kinds->of_comment[index] = new_kind(kinds, net, comment, seed);
    add_conventional(comment, &comment->examples);
    teach_texts(kinds->of_comment[index], &comment->examples);
}

/* Replaces `open` with the open letters that are on some arc, but for those that go with another.
 */
static void find_leaders(struct token_kinds *kinds, const struct net *net, u32_vec *open) {
    uint64_t habits[MOST_LETTERS] = {0};
    for (uint32_t rule = 0; rule < net->rule_count; rule++) {
        vec_each (state, &net->rules[rule].states) {
            vec_each (arc, &state->arcs)
                class_each(letter, &arc->letters) habits[letter] +=
                    hash_mix(state->row->key, arc->to);
        }
    }
    if (!net->table.alphabet->is_spaced) habits[net->table.alphabet->name] = 0;
    for (uint32_t letter = 0; letter < net->table.alphabet->letters.count; letter++) {
        const struct letter *own = letter_at(net->table.alphabet, letter);
        if (!own->is_open || !habits[letter]) continue;
        kinds->leaders[letter] = (uint8_t)letter;
        vec_each (other, open) {
            const struct letter *leader = letter_at(net->table.alphabet, *other);
            if (habits[*other] == habits[letter] && initial_sort(leader) == initial_sort(own) &&
                bytes_equal(leader->quoting.open, own->quoting.open))
                kinds->leaders[letter] = (uint8_t)*other;
        }
        if (kinds->leaders[letter] == letter) vec_push(open, letter);
    }
}

void token_kinds_learn(struct token_kinds *kinds, struct net *net, uint64_t seed) {
    struct subject *subject = net->table.alphabet->subject;
    u32_vec open = {0};
    find_leaders(kinds, net, &open);
    size_t count = open.count + net->table.alphabet->comments.count;
    for (size_t i = 0; i < count; i++) {
        /* None may take more than twice its share. */
        struct budget whole = subject_narrow(subject, 2 / (double)max_size(count - i, 2));
        if (i < open.count)
            learn_letter(kinds, net, (uint8_t)open.items[i], seed);
        else
            learn_comment(kinds, net, i - open.count, seed);
        subject_set_budget(subject, whole);
    }
    vec_free(&open);
}

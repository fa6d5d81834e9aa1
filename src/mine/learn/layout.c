#include "mine/learn/layout.h"

#include "base/hash.h"
#include "mine/learn/pieces.h"
#include "mine/learn/reading.h"

enum {
    MOST_VOTERS = 80,
    MOST_GAPS = 24,
    EXCEPTIONS = 8, /* one gap in this many may refuse what is layout */
    MOST_NAME_HOSTS = 4,
    NAME_SEEKERS = 200
};

static const char *const BLOCK_COMMENTS[][2] = {{"--[[", "]]"}, {"<!--", "-->"}, {"/*", "*/"},
                                                {"(*", "*)"},   {"{-", "-}"},    {"#|", "|#"},
                                                {"{", "}"}};

/* Hosts whose holes are between tokens. */
struct gaps {
    bytes_vec inner, at_line_ends, at_ends;
    struct table seen; /* the sorts of piece on either side */
    size_t held;
};

static uint8_t sort_of(const struct piece *piece) {
    return is_word_byte(piece->text.data[0]) ? PLAIN : piece->text.data[0];
}

static struct bytes host_after(struct net_alphabet *alphabet, struct bytes text,
                               struct bytes part) {
    return host_around(&alphabet->arena, text, bytes_at(part.data + part.size, 0));
}

/* Puts something on either side of the hole. */
static struct bytes fill_hole(struct net_alphabet *alphabet, struct bytes host, const char *before,
                              const char *after) {
    size_t hole = (size_t)((const uint8_t *)memchr(host.data, HOLE, host.size) - host.data);
    buf_set(&alphabet->text, host);
    buf_replace(&alphabet->text, hole + 1, hole + 1, bytes_of(after));
    buf_replace(&alphabet->text, hole, hole, bytes_of(before));
    return arena_bytes(&alphabet->arena, buf_bytes(&alphabet->text));
}

/* Tries a space between each two sorts of piece that have not met before. */
static void try_gaps(struct net_alphabet *alphabet, struct bytes text, const piece_vec *pieces,
                     struct gaps *gaps) {
    for (size_t i = 1; i < pieces->count; i++) {
        const struct piece *next = &pieces->items[i], *last = next - 1;
        if (ends_line(&(struct letter){.quoting = last->quoting}) ||
            (next->is_joined && is_operator_byte(sort_of(last)) &&
             is_operator_byte(sort_of(next))) ||
            !table_add(&gaps->seen, hash_mix(sort_of(last), sort_of(next))))
            continue;
        struct bytes host = host_after(alphabet, text, last->text);
        if (!host_accepts(alphabet, host, bytes_of(" ")) ||
            host_accepts(alphabet, host, bytes_of(" " NONSENSE " ")))
            continue;
        gaps->held++;
        if (sort_of(next) == '\n') vec_push(&gaps->at_line_ends, host);
        if (gaps->inner.count < MOST_GAPS) vec_push(&gaps->inner, host);
    }
    if (pieces->count > 1 && !vec_last(pieces).quoting.open.size && gaps->at_ends.count < MOST_GAPS)
        vec_push(&gaps->at_ends, host_after(alphabet, text, text));
}

/* Of the sorts of gap, nine in ten take a space in a programming language, and one in three in XML.
 */
static bool find_gaps(struct net_alphabet *alphabet, const bytes_vec *inputs, struct gaps *gaps) {
    piece_vec pieces = {0};
    int indented = 0;
    for (size_t i = 0; i < inputs->count; i += inputs->count / MOST_VOTERS + 1) {
        struct bytes text = inputs->items[i];
        pieces_cut(alphabet, text, true, &pieces);
        try_gaps(alphabet, text, &pieces, gaps);
        struct bytes front = host_after(alphabet, text, bytes_at(text.data, 0));
        indented += host_accepts(alphabet, front, bytes_of(" ")) ? 1 : -1;
    }
    vec_free(&pieces);
    return 3 * gaps->held > 2 * gaps->seen.count && indented > 0;
}

static bool fits_gaps(struct net_alphabet *alphabet, const bytes_vec *hosts, struct bytes text) {
    size_t refused = 0;
    vec_each (host, hosts) {
        refused += !host_accepts(alphabet, *host, text);
        if (refused * EXCEPTIONS > hosts->count) return false;
    }
    return hosts->count;
}

static void try_comment(struct net_alphabet *alphabet, const struct gaps *gaps, const char *open,
                        const char *close) {
    bool adds_newline = !*close && class_has(&alphabet->blanks, '\n');
    const bytes_vec *hosts = *close || adds_newline     ? &gaps->inner
                             : gaps->at_line_ends.count ? &gaps->at_line_ends
                                                        : &gaps->at_ends;
    const char *after = adds_newline ? "\n" : "";
    const char *trial = arena_format(&alphabet->arena, " %s " NONSENSE "%s%s%s", open,
                                     *close ? "\n" NONSENSE " " : "", close, after);
    if (!fits_gaps(alphabet, hosts, bytes_of(trial))) return;
    struct letter comment = {
        bytes_of(arena_format(&alphabet->arena, "%s q%s", open, close)), true,
        .quoting = {bytes_of(arena_string(&alphabet->arena, open)), bytes_of(close)}};
    vec_each (host, hosts) {
        if (comment.hosts.count == 2 || !host_accepts(alphabet, *host, bytes_of(trial))) continue;
        vec_push(&comment.hosts, fill_hole(alphabet, *host, " ", after));
    }
    alphabet->ends_with_comment |=
        !*close && fits_gaps(alphabet, &gaps->at_ends,
                             bytes_of(arena_format(&alphabet->arena, " %s q", open)));
    vec_push(&alphabet->comments, comment);
}

static void find_layout(struct net_alphabet *alphabet, const struct gaps *gaps, bool printable) {
    alphabet->blanks = (struct byte_class){0};
    for (uint8_t byte = 0; byte <= (uint8_t)' '; byte++)
        if ((!printable || is_space(byte)) && fits_gaps(alphabet, &gaps->inner, bytes_at(&byte, 1)))
            class_add(&alphabet->blanks, byte);
    class_add(&alphabet->blanks, ' ');
    alphabet->ends_with_gap = fits_gaps(alphabet, &gaps->at_ends, bytes_of(" "));
    for (size_t i = 0; i < COUNT_OF(BLOCK_COMMENTS); i++)
        try_comment(alphabet, gaps, BLOCK_COMMENTS[i][0], BLOCK_COMMENTS[i][1]);
    for (char mark = '!'; mark <= (char)'~'; mark++) {
        size_t known = alphabet->comments.count;
        if (!is_punctuation((uint8_t)mark)) continue;
        try_comment(alphabet, gaps, (char[]){mark, 0}, "");
        if (alphabet->comments.count == known)
            try_comment(alphabet, gaps, (char[]){mark, mark, 0}, "");
    }
}

/* The best take no number, and so probably no `true` either. */
static void find_name_hosts(struct net_alphabet *alphabet, const bytes_vec *inputs,
                            bytes_vec *strict, bytes_vec *lax) {
    struct table seen = {0};
    piece_vec pieces = {0};
    for (size_t i = 0; i < inputs->count && strict->count < MOST_NAME_HOSTS;
         i += inputs->count / NAME_SEEKERS + 1) {
        pieces_cut(alphabet, inputs->items[i], true, &pieces);
        vec_each (piece, &pieces) {
            bool is_first = piece == pieces.items, is_last = piece == &vec_last(&pieces);
            uint64_t setting = hash_mix(is_first ? 0 : hash_bytes(piece[-1].text),
                                        is_last ? 0 : sort_of(piece + 1));
            if (!is_letter(piece->text.data[0]) || strict->count == MOST_NAME_HOSTS ||
                !table_add(&seen, setting))
                continue;
            struct bytes host = host_around(&alphabet->arena, inputs->items[i], piece->text);
            host = fill_hole(alphabet, host, " ", " ");
            if (!host_accepts(alphabet, host, bytes_of("q")) ||
                !host_accepts(alphabet, host, bytes_of("z")) ||
                host_accepts(alphabet, host, bytes_of(NONSENSE)))
                continue;
            bytes_vec *hosts = host_accepts(alphabet, host, bytes_of(" 7 ")) ? lax : strict;
            if (hosts->count < MOST_NAME_HOSTS) vec_push(hosts, host);
        }
    }
    vec_free(&pieces);
    table_free(&seen);
}

static void find_names(struct net_alphabet *alphabet, const bytes_vec *inputs) {
    bytes_vec strict = {0}, lax = {0};
    find_name_hosts(alphabet, inputs, &strict, &lax);
    const bytes_vec *hosts = strict.count ? &strict : &lax;
    if (hosts->count)
        reading_add_kind(alphabet, &(struct piece){.text = bytes_of("q")}, hosts->items,
                         hosts->count);
    vec_free(&strict);
    vec_free(&lax);
}

bool layout_find(struct net_alphabet *alphabet, struct subject *subject, const bytes_vec *inputs,
                 bool printable) {
    *alphabet = (struct net_alphabet){subject, .tied = NONE, .is_spaced = true, .name = NONE,
                                      .newline = NONE};
    struct gaps gaps = {0};
    for (const char *blank = " \t\r\f\v"; *blank; blank++)
        class_add(&alphabet->blanks, (uint8_t)*blank);
    bool is_spaced = find_gaps(alphabet, inputs, &gaps);
    if (is_spaced) {
        find_layout(alphabet, &gaps, printable);
        find_names(alphabet, inputs);
        /* The inputs may have no list of more than one item. */
        reading_add_mark(alphabet, bytes_of(","));
    } else {
        alphabet_free(alphabet);
    }
    vec_free(&gaps.inner);
    vec_free(&gaps.at_line_ends);
    vec_free(&gaps.at_ends);
    table_free(&gaps.seen);
    return is_spaced;
}

bool letters_may_fuse(const struct letter *first, const struct letter *second) {
    uint8_t last = first->text.data[first->text.size - 1], next = second->text.data[0];
    bool ends_word = is_word_byte(last) || (first->is_open && !is_quote(last));
    return second->is_apart || (ends_word && is_word_byte(next)) ||
           (is_digit(first->text.data[0]) && next == '.') || (last == '.' && is_digit(next)) ||
           (is_operator_byte(last) && is_operator_byte(next)) || (is_quote(last) && last == next);
}

static void try_neighbours(struct net_alphabet *alphabet, struct bytes sentence, size_t at) {
    struct letter *next = letter_at(alphabet, sentence.data[at]);
    struct buf host = {0}, token = {0};
    alphabet_spell_host(alphabet, sentence, at, &host);
    size_t hole = (size_t)((uint8_t *)memchr(host.data, HOLE, host.size) - host.data);
    buf_replace(&host, hole - (hole > 0), hole, bytes_of(""));
    buf_add_byte(&token, ' ');
    buf_add(&token, next->text);
    if (host_accepts(alphabet, buf_bytes(&host), buf_bytes(&token))) {
        token.data[0] = '\n';
        if (class_has(&alphabet->blanks, '\n') && !alphabet->newline_is_risky)
            alphabet->newline_is_risky =
                !host_accepts(alphabet, buf_bytes(&host), buf_bytes(&token));
        if (!letters_may_fuse(letter_at(alphabet, sentence.data[at - 1]), next))
            next->is_apart = !host_accepts(alphabet, buf_bytes(&host), next->text);
    }
    buf_free(&host);
    buf_free(&token);
}

void layout_find_exceptions(struct net_alphabet *alphabet, const bytes_vec *sentences) {
    struct table seen = {0};
    vec_each (sentence, sentences) {
        for (size_t at = 1; at < sentence->size && !subject_spent(alphabet->subject); at++)
            if (sentence->data[at] != alphabet->tied &&
                table_add(&seen, hash_bytes(bytes_at(sentence->data + at - 1, 2))))
                try_neighbours(alphabet, *sentence, at);
    }
    table_free(&seen);
}

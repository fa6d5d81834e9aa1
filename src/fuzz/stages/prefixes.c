/* Grows valid inputs from the left, which finds each construct of a language. A prefix is a text
 * that reached a new edge or a new landmark, or the start of a valid input. It is run with each
 * token after it, and with the endings of valid inputs until one finishes it. Half of the work goes
 * to the same with traces, which are slow, but show progress that edges do not. */
#include <math.h>

#include "base/hash.h"
#include "fuzz/constructs.h"
#include "fuzz/landmarks.h"
#include "fuzz/worker.h"
#include "mine/words.h"
#include "runtime/trace/events.h"

enum {
    LONGEST_PREFIX = 64,
    LONGEST_PIECE = 32,
    ENDING_TOKENS = 12,
    PHRASE_TOKENS = 5,
    FEW_WORDS = 80, /* in the program: then all are tried */
    FIRST_TOKENS = 8,
    ENDINGS_AFTER_CLOSERS = 6,
    TRACED_PHRASES = 60,
    TRACED_AT_ONCE = 16,
    TRACE_COST = 5 /* in plain runs */
};

/* An endless loop is soon written, and its trace is of no use. */
static const double LEAST_TIMEOUT = 0.25, USUAL_RUNS_ALLOWED = 500;

/* In place of the number of a text's prefix. */
#define WISHED NONE

enum piece_sort { TOKENS, PHRASES, ENDINGS, PIECE_SORTS };

static const size_t MOST_PIECES[PIECE_SORTS] = {200, 400, 256};

struct prefix_progress {
    size_t run[PIECE_SORTS], traced[PIECE_SORTS], closings;
    /* If its first tokens all give one trace, the parser never comes to them. */
    uint64_t trace_hash, same_traces;
    bool was_urgent, is_urgent; /* it has a keyword that no valid input has */
    bool is_finished;           /* a valid input begins with it */
    bool is_doubtful; /* it is another stage's text, or news only to a lexer: it may be past saving
                       */
    bool is_of_valid; /* it was cut from a valid input, so only unused tokens are worth trying */
};

/* A text that reached landmarks which none had before. */
struct advance {
    struct bytes text;
    landmark_vec fresh;
};

typedef VEC(struct advance) advance_vec;

struct prefixes {
    struct interner texts, pieces[PIECE_SORTS];
    VEC(struct prefix_progress) progress; /* for each of the texts */
    struct landmarks landmarks;
    struct landmarks
        of_words; /* of the texts that are one word, so that each is spelt out in turn */
    struct wishes wishes;
    struct interner words; /* of the twin, in which optimisation has made no numbers of them */
    bool has_tables, is_exhausted;
    struct table valid_slots;
    struct table used;               /* the tokens of valid inputs */
    uint32_t sources[LARGEST_BATCH]; /* the prefix of each text of the batch */
    size_t wishes_seen, wished_words_seen, parents_seen, keywords_seen;
    size_t traced_phrases;      /* after each prefix; it grows whenever nothing else is left */
    uint64_t turns[2], work[2]; /* without traces, and with */
};

static void release(void *state) {
    struct prefixes *prefixes = state;
    interner_free(&prefixes->texts);
    for (size_t sort = 0; sort < PIECE_SORTS; sort++) interner_free(&prefixes->pieces[sort]);
    vec_free(&prefixes->progress);
    landmarks_free(&prefixes->landmarks);
    landmarks_free(&prefixes->of_words);
    interner_free(&prefixes->words);
    wishes_free(&prefixes->wishes);
    table_free(&prefixes->used);
    table_free(&prefixes->valid_slots);
}

/* Pieces and prefixes */

static void add_piece(struct prefixes *prefixes, enum piece_sort sort, struct bytes piece) {
    struct interner *pieces = &prefixes->pieces[sort];
    if (piece.size && piece.size <= LONGEST_PIECE && pieces->strings.count < MOST_PIECES[sort])
        intern(pieces, piece);
}

static bool is_unused(const struct prefixes *prefixes, struct bytes token) {
    return table_get(&prefixes->used, hash_bytes(token)) == NONE &&
           (looks_like_keyword(token, LONGEST_PIECE) || is_punctuation(token.data[0])) &&
           !is_quote(token.data[0]);
}

static bool has_unused_keyword(const struct prefixes *prefixes, struct bytes text) {
    for (struct range at = next_token(text, 0); at.start < at.end; at = next_token(text, at.end))
        if (at.end - at.start > 1 && is_unused(prefixes, slice(text, at)) &&
            interner_find(&prefixes->pieces[TOKENS], slice(text, at)) != NONE)
            return true;
    return false;
}

static void add_prefix(struct prefixes *prefixes, struct bytes text, struct prefix_progress start) {
    if (text.size > LONGEST_PREFIX) return;
    uint32_t index = intern(&prefixes->texts, text);
    start.was_urgent = start.is_urgent = !text.size || has_unused_keyword(prefixes, text);
    if (index == prefixes->progress.count) vec_push(&prefixes->progress, start);
    struct prefix_progress *known = &prefixes->progress.items[index];
    known->is_finished |= start.is_finished;
    known->is_of_valid = known->is_doubtful ? start.is_of_valid : known->is_of_valid;
    known->is_doubtful &= start.is_doubtful;
}

static void update_urgency(struct prefixes *prefixes) {
    for (size_t i = 1; i < prefixes->progress.count; i++) {
        bool *is_urgent = &prefixes->progress.items[i].is_urgent;
        *is_urgent = *is_urgent && has_unused_keyword(prefixes, prefixes->texts.strings.items[i]);
    }
}

/* The innermost first. */
static void list_closers(struct bytes text, struct buf *closers) {
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i], closer = byte == '(' ? ')' : byte + 2;
        if (depth_change(byte) > 0) buf_replace(closers, 0, 0, bytes_at(&closer, 1));
        if (depth_change(byte) < 0 && closers->size) buf_replace(closers, 0, 1, bytes_of(""));
    }
}

/* Closing a bracket seldom reaches anything new. */
static void add_closed(struct prefixes *prefixes, struct bytes text, struct prefix_progress start) {
    struct buf closers = {0}, closed = {0};
    list_closers(text, &closers);
    buf_set(&closed, text);
    for (size_t i = 0; i < closers.size; i++) {
        buf_add_byte(&closed, closers.data[i]);
        add_prefix(prefixes, buf_bytes(&closed), start);
    }
    buf_free(&closers);
    buf_free(&closed);
}

/* It may end in an operator of two marks, or in the start of a keyword that is compared bytewise.
 */
static void add_last_token(struct prefixes *prefixes, struct bytes text) {
    struct bytes last = bytes_slice(text, text.size - min_size(text.size, 2), text.size);
    struct buf longer = {0};
    if (last.size == 2 && strchr("=>:", last.data[1]) && strchr("=<>!:-", last.data[0]))
        add_piece(prefixes, TOKENS, last);
    buf_set(&longer, text);
    buf_add_byte(&longer, 'q');
    if (text.size && is_letter(text.data[text.size - 1]))
        intern(&prefixes->wishes.texts, buf_bytes(&longer));
    buf_free(&longer);
}

/* The word may be a keyword, or the start of one that a lexer's table spells out. */
static void spell_on(struct prefixes *prefixes, struct bytes word, enum landmark_news news) {
    struct buf longer = {0};
    prefixes->has_tables |= news == NEW_IN_A_TABLE;
    if (news == NEW_IN_CODE && looks_like_keyword(word, LONGEST_PIECE / 2) &&
        word.data[word.size - 1] != 'q')
        add_piece(prefixes, TOKENS, word);
    for (uint8_t letter = 'a'; letter <= (uint8_t)'z' && news && prefixes->has_tables; letter++) {
        buf_set(&longer, word);
        buf_add_byte(&longer, word.data[0] > 'Z' ? letter : letter ^ 0x20);
        intern(&prefixes->wishes.texts, buf_bytes(&longer));
    }
    buf_free(&longer);
}

static void take_first_words(struct prefixes *prefixes) {
    add_prefix(prefixes, bytes_of(""), (struct prefix_progress){0});
    for (const char *first = "q7 \n"; *first; first++)
        add_piece(prefixes, TOKENS, bytes_at(first, 1));
    for (uint8_t byte = '!'; byte <= (uint8_t)'~'; byte++) {
        if (is_letter(byte)) intern(&prefixes->wishes.texts, bytes_at(&byte, 1));
        for (size_t size = 1; size <= 1U + is_quote(byte) && is_punctuation(byte); size++)
            add_piece(prefixes, TOKENS, bytes_at((uint8_t[]){byte, byte}, size));
    }
    for (const char *pair = "()[]{}"; *pair; pair += 2)
        add_piece(prefixes, TOKENS, bytes_at(pair, 2));
    intern(&prefixes->wishes.texts, bytes_of("qq"));
}

static void take_words(struct worker *worker, struct prefixes *prefixes) {
    if (!prefixes->texts.strings.count) {
        size_t keywords = 0;
        take_first_words(prefixes);
        prefixes->traced_phrases = TRACED_PHRASES;
        words_of_target(worker->twin ? worker->twin : worker->executor, &prefixes->words);
        vec_each (word, &prefixes->words.strings)
            keywords += looks_like_keyword(*word, LONGEST_PIECE);
        vec_each (word, &prefixes->words.strings)
            if (looks_like_operator(*word)
                    ? !is_quote(word->data[0])
                    : keywords <= FEW_WORDS && looks_like_keyword(*word, LONGEST_PIECE))
                add_piece(prefixes, TOKENS, *word);
    }
    while (prefixes->keywords_seen < worker->keywords.strings.count)
        add_piece(prefixes, TOKENS, worker->keywords.strings.items[prefixes->keywords_seen++]);
    while (prefixes->wished_words_seen < prefixes->wishes.words.strings.count)
        add_piece(prefixes, TOKENS,
                  prefixes->wishes.words.strings.items[prefixes->wished_words_seen++]);
}

/* Names, numbers and strings are endless, and all alike. */
static struct bytes plain_token(const struct prefixes *prefixes, struct bytes token) {
    if (is_digit(token.data[0])) return bytes_of("7");
    if (is_quote(token.data[0]) && token.size > 1)
        return bytes_of(token.data[0] == '"' ? "\"\"" : "''");
    bool is_name =
        is_letter(token.data[0]) && interner_find(&prefixes->pieces[TOKENS], token) == NONE;
    return is_name ? bytes_of("q") : token;
}

static bool may_be_phrase(struct bytes text) {
    int depth = 0;
    for (size_t i = 0; i < text.size && depth >= 0; i++) depth += depth_change(text.data[i]);
    uint8_t first = text.data[0], last = text.data[text.size - 1];
    return !depth && (is_word_byte(first) || is_quote(first) || depth_change(first)) &&
           (is_word_byte(last) || is_quote(last) || depth_change(last) || strchr(";\n", last));
}

static void take_valid(struct prefixes *prefixes, struct bytes text) {
    struct range tokens[LONGEST_PREFIX];
    size_t count = 0;
    for (struct range at = next_token(text, 0); at.start < at.end; at = next_token(text, at.end))
        tokens[count++] = at;
    struct buf piece = {0};
    size_t used = prefixes->used.count;
    for (size_t first = count; first-- > count - min_size(count, ENDING_TOKENS);) {
        table_add(&prefixes->used, hash_bytes(slice(text, tokens[first])));
        add_prefix(prefixes, bytes_at(text.data, tokens[first].end),
                   (struct prefix_progress){.is_finished = true, .is_of_valid = true});
        piece.size = 0;
        for (size_t i = first; i < count; i++) {
            joiner_add(&(struct joiner){.out = &piece},
                       plain_token(prefixes, slice(text, tokens[i])));
            if (i > first && i < first + PHRASE_TOKENS && may_be_phrase(buf_bytes(&piece)))
                add_piece(prefixes, PHRASES, buf_bytes(&piece));
        }
        add_piece(prefixes, ENDINGS, buf_bytes(&piece));
    }
    if (prefixes->used.count > used) update_urgency(prefixes);
    buf_free(&piece);
}

/* Running */

static void add_joined(struct worker *worker, struct prefixes *prefixes, uint32_t source,
                       const struct bytes *parts, size_t count) {
    struct joiner joiner = {&worker->batch.data, worker->batch.data.size, 0};
    for (size_t i = 0; i < count; i++) joiner_add(&joiner, parts[i]);
    worker->batch.data.size = min_size(worker->batch.data.size, joiner.start + worker->max_length);
    prefixes->sources[worker->batch.count] = source;
    batch_seal(&worker->batch, NO_LINEAGE);
}

/* A valid input that finishes a prefix is kept, whether or not its edges are new. */
static bool run_batch(struct worker *worker, struct prefixes *prefixes) {
    struct interner finishing = {0};
    bool ok = trial_run(worker, (struct trial){0});
    for (size_t i = 0; ok && i < worker->batch.count; i++) {
        if (prefixes->sources[i] == WISHED) continue;
        struct prefix_progress *source = &prefixes->progress.items[prefixes->sources[i]];
        if (source->is_finished || !outcome_is_valid(&worker->outcomes[i], worker->validity))
            continue;
        source->is_finished = true;
        if (!source->is_doubtful) intern(&finishing, worker->inputs[i]);
    }
    ok = ok && worker_keep(worker);
    vec_each (text, &finishing.strings) {
        uint32_t feature = feature_make(DOMAIN_TABLE, hash_bytes(*text), 0);
        if (ok) batch_add(&worker->batch, *text, NO_LINEAGE);
        ok = ok && worker_run(worker, (struct trial){.more_features = &(u32_vec){&feature, 1, 1}});
    }
    interner_free(&finishing);
    return ok;
}

static uint64_t trace_hash(struct bytes trace) {
    uint64_t hash = 0;
    const struct trace_event *event;
    for (size_t at = 0; (event = event_next(trace.data, trace.size, &at));)
        hash = hash_mix(hash, event->size ? hash_bytes(bytes_at(event_payload(event), event->size))
                                          : event->site);
    return hash;
}

/* Adds the input to `advances` if it got further than any before. */
static void take_trace(struct prefixes *prefixes, struct bytes input, struct bytes trace,
                       uint32_t source, advance_vec *advances) {
    bool is_wished = source == WISHED;
    struct prefix_progress *from = is_wished ? NULL : &prefixes->progress.items[source];
    if (from && from->trace_hash != UINT64_MAX && !from->is_of_valid) {
        uint64_t hash = trace_hash(trace);
        from->trace_hash = !from->trace_hash || from->trace_hash == hash ? hash : UINT64_MAX;
        from->same_traces += from->trace_hash == hash;
    }
    landmark_vec fresh = {0};
    enum landmark_news news = landmarks_note(&prefixes->landmarks, trace, &fresh);
    if (is_wished && all_bytes(input, is_letter))
        spell_on(prefixes, input, landmarks_note(&prefixes->of_words, trace, NULL));
    if (news) add_last_token(prefixes, input);
    /* It may be only part of a word. */
    if (news == NEW_IN_CODE || (news && (input.size == 1 || !all_bytes(input, is_letter))))
        vec_push(advances, (struct advance){input, fresh});
    else
        vec_free(&fresh);
}

static bool run_traced(struct worker *worker, size_t *count) {
    *count = campaign_claim_runs(worker->campaign, *count, false);
    bool forks = exec_facts(worker->twin)->method != METHOD_BATCH;
    worker_charge(worker, *count, forks ? 0 : *count * TRACE_COST * RUN_OVERHEAD);
    double given = worker->twin_target.timeout;
    double usual = 1e-9 * (double)worker->work / (double)(worker->runs + 1);
    if (!forks)
        worker->twin_target.timeout = fmin(given, fmax(LEAST_TIMEOUT, USUAL_RUNS_ALLOWED * usual));
    bool ok =
        exec_run(worker->twin, worker->inputs, *count,
                 (struct exec_request){.trace_mode = TRACE_FULL}, worker->outcomes, worker->err);
    worker->twin_target.timeout = given;
    return ok;
}

/* A lexer that reads all of the input first has its landmarks even after a stray bracket. */
static bool take_advances(struct worker *worker, struct prefixes *prefixes,
                          const advance_vec *advances) {
    struct arena arena = {0};
    size_t count = advances->count;
    for (size_t i = 0; i < count; i++) {
        struct bytes text = advances->items[i].text;
        uint8_t *spoilt = arena_new(&arena, text.size + 1, 1);
        *spoilt = ')';
        memcpy(spoilt + 1, text.data, text.size);
        worker->inputs[i] = bytes_at(spoilt, text.size + 1);
    }
    bool ok = !count || run_traced(worker, &count);
    for (size_t i = 0; ok && i < count; i++) {
        const struct advance *advance = &advances->items[i];
        struct prefix_progress start = {
            .is_doubtful = outcome_is_verdict(&worker->outcomes[i]) &&
                           next_token(advance->text, 0).end < advance->text.size &&
                           landmarks_has_all(worker->outcomes[i].detail->trace, &advance->fresh)};
        add_prefix(prefixes, advance->text, start);
        add_closed(prefixes, advance->text, start);
    }
    arena_free(&arena);
    return ok;
}

/* Leaves in the batch those that have become prefixes, and those that crashed or hung. */
static bool trace_batch(struct worker *worker, struct prefixes *prefixes) {
    struct batch *batch = &worker->batch;
    size_t count = batch->count, known = prefixes->texts.strings.count;
    advance_vec advances = {0};
    struct interner failing = {0};
    for (size_t i = 0; i < count; i++) worker->inputs[i] = batch_input(batch, i);
    if (!run_traced(worker, &count)) return false;
    for (size_t i = 0; i < count; i++) {
        struct bytes input = worker->inputs[i], trace = worker->outcomes[i].detail->trace;
        if (outcome_is_failure(&worker->outcomes[i])) intern(&failing, input);
        if (!outcome_is_verdict(&worker->outcomes[i])) continue;
        wishes_note(&prefixes->wishes, &prefixes->words, input, trace);
        take_trace(prefixes, input, trace, prefixes->sources[i], &advances);
    }
    bool ok = take_advances(worker, prefixes, &advances);
    vec_each (advance, &advances) vec_free(&advance->fresh);
    vec_free(&advances);
    batch_clear(batch);
    vec_each (text, &failing.strings) {
        add_joined(worker, prefixes, WISHED, text, 1);
    }
    interner_free(&failing);
    for (size_t i = known; i < prefixes->texts.strings.count && !batch_is_full(batch); i++) {
        add_joined(worker, prefixes, (uint32_t)i, &prefixes->texts.strings.items[i], 1);
    }
    return ok;
}

/* Filling the batch */

/* Most valid entries only repeat something more often, and their endings would crowd out others. */
static bool has_new_slot(struct prefixes *prefixes, const struct entry *entry) {
    bool is_new = false;
    for (uint32_t i = 0; i < entry->feature_count; i++)
        is_new |= table_add(&prefixes->valid_slots, feature_slot(entry->features[i]));
    return is_new;
}

static void take_entries(struct worker *worker, struct prefixes *prefixes) {
    while (prefixes->parents_seen < worker->queue.parents.count) {
        const struct entry *entry = queue_entry(&worker->queue, prefixes->parents_seen++);
        if (entry->text.size > LONGEST_PREFIX) continue;
        if (entry->valid && has_new_slot(prefixes, entry)) take_valid(prefixes, entry->text);
        if (entry->valid || !entry->new_edges) continue;
        add_prefix(prefixes, entry->text, (struct prefix_progress){.is_doubtful = true});
        add_closed(prefixes, entry->text, (struct prefix_progress){.is_doubtful = true});
    }
}

static void fill_with_wishes(struct worker *worker, struct prefixes *prefixes) {
    const struct interner *wished = &prefixes->wishes.texts;
    while (prefixes->wishes_seen < wished->strings.count && worker->batch.count < TRACED_AT_ONCE)
        add_joined(worker, prefixes, WISHED, &wished->strings.items[prefixes->wishes_seen++], 1);
}

static void fill_to_trace(struct worker *worker, struct prefixes *prefixes, uint32_t index,
                          enum piece_sort sort) {
    const struct interner *pieces = &prefixes->pieces[sort];
    struct prefix_progress *progress = &prefixes->progress.items[index];
    size_t *next = &progress->traced[sort], end = pieces->strings.count;
    if (sort == PHRASES &&
        (progress->is_finished || progress->is_doubtful || !progress->was_urgent ||
         progress->traced[TOKENS] < prefixes->pieces[TOKENS].strings.count))
        return;
    if (sort == PHRASES) end = min_size(end, prefixes->traced_phrases);
    if (sort == TOKENS && *next < FIRST_TOKENS) end = FIRST_TOKENS;
    for (; *next < end && worker->batch.count < TRACED_AT_ONCE; ++*next) {
        struct bytes parts[] = {prefixes->texts.strings.items[index], pieces->strings.items[*next]};
        if (!progress->is_of_valid || is_unused(prefixes, parts[1]))
            add_joined(worker, prefixes, index, parts, COUNT_OF(parts));
    }
}

/* A name or a number may be all that is lacking before the closers, as in `{"":7}`. */
static void fill_closed(struct worker *worker, struct prefixes *prefixes, uint32_t index) {
    static const char *const ATOMS[] = {"7", "q", "\"\""};
    const struct interner *endings = &prefixes->pieces[ENDINGS];
    size_t *next = &prefixes->progress.items[index].closings;
    size_t end = COUNT_OF(ATOMS) * (1 + min_size(endings->strings.count, ENDINGS_AFTER_CLOSERS));
    struct buf closers = {0};
    if (*next < end) list_closers(prefixes->texts.strings.items[index], &closers);
    for (; *next < end && !batch_is_full(&worker->batch); ++*next) {
        struct bytes parts[4] = {prefixes->texts.strings.items[index],
                                 bytes_of(ATOMS[*next % COUNT_OF(ATOMS)]), buf_bytes(&closers)};
        if (*next >= COUNT_OF(ATOMS))
            parts[3] = endings->strings.items[*next / COUNT_OF(ATOMS) - 1];
        if (closers.size) add_joined(worker, prefixes, index, parts, COUNT_OF(parts));
    }
    buf_free(&closers);
}

/* A phrase is run with and without the shortest ending, since no valid input may yet end as this
 * one must, as with the condition after `until`. */
static void fill_to_run(struct worker *worker, struct prefixes *prefixes, uint32_t index,
                        enum piece_sort sort) {
    const struct interner *pieces = &prefixes->pieces[sort];
    struct prefix_progress *progress = &prefixes->progress.items[index];
    size_t *next = &progress->run[sort],
           ways = sort == PHRASES && prefixes->pieces[ENDINGS].strings.count ? 2 : 1;
    if ((sort != TOKENS && progress->is_finished) || (sort == PHRASES && !progress->was_urgent))
        return;
    /* A run that takes a fork costs no more with a trace. */
    if (sort == TOKENS && !progress->is_doubtful && worker->twin &&
        exec_facts(worker->twin)->method != METHOD_BATCH)
        return;
    if (sort == ENDINGS) fill_closed(worker, prefixes, index);
    for (; *next < ways * pieces->strings.count && !batch_is_full(&worker->batch); ++*next) {
        struct bytes parts[3] = {prefixes->texts.strings.items[index],
                                 pieces->strings.items[*next / ways]};
        if (*next % ways) parts[2] = prefixes->pieces[ENDINGS].strings.items[0];
        add_joined(worker, prefixes, index, parts, COUNT_OF(parts));
    }
}

static void fill_with_pieces(struct worker *worker, struct prefixes *prefixes, enum piece_sort sort,
                             bool is_traced) {
    size_t most = is_traced ? TRACED_AT_ONCE : worker->batch.capacity;
    for (int rank = 0; rank < 4; rank++) {
        for (uint32_t i = 0; i < prefixes->progress.count && worker->batch.count < most; i++) {
            const struct prefix_progress *progress = &prefixes->progress.items[i];
            if (rank == 2 * progress->is_doubtful + !progress->is_urgent &&
                progress->same_traces < FIRST_TOKENS)
                (is_traced ? fill_to_trace : fill_to_run)(worker, prefixes, i, sort);
        }
    }
}

static size_t pick_early(struct worker *worker, size_t count) {
    return rng_below(&worker->rng, rng_between(&worker->rng, 1, count));
}

/* A parser that reads on after an error reaches its landmarks too soon, and gives no guidance. */
static void fill_at_random(struct worker *worker, struct prefixes *prefixes) {
    u32_vec urgent = {0};
    for (uint32_t i = 0; i < prefixes->progress.count; i++)
        if (prefixes->progress.items[i].is_urgent) vec_push(&urgent, i);
    prefixes->traced_phrases += TRACED_PHRASES;
    while (!batch_is_full(&worker->batch)) {
        uint32_t source = rng_one_in(&worker->rng, 2)
                              ? urgent.items[pick_early(worker, urgent.count)]
                              : (uint32_t)rng_below(&worker->rng, prefixes->progress.count);
        struct bytes parts[4] = {prefixes->texts.strings.items[source]};
        size_t count = rng_between(&worker->rng, 3, COUNT_OF(parts));
        for (size_t i = 1; i < count; i++) {
            bool is_token = !prefixes->pieces[ENDINGS].strings.count ||
                            (i + 1 < count && rng_one_in(&worker->rng, 2));
            const struct interner *pieces = &prefixes->pieces[is_token ? TOKENS : ENDINGS];
            parts[i] = pieces->strings.items[pick_early(worker, pieces->strings.count)];
        }
        add_joined(worker, prefixes, source, parts, count);
    }
    vec_free(&urgent);
}

static void fill(struct worker *worker, struct prefixes *prefixes, bool is_traced) {
    size_t turn = prefixes->turns[is_traced]++;
    if (is_traced && turn % 2) fill_with_wishes(worker, prefixes);
    for (size_t i = 0; i < PIECE_SORTS; i++) {
        enum piece_sort sort = (enum piece_sort)((turn + i) % PIECE_SORTS);
        if (!is_traced || sort != ENDINGS) fill_with_pieces(worker, prefixes, sort, is_traced);
    }
    if (is_traced) fill_with_wishes(worker, prefixes);
}

static bool step(struct worker *worker, void *state) {
    struct prefixes *prefixes = state;
    if (!worker->campaign->options.is_for_miner && worker_is_binary(worker)) return true;
    take_words(worker, prefixes);
    take_entries(worker, prefixes);
    bool is_traced = worker->twin && prefixes->work[true] <= prefixes->work[false];
    uint64_t started = scheduler_work_now(worker);
    bool was_traced = is_traced;
    fill(worker, prefixes, is_traced);
    if (!worker->batch.count && worker->twin) fill(worker, prefixes, is_traced = !is_traced);
    if ((prefixes->is_exhausted = !worker->batch.count))
        fill_at_random(worker, prefixes);
    else if (is_traced && !trace_batch(worker, prefixes))
        return false;
    bool ok = run_batch(worker, prefixes);
    prefixes->work[was_traced] += scheduler_work_now(worker) - started + 1;
    return ok;
}

static float share(const struct worker *worker) {
    const struct prefixes *prefixes = worker->scheduler.states[STAGE_INDEX_prefixes];
    if (worker->campaign->options.is_for_miner) return 400;
    return prefixes->is_exhausted ? 4 : worker_is_climbing(worker) ? 10 : 40;
}

const struct stage prefixes_stage = {.name = "prefixes",
                                     .needs = NEEDS_COVERAGE | NEEDS_GENERATION | NEEDS_FIRST_JOB |
                                              NEEDS_NO_FRAMING,
                                     .timing = BY_SHARE,
                                     .varying_share = share,
                                     .step = step,
                                     .state_size = sizeof(struct prefixes),
                                     .release = release};

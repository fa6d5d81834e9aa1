/* Grows valid inputs from the left, which finds each construct of a language. A prefix is a text
 * that reached a new edge or a new landmark, or the start of a valid input. It is run with each
 * token after it, and with the endings of valid inputs until one finishes it. Half of the work goes
 * to the same with traces, which are slow, but show progress that edges do not. */
#include <math.h>

#include "base/hash.h"
#include "fuzz/constructs.h"
#include "fuzz/prefix_set.h"
#include "fuzz/worker.h"
#include "runtime/trace/events.h"

enum {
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

/* A text that reached landmarks which none had before. */
struct prefix_advance {
    struct bytes text;
    landmark_vec fresh;
};

typedef VEC(struct prefix_advance) advance_vec;

struct prefixes {
    struct prefix_set set;
    struct landmarks landmarks;
    struct landmarks of_words; /* of texts that are one word, so that each is spelt out in turn */
    struct table valid_slots;
    uint32_t sources[LARGEST_BATCH]; /* the prefix of each text of the batch */
    size_t wishes_seen, parents_seen;
    size_t more_phrases;        /* that are traced after each prefix, since nothing else was left */
    uint64_t turns[2], work[2]; /* without traces, and with */
    bool is_exhausted;
};

static void release(void *state) {
    struct prefixes *prefixes = state;
    prefix_set_free(&prefixes->set);
    landmarks_free(&prefixes->landmarks);
    landmarks_free(&prefixes->of_words);
    table_free(&prefixes->valid_slots);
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
        struct prefix_progress *source = &prefixes->set.progress.items[prefixes->sources[i]];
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
    struct prefix_progress *from = is_wished ? NULL : &prefixes->set.progress.items[source];
    if (from && from->trace_hash != UINT64_MAX && !from->is_of_valid) {
        uint64_t hash = trace_hash(trace);
        from->trace_hash = !from->trace_hash || from->trace_hash == hash ? hash : UINT64_MAX;
        from->same_traces += from->trace_hash == hash;
    }
    landmark_vec fresh = {0};
    enum landmark_news news = landmarks_note(&prefixes->landmarks, trace, &fresh);
    if (is_wished && all_bytes(input, is_letter))
        prefix_set_spell_on(&prefixes->set, input,
                            landmarks_note(&prefixes->of_words, trace, NULL));
    if (news) prefix_set_take_last_token(&prefixes->set, input);
    /* It may be only part of a word. */
    if (news == NEW_IN_CODE || (news && (input.size == 1 || !all_bytes(input, is_letter))))
        vec_push(advances, (struct prefix_advance){input, fresh});
    else
        vec_free(&fresh);
}

static bool run_traced(struct worker *worker, size_t *count) {
    /* The miner's budget is of all runs, but a campaign counts only those with coverage. */
    if (worker->campaign->options.is_for_miner)
        *count = campaign_claim_runs(worker->campaign, *count, false);
    bool forks = exec_facts(worker->twin)->method != METHOD_BATCH;
    worker_charge(worker, 0,
                  *count * (run_overhead(worker) + (forks ? 0 : TRACE_COST * RUN_OVERHEAD)));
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
        worker->inputs[i] = bytes_at(spoilt, min_size(text.size + 1, worker->max_length));
    }
    bool ok = !count || run_traced(worker, &count);
    for (size_t i = 0; ok && i < count; i++) {
        const struct prefix_advance *advance = &advances->items[i];
        struct prefix_progress start = {
            .is_doubtful = outcome_is_verdict(&worker->outcomes[i]) &&
                           next_token(advance->text, 0).end < advance->text.size &&
                           landmarks_has_all(worker->outcomes[i].detail->trace, &advance->fresh)};
        prefix_set_add(&prefixes->set, advance->text, start);
        prefix_set_add_closed(&prefixes->set, advance->text, start);
    }
    arena_free(&arena);
    return ok;
}

/* Leaves in the batch those that have become prefixes, and those that crashed or hung. */
static bool trace_batch(struct worker *worker, struct prefixes *prefixes) {
    struct batch *batch = &worker->batch;
    size_t count = batch->count, known = prefixes->set.texts.strings.count;
    advance_vec advances = {0};
    struct interner failing = {0};
    for (size_t i = 0; i < count; i++) worker->inputs[i] = batch_input(batch, i);
    if (!run_traced(worker, &count)) return false;
    for (size_t i = 0; i < count; i++) {
        struct bytes input = worker->inputs[i], trace = worker->outcomes[i].detail->trace;
        if (outcome_is_failure(&worker->outcomes[i])) intern(&failing, input);
        if (!outcome_is_verdict(&worker->outcomes[i])) continue;
        wishes_note(&prefixes->set.wishes, &prefixes->set.words, input, trace);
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
    for (size_t i = known; i < prefixes->set.texts.strings.count && !batch_is_full(batch); i++) {
        add_joined(worker, prefixes, (uint32_t)i, &prefixes->set.texts.strings.items[i], 1);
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
        if (entry->valid && has_new_slot(prefixes, entry))
            prefix_set_take_valid(&prefixes->set, entry->text);
        if (entry->valid || !entry->new_edges) continue;
        prefix_set_add(&prefixes->set, entry->text, (struct prefix_progress){.is_doubtful = true});
        prefix_set_add_closed(&prefixes->set, entry->text,
                              (struct prefix_progress){.is_doubtful = true});
    }
}

static void fill_with_wishes(struct worker *worker, struct prefixes *prefixes) {
    const struct interner *wished = &prefixes->set.wishes.texts;
    while (prefixes->wishes_seen < wished->strings.count && worker->batch.count < TRACED_AT_ONCE)
        add_joined(worker, prefixes, WISHED, &wished->strings.items[prefixes->wishes_seen++], 1);
}

static void fill_to_trace(struct worker *worker, struct prefixes *prefixes, uint32_t index,
                          enum piece_sort sort) {
    const struct interner *pieces = &prefixes->set.pieces[sort];
    struct prefix_progress *progress = &prefixes->set.progress.items[index];
    size_t *next = &progress->traced[sort], end = pieces->strings.count;
    if (sort == PHRASES &&
        (progress->is_finished || progress->is_doubtful || !progress->was_urgent ||
         progress->traced[TOKENS] < prefixes->set.pieces[TOKENS].strings.count))
        return;
    if (sort == PHRASES) end = min_size(end, TRACED_PHRASES + prefixes->more_phrases);
    if (sort == TOKENS && *next < FIRST_TOKENS) end = FIRST_TOKENS;
    for (; *next < end && worker->batch.count < TRACED_AT_ONCE; ++*next) {
        struct bytes parts[] = {prefixes->set.texts.strings.items[index],
                                pieces->strings.items[*next]};
        if (!progress->is_of_valid || prefix_set_is_unused(&prefixes->set, parts[1]))
            add_joined(worker, prefixes, index, parts, COUNT_OF(parts));
    }
}

/* A name or a number may be all that is lacking before the closers, as in `{"":7}`. */
static void fill_closed(struct worker *worker, struct prefixes *prefixes, uint32_t index) {
    static const char *const ATOMS[] = {"7", "q", "\"\""};
    const struct interner *endings = &prefixes->set.pieces[ENDINGS];
    size_t *next = &prefixes->set.progress.items[index].closings;
    size_t end = COUNT_OF(ATOMS) * (1 + min_size(endings->strings.count, ENDINGS_AFTER_CLOSERS));
    struct buf closers = {0};
    if (*next < end) list_closers(prefixes->set.texts.strings.items[index], &closers);
    for (; *next < end && !batch_is_full(&worker->batch); ++*next) {
        struct bytes parts[4] = {prefixes->set.texts.strings.items[index],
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
    const struct interner *pieces = &prefixes->set.pieces[sort];
    struct prefix_progress *progress = &prefixes->set.progress.items[index];
    size_t *next = &progress->run[sort],
           ways = sort == PHRASES && prefixes->set.pieces[ENDINGS].strings.count ? 2 : 1;
    if ((sort != TOKENS && progress->is_finished) || (sort == PHRASES && !progress->was_urgent))
        return;
    /* A run that takes a fork costs no more with a trace. */
    if (sort == TOKENS && !progress->is_doubtful && worker->twin &&
        exec_facts(worker->twin)->method != METHOD_BATCH)
        return;
    if (sort == ENDINGS) fill_closed(worker, prefixes, index);
    for (; *next < ways * pieces->strings.count && !batch_is_full(&worker->batch); ++*next) {
        struct bytes parts[3] = {prefixes->set.texts.strings.items[index],
                                 pieces->strings.items[*next / ways]};
        if (*next % ways) parts[2] = prefixes->set.pieces[ENDINGS].strings.items[0];
        add_joined(worker, prefixes, index, parts, COUNT_OF(parts));
    }
}

static void fill_with_pieces(struct worker *worker, struct prefixes *prefixes, enum piece_sort sort,
                             bool is_traced) {
    size_t most = is_traced ? TRACED_AT_ONCE : worker->batch.capacity;
    for (int rank = 0; rank < 4; rank++) {
        for (uint32_t i = 0; i < prefixes->set.progress.count && worker->batch.count < most; i++) {
            const struct prefix_progress *progress = &prefixes->set.progress.items[i];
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
    for (uint32_t i = 0; i < prefixes->set.progress.count; i++)
        if (prefixes->set.progress.items[i].is_urgent) vec_push(&urgent, i);
    prefixes->more_phrases += TRACED_PHRASES;
    while (!batch_is_full(&worker->batch)) {
        uint32_t source = urgent.count && rng_one_in(&worker->rng, 2)
                              ? urgent.items[pick_early(worker, urgent.count)]
                              : (uint32_t)rng_below(&worker->rng, prefixes->set.progress.count);
        struct bytes parts[4] = {prefixes->set.texts.strings.items[source]};
        size_t count = rng_between(&worker->rng, 3, COUNT_OF(parts));
        for (size_t i = 1; i < count; i++) {
            bool is_token = !prefixes->set.pieces[ENDINGS].strings.count ||
                            (i + 1 < count && rng_one_in(&worker->rng, 2));
            const struct interner *pieces = &prefixes->set.pieces[is_token ? TOKENS : ENDINGS];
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
    prefix_set_take_words(&prefixes->set, worker->twin ? worker->twin : worker->executor,
                          &worker->keywords);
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

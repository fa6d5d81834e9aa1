#include "fuzz/trim.h"

#include "base/hash.h"
#include "fuzz/phrases.h"
#include "fuzz/worker.h"
#include "syntax/shrink.h"

enum {
    /* The bytes that trimming may have the target read, for new edges and for new counts alone. */
    EDGE_TRIM_BYTES = 64 << 10,
    BINARY_EDGE_TRIM_BYTES = 16 << 10,
    COUNT_TRIM_BYTES = 5 << 10,
    /* What each of those runs is charged, beside its bytes. */
    BYTES_PER_TRIM_RUN = 128,
    /* And the most, so that a large input is trimmed too, if more coarsely. */
    MOST_BYTES_PER_TRIM_RUN = 1024,
    CUTS_PER_BATCH = 32,
    PHRASES_PER_BATCH = 8,
    /* In a hurry, an input of text gets this long, or these runs. */
    HURRIED_NANOSECONDS = 3000000,
    HURRIED_RUNS = 12,
    INFERRED_AFRESH = 1024, /* bytes, up to which a full search for structure is cheap */
    SHORT_ENOUGH = 16,      /* bytes, to be left as it is where those runs take longer */
};

struct trimming {
    struct worker *worker;
    struct candidate *candidate;
    struct buf text;
    struct structure *structure; /* made when it is needed */
    bool is_stale;               /* that is of a longer text */
    size_t bytes_left;
    size_t unseen;  /* how many of its features are */
    u32_vec wanted; /* features */
    uint32_t blur;  /* the bits of a feature that need not stay: those of the count, or none */
    bool ok;
};

static bool has_feature(const struct outcome *outcome, uint32_t feature, uint32_t blur) {
    for (uint32_t i = 0; i < outcome->feature_count; i++)
        if ((outcome->features[i] | blur) == (feature | blur)) return true;
    return false;
}

/* The features are unseen as yet, so a run that has them reports all of its own. */
static bool serves_as_well(const struct trimming *trim, size_t index) {
    const struct outcome *outcome = &trim->worker->outcomes[index];
    const struct entry *wanted = &trim->candidate->entry;
    bool is_discarded = outcome->discard && !trim->worker->campaign->options.keeps_discarded;
    if (!outcome_is_verdict(outcome) || is_discarded || outcome->exited) return false;
    if (wanted->accepted && outcome->ending != RUN_ACCEPTED) return false;
    if (wanted->valid && !outcome_is_valid(outcome, trim->worker->validity)) return false;
    vec_each (feature, &trim->wanted)
        if (!has_feature(outcome, *feature, trim->blur)) return false;
    return trim->worker->inputs[index].size < trim->text.size;
}

static void adopt(struct trimming *trim, size_t index) {
    buf_set(&trim->text, trim->worker->inputs[index]);
    trim->is_stale = true;
    struct entry *entry = &trim->candidate->entry;
    *entry = trial_entry(trim->worker, index);
    trim->candidate->sanitized = trial_was_sanitized(trim->worker, index);
    trim->candidate->unbalanced = trim->worker->outcomes[index].unbalanced;
    worker_list_unseen(trim->worker, entry->valid, entry->features, entry->feature_count);
    trim->unseen = trim->worker->unseen.count;
}

static bool run_batch(struct trimming *trim) {
    struct worker *worker = trim->worker;
    uint64_t wasted = worker->failures.runs_wasted;
    trim->ok = trial_run(worker, (struct trial){.framed = true, .expected_unseen = trim->unseen});
    size_t runs = worker->batch.count + worker->failures.runs_wasted - wasted;
    trim->bytes_left -=
        min_size(trim->bytes_left, runs * BYTES_PER_TRIM_RUN +
                                       min_size(worker->batch.data.size,
                                                worker->batch.count * MOST_BYTES_PER_TRIM_RUN));
    if (!trim->ok || worker_must_stop(worker)) trim->bytes_left = 0;
    return trim->ok;
}

static const struct structure *structure_of(struct trimming *trim) {
    static const struct structure none;
    struct structure *earlier = trim->structure;
    if (earlier && !trim->is_stale) return earlier;
    if (!worker_is_binary(trim->worker)) return &none;
    struct bytes text = buf_bytes(&trim->text);
    bool has_checksums = trim->worker->structures.has_checksums;
    trim->structure = earlier && text.size > INFERRED_AFRESH
                          ? structure_infer_again(text, earlier, has_checksums)
                          : structure_infer(text, has_checksums);
    trim->is_stale = false;
    structure_free(earlier);
    return trim->structure;
}

/* Adds the text without `cuts`, which are in descending order. */
static void add_cut(struct trimming *trim, const struct range *cuts, size_t count) {
    struct batch *batch = &trim->worker->batch;
    struct splice splices[CUTS_PER_BATCH];
    for (size_t i = 0; i < count; i++)
        splices[count - 1 - i] = (struct splice){cuts[i], {0}, INSIDE_CHUNKS, 0};
    structure_splice(structure_of(trim), buf_bytes(&trim->text), splices, count, &batch->data);
    batch_seal(batch, NO_LINEAGE);
}

/* Tries each alone, and then the good ones together. They are in descending order of their ends. */
static void try_cuts(struct trimming *trim, struct range *cuts, size_t count) {
    struct batch *batch = &trim->worker->batch;
    size_t good = 0, last_good = 0;
    batch_clear(batch);
    for (size_t i = 0; i < count; i++) add_cut(trim, &cuts[i], 1);
    if (!run_batch(trim)) return;
    for (size_t i = 0; i < count; i++)
        if (serves_as_well(trim, i) && (!good || cuts[i].end <= cuts[good - 1].start))
            cuts[good++] = cuts[last_good = i];
    if (good == 1) adopt(trim, last_good);
    if (good <= 1) return;
    batch_clear(batch);
    for (size_t together = good; together; together /= 2) add_cut(trim, cuts, together);
    if (!run_batch(trim)) return;
    for (size_t i = 0; i < batch->count; i++)
        if (serves_as_well(trim, i)) adopt(trim, i);
}

static size_t cuts_affordable(const struct trimming *trim, size_t most) {
    size_t size = trim->text.size,
           each = BYTES_PER_TRIM_RUN + min_size(size, MOST_BYTES_PER_TRIM_RUN);
    return min_size(most, 1 + min_size(trim->bytes_left / each, BATCH_BYTES_ENOUGH / (size + 1)));
}

/* Tries cuts that end at or before `end`. Returns where the next cuts end. */
static size_t trim_stretch(struct trimming *trim, size_t end, size_t length) {
    struct range cuts[CUTS_PER_BATCH];
    size_t count = 0;
    for (; end >= length && count < cuts_affordable(trim, CUTS_PER_BATCH); end -= length)
        cuts[count++] = (struct range){end - length, end};
    try_cuts(trim, cuts, count);
    return end;
}

static int compare_ends(const void *first, const void *second) {
    const struct range *a = first, *b = second;
    return a->end != b->end ? (a->end < b->end) - (a->end > b->end)
                            : (a->start > b->start) - (a->start < b->start);
}

static void trim_phrases(struct trimming *trim) {
    range_vec phrases = {0};
    struct table tried = {0};
    for (size_t count = 1; count && trim->bytes_left;) {
        struct bytes text = buf_bytes(&trim->text);
        struct range cuts[PHRASES_PER_BATCH];
        phrases_list(text, &phrases);
        count = 0;
        vec_each (phrase, &phrases) {
            if (count == cuts_affordable(trim, PHRASES_PER_BATCH)) break;
            if (table_add(&tried, hash_mix(hash_bytes(slice(text, *phrase)),
                                           phrase->start ? text.data[phrase->start - 1] : 0)))
                cuts[count++] = *phrase;
        }
        qsort(cuts, count, sizeof *cuts, compare_ends);
        if (count) try_cuts(trim, cuts, count);
    }
    table_free(&tried);
    vec_free(&phrases);
}

/* The last first, so that a chunk's index holds when a later one has gone. */
static void trim_chunks(struct trimming *trim) {
    struct batch *batch = &trim->worker->batch;
    for (size_t i = structure_of(trim)->chunks.count; i-- && trim->bytes_left;) {
        const struct structure *structure = structure_of(trim);
        if (i >= structure->chunks.count) continue;
        struct splice cut = {
            structure->chunks.items[i].whole, {0}, structure->chunks.items[i].depth, -1};
        batch_clear(batch);
        structure_splice(structure, structure->text, &cut, 1, &batch->data);
        batch_seal(batch, NO_LINEAGE);
        if (run_batch(trim) && serves_as_well(trim, 0)) adopt(trim, 0);
    }
}

static void trim_bytes(struct trimming *trim) {
    trim_chunks(trim);
    for (size_t length = trim->text.size / 2; length && trim->bytes_left; length /= 2)
        for (size_t end = trim->text.size; end >= length && trim->bytes_left;)
            end = min_size(trim_stretch(trim, end, length), trim->text.size);
}

static enum shrink_answer try_smaller_tree(void *context, struct bytes smaller) {
    struct trimming *trim = context;
    if (!trim->bytes_left) return SHRINK_STOP;
    batch_clear(&trim->worker->batch);
    batch_add(&trim->worker->batch, smaller, NO_LINEAGE);
    if (!run_batch(trim) || !serves_as_well(trim, 0)) return SHRINK_DROP;
    adopt(trim, 0);
    return SHRINK_KEEP;
}

/* Cutting bytes would take a sentence out of the grammar, and so out of tree mutation. */
static void trim_with(struct trimming *trim, struct shrinker shrinker) {
    struct buf text = {0};
    buf_set(&text, buf_bytes(&trim->text));
    shrinker.shrink(shrinker.context, &text, (struct shrink_test){try_smaller_tree, trim});
    buf_free(&text);
}

/* Lazy set-up, caches, threads and clocks make features that no input can be sure of. */
static bool is_stable(struct trimming *trim) {
    struct worker *worker = trim->worker;
    batch_clear(&worker->batch);
    batch_add(&worker->batch, buf_bytes(&trim->text), NO_LINEAGE);
    if (!run_batch(trim) || worker->outcomes[0].ending == RUN_SKIPPED) return true;
    /* The first time through new code is slow. */
    if (worker->outcomes[0].nanoseconds)
        trim->candidate->entry.nanoseconds = run_nanoseconds(worker, 0);
    bool any = !trim->wanted.count;
    vec_each (feature, &trim->wanted) any |= has_feature(worker->outcomes, *feature, trim->blur);
    return any;
}

static void hurry(struct trimming *trim) {
    const struct entry *entry = &trim->candidate->entry;
    if (!entry->nanoseconds || worker_is_binary(trim->worker)) return;
    size_t runs = max_size(HURRIED_NANOSECONDS / entry->nanoseconds,
                           entry->text.size < SHORT_ENOUGH ? 0 : HURRIED_RUNS);
    if (runs < HURRIED_RUNS) runs = 0;
    trim->bytes_left = min_size(trim->bytes_left, runs * (BYTES_PER_TRIM_RUN + entry->text.size));
}

/* Cutting the phrase that fails often leaves an input that runs clean. Cutting bytes from one that
 * parses mostly leaves one that does not, so with a grammar a hurried trim does without. */
static void trim_without_tree(struct trimming *trim, bool hurried) {
    const struct worker *worker = trim->worker;
    bool has_phrases = worker->validity.test && !worker_is_binary(worker);
    if (has_phrases) trim_phrases(trim);
    if (!has_phrases || !hurried || !worker->trees.grammar) trim_bytes(trim);
}

/* Parsing is dear. Where there is a lexer, cutting phrases mostly leaves a sentence too. */
static bool trims_by_tree(struct worker *worker, bool hurried, struct bytes text) {
    const harrier_grammar *grammar = worker->trees.grammar;
    return grammar && !(hurried && grammar->lexer) &&
           trees_recognise(&worker->trees, text) == PARSE_ACCEPTED;
}

bool trim_candidate(struct worker *worker, struct candidate *candidate, bool hurried) {
    struct entry *entry = &candidate->entry;
    struct trimming trim = {worker,
                            candidate,
                            .bytes_left =
                                worker_is_binary(worker) ? BINARY_EDGE_TRIM_BYTES : EDGE_TRIM_BYTES,
                            .unseen = worker->unseen.count,
                            .blur = FEATURES_PER_EDGE - 1,
                            .ok = true};
    corpus_list_new_edges(worker->campaign->corpus, entry, &trim.wanted);
    if (!trim.wanted.count) {
        vec_each (feature, &worker->unseen) vec_push(&trim.wanted, *feature);
        trim.bytes_left = COUNT_TRIM_BYTES;
        trim.blur = 0;
    }
    struct candidate whole = *candidate;
    buf_set(&trim.text, entry->text);
    bool stable = is_stable(&trim);
    if (hurried) hurry(&trim);
    if (!stable)
        candidate->flags |= UNSTABLE;
    else if (worker->campaign->options.framing)
        trim_with(&trim, worker->campaign->options.framing->trimmer);
    else if (trims_by_tree(worker, hurried, entry->text))
        trim_with(&trim, tree_shrinker(worker->trees.grammar));
    else
        trim_without_tree(&trim, hurried);
    /* It gets another turn, for the counts that trimming may have lost. */
    if (trim.blur && entry->text.size < whole.entry.text.size) vec_push(&worker->candidates, whole);
    structure_free(trim.structure);
    buf_free(&trim.text);
    vec_free(&trim.wanted);
    return trim.ok;
}

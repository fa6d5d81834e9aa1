#include "fuzz/worker.h"

#include "base/file.h"
#include "base/source.h"
#include "exec/twin.h"
#include "fuzz/telling_edge.h"
#include "mine/words.h"
#include "runtime/trace/events.h"

enum {
    /* A process an input gains nothing from a long batch, and would learn from it late. */
    SHORT_BATCH = 16,
    /* Before any mutation, so that there are trees to take parts from. */
    FIRST_GENERATED_BATCHES = 16,
    /* Batches begin short and lengthen with the rounds, since at first nearly everything is new. */
    GROWTH_PER_ROUND = 4,
    /* New parents' comparisons get up to one run in this many. */
    RUNS_PER_COMPARE_RUN = 4,
    /* One round in this many goes back to the comparisons of an old parent. */
    ROUNDS_PER_REVISIT = 24,
    /* Before this many runs too few inputs are valid to find the edge that tells them. */
    FIRST_VALIDITY_SEARCH = 8000,
    /* A target that rejects less often than this is checking the size, say, and not the syntax. */
    RUNS_PER_REJECTION = 8,
    /* In the units of worker.work: about four large batches, and a dozen usual ones. */
    MOST_SAVED_WORK = 4 * BATCH_BYTES_ENOUGH,
    IDLE_WORK = 200000,
    /* Then plain mutation gets a round, whatever the shares add up to. */
    MOST_TURNS = 8,
    /* The twin is built without optimisation, and with a hook at every load. */
    TWIN_SLOWDOWN = 10,
};

bool worker_must_stop(const struct worker *worker) {
    const struct campaign *campaign = worker->campaign;
    return deadline_due(campaign_deadline(campaign)) ||
           (campaign->options.runs && campaign->runs >= campaign->options.runs);
}

bool worker_take_turns(struct worker *worker, bool (*turn)(struct worker *), unsigned share,
                       uint64_t *due) {
    /* What it did not use is saved up, to a limit. */
    *due = max_size(*due, worker->work - min_size(worker->work, MOST_SAVED_WORK));
    for (unsigned i = 0; i < MOST_TURNS && worker->work >= *due && !worker_must_stop(worker); i++) {
        uint64_t before = worker->work;
        if (!turn(worker)) return false;
        *due += (worker->work - before) * 100 / share;
        if (worker->work == before) *due = before + IDLE_WORK;
    }
    return true;
}

void worker_catch_up(struct worker *worker) {
    struct corpus *corpus = worker->campaign->corpus;
    struct schedule *schedule = &worker->mutator.schedule;
    for (size_t next; (next = schedule->parents.count) < corpus_count(corpus);) {
        const struct entry *entry = corpus_entry(corpus, next);
        exec_mark_seen(worker->executor, entry->valid, entry->features, entry->feature_count);
        schedule_add(schedule, entry);
        if (entry->new_edges) worker->work_at_last_edge = worker->work;
        bool ours = next % worker->campaign->options.jobs == worker->number;
        if (ours && worker->twin && entry->new_edges) vec_push(&worker->untraced, (uint32_t)next);
    }
}

/* An edge is often first reached by an input that both reject, so kept inputs alone would miss
 * much. */
static bool sample_for_rival(struct worker *worker) {
    size_t count = worker->rivalry ? worker->batch.count : 0,
           first = count ? rng_below(&worker->mutator.rng, count) : 0;
    for (size_t i = 0; i < count; i++) {
        size_t index = (first + i) % count;
        if (worker->outcomes[index].ending == RUN_ACCEPTED)
            return failures_check_rival(worker, worker->inputs[index]);
    }
    return true;
}

static bool run_and_keep(struct worker *worker, struct trial trial) {
    bool ok = trial_run(worker, trial) && sample_for_rival(worker) && keep_candidates(worker);
    batch_clear(&worker->batch);
    return ok;
}

static void note_unparsed_seed(struct worker *worker, const struct seed *seed, struct bytes text) {
    struct mutator *mutator = &worker->mutator;
    if (!mutator->grammar || seed->stored || worker->campaign->seeds.unparsed) return;
    if (parser_parse(mutator->parser, mutator->grammar->start, text, NULL) != PARSE_REJECTED)
        return;
    if (worker->campaign->seeds.unparsed++) return;
    struct position at = text_position(text, parser_failure(mutator->parser, NULL));
    notice(worker->campaign->options.notices,
           "%s:%zu:%zu: this seed leaves the grammar here. Such seeds are used all the same; "
           "`harrier parse` lists them.",
           seed->path, at.line, at.column);
}

static bool run_seeds(struct worker *worker, struct seeds *seeds, bool repeated) {
    struct campaign *campaign = worker->campaign;
    struct batch *batch = &worker->batch;
    struct trial trial = {.as_they_are = true, .repeated = repeated};
    struct buf text = {0};
    bool ok = true;
    for (const struct seed *seed;
         ok && !deadline_due(campaign_deadline(campaign)) && (seed = seeds_take(seeds));) {
        if (batch_is_full(batch) || seed->stored != trial.stored) ok = run_and_keep(worker, trial);
        trial.stored = seed->stored;
        ok = ok && file_read(seed->path, "seed", INPUT_LIMIT, &text, worker->err);
        if (!ok) break;
        if (text.size > campaign->max_length && !seed->stored) {
            notice(campaign->options.notices,
                   "%s is cut to %zu bytes; raise --max-len to use all of it", seed->path,
                   campaign->max_length);
            text.size = campaign->max_length;
        }
        note_unparsed_seed(worker, seed, buf_bytes(&text));
        batch_add(batch, buf_bytes(&text), NO_LINEAGE);
    }
    buf_free(&text);
    return ok && run_and_keep(worker, trial);
}

static bool run_imports(struct worker *worker) {
    struct buf text = {0};
    bool ok = true;
    while (ok && !worker_must_stop(worker) && sync_poll(worker->campaign->sync, &text)) {
        batch_add(&worker->batch, buf_bytes(&text), NO_LINEAGE);
        if (batch_is_full(&worker->batch))
            ok = run_and_keep(worker, (struct trial){.as_they_are = true});
    }
    buf_free(&text);
    return ok &&
           (!worker->batch.count || run_and_keep(worker, (struct trial){.as_they_are = true}));
}

static bool fill_from_compares(struct worker *worker, uint32_t parent) {
    struct mutator *mutator = &worker->mutator;
    struct bytes text = mutator->schedule.parents.items[parent].entry->text;
    struct outcome outcome;
    if (!exec_run(worker->twin, &text, 1, (struct exec_request){.trace_mode = TRACE_COMPARES},
                  &outcome, worker->err))
        return false;
    compares_fill(&worker->compares, text, outcome.detail->trace,
                  (struct lineage){parent, MUTATOR_COMPARES, NONE}, mutator->max_length,
                  &mutator->dictionary, &mutator->rng, &worker->batch);
    worker->compare_runs += worker->batch.count;
    return true;
}

static bool fill_from_target(struct worker *worker, enum transform_kind kind) {
    struct mutator *mutator = &worker->mutator;
    struct batch *batch = &worker->batch;
    schedule_refresh(&mutator->schedule);
    size_t count = 0;
    for (size_t bytes = 0; count < batch->capacity && bytes < BATCH_BYTES_ENOUGH; count++) {
        uint32_t parent = schedule_pick(&mutator->schedule, &mutator->rng);
        worker->inputs[count] = mutator->schedule.parents.items[parent].entry->text;
        batch->lineages[count] = (struct lineage){parent, NONE, NONE};
        bytes += worker->inputs[count].size;
    }
    /* As in libFuzzer, a mutant may be mutated again before it is run. */
    for (size_t depth = 1 + rng_below(&mutator->rng, 3); depth--;) {
        struct transform transform = {kind, (uint32_t)rng_next(&mutator->rng), mutator->max_length};
        if (!exec_transform(worker->executor, transform, worker->inputs, count, worker->err))
            return false;
    }
    for (size_t i = 0; i < count; i++) batch_add(batch, worker->inputs[i], batch->lineages[i]);
    return true;
}

/* Chooses where this round's inputs come from. */
static bool fill_batch(struct worker *worker) {
    const struct exec_facts *facts = exec_facts(worker->executor);
    struct mutator *mutator = &worker->mutator;
    uint64_t round = worker->rounds++;
    if (facts->method == METHOD_BATCH)
        worker->batch.capacity = min_size(BATCH_LIMIT, SHORT_BATCH + round * GROWTH_PER_ROUND);
    if (mutator->grammar && (worker->generated_batches < FIRST_GENERATED_BATCHES ||
                             (worker->campaign->blind && round % 2))) {
        worker->generated_batches += worker->generated_batches < FIRST_GENERATED_BATCHES;
        mutator_fill_generated(mutator, &worker->batch);
        return true;
    }
    if (worker->untraced.count && worker->compare_runs * RUNS_PER_COMPARE_RUN <= worker->runs)
        return fill_from_compares(worker, vec_pop(&worker->untraced));
    if (worker->twin && round % ROUNDS_PER_REVISIT == ROUNDS_PER_REVISIT - 1) {
        schedule_refresh(&mutator->schedule);
        return fill_from_compares(worker, schedule_pick_donor(&mutator->schedule, &mutator->rng));
    }
    if (facts->custom_crossover && round % 8 == 1)
        return fill_from_target(worker, TRANSFORM_CROSS_OVER);
    if (facts->custom_mutator && round % 2 == 0) return fill_from_target(worker, TRANSFORM_MUTATE);
    mutator_fill(mutator, &worker->batch);
    return true;
}

/* Without coverage no mutant is ever kept, so some sentences are, to be parents. */
static bool run_first_inputs(struct worker *worker) {
    if (worker->campaign->blind && worker->mutator.grammar) {
        for (size_t i = 0; i < FIRST_GENERATED_BATCHES && !worker_must_stop(worker); i++) {
            mutator_fill_generated(&worker->mutator, &worker->batch);
            if (!run_and_keep(worker, (struct trial){.as_they_are = true})) return false;
        }
    }
    if (worker->number == 0) batch_add(&worker->batch, bytes_of(""), NO_LINEAGE);
    return run_and_keep(worker, (struct trial){0});
}

static bool learn(struct worker *worker) {
    struct learning *learning = &worker->campaign->learning;
    struct interner examples = {0};
    bool ok =
        !worker->campaign->options.learn || worker->number != 0 || learning_step(worker, &examples);
    if (learning->newest != worker->lesson) {
        struct lesson *lesson = learning_borrow(learning);
        mutator_use_grammar(&worker->mutator, lesson->grammar);
        lesson_release(worker->lesson);
        worker->lesson = lesson;
        dictionary_add_all(&worker->mutator.dictionary, WORDS_GIVEN, &lesson->words);
        worker->generated_batches = 0;
    }
    vec_each (example, &examples.strings) {
        if (example->size <= worker->campaign->max_length)
            batch_add(&worker->batch, *example, NO_LINEAGE);
        if (batch_is_full(&worker->batch) || example == &vec_last(&examples.strings))
            ok = ok && run_and_keep(worker, (struct trial){0});
        if (!ok) break;
    }
    interner_free(&examples);
    return ok;
}

/* For a target that accepted nonsense at the start. Once its valid inputs can be told, the stored
 * ones are run again, to find those among them. */
static bool seek_validity(struct worker *worker) {
    struct campaign *campaign = worker->campaign;
    struct validity validity = worker->validity = campaign->validity;
    if (validity.test != VALID_NEVER || worker->number != 0 || campaign->blind ||
        worker->runs < max_size(worker->validity_due, FIRST_VALIDITY_SEARCH))
        return true;
    worker->validity_due = 2 * worker->runs;
    if (worker->rejections > worker->runs / RUNS_PER_REJECTION)
        validity.test = VALID_IF_ACCEPTED;
    else if (!telling_edge_find(worker, &validity))
        return false;
    if (validity.test == VALID_NEVER) return true;
    campaign->validity = worker->validity = validity;
    struct seeds stored = {0};
    bool ok = seeds_add(&stored, corpus_folder(campaign->corpus), true, (struct notices){0},
                        worker->err) &&
              run_seeds(worker, &stored, true);
    seeds_free(&stored);
    return ok;
}

static bool fuzz(struct worker *worker) {
    worker->validity = worker->campaign->validity;
    worker_catch_up(worker);
    if (!run_seeds(worker, &worker->campaign->seeds, false) || !run_first_inputs(worker))
        return false;
    while (!worker_must_stop(worker)) {
        const struct exec_facts *facts = exec_facts(worker->executor);
        if (!facts->edges_hashed && facts->edge_count > worker->campaign->edges)
            worker->campaign->edges = facts->edge_count;
        worker_catch_up(worker);
        if (!seek_validity(worker) || !learn(worker) || !run_imports(worker) ||
            !completion_step(worker) || !nesting_step(worker) || !fill_batch(worker) ||
            !run_and_keep(worker, (struct trial){0}))
            return false;
        if (!failures_follow_up(worker) || !keep_candidates(worker)) return false;
        batch_clear(&worker->batch);
    }
    return true;
}

/* Fuzzing goes on without the twin, only more slowly. */
static void open_twin(struct worker *worker) {
    const struct campaign *campaign = worker->campaign;
    const struct target *target = campaign->options.target;
    if (campaign->blind || !twin_exists(exec_facts(worker->executor)->program)) return;
    worker->twin_target = (struct target){.argv = target->argv,
                                          .environment = target->environment,
                                          .timeout = target->timeout * TWIN_SLOWDOWN,
                                          .memory_mb = target->memory_mb,
                                          .preload = target->preload,
                                          .input_path = target->input_path};
    harrier_error err;
    struct exec_options options = {.twin = true, .deadline = campaign_deadline(campaign)};
    worker->twin = exec_open(&worker->twin_target, options, &err);
    if (!worker->twin && worker->number == 0 && !deadline_interrupted(campaign_deadline(campaign)))
        notice(campaign->options.notices, "going on without the operands of comparisons: %s",
               err.message);
}

static bool open_executor(struct worker *worker) {
    struct campaign *campaign = worker->campaign;
    if (worker->number == 0) {
        worker->target = &campaign->first_target;
        worker->executor = campaign->first_executor;
        worker->rivalry = campaign->first_rivalry;
        campaign->first_executor = NULL;
        campaign->first_rivalry = NULL;
        return true;
    }
    worker->own_target = *campaign->options.target;
    worker->target = &worker->own_target;
    worker->executor =
        exec_open(worker->target, (struct exec_options){.deadline = campaign_deadline(campaign)},
                  worker->err);
    return worker->executor && campaign_open_rivalry(campaign, &worker->rivalry, worker->err);
}

static void prepare_mutator(struct worker *worker) {
    const struct campaign *campaign = worker->campaign;
    const struct fuzz_options *options = &campaign->options;
    struct mutator *mutator = &worker->mutator;
    /* A resumed campaign must not make the same mutants again. */
    uint64_t stream = run_record_earlier(campaign->record).runs * 1024 + worker->number;
    mutator_init(mutator, rng_from(options->seed, stream), campaign->max_length);
    if (options->grammar) mutator_use_grammar(mutator, options->grammar);
    dictionary_add_all(&mutator->dictionary, WORDS_GIVEN, &campaign->given_words);
    /* The twin has more: optimisation turns short strings into numbers. */
    struct interner words = {0};
    words_of_program(exec_facts(worker->twin ? worker->twin : worker->executor)->program, &words);
    dictionary_add_all(&mutator->dictionary, WORDS_PROGRAM, &words);
    interner_free(&words);
}

bool worker_work(struct campaign *campaign, unsigned number, harrier_error *err) {
    struct worker *worker = mem_new(1, sizeof *worker);
    worker->campaign = campaign;
    worker->number = number;
    worker->err = err;
    bool ok;
    if (open_executor(worker)) {
        worker->batch.capacity = SHORT_BATCH;
        open_twin(worker);
        prepare_mutator(worker);
        ok = fuzz(worker);
    } else {
        ok = deadline_interrupted(campaign_deadline(campaign));
    }
    exec_close(worker->executor);
    exec_close(worker->twin);
    rivalry_close(worker->rivalry);
    failures_free(&worker->failures);
    compares_free(&worker->compares);
    completion_free(&worker->completion);
    constructs_free(&worker->nesting.constructs);
    mutator_free(&worker->mutator);
    lesson_release(worker->lesson);
    buf_free(&worker->batch.data);
    arena_free(&worker->candidate_memory);
    vec_free(&worker->candidates);
    vec_free(&worker->unseen);
    vec_free(&worker->untraced);
    free(worker);
    return ok;
}

#include "fuzz/worker.h"

#include "exec/conversation.h"
#include "exec/python.h"
#include "exec/twin.h"
#include "mine/words.h"
#include "runtime/trace/events.h"

enum {
    /* A process an input gains nothing from a long batch, and would learn from it late. */
    SHORT_BATCH = 16,
    /* Batches begin short and lengthen with the rounds, since at first nearly everything is new. */
    GROWTH_PER_ROUND = 2,
    /* In nanoseconds. Handing over a batch takes as long as ten such runs. */
    LONGEST_IN_LARGEST = 1900,
    /* The twin is built without optimisation, and with a hook at every load. */
    TWIN_SLOWDOWN = 10,
    /* For estimates of work; in bytes of input, like RUN_OVERHEAD. */
    FORK_OVERHEAD = 4000,
    /* What a run takes beside the time that the target measures. */
    BATCH_NANOSECONDS = 300,
    FORK_NANOSECONDS = 200000,
};

bool worker_must_stop(const struct worker *worker) {
    const struct campaign *campaign = worker->campaign;
    return deadline_due(campaign_deadline(campaign)) || campaign->plain_is_unfit ||
           (campaign->options.runs && campaign->runs >= campaign->options.runs);
}

static uint64_t seen_key(uint32_t feature, bool valid) { return (uint64_t)feature << 1 | valid; }

static void mark_seen(struct worker *worker, const struct entry *entry) {
    exec_mark_seen(worker->explorer, entry->valid, entry->features, entry->feature_count);
    for (uint32_t i = 0; i < entry->feature_count; i++) {
        if (feature_domain(entry->features[i]) != DOMAIN_TABLE) continue;
        table_add(&worker->seen_in_tables, seen_key(entry->features[i], false));
        table_add(&worker->seen_in_tables, seen_key(entry->features[i], entry->valid));
    }
}

void worker_list_unseen(struct worker *worker, bool valid, const uint32_t *features, size_t count) {
    u32_vec *unseen = &worker->unseen;
    vec_reserve(unseen, count);
    unseen->count = exec_list_unseen(worker->explorer, valid, features, count, unseen->items);
    for (size_t i = 0; i < count; i++) {
        if (feature_domain(features[i]) == DOMAIN_TABLE &&
            table_get(&worker->seen_in_tables, seen_key(features[i], valid)) == NONE)
            vec_push(unseen, features[i]);
    }
}

static bool may_be_in_text(uint8_t byte) { return byte >= '\t'; }

static bool is_text(const struct worker *worker, struct bytes input) {
    if (!worker->campaign->options.framing) return all_bytes(input, may_be_in_text);
    message_vec messages = {0};
    bool text = true;
    conversation_split(input, &messages);
    vec_each (message, &messages) text &= all_bytes(*message, may_be_in_text);
    vec_free(&messages);
    return text;
}

static struct parent parent_of(const struct worker *worker, const struct entry *entry) {
    const struct saved_input *saved = saved_input(&worker->campaign->saved, entry->hash);
    return saved ? (struct parent){entry, saved->finds, saved->picks, .traced = saved->traced}
                 : (struct parent){.entry = entry};
}

void worker_catch_up(struct worker *worker) {
    struct corpus *corpus = worker->campaign->corpus;
    struct queue *queue = &worker->queue;
    while (queue->parents.count < corpus_count(corpus)) {
        const struct entry *entry = corpus_entry(corpus, queue->parents.count);
        mark_seen(worker, entry);
        vec_push(&queue->parents, parent_of(worker, entry));
        if (!entry->new_edges) continue;
        worker->work_at_last_edge = worker->work;
        /* Length has paid, so more may. */
        if (entry->text.size > worker->max_length / 4 * 3)
            worker->max_length = min_size(worker->campaign->length_limit,
                                          2 * max_size(worker->max_length, entry->text.size));
        worker->edges += entry->new_edges;
        if (!is_text(worker, entry->text)) worker->binary_edges += entry->new_edges;
    }
}

size_t run_overhead(const struct worker *worker) {
    return exec_facts(worker->executor)->method == METHOD_BATCH ? RUN_OVERHEAD : FORK_OVERHEAD;
}

void worker_charge(struct worker *worker, uint64_t runs, uint64_t bytes) {
    worker->scheduler.estimated_work +=
        (runs * run_overhead(worker) + bytes) * NANOSECONDS_PER_BYTE;
    worker->scheduler.runs += runs;
    worker->charges++;
}

uint32_t run_nanoseconds(const struct worker *worker, size_t index) {
    size_t measured = worker->outcomes[index].nanoseconds, size = worker->inputs[index].size;
    size_t handing_over =
        run_overhead(worker) == RUN_OVERHEAD ? BATCH_NANOSECONDS : FORK_NANOSECONDS;
    return (uint32_t)min_size(UINT32_MAX,
                              measured ? measured + handing_over + size
                                       : (run_overhead(worker) + size) * NANOSECONDS_PER_BYTE);
}

void worker_reward(struct worker *worker, const struct candidate *made, const struct entry *kept) {
    struct lineage lineage = made->lineage;
    float worth = entry_worth(kept);
    worker->campaign->stages[made->stage].kept++;
    worker->campaign->stages[made->stage].new_edges += kept->new_edges;
    worker->scheduler.bandit.arms[made->stage].finds += worth;
    if (lineage.word != NONE && kept->new_edges)
        dictionary_reward(&worker->dictionary, lineage.word);
    if (lineage.parent != NONE) worker->queue.parents.items[lineage.parent].finds += worth;
    if (lineage.arm) lineage.arm->finds += worth;
}

void worker_blame(struct worker *worker, struct lineage lineage, uint32_t runs) {
    worker_charge(worker, 0, runs * run_overhead(worker));
    if (lineage.word != NONE) dictionary_blame(&worker->dictionary, lineage.word);
    if (lineage.parent != NONE)
        queue_charge(&worker->queue, lineage.parent, runs / MUTANTS_PER_PICK);
    if (lineage.arm) lineage.arm->cost += (uint64_t)runs * RUN_OVERHEAD * NANOSECONDS_PER_BYTE;
}

static void begin_round(struct worker *worker) {
    struct campaign *campaign = worker->campaign;
    const struct exec_facts *facts = exec_facts(worker->explorer);
    if (!facts->edges_hashed && facts->edge_count > campaign->edges)
        campaign->edges = facts->edge_count;
    worker->batch.capacity = SHORT_BATCH;
    if (facts->method == METHOD_BATCH)
        worker->batch.capacity =
            min_size(worker->work < worker->runs * LONGEST_IN_LARGEST ? LARGEST_BATCH : BATCH_LIMIT,
                     SHORT_BATCH + worker->rounds * GROWTH_PER_ROUND);
    worker->validity = campaign->validity;
    worker_catch_up(worker);
    if (worker->work >= worker->next_mark) {
        worker->earlier_edges[0] = worker->earlier_edges[1];
        worker->earlier_edges[1] = worker->edges;
        worker->next_mark = worker->work + worker->work * 2 / 5;
    }
    worker_evict_structures(worker);
    queue_refresh(&worker->queue, campaign->corpus);
}

static bool fuzz(struct worker *worker) {
    begin_round(worker);
    if (!scheduler_call(worker, &seeds_stage)) return false;
    if (worker->campaign->options.seeds_only) return true;
    worker_catch_up(worker);
    worker_restore(worker);
    for (begin_round(worker); !worker_must_stop(worker); begin_round(worker))
        if (!scheduler_round(worker)) return false;
    return worker_save(worker);
}

/* Fuzzing goes on without the twin, only more slowly. */
static void open_twin(struct worker *worker) {
    const struct campaign *campaign = worker->campaign;
    const struct target *target = campaign->options.target;
    bool has_twin =
        target_is_python(target) || build_exists(exec_facts(worker->executor)->program, BUILD_TWIN);
    if (campaign->blind || !has_twin) return;
    worker->twin_target = *target;
    worker->twin_target.timeout *= TWIN_SLOWDOWN;
    worker->twin_target.log = worker->twin_target.after_each = worker->twin_target.reject_output =
        NULL;
    worker->twin_target.notices = (struct notices){0};
    harrier_error err;
    struct exec_options options = {.build = BUILD_TWIN, .deadline = campaign_deadline(campaign)};
    worker->twin = exec_open(&worker->twin_target, options, &err);
    if (!worker->twin && worker->number == 0 && !deadline_interrupted(campaign_deadline(campaign)))
        notice(campaign->options.notices, "going on without the operands of comparisons: %s",
               err.message);
}

static bool open_executor(struct worker *worker) {
    struct campaign *campaign = worker->campaign;
    if (worker->number == 0 && campaign->first_executor) {
        worker->target = &campaign->first_target;
        worker->executor = campaign->first_executor;
        worker->differential = campaign->first_differential;
        campaign->first_executor = NULL;
        campaign->first_differential = NULL;
        return true;
    }
    worker->own_target = *campaign->options.target;
    worker->target = &worker->own_target;
    worker->executor = exec_open(
        worker->target,
        (struct exec_options){.sample_stacks = true, .deadline = campaign_deadline(campaign)},
        worker->err);
    return worker->executor &&
           campaign_open_differential(campaign, &worker->differential, worker->err);
}

/* Some interpreters unpack their built-ins' names as they start, so no file has them. */
static bool add_copied_words(struct worker *worker) {
    if (!worker->twin || target_is_python(worker->target) || worker->campaign->options.framing)
        return true;
    struct bytes input = bytes_of("\n");
    struct outcome outcome;
    if (!exec_run(worker->twin, &input, 1, (struct exec_request){.trace_mode = TRACE_WORDS},
                  &outcome, worker->err))
        return false;
    struct bytes trace = outcome.detail->trace;
    const struct trace_event *event;
    for (size_t at = 0; (event = event_next(trace.data, trace.size, &at));) {
        struct bytes word = bytes_at(event_payload(event), event->size);
        if (event->kind == EVENT_WORD && looks_like_keyword(word, KEYWORD_LIMIT))
            dictionary_add(&worker->dictionary, WORDS_COPIED, word);
    }
    return true;
}

static bool gather_material(struct worker *worker) {
    const struct campaign *campaign = worker->campaign;
    const struct fuzz_options *options = &campaign->options;
    /* A resumed campaign must not make the same mutants again. */
    uint64_t stream = run_record_earlier(campaign->record).runs * 1024 + worker->number;
    worker->rng = rng_from(options->seed, stream);
    worker->max_length = campaign->max_length;
    if (options->grammar) trees_use_grammar(&worker->trees, options->grammar);
    dictionary_add_all(&worker->dictionary, WORDS_GIVEN, &campaign->given_words);
    if (!add_copied_words(worker)) return false;
    /* The twin has more: optimisation turns short strings into numbers. */
    struct interner words = {0};
    words_of_target(worker->twin ? worker->twin : worker->executor, &words);
    dictionary_add_all(&worker->dictionary, WORDS_PROGRAM, &words);
    interner_free(&words);
    return true;
}

static void worker_free(struct worker *worker) {
    scheduler_free(&worker->scheduler);
    sanitizing_close(worker);
    exec_close(worker->executor);
    exec_close(worker->twin);
    differential_close(worker->differential);
    failures_free(&worker->failures);
    queue_free(&worker->queue);
    dictionary_free(&worker->dictionary);
    interner_free(&worker->keywords);
    trees_free(&worker->trees);
    deflater_free(&worker->structures.deflater);
    buf_free(&worker->structures.content);
    buf_free(&worker->structures.packed);
    learned_grammar_release(worker->learned);
    buf_free(&worker->batch.data);
    buf_free(&worker->spare_data);
    buf_free(&worker->message);
    arena_free(&worker->candidate_memory);
    vec_free(&worker->candidates);
    table_free(&worker->seen_in_tables);
    vec_free(&worker->unseen);
    vec_free(&worker->joined_features);
    free(worker);
}

bool worker_work(struct campaign *campaign, unsigned number, harrier_error *err) {
    struct worker *worker = mem_new(1, sizeof *worker);
    worker->campaign = campaign;
    worker->number = number;
    worker->err = err;
    scheduler_init(&worker->scheduler);
    bool ok;
    if (open_executor(worker)) {
        sanitizing_open(worker);
        open_twin(worker);
        ok = gather_material(worker) && fuzz(worker);
    } else {
        ok = deadline_interrupted(campaign_deadline(campaign));
    }
    worker_free(worker);
    return ok;
}

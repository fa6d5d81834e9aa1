/* Opens a campaign, runs its jobs beside a monitor, and closes it. */
#include "fuzz/campaign.h"

#include "base/file.h"
#include "base/parallel.h"
#include "exec/harness_entry.h"
#include "exec/twin.h"
#include "fuzz/dictionary_file.h"
#include "fuzz/server_words.h"
#include "fuzz/worker.h"
#include "grammar/words.h"
#include "report/report.h"
#include "runtime/protocol.h"
#include "syntax/shrink.h"

enum { LEAST_DEFAULT_LENGTH = 4096, LARGEST_DEFAULT_LENGTH = 1 << 20 };

static const double MONITOR_SECONDS = 0.02, SAVE_SECONDS = 1;

/* Finds out whether the target gives coverage, since a program may have the runtime and yet no
 * instrumented code; and whether it rejects nonsense. */
static bool try_target(struct campaign *campaign, harrier_error *err) {
    struct executor *executor = campaign->first_executor;
    const struct exec_facts *facts = exec_facts(executor);
    struct bytes inputs[] = {bytes_of("\n"), bytes_of("]) : '\"{ ,%")};
    if (campaign->options.max_length)
        inputs[1].size = min_size(inputs[1].size, campaign->options.max_length);
    struct outcome outcomes[COUNT_OF(inputs)];
    if (!exec_run(executor, inputs, COUNT_OF(inputs),
                  (struct exec_request){.coverage = COVERAGE_ALL}, outcomes, err))
        return false;
    if (outcomes[1].ending == RUN_REJECTED)
        campaign->validity = (struct validity){.test = VALID_IF_ACCEPTED};
    campaign->blind =
        !facts->edge_count || (outcome_is_verdict(&outcomes[0]) && !outcomes[0].feature_count &&
                               !outcomes[1].feature_count);
    if (!facts->edges_hashed) campaign->edges = facts->edge_count;
    exec_restart(executor);
    return true;
}

/* Where runs are counted out, or each has effects of its own, every one is worth sanitizing. */
static bool may_explore_plain(const struct campaign *campaign) {
    const struct exec_facts *facts = exec_facts(campaign->first_executor);
    const struct fuzz_options *options = &campaign->options;
    const struct target *target = options->target;
    return !campaign->blind && !campaign->replays && !options->seeds_only && !options->framing &&
           !target->log && !target->after_each && !target->input_path && !target->preload &&
           facts->sanitized && facts->method <= METHOD_RUNTIME_FORK &&
           build_exists(facts->program, BUILD_PLAIN);
}

static bool start_target(struct campaign *campaign, harrier_error *err) {
    static const char remedy[] =
        "build it with `harrier cc` in place of the compiler (CC=\"harrier cc\")";
    const struct fuzz_options *options = &campaign->options;
    const char *name = options->target->argv[0];
    campaign->first_target = campaign->confirming = *options->target;
    campaign->first_executor = exec_open(
        &campaign->first_target,
        (struct exec_options){.sample_stacks = true, .deadline = campaign_deadline(campaign)}, err);
    if (!campaign->first_executor || !try_target(campaign, err)) return false;
    campaign->confirming.leaks = true;
    campaign->explores_plain = may_explore_plain(campaign);
    if (!campaign->blind) return true;
    if (!options->grammar && !options->seeds)
        return fail(err,
                    "%s has no instrumentation, so nothing would guide the fuzzing: %s, or give a "
                    "grammar (-g) or seeds (-i) to fuzz it blind",
                    name, remedy);
    notice(options->notices,
           "%s has no instrumentation, so it is fuzzed blind; to get much further, %s", name,
           remedy);
    return true;
}

bool campaign_open_differential(struct campaign *campaign, struct differential **differential,
                                harrier_error *err) {
    const struct fuzz_options *options = &campaign->options;
    *differential = options->against
                        ? differential_open(options->target, options->against, options->comparison,
                                            options->deadline, err)
                        : NULL;
    return *differential || !options->against;
}

static bool read_inputs(struct campaign *campaign, harrier_error *err) {
    const struct fuzz_options *options = &campaign->options;
    for (char *const *path = options->dictionaries; path && *path; path++)
        if (!dictionary_read(*path, &campaign->given_words, err)) return false;
    for (char *const *path = options->seeds; path && *path; path++)
        if (!seeds_add(&campaign->seeds, *path, false, options->notices, err)) return false;
    if (options->framing) words_of_settings(options->target->argv, &campaign->given_words);
    if (options->grammar) grammar_list_words(options->grammar, &campaign->given_words);
    return true;
}

static bool choose_max_length(struct campaign *campaign, harrier_error *err) {
    const struct fuzz_options *options = &campaign->options;
    const harrier_grammar *grammar = options->grammar;
    size_t shortest = grammar ? grammar->rules.items[grammar->start].min_length : 0;
    size_t needed = max_size(campaign->seeds.largest, 2 * shortest);
    campaign->max_length = options->max_length ? options->max_length
                                               : max_size(LEAST_DEFAULT_LENGTH,
                                                          min_size(needed, LARGEST_DEFAULT_LENGTH));
    campaign->length_limit = options->max_length ? options->max_length : LARGEST_DEFAULT_LENGTH;
    if (shortest <= campaign->max_length) return true;
    return fail(err, "the grammar's shortest text has %zu bytes; raise --max-len", shortest);
}

static bool open_sync(struct campaign *campaign, harrier_error *err) {
    const struct fuzz_options *options = &campaign->options;
    struct sync_options sharing = {.place = options->sync,
                                   .out = options->out,
                                   .program = exec_facts(campaign->first_executor)->program,
                                   .largest_input =
                                       max_size(campaign->max_length, LARGEST_DEFAULT_LENGTH),
                                   .notices = options->notices};
    return !options->sync || (campaign->sync = sync_open(&sharing, err));
}

static void shrink_by_grammar(const void *context, struct buf *input, struct shrink_test test) {
    struct campaign *campaign = (struct campaign *)context;
    struct learned_grammar *learned = learning_borrow(&campaign->learning);
    const harrier_grammar *grammar = learned ? learned->grammar : campaign->options.grammar;
    if (!grammar) return;
    struct shrinker shrinker = tree_shrinker(grammar);
    shrinker.shrink(shrinker.context, input, test);
    learned_grammar_release(learned);
}

static bool open_output(struct campaign *campaign, harrier_error *err) {
    const struct fuzz_options *options = &campaign->options;
    campaign->record = run_record_open(options->out, options->command, options->seed, err);
    if (!campaign->record || !(campaign->corpus = corpus_open(options->out, err))) return false;
    run_record_set_extension(campaign->record, options->target->extension);
    if (!seeds_add(&campaign->seeds, corpus_folder(campaign->corpus), true, options->notices, err))
        return false;
    struct store_options store = {.out = options->out,
                                  .target = &campaign->confirming,
                                  .deadline = options->deadline,
                                  .deferred = !options->failure_first,
                                  .hangs_can_wait = !options->failure_first,
                                  .minimise_later = true,
                                  .known = options->known,
                                  .on_finding = failures_announce,
                                  .context = campaign};
    store.reuse_process = exec_facts(campaign->first_executor)->method == METHOD_BATCH;
    store.shrinker = (struct shrinker){shrink_by_grammar, campaign};
    if (campaign->first_differential)
        store.recheck = differential_recheck(campaign->first_differential, options->out);
    if (options->learn && !learning_resume(campaign, err)) return false;
    campaign->findings = findings_open(&store, err);
    return campaign->findings && choose_max_length(campaign, err) && open_sync(campaign, err);
}

/* Even if everything crashes there must be something to mutate. */
static bool add_first_parent(struct campaign *campaign, harrier_error *err) {
    const struct entry empty = {.text = bytes_of(""), .cost = input_cost(0, NULL, 0)}, *kept;
    return corpus_offer(campaign->corpus, &empty, KEEP_ANYWAY | NEVER_STORED, &kept, err);
}

void campaign_note_grammar(struct campaign *campaign, const harrier_grammar *grammar) {
    size_t named = 0;
    vec_each (rule, &grammar->rules) named += rule->form == RULE_NAMED;
    campaign->grammar_rules = named;
}

static void release(struct campaign *campaign) {
    exec_close(campaign->first_executor);
    differential_close(campaign->first_differential);
    corpus_close(campaign->corpus);
    if (campaign->record) run_record_close(campaign->record);
    learning_free(&campaign->learning);
    seeds_free(&campaign->seeds);
    saved_state_free(&campaign->saved);
    interner_free(&campaign->given_words);
    free(campaign);
}

struct campaign *campaign_open(const struct fuzz_options *options, harrier_error *err) {
    struct campaign *campaign = mem_new(1, sizeof *campaign);
    campaign->options = *options;
    /* Learning tries every byte and any length, and such a harness may rely on neither coming. */
    campaign->options.learn &= !options->only_ascii && !options->cut_seeds;
    campaign->replays = options->runs && options->deadline.at <= 0;
    if (options->grammar) campaign_note_grammar(campaign, options->grammar);
    pthread_mutex_init(&campaign->learning.lock, NULL);
    campaign->started = clock_now();
    if (read_inputs(campaign, err) && start_target(campaign, err) &&
        campaign_open_differential(campaign, &campaign->first_differential, err) &&
        open_output(campaign, err) && add_first_parent(campaign, err))
        return campaign;
    harrier_error later;
    if (campaign->findings) findings_close(campaign->findings, &later);
    release(campaign);
    return NULL;
}

struct fuzz_status campaign_status(struct campaign *campaign) {
    double now = clock_now();
    struct fuzz_status status = {.seconds = now - campaign->started,
                                 .accepted = campaign->accepted,
                                 .crashes = campaign->crashes,
                                 .hangs = campaign->hangs,
                                 .corpus = corpus_totals(campaign->corpus),
                                 .edges = campaign->edges,
                                 .blind = campaign->blind,
                                 .grammar_rules = campaign->grammar_rules,
                                 .findings = campaign->findings};
    status.runs = campaign->runs;
    status.seeds_left = campaign->seeds.files.count - campaign->seeds.run;
    status.max_length = campaign->max_length;
    status.seconds_since_kept = now - status.corpus.last_added;
    for (size_t i = 0; i < STAGE_COUNT; i++)
        status.stages[i] =
            (struct stage_totals){campaign->stages[i].work, campaign->stages[i].runs,
                                  campaign->stages[i].kept, campaign->stages[i].new_edges};
    learning_add_status(campaign, &status);
    return status;
}

static bool misses_harness(struct campaign *campaign, harrier_error *why) {
    struct bytes sample[ENTRY_SAMPLE] = {bytes_of("sample")};
    size_t kept = corpus_count(campaign->corpus), count = min_size(kept + 1, ENTRY_SAMPLE);
    for (size_t i = 1; i < count; i++) sample[i] = corpus_entry(campaign->corpus, kept - i)->text;
    return harness_is_missed(campaign->options.target, sample, count, why);
}

bool campaign_is_conclusive(struct campaign *campaign, harrier_error *why) {
    const struct seeds *seeds = &campaign->seeds;
    if (seeds->too_large)
        return fail(why,
                    "%zu of the seeds were not run, being over %d MiB; cut them or leave them out",
                    seeds->too_large, INPUT_LIMIT >> 20);
    if (seeds_unfinished(seeds))
        return fail(
            why,
            "%zu of %zu seeds and corpus files were not run before the campaign ended; give "
            "it more --time or jobs (-j), or thin them with `harrier cmin`",
            seeds_unfinished(seeds), seeds->files.count);
    if (!campaign->runs)
        return fail(why, "the campaign ended before any input was run; give it more --time");
    if (campaign->edges >= INLINE_EDGE_LIMIT)
        return fail(
            why,
            "the target has more instrumented code than Harrier can count (%d edges, or "
            "4096 modules), so part of it gave no coverage; build less of it with `harrier cc`",
            INLINE_EDGE_LIMIT);
    return !misses_harness(campaign, why);
}

static bool save_totals(struct campaign *campaign, const struct fuzz_status *status,
                        harrier_error *err) {
    struct run_totals earlier = run_record_earlier(campaign->record);
    struct run_totals totals = {.runs = status->runs,
                                .accepted = status->accepted,
                                .crashes = status->crashes,
                                .hangs = status->hangs,
                                .corpus = status->corpus.stored,
                                .edges = status->edges,
                                .edges_covered = status->corpus.edges,
                                .seconds = status->seconds};
    sync_publish(campaign->sync, totals);
    totals.runs += earlier.runs;
    totals.accepted += earlier.accepted;
    totals.crashes += earlier.crashes;
    totals.hangs += earlier.hangs;
    totals.seconds += earlier.seconds;
    return run_record_save(campaign->record, &totals, err) &&
           findings_save(campaign->findings, err);
}

static bool monitor(struct campaign *campaign, harrier_error *err) {
    const struct fuzz_options *options = &campaign->options;
    for (double next_save = 0; campaign->working; clock_sleep(MONITOR_SECONDS)) {
        if (deadline_due(options->deadline)) campaign->stopping = true;
        struct fuzz_status status = campaign_status(campaign);
        if (options->on_status) options->on_status(options->context, &status);
        if (status.seconds < next_save) continue;
        /* Often at first, when coverage climbs fast. */
        next_save =
            status.seconds + (status.seconds < 10 * SAVE_SECONDS ? SAVE_SECONDS / 4 : SAVE_SECONDS);
        if (!save_totals(campaign, &status, err)) return false;
        corpus_shed(campaign->corpus);
    }
    return true;
}

static bool run_job(void *context, unsigned job, harrier_error *err) {
    struct campaign *campaign = context;
    bool is_worker = job < campaign->options.jobs;
    if (is_worker && job > 0) campaign->working++;
    bool ok = is_worker ? worker_work(campaign, job, err) : monitor(campaign, err);
    if (is_worker) campaign->working--;
    if (!ok) campaign->stopping = true;
    return ok;
}

static bool run_jobs(struct campaign *campaign, harrier_error *err) {
    campaign->working = 1; /* The others count themselves in, since a thread may fail to start. */
    return parallel_run(campaign->options.jobs + 1, run_job, campaign, err);
}

/* The two builds number their edges differently, so the corpus is run again. */
static bool run_jobs_sanitized(struct campaign *campaign, harrier_error *err) {
    const struct fuzz_options *options = &campaign->options;
    campaign->explores_plain = false;
    campaign->plain_is_unfit = false;
    campaign->edges = campaign->seeds.next = campaign->seeds.run = 0;
    campaign->seeds.put_off = 0;
    campaign->validity = campaign->first_validity;
    corpus_forget(campaign->corpus);
    return seeds_add(&campaign->seeds, corpus_folder(campaign->corpus), true, options->notices,
                     err) &&
           add_first_parent(campaign, err) && run_jobs(campaign, err);
}

bool campaign_run(struct campaign *campaign, harrier_error *err) {
    campaign->first_validity = campaign->validity;
    campaign_restore(campaign);
    return run_jobs(campaign, err) &&
           (!campaign->plain_is_unfit || deadline_due(campaign_deadline(campaign)) ||
            run_jobs_sanitized(campaign, err)) &&
           findings_finish(campaign->findings, campaign->options.jobs, err);
}

bool campaign_close(struct campaign *campaign, harrier_error *err) {
    struct fuzz_status status = campaign_status(campaign);
    harrier_error later;
    bool ok = save_totals(campaign, &status, err);
    ok &= findings_close(campaign->findings, ok ? err : &later);
    if (campaign->sync) sync_close(campaign->sync);
    ok = ok && report_write(campaign->options.out, err);
    release(campaign);
    return ok;
}

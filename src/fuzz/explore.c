#include "fuzz/explore.h"

#include "base/file.h"
#include "base/hash.h"
#include "fuzz/campaign.h"

enum {
    /* It goes on for so many times the runs that it took to reach the latest code. */
    PATIENCE = 4,
    FEWEST_RUNS = 60000, /* or an eighth of that, where each takes a fork */
    FORKING_DISCOUNT = 8,
    USUAL_MOST_RUNS = 3000000, /* if there is no other limit */
    LONGEST_INPUT = 200,
    HOPELESS_RUNS = 1000 /* if nearly all crash or hang */
};

/* Of the time or the runs that it is given. It takes them all only while nothing is valid. */
static const double LEAST_SHARE = 0.1, USUAL_SHARE = 0.55;

struct exploration {
    const struct explore_request *request;
    struct campaign *campaign;
    uint64_t most_runs, fewest_runs;
    _Atomic uint64_t wanted_runs;
    _Atomic bool has_valid;
    /* Once it has a valid input; 0 if it does not go by the clock. */
    double soonest_end, latest_end;
    struct table valid; /* hashes of the texts */
    struct table slots; /* of valid inputs' features */
};

static void on_kept(void *context, const struct entry *entry) {
    struct exploration *exploration = context;
    struct campaign *campaign = exploration->campaign;
    if (!entry->valid) return;
    exploration->has_valid = true;
    size_t known = exploration->slots.count, enough = exploration->request->enough;
    for (uint32_t i = 0; i < entry->feature_count; i++)
        table_add(&exploration->slots, feature_slot(entry->features[i]));
    if (exploration->slots.count > known)
        exploration->wanted_runs = min_size(
            max_size(campaign->runs * PATIENCE, exploration->fewest_runs), exploration->most_runs);
    if (campaign->replays) campaign->options.runs = exploration->wanted_runs;
    if (!table_add(&exploration->valid, hash_bytes(entry->text)) ||
        exploration->valid.count != enough)
        return;
    exploration->wanted_runs = exploration->most_runs = campaign->options.runs = 1;
}

static void on_status(void *context, const struct fuzz_status *status) {
    struct exploration *exploration = context;
    double now = clock_now();
    if (status->runs >= HOPELESS_RUNS && !exploration->has_valid &&
        status->crashes + status->hangs >= status->runs * 9 / 10)
        exploration->campaign->stopping = true;
    if (exploration->has_valid && exploration->soonest_end > 0 && now > exploration->soonest_end &&
        (status->runs >= exploration->wanted_runs || now > exploration->latest_end))
        exploration->campaign->stopping = true;
}

static void take_valid(const struct explore_request *request, struct corpus *corpus,
                       struct interner *valid) {
    struct rng rng = rng_from(request->seed, 0);
    bytes_vec texts = {0}, stopped = {0};
    for (size_t i = 0; i < corpus_count(corpus); i++)
        if (corpus_entry(corpus, i)->valid) vec_push(&texts, corpus_entry(corpus, i)->text);
    vec_sort(&texts, bytes_compare_by_size);
    vec_each (text, &texts) {
        bool is_wanted = !request->enough || valid->strings.count < request->enough;
        vec_each (start, &stopped) is_wanted &= !bytes_starts_with(*text, *start);
        if (is_wanted) intern(valid, *text);
        if (is_wanted && text->size && rng_unit(&rng) < request->stop_probability)
            vec_push(&stopped, *text);
    }
    vec_free(&texts);
    vec_free(&stopped);
}

static bool read_failing(const char *out, struct interner *failing, harrier_error *err) {
    char *folder = path_join(out, "findings");
    string_vec paths = {0};
    struct buf text = {0};
    bool ok = !path_exists(folder) || path_list_files(folder, &paths, err);
    vec_each (path, &paths)
        if (ok && !strcmp(path_name(*path), "input") &&
            (ok = file_read(*path, "input", INPUT_LIMIT, &text, err)))
            intern(failing, buf_bytes(&text));
    buf_free(&text);
    strings_free(&paths);
    free(folder);
    return ok;
}

static bool run_campaign(const struct explore_request *request, struct fuzz_options options,
                         struct explored *explored, harrier_error *err) {
    struct exploration exploration = {
        request, .most_runs = (uint64_t)((double)options.runs * USUAL_SHARE) + 1,
        .wanted_runs = options.runs};
    if (request->deadline.at > 0) {
        double now = clock_now(), seconds = request->deadline.at - now;
        exploration.soonest_end = now + seconds * LEAST_SHARE;
        exploration.latest_end = now + seconds * USUAL_SHARE;
    }
    options.on_status = on_status;
    options.on_kept = on_kept;
    options.context = &exploration;
    struct campaign *campaign = exploration.campaign = campaign_open(&options, err);
    if (!campaign) return false;
    bool forks = exec_facts(campaign->first_executor)->method != METHOD_BATCH;
    exploration.fewest_runs = forks ? FEWEST_RUNS / FORKING_DISCOUNT : FEWEST_RUNS;
    exploration.fewest_runs =
        max_size(exploration.fewest_runs, (size_t)((double)request->most_runs * LEAST_SHARE));
    bool ok = campaign_run(campaign, err);
    explored->runs += campaign_status(campaign).runs;
    take_valid(request, campaign->corpus, &explored->valid);
    table_free(&exploration.slots);
    table_free(&exploration.valid);
    harrier_error later;
    return campaign_close(campaign, ok ? err : &later) && ok;
}

bool fuzz_explore(const struct explore_request *request, struct explored *explored,
                  harrier_error *err) {
    char *out = folder_make_temporary(err), *const command[] = {NULL};
    if (!out) return false;
    uint64_t usual_runs = request->deadline.at > 0 ? UINT32_MAX : USUAL_MOST_RUNS;
    struct fuzz_options options = {.target = request->target,
                                   .out = out,
                                   .command = command,
                                   .seeds = request->seeds,
                                   .only_ascii = true,
                                   .keeps_discarded = true,
                                   .is_for_miner = true,
                                   .seed = request->seed,
                                   .jobs = 1,
                                   .max_length = request->seeds ? 0 : LONGEST_INPUT,
                                   .runs = request->most_runs ? request->most_runs : usual_runs,
                                   .deadline = request->deadline};
    bool ok =
        run_campaign(request, options, explored, err) && read_failing(out, &explored->failing, err);
    path_remove(out, &(harrier_error){0});
    free(out);
    return ok;
}

void explored_free(struct explored *explored) {
    interner_free(&explored->valid);
    interner_free(&explored->failing);
}

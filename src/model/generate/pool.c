#include "model/generate/pool.h"

#include "model/solve/explore.h"
#include "model/solve/search.h"

/* Once some goal is reached, the others hold up the start for about half a second after the latest
 * to be reached, a few seconds in all, and a quarter of any time limit. */
enum { OPENING_PATIENCE = 2 * 1000 * 1000, OPENING_EFFORT = 20 * 1000 * 1000, OPENING_SHARE = 4 };
/* Past this, a new region takes the place of an old one. */
enum { POOL_BYTES = 48 << 20 };
enum { MOST_FAVOURED = 64 };
/* A longer trace has up to this many steps more than the shortest, each half as likely. */
enum { MOST_EXTRA_STEPS = 8 };
enum { MOST_FAILED_SOLVES = 100, FIRST_REGION_TRIES = 4 };
/* Making a region costs a unit of effort for each term at each step, and for this many bytes. */
enum { BYTES_PER_EFFORT = 16 };

typedef VEC(struct region *) region_vec;

struct goal_regions {
    bool settled; /* the search's verdict has been acted on */
    uint32_t shortest;
    region_vec all, favoured;
    uint64_t effort;
};

struct region_pool {
    const struct model *model;
    const u32_vec *cone;
    struct pool_options options;
    struct rng rng;
    struct search *search; /* NULL once it has ended */
    struct explorer *explorer;
    struct evaluator *evaluator;
    struct goal_regions *goals;
    u32_vec live;
    struct pool_totals totals;
    size_t bytes, turn;
    uint64_t allowed, spent, spent_searching;
    struct number_pool scratch;
};

static void free_regions(region_vec *regions) {
    vec_each (region, regions) region_free(*region);
    vec_free(regions);
}

void region_pool_free(struct region_pool *pool) {
    if (!pool) return;
    for (size_t goal = 0; goal < pool->model->goals.count; goal++) {
        free_regions(&pool->goals[goal].all);
        free_regions(&pool->goals[goal].favoured);
    }
    search_free(pool->search);
    explorer_free(pool->explorer);
    evaluator_free(pool->evaluator);
    free(pool->goals);
    vec_free(&pool->live);
    number_pool_free(&pool->scratch);
    free(pool);
}

const u32_vec *region_pool_goals(const struct region_pool *pool) { return &pool->live; }

struct pool_totals region_pool_totals(const struct region_pool *pool) {
    return pool->totals;
}

const struct region *region_pool_pick(const struct region_pool *pool, uint32_t goal,
                                      struct rng *rng) {
    const struct goal_regions *regions = &pool->goals[goal];
    const region_vec *from =
        regions->favoured.count && rng_one_in(rng, 2) ? &regions->favoured : &regions->all;
    return from->items[rng_below(rng, from->count)];
}

static void charge(struct region_pool *pool, uint32_t goal, uint64_t effort) {
    pool->spent += effort;
    pool->goals[goal].effort += effort;
}

static void store(struct region_pool *pool, region_vec *regions, struct region *region, bool full) {
    pool->bytes += region->size;
    pool->totals.longest = max_size(pool->totals.longest, region->seed.steps);
    if (!full || regions->count < 2) {
        pool->totals.regions++;
        vec_push(regions, region);
        return;
    }
    /* The first stays: it has the shortest traces. */
    struct region **old = &regions->items[rng_between(&pool->rng, 1, regions->count - 1)];
    pool->bytes -= (*old)->size;
    region_free(*old);
    *old = region;
}

/* NULL if the seed is no good. */
static struct region *make_region(struct region_pool *pool, const struct model_trace *seed,
                                  bool may_divide_by_zero) {
    struct region *region =
        region_around(pool->model, pool->evaluator, pool->cone, seed, &pool->rng);
    charge(pool, seed->goal,
           seed->steps * pool->cone->count + (region ? region->size / BYTES_PER_EFFORT : 0));
    if (!region || may_divide_by_zero || !region->divides_by_zero) return region;
    region_free(region);
    return NULL;
}

static bool needs_zero_divisor(const struct region_pool *pool, uint32_t goal) {
    return pool->goals[goal].all.count && pool->goals[goal].all.items[0]->divides_by_zero;
}

static bool add_region(struct region_pool *pool, const struct model_trace *seed,
                       bool may_divide_by_zero) {
    struct region *region =
        make_region(pool, seed, may_divide_by_zero || needs_zero_divisor(pool, seed->goal));
    if (region) store(pool, &pool->goals[seed->goal].all, region, pool->bytes > POOL_BYTES);
    return region;
}

void region_pool_favour(struct region_pool *pool, const struct model_trace *trace) {
    region_vec *favoured = &pool->goals[trace->goal].favoured;
    struct region *region = make_region(pool, trace, needs_zero_divisor(pool, trace->goal));
    if (region) store(pool, favoured, region, favoured->count >= MOST_FAVOURED);
}

static bool may_solve(const struct region_pool *pool) {
    return (!pool->options.most_solutions ||
            pool->totals.solutions < pool->options.most_solutions) &&
           !deadline_due(pool->options.deadline);
}

static bool add_solution(struct region_pool *pool, const struct model_trace *trace,
                         bool may_divide_by_zero) {
    if (!add_region(pool, trace, may_divide_by_zero)) return false;
    pool->totals.solutions++;
    if (pool->options.on_solution) pool->options.on_solution(pool->options.context, trace);
    return true;
}

static bool explore(struct region_pool *pool, uint32_t goal, uint32_t steps) {
    number_pool_reset(&pool->scratch);
    struct model_trace trace = trace_new(pool->model, &pool->scratch, goal, steps);
    uint64_t effort = 0;
    bool found = explorer_find(pool->explorer, &pool->rng, &pool->scratch, &trace, &effort);
    charge(pool, goal, effort);
    return found && add_solution(pool, &trace, false);
}

static bool explore_any_length(struct region_pool *pool, uint32_t goal) {
    uint32_t shortest = pool->goals[goal].shortest, steps = shortest;
    if (!rng_one_in(&pool->rng, 3)) do
            steps++;
        while (steps < shortest + MOST_EXTRA_STEPS && rng_one_in(&pool->rng, 2));
    return explore(pool, goal, (uint32_t)min_size(steps, pool->options.depth));
}

/* Another order of the unknowns, other reasons and other pinned factors give another region. */
static void regrow(struct region_pool *pool, uint32_t goal) {
    number_pool_reset(&pool->scratch);
    struct model_trace trace;
    const struct region *region = region_pool_pick(pool, goal, &pool->rng);
    if (region_sample(region, &pool->rng, &pool->scratch, &trace)) {
        if (rng_one_in(&pool->rng, 2)) region_stray(region, &pool->rng, &pool->scratch, &trace);
        add_region(pool, &trace, false);
    }
    charge(pool, goal, 1);
}

static bool add_first_region(struct region_pool *pool, uint32_t goal, struct goal_status status) {
    pool->goals[goal].shortest = status.steps;
    if (status.witness && add_solution(pool, status.witness, false)) return true;
    for (size_t i = 0; i < FIRST_REGION_TRIES; i++)
        if (explore(pool, goal, status.steps)) return true;
    if (!status.witness || !add_solution(pool, status.witness, true)) return false;
    notice(pool->options.notices, "the traces for %s divide by zero, which is taken to give zero",
           pool->model->goals.items[goal].name);
    return true;
}

static void settle_goals(struct region_pool *pool) {
    for (uint32_t goal = 0; goal < pool->model->goals.count && may_solve(pool); goal++) {
        struct goal_status status = search_status(pool->search, goal);
        if (pool->goals[goal].settled || status.reach == REACH_UNKNOWN) continue;
        pool->goals[goal].settled = true;
        if (status.reach == REACH_UNREACHABLE) continue;
        if (add_first_region(pool, goal, status))
            vec_push(&pool->live, goal);
        else if (may_solve(pool))
            notice(pool->options.notices,
                   "%s was reached only with irrational or enormous numbers, so it gets no traces",
                   pool->model->goals.items[goal].name);
    }
}

/* False once the search has ended. */
static bool search_more(struct region_pool *pool) {
    uint64_t effort = 0;
    bool more = search_advance(pool->search, &effort);
    pool->spent += effort;
    pool->spent_searching += effort;
    settle_goals(pool);
    return more && may_solve(pool);
}

static void end_search(struct region_pool *pool) {
    search_free(pool->search);
    pool->search = NULL;
}

static void report_missing(const struct region_pool *pool, enum reach reach, const char *what) {
    enum { MOST_NAMED = 5 };
    struct buf names = {0};
    size_t count = 0;
    for (uint32_t goal = 0; goal < pool->model->goals.count; goal++) {
        if (search_status(pool->search, goal).reach != reach) continue;
        if (count <= MOST_NAMED)
            buf_printf(&names, "%s%s", count ? ", " : "",
                       count < MOST_NAMED ? pool->model->goals.items[goal].name : "...");
        count++;
    }
    if (count)
        notice(pool->options.notices, "%zu goal%s %s: %s", count, count == 1 ? " is" : "s are",
               what, buf_text(&names));
    buf_free(&names);
}

/* False if the search has ended. */
static bool search_at_start(struct region_pool *pool) {
    struct deadline soon = pool->options.deadline;
    if (soon.at > 0) soon = deadline_within(soon, (soon.at - clock_now()) / OPENING_SHARE);
    uint64_t allowed = 0;
    while (!pool->live.count || (pool->spent_searching < allowed && !deadline_due(soon))) {
        size_t reached = pool->live.count;
        if (!search_more(pool)) return false;
        if (pool->live.count > reached)
            allowed = min_size(2 * pool->spent_searching + OPENING_PATIENCE, OPENING_EFFORT);
    }
    return true;
}

struct region_pool *region_pool_new(const struct model *model, const u32_vec *cone,
                                    struct pool_options options, harrier_error *err) {
    struct search *search = search_new(
        model, (struct search_options){options.depth, options.deadline, .witnesses = true}, err);
    if (!search) return NULL;
    struct region_pool *pool = mem_new(1, sizeof *pool);
    *pool = (struct region_pool){model,
                                 cone,
                                 options,
                                 rng_from(options.seed, 0),
                                 search,
                                 explorer_new(model, options.deadline),
                                 evaluator_new(model, cone),
                                 .goals = mem_new(model->goals.count, sizeof *pool->goals)};
    bool searching = search_at_start(pool);
    report_missing(pool, REACH_UNREACHABLE, "unreachable");
    if (!options.most_solutions || may_solve(pool))
        report_missing(pool, REACH_UNKNOWN,
                       searching ? "not reached yet" : "not reached within --depth and --time");
    if (!searching) end_search(pool);
    pool->spent = pool->spent_searching = 0;
    for (size_t goal = 0; goal < model->goals.count; goal++) pool->goals[goal].effort = 0;
    return pool;
}

static uint32_t neediest_goal(const struct region_pool *pool) {
    uint32_t neediest = pool->live.items[0];
    vec_each (goal, &pool->live) {
        if (pool->goals[*goal].effort < pool->goals[neediest].effort) neediest = *goal;
    }
    return neediest;
}

void region_pool_grow(struct region_pool *pool, uint64_t effort) {
    pool->allowed += effort;
    while (pool->spent < pool->allowed && !deadline_due(pool->options.deadline)) {
        uint32_t goal = neediest_goal(pool);
        if (pool->search && pool->spent_searching * 2 < pool->spent) {
            if (!search_more(pool)) end_search(pool);
        } else if (may_solve(pool) && !rng_one_in(&pool->rng, 3)) {
            explore_any_length(pool, goal);
            charge(pool, goal, 1);
        } else {
            regrow(pool, goal);
        }
    }
}

bool region_pool_solve(struct region_pool *pool) {
    uint64_t before = pool->totals.solutions;
    if (pool->search && pool->spent_searching * 2 < pool->spent && !search_more(pool))
        end_search(pool);
    for (size_t i = 0;
         i < MOST_FAILED_SOLVES && pool->totals.solutions == before && may_solve(pool); i++)
        explore_any_length(pool, pool->live.items[pool->turn++ % pool->live.count]);
    return pool->totals.solutions > before;
}

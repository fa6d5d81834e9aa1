/* Best first over the guesses: the one whose context needs the least text goes next. Probes with
 * the goal are asked straight away. Once those have missed, every guess must pass a harmless probe
 * before it is built upon, which is what keeps deep nesting affordable. */
#include "inject/search.h"

#include "base/hash.h"
#include "inject/inquiry.h"

/* Most contexts fall to one of the first few probes, so earlier checks would be wasted calls. */
enum { MISSES_BEFORE_CHECKS = 8, STEPS_BEFORE_CHECKS = 500 };

/* Delays, in the units of frames_cost, where a pair of brackets is 6. */
enum {
    DELAY_TO_MEASURE = 12, /* such a probe suits fewer contexts than a bridge does */
    DELAY_DOUBTED = 48,
    DELAY_SPARE = 48
};

/* Spare guesses multiply without end in any grammar that has operators. */
enum { MOST_SPARE_STEPS = 400 };

/* Among errands of the same cost, visits come first, and then the shorter probes. */
enum { LONGEST_RANKED = 255 };

enum errand_kind { ERRAND_VISIT, ERRAND_ASK, ERRAND_MEASURE, ERRAND_SPARE };

struct errand {
    enum errand_kind kind;
    uint32_t guess;
    struct word word; /* for ERRAND_ASK */
};

struct search {
    struct inquiry inquiry;
    struct guesses *guesses;
    VEC(struct errand) errands;
    min_heap queue;
    struct table explored; /* the guess that stands for each class */
    size_t spare_steps;
};

/* The frames that a guess still lacks count for a little less than those it has, so that of two
 * probes for the same context, the one that assumes less of it goes first. */
static void plan(struct search *search, struct errand errand, uint32_t delay) {
    struct guess *guess = guess_at(search->guesses, errand.guess);
    uint64_t cost = (uint64_t)guess->cost + delay +
                    search->guesses->frames.to_start[guess->symbol].cost * 3 / 4;
    guess->errands += errand.kind != ERRAND_SPARE;
    min_heap_push(&search->queue,
                  cost * (LONGEST_RANKED + 1) + min_size(errand.word.pieces.count, LONGEST_RANKED),
                  (uint32_t)search->errands.count);
    vec_push(&search->errands, errand);
}

static void plan_for(struct search *search, enum errand_kind kind, uint32_t number,
                     uint32_t delay) {
    plan(search, (struct errand){kind, .guess = number}, delay);
}

/* A rule above with the same example allows all that this one does. */
static bool has_roomier_parent(const struct frames *frames, uint32_t symbol) {
    uint32_t frame = frames->to_start[symbol].frame;
    return frame != NONE && frames_cost(frames, frame) == 0;
}

static void plan_probes(struct search *search, uint32_t number) {
    const struct task *task = search->guesses->task;
    const struct guess *guess = guess_at(search->guesses, number);
    if (!task_has_room(task, guess->symbol)) return;
    struct errand ask = {ERRAND_ASK, .guess = number};
    if (probe_across_frame(search->guesses, number, true, &ask.word)) plan(search, ask, 0);
    /* With no text around the hole, or a comment to end it, the example is as good as any. */
    ask.word = (struct word){0};
    if (!guess->cost || (guess->symbol == task->flat.start && task->comment != NONE)) {
        if (probe_to_measure(search->guesses, number, &ask.word)) plan(search, ask, 0);
    } else if (!has_roomier_parent(&search->guesses->frames, guess->symbol)) {
        plan_for(search, ERRAND_MEASURE, number, DELAY_TO_MEASURE);
    }
}

static bool survives(struct search *search, uint32_t number) {
    if (number == NONE) return true;
    if (search->inquiry.misses >= MISSES_BEFORE_CHECKS ||
        search->inquiry.result->steps >= STEPS_BEFORE_CHECKS)
        inquiry_check(&search->inquiry, number);
    return !guess_at(search->guesses, number)->refuted;
}

static uint64_t class_key(const struct guess *guess) {
    return hash_mix(hash_mix(guess->symbol, guess->ends.closing), guess->ends.opening);
}

static void expand(struct search *search, uint32_t number) {
    guesses_expand(search->guesses, number);
    const struct guess *guess = guess_at(search->guesses, number);
    search->inquiry.result->steps +=
        guess->parent == NONE ||
        !same_ends(guess->ends, guess_at(search->guesses, guess->parent)->ends);
    for (uint32_t child = guess->first_child; child < guess->first_child + guess->child_count;
         child++)
        if (guess_at(search->guesses, child)->depth <= search->inquiry.options->max_depth)
            plan_for(search, ERRAND_VISIT, child, 0);
}

/* Explores the guess, unless another stands for its class. */
static void join_class(struct search *search, uint32_t number) {
    struct guess *guess = guess_at(search->guesses, number);
    uint32_t holder = table_get(&search->explored, class_key(guess));
    if (holder != NONE && !guess_at(search->guesses, holder)->refuted) {
        guess->next_in_class = guess_at(search->guesses, holder)->next_in_class;
        guess_at(search->guesses, holder)->next_in_class = number;
        plan_for(search, ERRAND_SPARE, number, DELAY_SPARE);
    } else if (!guess->doubted && inquiry_has_rival(&search->inquiry, guess)) {
        guess->doubted = true;
        guess->cost += DELAY_DOUBTED;
        plan_for(search, ERRAND_VISIT, number, 0);
    } else if (survives(search, number)) {
        table_put(&search->explored, class_key(guess), number);
        expand(search, number);
    }
}

static void visit(struct search *search, uint32_t number) {
    struct guess *guess = guess_at(search->guesses, number);
    if (guess->is_spare && search->spare_steps++ >= MOST_SPARE_STEPS) return;
    if (!guess->visited && !guess->is_spare && guess->parent != NONE) {
        const struct guess *parent = guess_at(search->guesses, guess->parent);
        guesses_find_ends(search->guesses, number);
        guess->doubted = parent->doubted && same_ends(parent->ends, guess->ends);
    }
    if (!guess->visited) plan_probes(search, number);
    guess->visited = true;
    if (guess->is_spare)
        expand(search, number);
    else
        join_class(search, number);
}

/* The guess adds nothing to its class, but its example may allow an input that no other does. */
static void explore_spare(struct search *search, uint32_t number) {
    if (search->spare_steps++ >= MOST_SPARE_STEPS) return;
    struct guesses *guesses = search->guesses;
    struct guess spare = *guess_at(guesses, number);
    if (spare.child_count) return;
    spare.is_spare = true;
    spare.cost += DELAY_SPARE;
    spare.ends = (struct ends){NONE, NONE};
    spare.next_in_class = NONE;
    spare.errands = 0;
    spare.checked = false;
    vec_push(&guesses->all, spare);
    expand(search, (uint32_t)guesses->all.count - 1);
}

/* When the guess that stood for a class is refuted, the rest of the class gets its turn. */
static void replace_fallen(struct search *search) {
    while (search->inquiry.fallen.count) {
        uint32_t number = vec_pop(&search->inquiry.fallen);
        struct guess *guess = guess_at(search->guesses, number);
        if (!guess->child_count) continue;
        for (number = guess->next_in_class; number != NONE; number = guess->next_in_class) {
            guess->next_in_class = NONE;
            guess = guess_at(search->guesses, number);
            if (!guess->refuted) plan_for(search, ERRAND_VISIT, number, 0);
        }
    }
}

static void run_errand(struct search *search, struct errand errand) {
    struct guess *guess = guess_at(search->guesses, errand.guess);
    guess->errands -= errand.kind != ERRAND_SPARE;
    if (guess->refuted || !survives(search, guess->parent)) return;
    struct word *measured = &search->inquiry.word;
    switch (errand.kind) {
    case ERRAND_VISIT: visit(search, errand.guess); break;
    case ERRAND_SPARE: explore_spare(search, errand.guess); break;
    case ERRAND_ASK: inquiry_try(&search->inquiry, errand.guess, &errand.word); break;
    case ERRAND_MEASURE:
        if (probe_to_measure(search->guesses, errand.guess, measured))
            inquiry_try(&search->inquiry, errand.guess, measured);
    }
}

static bool is_over(const struct search *search) {
    const struct inquiry *inquiry = &search->inquiry;
    return inquiry->failed || inquiry_has_enough(inquiry) || inquiry->result->out_of_steps ||
           deadline_interrupted(search->guesses->task->request->deadline);
}

static void explore(struct search *search) {
    struct search_result *result = search->inquiry.result;
    const struct task *task = search->guesses->task;
    bool goal_is_avoided = yields_cost(&task->input, YIELD_GOAL, task->goal) == IMPOSSIBLE;
    for (uint32_t root = 0; root < search->guesses->holes.count; root++)
        if (goal_is_avoided)
            guess_at(search->guesses, root)->visited = true;
        else
            plan_for(search, ERRAND_VISIT, root, 0);
    while (search->queue.count && !is_over(search)) {
        struct errand errand = search->errands.items[min_heap_pop(&search->queue).value];
        result->out_of_steps =
            errand.kind == ERRAND_VISIT && result->steps >= search->inquiry.options->max_steps;
        if (!result->out_of_steps) run_errand(search, errand);
        replace_fallen(search);
    }
}

/* "No injection" means little if the oracle takes no honest input either, so that is asked too. */
static void sum_up_failure(struct search *search) {
    struct search_result *result = search->inquiry.result;
    result->rejects_honest = !search->inquiry.any_accepted;
    for (uint32_t root = 0; root < search->guesses->holes.count && result->rejects_honest; root++)
        result->rejects_honest = !inquiry_check(&search->inquiry, root);
    result->certain_depth = result->rejects_honest ? CERTAIN_NOWHERE : CERTAIN_EVERYWHERE;
    vec_each (guess, &search->guesses->all) {
        bool is_open = !guess->visited || guess->errands || guess->unsure;
        if (is_open && !guess->refuted && !guess->is_spare &&
            (int32_t)guess->depth <= result->certain_depth)
            result->certain_depth = (int32_t)guess->depth - 1;
    }
}

static bool search_once(struct task *task, const struct search_options *options,
                        struct search_result *result, harrier_error *err) {
    struct search search = {
        .inquiry = {.options = options, .result = result, .err = err, .winner = NONE}};
    search.guesses = &search.inquiry.guesses;
    bool ok = guesses_init(search.guesses, task, options->hole, err);
    if (ok) explore(&search);
    if (ok && !result->found) sum_up_failure(&search);
    if (ok && options->graph) {
        options->graph->size = 0;
        guesses_write_dot(search.guesses, search.inquiry.winner, options->graph);
    }
    ok = ok && !search.inquiry.failed;
    vec_each (errand, &search.errands) vec_free(&errand->word.pieces);
    vec_free(&search.errands);
    vec_free(&search.queue);
    table_free(&search.explored);
    inquiry_free(&search.inquiry);
    return ok;
}

bool search_run(const struct inject_request *request, const struct search_options *options,
                struct search_result *result, harrier_error *err) {
    struct oracle *oracle = options->oracle;
    struct task task;
    *result = (struct search_result){0};
    bool ok =
        task_init(&task, request, LISTS_JOINING, err) && search_once(&task, options, result, err);
    /* Old answers may speed the way to an injection, but must never vouch for a changed system. */
    if (ok && !result->found && oracle->used_old && !deadline_interrupted(request->deadline)) {
        *result = (struct search_result){.controls = result->controls};
        oracle->distrusts_old = true;
        ok = search_once(&task, options, result, err);
    }
    if (ok && oracle->calls && oracle->unknowns == oracle->calls &&
        !deadline_interrupted(request->deadline))
        ok = fail(
            err,
            "the oracle timed out on every input; check that it does not hang, or give it longer");
    task_free(&task);
    return ok;
}

void search_result_free(struct search_result *result) {
    buf_free(&result->input);
    buf_free(&result->prefix);
    buf_free(&result->suffix);
}

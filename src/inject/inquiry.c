#include "inject/inquiry.h"

#include "base/hash.h"

/* How long to look for a better answer than a doubtful one. */
enum { CALLS_AFTER_DOUBT = 60 };

/* Frames that are shown to be there cost this many times less. They cannot be free, or an oracle
 * that accepts everything would lead the search down for ever. */
enum { PROVEN_DISCOUNT = 4 };

enum verdict {
    VERDICT_REJECTED,
    VERDICT_UNSURE,
    VERDICT_SWALLOWED, /* accepted, but so was nonsense: it never left the hole */
    VERDICT_DOUBTFUL,  /* it is parsed, but its goal may be read as something else */
    VERDICT_INJECTS
};

static uint64_t word_key(const struct word *word) {
    return hash_bytes(bytes_at(word->pieces.items, word->pieces.count * sizeof(uint32_t)));
}

static void refute(struct inquiry *inquiry, uint32_t number) {
    size_t next = inquiry->fallen.count;
    vec_push(&inquiry->fallen, number);
    for (; next < inquiry->fallen.count; next++) {
        struct guess *guess = guess_at(&inquiry->guesses, inquiry->fallen.items[next]);
        guess->refuted = true;
        for (uint32_t i = 0; i < guess->child_count; i++)
            if (!guess_at(&inquiry->guesses, guess->first_child + i)->refuted)
                vec_push(&inquiry->fallen, guess->first_child + i);
    }
}

static enum answer ask(struct inquiry *inquiry, struct bytes input, bool again) {
    struct oracle *oracle = inquiry->options->oracle;
    if (inquiry->failed || deadline_interrupted(inquiry->guesses.task->request->deadline))
        return ANSWER_UNKNOWN;
    enum answer answer = again ? oracle_ask_again(oracle, input, inquiry->err)
                               : oracle_ask(oracle, input, inquiry->err);
    inquiry->failed = answer == ANSWER_FAILED;
    inquiry->any_accepted |= answer == ANSWER_ACCEPTED;
    return inquiry->failed ? ANSWER_UNKNOWN : answer;
}

/* If the first control is accepted, a second of another kind tells a system that escapes its input
 * from a context that is only more lenient than the example. */
static enum verdict run_controls(struct inquiry *inquiry) {
    struct buf control = {0};
    enum answer answer = ANSWER_ACCEPTED;
    size_t asked = 0;
    for (enum breakage how = 0; how < BREAKAGES && answer == ANSWER_ACCEPTED; how++) {
        if (!probe_break(inquiry->guesses.task, &inquiry->probe, how, &control)) continue;
        answer = ask(inquiry, buf_bytes(&control), true);
        asked++;
    }
    buf_free(&control);
    inquiry->result->controls += asked;
    if (answer == ANSWER_REJECTED && asked == 1) return VERDICT_INJECTS;
    if (answer == ANSWER_REJECTED || !asked) return VERDICT_DOUBTFUL;
    return answer == ANSWER_ACCEPTED ? VERDICT_SWALLOWED : VERDICT_UNSURE;
}

/* Any context takes an honest input, so that does not show the guess to be right. */
static bool looks_honest(struct inquiry *inquiry, uint32_t number) {
    struct task *task = inquiry->guesses.task;
    struct hole hole = inquiry->guesses.holes.items[guess_at(&inquiry->guesses, number)->root];
    return !hole.inside_token && !task_has_room(task, hole.symbol) &&
           task_fits(task, hole.symbol, inquiry->probe.input);
}

static enum verdict weigh_probe(struct inquiry *inquiry, uint32_t number, const struct word *word) {
    if (!probe_spell(&inquiry->guesses, number, word, &inquiry->probe)) return VERDICT_UNSURE;
    enum answer answer = ask(inquiry, inquiry->probe.input, false);
    if (answer == ANSWER_ACCEPTED) answer = ask(inquiry, inquiry->probe.input, true);
    if (answer == ANSWER_ACCEPTED) {
        enum verdict verdict = run_controls(inquiry);
        return verdict == VERDICT_INJECTS && looks_honest(inquiry, number) ? VERDICT_DOUBTFUL
                                                                           : verdict;
    }
    inquiry->misses += answer == ANSWER_REJECTED;
    return answer == ANSWER_REJECTED ? VERDICT_REJECTED : VERDICT_UNSURE;
}

static void offer_result(struct inquiry *inquiry, uint32_t number, bool is_doubtful) {
    const struct search_options *options = inquiry->options;
    struct search_result *result = inquiry->result;
    const struct probe *probe = &inquiry->probe;
    if (is_doubtful && result->found) return;
    if (options->keep && !options->keep(options->keep_context, probe->input)) return;
    inquiry->winner = number;
    inquiry->enough_calls =
        is_doubtful && !options->keep ? options->oracle->calls + CALLS_AFTER_DOUBT : 0;
    result->found = true;
    result->doubtful = is_doubtful;
    buf_set(&result->input, probe->input);
    buf_set(&result->prefix, probe->prefix);
    buf_set(&result->suffix, probe->suffix);
}

/* The guess's closing text did not get out of the hole, so the first guess to need that text is
 * wrong. Without a lexer a root stays, since its other frames may be other kinds of quoting. */
static void refute_closing(struct inquiry *inquiry, uint32_t number) {
    const struct guesses *guesses = &inquiry->guesses;
    bool keeps_root = !guesses->task->flat.grammar->lexer;
    uint32_t inner = guess_at(guesses, number)->parent;
    for (uint32_t below = inner; below != NONE; below = guess_at(guesses, number)->parent) {
        const struct guess *guess = guess_at(guesses, below);
        if (keeps_root && guess->parent == NONE) break;
        if (guess->ends.closing != guess_at(guesses, inner)->ends.closing) break;
        number = below;
    }
    if (!keeps_root || guess_at(guesses, number)->parent != NONE) refute(inquiry, number);
    inquiry->result->accepts_broken = true;
}

void inquiry_try(struct inquiry *inquiry, uint32_t number, const struct word *word) {
    enum verdict verdict = table_get(&inquiry->verdicts, word_key(word));
    if (verdict == NONE) {
        verdict = weigh_probe(inquiry, number, word);
        if (verdict != VERDICT_UNSURE) table_put(&inquiry->verdicts, word_key(word), verdict);
        if (verdict >= VERDICT_DOUBTFUL) offer_result(inquiry, number, verdict == VERDICT_DOUBTFUL);
    }
    if (verdict == VERDICT_SWALLOWED) refute_closing(inquiry, number);
    /* An injection that the user turned down leaves nothing certain either. */
    guess_at(&inquiry->guesses, number)->unsure |=
        verdict == VERDICT_UNSURE || verdict >= VERDICT_DOUBTFUL;
}

bool inquiry_has_enough(const struct inquiry *inquiry) {
    return inquiry->result->found && inquiry->options->oracle->calls >= inquiry->enough_calls;
}

static uint64_t end_key(const struct guess *guess, bool closing) {
    return hash_mix(hash_mix(guess->symbol, closing),
                    closing ? guess->ends.closing : guess->ends.opening);
}

bool inquiry_has_rival(const struct inquiry *inquiry, const struct guess *guess) {
    return guess->parent != NONE && !guess->checked &&
           (table_get(&inquiry->proven_ends, end_key(guess, true)) != NONE ||
            table_get(&inquiry->proven_ends, end_key(guess, false)) != NONE);
}

static void note_proof(struct inquiry *inquiry, const struct guess *guess) {
    if (guess->refuted || guess->ends.closing == NONE || !same_ends(guess->ends, guess->proven))
        return;
    table_add(&inquiry->proven_ends, end_key(guess, true));
    table_add(&inquiry->proven_ends, end_key(guess, false));
}

/* Makes a harmless probe that needs texts which are not yet proven, and says which they are. */
static bool make_check(struct inquiry *inquiry, uint32_t number, struct ends *tested) {
    struct guesses *guesses = &inquiry->guesses;
    const struct guess *guess = guess_at(guesses, number);
    struct word *word = &inquiry->word;
    *tested = guess->ends;
    if (guess->parent == NONE) {
        uint32_t filler = guesses->holes.items[number].filler;
        word->pieces.count = word->goal_start = word->goal_end = 0;
        if (filler != NONE) guesses_add_text(guesses, filler, word);
        return filler != NONE;
    }
    if (guess->is_spare || same_ends(*tested, guess->proven)) return false;
    if (probe_across_guess(guesses, number, word)) return true;
    *tested = guess_at(guesses, guess->parent)->ends;
    return !same_ends(*tested, guess->proven) && probe_across_frame(guesses, number, false, word);
}

/* A check that the context known so far rejects, as "_" does "1)+(1", has found real nesting. */
static void credit(struct inquiry *inquiry, uint32_t number) {
    struct guess *guess = guess_at(&inquiry->guesses, number);
    struct probe *probe = &inquiry->probe;
    uint32_t known = guess->proven_by;
    uint32_t cost = guess_at(&inquiry->guesses, known)->cost;
    guess->proven_by = number;
    if (guess->doubted || cost >= guess->cost) return;
    if (!probe_spell(&inquiry->guesses, known, &inquiry->word, probe) ||
        referee_text(&inquiry->guesses.task->referee, buf_bytes(&probe->spelling.text)) ==
            PARSE_REJECTED)
        guess->cost = cost + (guess->cost - cost + PROVEN_DISCOUNT - 1) / PROVEN_DISCOUNT;
}

static void check_one(struct inquiry *inquiry, uint32_t number) {
    struct guess *guess = guess_at(&inquiry->guesses, number);
    const struct guess *parent =
        guess->parent == NONE ? NULL : guess_at(&inquiry->guesses, guess->parent);
    guess->proven = parent ? parent->proven : (struct ends){NONE, NONE};
    guess->proven_by = parent ? parent->proven_by : number;
    guess->checked = true;
    struct ends tested;
    if (!make_check(inquiry, number, &tested)) return;
    enum answer answer = table_get(&inquiry->checks, word_key(&inquiry->word));
    if (answer == NONE) {
        if (!probe_spell(&inquiry->guesses, number, &inquiry->word, &inquiry->probe)) return;
        answer = ask(inquiry, inquiry->probe.input, false);
        table_put(&inquiry->checks, word_key(&inquiry->word), answer);
    }
    if (answer == ANSWER_REJECTED) refute(inquiry, number);
    if (answer != ANSWER_ACCEPTED) return;
    guess->proven = tested;
    credit(inquiry, number);
}

bool inquiry_check(struct inquiry *inquiry, uint32_t number) {
    const struct guesses *guesses = &inquiry->guesses;
    u32_vec unchecked = {0};
    for (uint32_t at = number; at != NONE && !guess_at(guesses, at)->checked;
         at = guess_at(guesses, at)->parent)
        vec_push(&unchecked, at);
    while (unchecked.count && !guess_at(guesses, number)->refuted) {
        uint32_t next = vec_pop(&unchecked);
        check_one(inquiry, next);
        note_proof(inquiry, guess_at(guesses, next));
    }
    vec_free(&unchecked);
    return !guess_at(guesses, number)->refuted;
}

void inquiry_free(struct inquiry *inquiry) {
    guesses_free(&inquiry->guesses);
    table_free(&inquiry->verdicts);
    table_free(&inquiry->checks);
    table_free(&inquiry->proven_ends);
    vec_free(&inquiry->fallen);
    vec_free(&inquiry->word.pieces);
    spelling_free(&inquiry->probe.spelling);
}

#include "mine/mine.h"

#include <math.h>

#include "base/tokens.h"
#include "grammar/builder.h"
#include "mine/learn/learner.h"
#include "mine/polish/dampen.h"
#include "mine/polish/tidy.h"
#include "mine/traces.h"
#include "mine/work.h"

enum {
    JUDGED = 500,        /* sentences, for the final precision */
    HELD_OUT_ONE_IN = 4, /* of the inputs, if there are the next number */
    FEWEST_TO_HOLD_OUT = 8,
    ENOUGH_HELD_OUT = 100,
    MUTANTS = 2000,
    FEWEST_HELD_OUT = 10, /* for a verdict */
    MOST_INPUT_BYTES = 1 << 20,
    LONGEST_INPUT = 1 << 14 /* Reading one takes a run for each of its pieces. */
};

/* Each is a share of what is left of the budget when the step begins. */
static const double ALL_BUT_JUDGING = 0.95, FOR_TREES = 0.5, FOR_MERGING = 0.6, FOR_WIDENING = 0.45,
                    FOR_MUTANTS = 0.2, FOR_HELD_OUT = 0.5, FOR_REFINING = 0.9;

static const double FOR_PARSING = 0.2, LEAST_PARSING_SECONDS = 0.5;

static const double POOR_SHARE = 0.8;
static const char POOR_HEADING[] = "# This grammar is poor:";

static const char *const STAGE_NAMES[] = {"",      "search", "trace",  "trees",
                                          "merge", "widen",  "refine", "tidy"};

struct mining {
    struct subject *subject;
    const struct mine_request *request;
    struct mined *mined;
    harrier_error *err;
    enum mine_stage done;            /* by an earlier run */
    struct interner samples, inputs; /* accepted ones; the second has the first too */
    struct interner words, mutants;
    bytes_vec taught, held_out;
    struct learner *learner;
    struct budget whole; /* while a step has a part of it */
};

const char *mine_stage_name(enum mine_stage stage) { return STAGE_NAMES[stage]; }

enum mine_stage mine_stage_named(const char *name) {
    for (enum mine_stage stage = STAGE_SEARCH; stage <= STAGE_TIDY; stage++)
        if (strcmp(name, STAGE_NAMES[stage]) == 0) return stage;
    return 0;
}

static void begin(struct mining *mining, double share) {
    mining->whole = subject_narrow(mining->subject, share);
}

static void end(struct mining *mining) {
    mining->mined->cut_short |= subject_spent(mining->subject);
    subject_set_budget(mining->subject, mining->whole);
}

static bool stops_at(const struct mining *mining, enum mine_stage stage) {
    return mining->request->until && mining->request->until <= stage;
}

/* A stage that the budget cut short is done again by the next run, and so are all after it. */
static bool finish(struct mining *mining, enum mine_stage stage) {
    return subject_check(mining->subject, mining->err) &&
           (mining->mined->cut_short || stage <= mining->done ||
            work_mark_done(mining->request, stage, mining->err));
}

/* Takes the grammar, which is NULL if making it failed. */
static bool adopt(struct mining *mining, harrier_grammar *grammar) {
    if (grammar && grammar != mining->mined->grammar) grammar_free(mining->mined->grammar);
    if (grammar) mining->mined->grammar = grammar;
    return grammar;
}

static bool finish_with(struct mining *mining, enum mine_stage stage, harrier_grammar *grammar) {
    if (!adopt(mining, grammar)) return false;
    notice(mining->request->notices, "%s: %zu rules", mine_stage_name(stage),
           grammar->named_rules.count);
    return work_write_grammar(mining->request, stage, grammar, mining->err) &&
           finish(mining, stage);
}

/* A very ambiguous grammar is slow to parse with, so this may have only a share of the time. */
static struct recall recall_of(struct mining *mining, const harrier_grammar *grammar,
                               const struct bytes *inputs, size_t count) {
    struct deadline deadline = subject_budget(mining->subject).deadline;
    if (deadline.at > 0)
        deadline.at =
            clock_now() + fmax((deadline.at - clock_now()) * FOR_PARSING, LEAST_PARSING_SECONDS);
    return evaluate_recall(grammar, inputs, count, deadline);
}

/* Inputs */

static void choose_inputs(struct mining *mining) {
    bytes_vec sorted = {0};
    size_t texts = 0, bytes = 0;
    vec_each (input, &mining->inputs.strings) {
        vec_push(&sorted, *input);
        texts += all_bytes(*input, is_text_byte);
    }
    vec_sort(&sorted, bytes_compare_by_size);
    bool holds_out = !mining->request->brief && !stops_at(mining, STAGE_MERGE) &&
                     sorted.count >= FEWEST_TO_HOLD_OUT;
    vec_each (input, &sorted) {
        if (input->size > LONGEST_INPUT) break;
        if (mining->taught.count &&
            ((texts >= sorted.count / 4 && !all_bytes(*input, is_text_byte)) ||
             (bytes += input->size) > MOST_INPUT_BYTES))
            continue;
        bool is_held =
            holds_out && (mining->taught.count + mining->held_out.count + 1) % HELD_OUT_ONE_IN == 0;
        vec_push(is_held ? &mining->held_out : &mining->taught, *input);
    }
    vec_free(&sorted);
}

static void infer_refusals(struct mining *mining, const struct interner *inputs) {
    struct subject *subject = mining->subject;
    if (subject_has_coverage(subject) && !subject_refusals_are_inferred(subject) &&
        evaluate_seldom_rejects(subject)) {
        bytes_vec valid = {0};
        vec_each (input, &inputs->strings) vec_push(&valid, *input);
        evaluate_infer_refusals(subject, &valid, true);
        vec_free(&valid);
    }
    if ((mining->mined->inferred = subject_refusals_are_inferred(subject)))
        notice(mining->request->notices, "the target does not say when it refuses an input, so "
                                         "that is inferred from its coverage");
}

static bool gather_inputs(struct mining *mining) {
    const struct mine_request *request = mining->request;
    struct interner all = {0};
    for (size_t i = 0; i < request->sample_count; i++) intern(&all, request->samples[i]);
    for (size_t i = 0; i < request->found_count; i++) intern(&all, request->found[i]);
    bool ok = work_open(request, &mining->done, mining->err) &&
              work_mark_done(request, mining->done, mining->err) &&
              work_read_inputs(request, &all, &mining->words, mining->err);
    if (ok) {
        evaluate_warm_up(mining->subject, all.strings.items, all.strings.count);
        infer_refusals(mining, &all);
        subject_keep_accepted(mining->subject, request->samples, request->sample_count,
                              &mining->samples);
        subject_keep_accepted(mining->subject, all.strings.items, all.strings.count,
                              &mining->inputs);
    }
    size_t refused = request->sample_count - mining->samples.strings.count;
    if (ok && refused && mining->samples.strings.count && !subject_spent(mining->subject))
        notice(request->notices, "the target does not accept %zu of the %zu samples", refused,
               request->sample_count);
    interner_free(&all);
    return ok;
}

static void explain_nothing(struct mining *mining) {
    struct subject_counts counts = subject_counts(mining->subject);
    harrier_error *why = &mining->mined->why;
    mining->mined->ending = MINE_NOTHING_ACCEPTED;
    if (counts.runs && !counts.rejected && !counts.accepted)
        error_set(why, HARRIER_BAD_INPUT,
                  "the target crashed or hung on every input; is the command right?");
    else if (mining->request->sample_count && !mining->samples.strings.count)
        error_set(why, HARRIER_BAD_INPUT,
                  "the target accepts none of the samples; if it accepts with another exit status "
                  "than 0, give --accept-exit");
    else if (!subject_has_coverage(mining->subject))
        error_set(why, HARRIER_BAD_INPUT,
                  "the target gives no coverage, so it takes samples: give a few valid inputs with "
                  "-i, or build it with harrier cc");
    else
        error_set(why, HARRIER_BAD_INPUT,
                  "found no input that the target accepts; give a few with -i, or more --time");
}

/* Stages */

static bool name_rules(struct mining *mining) {
    struct mined *mined = mining->mined;
    size_t named = 0;
    bool ok = adopt(mining, subject_has_traces(mining->subject)
                                ? traces_name_rules(mining->subject, mined->grammar, &mined->inputs,
                                                    &named, mining->err)
                                : tidy_grammar(mined->grammar, mining->err));
    mined->from_traces = named;
    return ok;
}

static bool write_trees(struct mining *mining) {
    if (!mining->request->work) return true;
    bool ok =
        adopt(mining, learner_write(mining->learner, mining->err)) && name_rules(mining) &&
        work_write_trees(mining->request, mining->mined->grammar, &mining->taught, mining->err);
    grammar_free(mining->mined->grammar);
    mining->mined->grammar = NULL;
    return ok && finish(mining, STAGE_TREES);
}

/* The grammar is judged by the inputs that were kept back, and then learns from them too. */
static bool learn_held_out(struct mining *mining) {
    struct mined *mined = mining->mined;
    if (!adopt(mining, learner_write(mining->learner, mining->err))) return false;
    if (mining->held_out.count < ENOUGH_HELD_OUT) {
        begin(mining, FOR_MUTANTS);
        evaluate_mutants(mining->subject, &mining->taught, MUTANTS, mining->request->seed,
                         &mining->mutants);
        subject_set_budget(mining->subject, mining->whole);
    }
    vec_each (mutant, &mining->mutants.strings)
        if (mining->held_out.count < ENOUGH_HELD_OUT &&
            interner_find(&mining->inputs, *mutant) == NONE)
            vec_push(&mining->held_out, *mutant);
    struct recall recall =
        recall_of(mining, mined->grammar, mining->held_out.items, mining->held_out.count);
    mined->held_out = recall.tried;
    mined->recalled = recall.parsed;
    void (*const steps[])(struct learner *) = {learner_merge, learner_widen};
    begin(mining, FOR_HELD_OUT);
    learner_add(mining->learner, &mining->held_out);
    end(mining);
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        begin(mining, FOR_HELD_OUT);
        steps[i](mining->learner);
        end(mining);
    }
    return true;
}

static double share_had(struct mining *mining, const harrier_grammar *grammar) {
    struct recall recall = recall_of(mining, grammar, mining->taught.items, mining->taught.count);
    return share_of(recall.parsed, recall.tried);
}

/* A grammar of tokens that lacks its own inputs has cut them wrongly. */
static bool try_bytes(struct mining *mining) {
    if (mining->mined->cut_short || !learner_has_tokens(mining->learner)) return true;
    double had = share_had(mining, mining->mined->grammar);
    if (had >= POOR_SHARE) return true;
    struct budget whole = subject_narrow(mining->subject, FOR_MERGING);
    struct learner *learner =
        learner_new(mining->subject, &mining->taught,
                    (struct learner_options){mining->request->seed, mining->request->printable,
                                             .by_bytes = true, &mining->words});
    harrier_grammar *grammar = NULL;
    if (learner_add(learner, &mining->taught)) {
        learner_add(learner, &mining->held_out);
        learner_merge(learner);
        grammar = subject_spent(mining->subject) ? NULL : learner_write(learner, mining->err);
    }
    subject_set_budget(mining->subject, whole);
    if (grammar && share_had(mining, grammar) > had)
        adopt(mining, grammar);
    else
        grammar_free(grammar);
    learner_free(learner);
    return true;
}

static bool merge_and_widen(struct mining *mining) {
    begin(mining, FOR_MERGING);
    learner_merge(mining->learner);
    end(mining);
    if (mining->request->work || stops_at(mining, STAGE_MERGE)) {
        if (!finish_with(mining, STAGE_MERGE, learner_write(mining->learner, mining->err)))
            return false;
        if (stops_at(mining, STAGE_MERGE)) return true;
    }
    begin(mining, FOR_WIDENING);
    learner_widen(mining->learner);
    end(mining);
    return (mining->request->brief || learn_held_out(mining)) &&
           adopt(mining, learner_write(mining->learner, mining->err)) && try_bytes(mining) &&
           finish_with(mining, STAGE_WIDEN, mining->mined->grammar);
}

/* The grammar of the inputs and nothing else, for want of runs to learn more. */
static harrier_grammar *list_inputs(struct mining *mining) {
    struct builder *builder = builder_new();
    struct finish_options options = {.start = builder_define(builder, "start", (struct place){0})};
    vec_each (input, &mining->inputs.strings) {
        struct symbol text = builder_literal(builder, *input);
        builder_add(builder, options.start, &text, input->size > 0, 1, (struct place){0});
    }
    return builder_finish(builder, options, mining->err);
}

/* The stages up to widening. */
static bool induce(struct mining *mining) {
    const struct mine_request *request = mining->request;
    struct mined *mined = mining->mined;
    if (!work_write_traces(request, mining->subject, &mining->inputs, mining->err) ||
        !finish(mining, STAGE_TRACE))
        return false;
    if (stops_at(mining, STAGE_TRACE)) return true;
    subject_add_words(mining->subject, &mining->words);
    choose_inputs(mining);
    if (!mining->taught.count) {
        mined->ending = MINE_NOTHING_ACCEPTED;
        error_set(&mined->why, HARRIER_BAD_INPUT,
                  "each accepted input is longer than %d bytes; give some short ones with -i",
                  LONGEST_INPUT);
        return true;
    }
    begin(mining, FOR_TREES);
    mining->learner = learner_new(
        mining->subject, &mining->taught,
        (struct learner_options){request->seed, request->printable, .words = &mining->words});
    bool has_any = learner_add(mining->learner, &mining->taught);
    end(mining);
    if (!has_any) return adopt(mining, list_inputs(mining));
    bool ok = write_trees(mining) && (stops_at(mining, STAGE_TREES) || merge_and_widen(mining));
    learner_list_examples(mining->learner, &mined->inputs);
    learner_list_tokens(mining->learner, &mined->words, &mined->unused);
    return ok && work_write_tokens(request, &mined->words, &mined->unused, mining->err);
}

static bool learn(struct mining *mining) {
    const struct mine_request *request = mining->request;
    struct mined *mined = mining->mined;
    enum mine_stage kept = stops_at(mining, mining->done) ? request->until : mining->done;
    if (kept > STAGE_REFINE) kept = STAGE_REFINE;
    vec_each (input, &mining->inputs.strings) intern(&mined->inputs, *input);
    if (kept >= STAGE_WIDEN) {
        notice(request->notices, "going on from %s/%s.bnf", request->work, mine_stage_name(kept));
        if (!(mined->grammar = work_read_grammar(request, kept, mining->err))) return false;
    } else if (!mining->inputs.strings.count) {
        return explain_nothing(mining), true;
    } else {
        notice(request->notices, "search: %zu accepted inputs", mining->inputs.strings.count);
        if (!work_write_inputs(request, &mining->inputs, mining->err) ||
            !finish(mining, STAGE_SEARCH) || (!stops_at(mining, STAGE_SEARCH) && !induce(mining)))
            return false;
    }
    if (!mined->grammar || kept == STAGE_REFINE || stops_at(mining, STAGE_WIDEN)) return true;
    begin(mining, FOR_REFINING);
    dampen_grammar(mining->subject, mined->grammar, request->seed);
    end(mining);
    return finish_with(mining, STAGE_REFINE, tidy_grammar(mined->grammar, mining->err));
}

bool mined_is_poor(const struct mined *mined) {
    return (mined->precision.judged && share_not_rejected(mined->precision) < POOR_SHARE) ||
           (mined->held_out >= FEWEST_HELD_OUT &&
            share_of(mined->recalled, mined->held_out) < POOR_SHARE) ||
           (mined->checked && share_of(mined->parsed, mined->checked) < POOR_SHARE);
}

bool mined_text_is_poor(struct bytes text) {
    return bytes_starts_with(text, bytes_of(POOR_HEADING));
}

static bool conclude(struct mining *mining) {
    struct mined *mined = mining->mined;
    if (!stops_at(mining, STAGE_REFINE)) {
        begin(mining, FOR_HELD_OUT);
        bool ok = name_rules(mining);
        subject_set_budget(mining->subject, mining->whole);
        if (!ok || !finish_with(mining, STAGE_TIDY, mined->grammar)) return false;
    }
    mined->precision =
        evaluate_grammar(mining->subject, mined->grammar, JUDGED, mining->request->seed + 1);
    struct recall recall = recall_of(mining, mined->grammar, mining->samples.strings.items,
                                     mining->samples.strings.count);
    mined->checked = recall.tried;
    mined->parsed = recall.parsed;
    if (mined_is_poor(mined))
        buf_printf(&mined->text,
                   "%s the target accepted %zu of %zu inputs from it, and it had %zu of %zu valid "
                   "ones.\n",
                   POOR_HEADING, mined->precision.accepted, mined->precision.judged,
                   mined->recalled + mined->parsed, mined->held_out + mined->checked);
    grammar_write_bnf(mined->grammar, &mined->text);
    vec_each (word, &mined->grammar->literals.strings)
        if (word->size > 1) intern(&mined->words, *word);
    return true;
}

static bool run_stages(struct mining *mining) {
    struct mined *mined = mining->mined;
    if (!gather_inputs(mining)) return false;
    if (!evaluate_can_reject(mining->subject, mining->inputs.strings.items,
                             mining->inputs.strings.count, &mined->why)) {
        mined->ending = MINE_REJECTS_NOTHING;
        return true;
    }
    struct budget whole = subject_narrow(mining->subject, ALL_BUT_JUDGING);
    bool ok = learn(mining);
    subject_set_budget(mining->subject, whole);
    if (ok && !mined->grammar && !mined->ending) mined->ending = MINE_STOPPED;
    return ok && (!mined->grammar || conclude(mining));
}

bool mine(struct subject *subject, const struct mine_request *request, struct mined *mined,
          harrier_error *err) {
    *mined = (struct mined){0};
    struct mining mining = {subject, request, mined, .err = err};
    bool ok = run_stages(&mining) && subject_check(subject, err);
    learner_free(mining.learner);
    interner_free(&mining.samples);
    interner_free(&mining.inputs);
    interner_free(&mining.words);
    interner_free(&mining.mutants);
    vec_free(&mining.taught);
    vec_free(&mining.held_out);
    return ok;
}

void mined_free(struct mined *mined) {
    grammar_free(mined->grammar);
    buf_free(&mined->text);
    interner_free(&mined->words);
    interner_free(&mined->unused);
    interner_free(&mined->inputs);
}

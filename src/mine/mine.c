#include "mine/mine.h"

#include "mine/blackbox/blackbox.h"
#include "mine/blackbox/forage.h"
#include "mine/polish/dampen.h"
#include "mine/polish/refine.h"
#include "mine/polish/tidy.h"
#include "mine/traced/merge.h"
#include "mine/traced/names.h"
#include "mine/traced/search.h"
#include "mine/work.h"

enum {
    LONGEST_TRACED = 4096, /* bytes of a sample */
    SAMPLES_FOR_VERDICTS = 300,
    FEW_INPUTS = 16,  /* for a search to have found */
    JUDGED = 500,     /* sentences, for the final precision */
    COMPARED = 200,   /* sentences of each grammar, to choose between two */
    FEWEST_INPUTS = 4 /* that a search finds if its idea of the lexer is right */
};

/* Each is a share of what is left of the budget when the stage begins. */
static const double ALL_BUT_JUDGING = 0.96, FOR_LEXICON = 0.2, FOR_SEARCH = 0.55,
                    FOR_COMPLETING = 0.25, FOR_MERGING = 0.5, FOR_WIDENING = 0.6,
                    FOR_REFINING = 0.5, FOR_VERDICTS = 0.9;
/* Below this precision the traces have probably shown no structure. */
static const double TRUSTED_PRECISION = 0.95;
/* Verdicts alone do no better on a language this large. Groups and repetitions count. */
enum { RICH_RULES = 120 };
static const double RICH_PRECISION = 0.3;
/* Rules with the parser's own names are worth a little. */
static const double CLEARLY_BETTER = 1.03;

static const char *const STAGE_NAMES[] = {"",      "search", "trace",  "trees",
                                          "merge", "widen",  "refine", "tidy"};

const char *mine_stage_name(enum mine_stage stage) { return STAGE_NAMES[stage]; }

enum mine_stage mine_stage_named(const char *name) {
    for (enum mine_stage stage = STAGE_SEARCH; stage <= STAGE_TIDY; stage++)
        if (strcmp(name, STAGE_NAMES[stage]) == 0) return stage;
    return 0;
}

struct mining {
    struct subject *subject;
    const struct mine_request *request;
    struct mined *mined;
    harrier_error *err;
    enum mine_stage done;    /* by an earlier run */
    struct interner samples; /* accepted ones */
    struct interner keywords;
    struct examples examples;
    struct budget whole; /* while a stage has a part of it */
};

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
static bool finish_stage(struct mining *mining, enum mine_stage stage) {
    return subject_check(mining->subject, mining->err) &&
           (mining->mined->cut_short || stage <= mining->done ||
            work_mark_done(mining->request, stage, mining->err));
}

/* Takes the stage's grammar, which is NULL if making it failed. */
static bool finish_with(struct mining *mining, enum mine_stage stage, harrier_grammar *grammar) {
    if (!grammar) return false;
    grammar_free(mining->mined->grammar);
    mining->mined->grammar = grammar;
    size_t rules = 0;
    vec_each (rule, &grammar->rules) rules += rule->form == RULE_NAMED;
    notice(mining->request->notices, "%s: %zu rules", mine_stage_name(stage), rules);
    return work_write_grammar(mining->request, stage, grammar, mining->err) &&
           finish_stage(mining, stage);
}

static void add_accepted(struct subject *subject, const struct bytes *texts, size_t count,
                         struct interner *accepted) {
    enum answer *answers = mem_new(count + 1, sizeof *answers);
    subject_ask(subject, texts, count, answers);
    for (size_t i = 0; i < count; i++)
        if (answers[i] == ANSWER_YES) intern(accepted, texts[i]);
    free(answers);
}

/* From traces */

static void describe_lexicon(const struct mining *mining) {
    const struct lexicon *lexicon = &mining->examples.lexicon;
    struct buf name = {0};
    if (lexicon->scanner != NONE) function_add_name(mining->subject, lexicon->scanner, &name);
    if (lexicon->lexing != LEXING_NONE)
        notice(mining->request->notices, "the lexer is %s; %zu tokens to try", buf_text(&name),
               lexicon->alphabet.strings.count);
    else if (name.size)
        notice(mining->request->notices, "no lexer; %s skips space", buf_text(&name));
    buf_free(&name);
}

static void trace_known(struct mining *mining, const struct interner *known) {
    struct examples *examples = &mining->examples;
    struct batch batch = {0};
    /* With a gap at the end, the parser's look at the end cannot be taken for one at a token. */
    struct bytes gap =
        examples->lexicon.lexing == LEXING_NONE ? NO_BYTES : examples->lexicon.separator;
    vec_each (text, &known->strings) {
        bool has_gap = text->size && text->data[text->size - 1] == ' ';
        if (text->size <= LONGEST_TRACED)
            batch_add(&batch, *text, has_gap ? NO_BYTES : gap, NO_BYTES);
    }
    examples_try(examples, batch.texts.items, batch.texts.count);
    batch_free(&batch);
}

static void find_examples(struct mining *mining, bool allow_lexer) {
    const struct mine_request *request = mining->request;
    struct examples *examples = &mining->examples;
    examples_free(examples);
    *examples = (struct examples){.subject = mining->subject};
    begin(mining, FOR_LEXICON);
    lexicon_find(&examples->lexicon, mining->subject, mining->samples.strings.items,
                 mining->samples.strings.count, allow_lexer);
    end(mining);
    vec_each (word, &mining->keywords.strings) intern(&examples->lexicon.literals, *word);
    describe_lexicon(mining);

    begin(mining, FOR_SEARCH);
    trace_known(mining, &mining->samples);
    trace_known(mining, &mining->mined->inputs);
    if (request->samples_only)
        examples_vary(examples, &(size_t){0});
    else if (mining->done < STAGE_SEARCH)
        search_examples(examples,
                        (struct search_options){request->seed, request->most_inputs,
                                                request->stop_probability, request->printable});
    end(mining);
}

static harrier_grammar *write_outline(const struct outline *outline, const struct merged *merged,
                                      harrier_error *err) {
    harrier_grammar *rough = merged_grammar(outline, merged, err);
    harrier_grammar *tidy = rough ? tidy_grammar(rough, err) : NULL;
    grammar_free(rough);
    return tidy;
}

static bool merge_and_widen(struct mining *mining) {
    struct outline outline;
    struct merged merged;
    outline_build(&outline, &mining->examples);
    begin(mining, FOR_COMPLETING);
    outline_complete(&outline);
    end(mining);
    begin(mining, FOR_MERGING);
    outline_merge(&outline, &merged);
    end(mining);
    bool ok = finish_with(mining, STAGE_MERGE, write_outline(&outline, &merged, mining->err));
    if (ok && !stops_at(mining, STAGE_MERGE)) {
        begin(mining, FOR_WIDENING);
        outline_widen(&outline, mining->request->printable);
        end(mining);
        ok = finish_with(mining, STAGE_WIDEN, write_outline(&outline, &merged, mining->err));
    }
    merged_free(&merged);
    outline_free(&outline);
    return ok;
}

static bool learn_from_traces(struct mining *mining) {
    const struct mine_request *request = mining->request;
    struct examples *examples = &mining->examples;
    find_examples(mining, true);
    if (examples->lexicon.lexing != LEXING_NONE && examples->all.count < FEWEST_INPUTS &&
        !request->most_inputs) {
        vec_each (example, &examples->all) intern(&mining->mined->inputs, example->tree.text);
        find_examples(mining, false);
    }
    vec_each (example, &examples->all) intern(&mining->mined->inputs, example->tree.text);
    vec_each (word, &examples->lexicon.literals.strings) intern(&mining->mined->words, *word);
    notice(request->notices, "search: %zu accepted inputs", examples->all.count);
    if (!work_write_inputs(request, examples, mining->err)) return false;
    if (!examples->all.count) return subject_check(mining->subject, mining->err);
    if (!finish_stage(mining, STAGE_SEARCH)) return false;
    if (stops_at(mining, STAGE_SEARCH)) return true;
    if (!work_write_traces(request, examples, mining->err) || !finish_stage(mining, STAGE_TRACE))
        return false;
    if (stops_at(mining, STAGE_TRACE)) return true;
    if (!work_write_trees(request, examples, mining->err) || !finish_stage(mining, STAGE_TREES))
        return false;
    return stops_at(mining, STAGE_TREES) || merge_and_widen(mining);
}

static bool refine(struct mining *mining) {
    const struct interner *valid = &mining->mined->inputs;
    begin(mining, FOR_REFINING);
    harrier_grammar *refined =
        refine_grammar(mining->subject, mining->mined->grammar, valid->strings.items,
                       valid->strings.count, mining->request->seed, mining->err);
    end(mining);
    begin(mining, FOR_REFINING);
    if (refined) refined = dampen_grammar(mining->subject, refined, mining->request->seed);
    end(mining);
    return finish_with(mining, STAGE_REFINE, refined);
}

/* From verdicts */

/* The precision; what was accepted is added to `valid`. */
static double try_grammar(struct mining *mining, const harrier_grammar *grammar,
                          struct interner *valid) {
    struct interner drawn = {0};
    evaluate_draw(grammar,
                  (struct draw_request){COMPARED, USUAL_MIN_LENGTH, LONGEST_TRACED / 16,
                                        mining->request->seed},
                  &drawn);
    struct precision precision =
        evaluate_precision(mining->subject, drawn.strings.items, drawn.strings.count);
    add_accepted(mining->subject, drawn.strings.items, drawn.strings.count, valid);
    interner_free(&drawn);
    return share_not_rejected(precision);
}

static double recall_on(const harrier_grammar *grammar, const struct interner *valid) {
    return share_of(evaluate_recall(grammar, valid->strings.items, valid->strings.count).parsed,
                    valid->strings.count);
}

/* The samples, and then an even choice of the other inputs. */
static harrier_grammar *learn_from_verdicts(struct mining *mining, harrier_error *err) {
    struct interner chosen = {0};
    const struct interner *found = &mining->mined->inputs;
    vec_each (sample, &mining->samples.strings) intern(&chosen, *sample);
    for (size_t i = 0, step = found->strings.count / SAMPLES_FOR_VERDICTS + 1;
         i < found->strings.count && chosen.strings.count < SAMPLES_FOR_VERDICTS; i += step)
        intern(&chosen, found->strings.items[found->strings.count - 1 - i]);
    begin(mining, FOR_VERDICTS);
    harrier_grammar *grammar = blackbox_learn(
        mining->subject, chosen.strings.items, chosen.strings.count,
        (struct blackbox_options){mining->request->seed, mining->request->printable}, err);
    end(mining);
    interner_free(&chosen);
    return grammar;
}

/* Table-driven and generated parsers keep their structure in data, where traces do not show it. */
static void second_opinion(struct mining *mining) {
    struct mined *mined = mining->mined;
    struct interner valid = {0};
    vec_each (sample, &mining->samples.strings) intern(&valid, *sample);
    double recall = valid.strings.count ? recall_on(mined->grammar, &valid) : 1;
    double precision = try_grammar(mining, mined->grammar, &valid);
    bool is_rich = mined->grammar->rules.count > RICH_RULES &&
                   precision * recall > RICH_PRECISION && !examples_look_flat(&mining->examples);
    bool is_doubtful =
        precision * recall < TRUSTED_PRECISION || examples_look_flat(&mining->examples);
    if (is_doubtful && !is_rich && !subject_spent(mining->subject)) {
        notice(mining->request->notices, "the traces show too little; trying verdicts alone");
        harrier_grammar *other = learn_from_verdicts(mining, &(harrier_error){0});
        double other_precision = other ? try_grammar(mining, other, &valid) : 0;
        if (other && other_precision * recall_on(other, &valid) >
                         CLEARLY_BETTER * precision * recall_on(mined->grammar, &valid)) {
            harrier_grammar *worse = mined->grammar;
            mined->grammar = other;
            mined->from_traces = false;
            other = worse;
        }
        grammar_free(other);
    }
    interner_free(&valid);
}

/* A search from left to right finds next to nothing in a parser that first cuts up its input. */
static void forage_if_few(struct mining *mining) {
    /* Blind changes would run into a hang again and again. */
    if (subject_counts(mining->subject).hung && mining->mined->inputs.strings.count) return;
    struct interner *inputs = &mining->mined->inputs;
    if (inputs->strings.count >= FEW_INPUTS || mining->request->samples_only ||
        mining->request->most_inputs)
        return;
    size_t known = inputs->strings.count;
    begin(mining, FOR_SEARCH);
    forage_inputs(mining->subject, mining->request->seed, inputs);
    end(mining);
    if (inputs->strings.count == known) return;
    notice(mining->request->notices, "search: %zu more by changing whole inputs",
           inputs->strings.count - known);
    /* A grammar from traces has to parse them too. */
    vec_each (input, &inputs->strings) intern(&mining->samples, *input);
}

/* The whole */

static bool learn(struct mining *mining) {
    const struct mine_request *request = mining->request;
    struct mined *mined = mining->mined;
    enum mine_stage kept =
        request->until && request->until < mining->done ? request->until : mining->done;
    if (kept > STAGE_REFINE) kept = STAGE_REFINE;
    mined->from_traces = subject_has_traces(mining->subject);
    if (kept >= STAGE_WIDEN) {
        notice(request->notices, "going on from %s/%s.bnf", request->work, mine_stage_name(kept));
        if (!(mined->grammar = work_read_grammar(request, kept, mining->err))) return false;
    } else if (mined->from_traces && !learn_from_traces(mining)) {
        return false;
    }
    if (mined->from_traces && kept < STAGE_WIDEN && !stops_at(mining, STAGE_TREES))
        forage_if_few(mining);
    vec_each (sample, &mining->samples.strings) intern(&mined->inputs, *sample);
    if (!mined->grammar) {
        if (!mined->inputs.strings.count || stops_at(mining, STAGE_TREES)) return true;
        mined->from_traces = false;
        return finish_with(mining, STAGE_REFINE, learn_from_verdicts(mining, mining->err));
    }
    if (kept == STAGE_REFINE || stops_at(mining, STAGE_WIDEN)) return true;
    if (!refine(mining)) return false;
    second_opinion(mining);
    return work_write_grammar(request, STAGE_REFINE, mined->grammar, mining->err);
}

static bool conclude(struct mining *mining) {
    struct mined *mined = mining->mined;
    if (!stops_at(mining, STAGE_REFINE) &&
        !finish_with(mining, STAGE_TIDY, tidy_grammar(mined->grammar, mining->err)))
        return false;
    mined->precision =
        evaluate_grammar(mining->subject, mined->grammar, JUDGED, mining->request->seed + 1);
    grammar_write_bnf(mined->grammar, &mined->text);
    vec_each (word, &mined->grammar->literals.strings) {
        if (word->size > 1) intern(&mined->words, *word);
    }
    return subject_check(mining->subject, mining->err);
}

static void explain_nothing(struct mining *mining) {
    struct subject_counts counts = subject_counts(mining->subject);
    harrier_error *why = &mining->mined->why;
    mining->mined->ending = MINE_NOTHING_ACCEPTED;
    if (counts.runs && !counts.rejected)
        error_set(why, HARRIER_BAD_INPUT,
                  "the target crashed or hung on every input; is the command right?");
    else if (mining->request->sample_count && !mining->samples.strings.count)
        error_set(why, HARRIER_BAD_INPUT,
                  "the target accepts none of the samples; if it accepts with another exit status "
                  "than 0, give --accept-exit");
    else if (!subject_has_traces(mining->subject))
        error_set(why, HARRIER_BAD_INPUT,
                  "the target cannot be traced, so it takes samples: give a few valid inputs with "
                  "-i, or build it with harrier cc");
    else
        error_set(why, HARRIER_BAD_INPUT,
                  "found no input that the target accepts; give a few with -i%s",
                  mining->mined->cut_short ? ", or more --time" : "");
}

static bool run_stages(struct mining *mining) {
    const struct mine_request *request = mining->request;
    struct mined *mined = mining->mined;
    struct interner earlier = {0};
    bool ok = work_open(request, &mining->done, mining->err) &&
              work_mark_done(request, mining->done, mining->err) &&
              work_read_inputs(request, &earlier, &mining->keywords, mining->err);
    add_accepted(mining->subject, request->samples, request->sample_count, &mining->samples);
    add_accepted(mining->subject, earlier.strings.items, earlier.strings.count, &mined->inputs);
    interner_free(&earlier);
    if (!ok) return false;
    if (!evaluate_can_reject(mining->subject, mining->samples.strings.items,
                             mining->samples.strings.count, &mined->why)) {
        mined->ending = MINE_REJECTS_NOTHING;
        return subject_check(mining->subject, mining->err);
    }
    struct budget whole = subject_narrow(mining->subject, ALL_BUT_JUDGING);
    ok = learn(mining);
    subject_set_budget(mining->subject, whole);
    if (!ok) return false;
    if (mined->grammar) return conclude(mining);
    mined->ending = MINE_STOPPED;
    if (!mined->inputs.strings.count) explain_nothing(mining);
    return subject_check(mining->subject, mining->err);
}

bool mine(struct subject *subject, const struct mine_request *request, struct mined *mined,
          harrier_error *err) {
    *mined = (struct mined){0};
    struct mining mining = {subject, request, mined, .err = err};
    bool ok = run_stages(&mining);
    examples_free(&mining.examples);
    interner_free(&mining.samples);
    interner_free(&mining.keywords);
    return ok;
}

void mined_free(struct mined *mined) {
    grammar_free(mined->grammar);
    buf_free(&mined->text);
    interner_free(&mined->words);
    interner_free(&mined->inputs);
}

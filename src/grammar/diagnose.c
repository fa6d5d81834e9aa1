#include "grammar/diagnose.h"

#include "base/text.h"
#include "grammar/analysis.h"
#include "grammar/lexer.h"

/* Of each kind of fault, so that a large grammar's warnings do not bury all else. */
enum { MOST_WARNINGS = 5, MOST_NAMES_LISTED = 8 };

struct diagnosis {
    const harrier_grammar *grammar;
    struct notices notices;
    bool *mentioned; /* from the start rule, even through dead alternatives */
    struct buf message, placed;
};

/* Takes the message written so far, and puts its place and a caret around it. */
static const char *placed(struct diagnosis *found, struct place place) {
    found->placed.size = 0;
    if (place.source)
        text_add_diagnostic(&found->placed, place.source->name, place.source->text, place.offset,
                            buf_text(&found->message));
    else
        buf_set(&found->placed, buf_bytes(&found->message));
    found->message.size = 0;
    return buf_text(&found->placed);
}

static void warn(struct diagnosis *found, struct place place) {
    notice(found->notices, "%s", placed(found, place));
}

static void count_the_rest(struct diagnosis *found, size_t count, const char *what) {
    if (count > MOST_WARNINGS)
        notice(found->notices, "warning: %s: %zu more", what, count - MOST_WARNINGS);
}

static void describe_undefined(struct diagnosis *found, const char *name) {
    struct nearest nearest = {.wanted = name};
    vec_each (rule, &found->grammar->rules)
        if (rule->name && rule->count) nearest_offer(&nearest, rule->name);
    buf_printf(&found->message, "no rule named '%s'", name);
    if (nearest.best)
        buf_printf(&found->message, "; did you mean '%s'?", nearest.best);
    else
        buf_add_text(&found->message, "; define it, or remove this use");
}

static bool check_undefined(struct diagnosis *found, bool allowed, harrier_error *err) {
    size_t count = 0;
    vec_each (rule, &found->grammar->rules) {
        if (!rule->name || rule->count || ++count > MOST_WARNINGS) continue;
        bool is_start = rule == &found->grammar->rules.items[found->grammar->start];
        if (allowed && !is_start) buf_add_text(&found->message, "warning: ");
        describe_undefined(found, rule->name);
        if (!allowed || is_start) return fail(err, "%s", placed(found, rule->place));
        warn(found, rule->place);
    }
    count_the_rest(found, count, "undefined rules");
    return true;
}

/* The first terminal of the alternative that matches nothing, or NULL. */
static const struct symbol *dead_terminal(const harrier_grammar *grammar,
                                          const struct alternative *alternative) {
    for (uint32_t i = 0; i < alternative->count; i++) {
        const struct symbol *symbol = &alternative->symbols[i];
        if (symbol->kind != SYMBOL_RULE && terminal_min_length(grammar, *symbol) == NEVER_ENDS)
            return symbol;
    }
    return NULL;
}

static void describe_dead_terminal(struct diagnosis *found, const struct alternative *alternative,
                                   struct symbol terminal) {
    const harrier_grammar *grammar = found->grammar;
    buf_printf(&found->message, "this alternative of '%s' can never match: ",
               grammar_rule_name(grammar, alternative->rule));
    if (terminal.kind == SYMBOL_CLASS || !grammar->token_sets.items[terminal.index].count) {
        buf_add_text(&found->message, "it needs a member of an empty set");
        return;
    }
    uint32_t type = grammar->token_sets.items[terminal.index].types[0];
    buf_printf(&found->message, "the lexer never hands %s to the parser",
               lexer_type_name(grammar->lexer, type));
}

/* The first rule of the alternative that never ends, or NONE. */
static uint32_t dead_rule(const harrier_grammar *grammar, const struct alternative *alternative) {
    for (uint32_t i = 0; i < alternative->count; i++) {
        struct symbol symbol = alternative->symbols[i];
        if (symbol.kind == SYMBOL_RULE &&
            grammar->rules.items[symbol.index].min_length == NEVER_ENDS)
            return symbol.index;
    }
    return NONE;
}

/* Follows a rule that never ends to the rule at fault: one on a cycle, or one that needs no other
 * such rule. `walk` marks the rules passed; NONE means that an earlier walk explains this one. */
static uint32_t find_culprit(const harrier_grammar *grammar, uint32_t rule, uint32_t *walk) {
    for (uint32_t mark = rule + 1; walk[rule] != mark;) {
        if (walk[rule]) return NONE;
        walk[rule] = mark;
        const struct rule *at = &grammar->rules.items[rule];
        uint32_t next = NONE;
        for (uint32_t i = at->first; i < at->first + at->count && (next == NONE || next == rule);
             i++)
            next = dead_rule(grammar, &grammar->alternatives.items[i]);
        if (next == NONE) break;
        rule = next;
    }
    return rule;
}

static bool is_cycle(const harrier_grammar *grammar, const struct rule *culprit) {
    for (uint32_t i = culprit->first; i < culprit->first + culprit->count; i++)
        if (dead_terminal(grammar, &grammar->alternatives.items[i])) return false;
    return culprit->count > 0;
}

static struct place describe_culprit(struct diagnosis *found, uint32_t rule) {
    const harrier_grammar *grammar = found->grammar;
    const struct rule *culprit = &grammar->rules.items[rule];
    for (uint32_t i = culprit->first; i < culprit->first + culprit->count; i++) {
        const struct alternative *alternative = &grammar->alternatives.items[i];
        const struct symbol *terminal = dead_terminal(grammar, alternative);
        if (!terminal) continue;
        describe_dead_terminal(found, alternative, *terminal);
        return alternative->place;
    }
    buf_printf(&found->message, "rule '%s' %s", grammar_rule_name(grammar, rule),
               culprit->count ? "never ends; give it an alternative that does not lead back to it"
                              : "has no alternatives");
    return grammar->rules.items[culprit->owner].place;
}

static bool check_start_ends(struct diagnosis *found, harrier_error *err) {
    const harrier_grammar *grammar = found->grammar;
    if (grammar->rules.items[grammar->start].min_length != NEVER_ENDS) return true;
    uint32_t *walk = mem_new(grammar->rules.count, sizeof *walk);
    uint32_t culprit = find_culprit(grammar, grammar->start, walk);
    free(walk);
    if (grammar->rules.items[culprit].owner != grammar->start)
        buf_printf(&found->message, "the start rule '%s' matches nothing, since ",
                   grammar_rule_name(grammar, grammar->start));
    return fail(err, "%s", placed(found, describe_culprit(found, culprit)));
}

static void warn_never_ending(struct diagnosis *found) {
    const harrier_grammar *grammar = found->grammar;
    uint32_t *walk = mem_new(grammar->rules.count, sizeof *walk);
    size_t count = 0;
    for (uint32_t rule = 0; rule < grammar->rules.count; rule++) {
        if (grammar->rules.items[rule].min_length != NEVER_ENDS || walk[rule]) continue;
        uint32_t culprit = find_culprit(grammar, rule, walk);
        if (culprit == NONE || !is_cycle(grammar, &grammar->rules.items[culprit])) continue;
        if (++count > MOST_WARNINGS) continue;
        buf_add_text(&found->message, "warning: ");
        warn(found, describe_culprit(found, culprit));
    }
    count_the_rest(found, count, "rules that never end");
    free(walk);
}

static void warn_dead_terminals(struct diagnosis *found) {
    size_t count = 0;
    vec_each (alternative, &found->grammar->alternatives) {
        if (alternative->min_length != NEVER_ENDS || !found->mentioned[alternative->rule]) continue;
        const struct symbol *terminal = dead_terminal(found->grammar, alternative);
        if (!terminal || ++count > MOST_WARNINGS) continue;
        buf_add_text(&found->message, "warning: ");
        describe_dead_terminal(found, alternative, *terminal);
        warn(found, alternative->place);
    }
    count_the_rest(found, count, "alternatives that can never match");
}

static void warn_unreachable(struct diagnosis *found) {
    const harrier_grammar *grammar = found->grammar;
    struct place first = {0};
    size_t count = 0;
    for (size_t i = 0; i < grammar->rules.count; i++) {
        const struct rule *rule = &grammar->rules.items[i];
        if (!rule->name || !rule->count || found->mentioned[i]) continue;
        if (!count) {
            first = rule->place;
            buf_printf(&found->message, "warning: unreachable from the start rule '%s':",
                       grammar_rule_name(grammar, grammar->start));
        }
        if (++count <= MOST_NAMES_LISTED)
            buf_printf(&found->message, "%s '%s'", count > 1 ? "," : "", rule->name);
    }
    if (count > MOST_NAMES_LISTED)
        buf_printf(&found->message, " and %zu more", count - MOST_NAMES_LISTED);
    if (count) warn(found, first);
}

bool grammar_diagnose(const harrier_grammar *grammar, const struct finish_options *options,
                      harrier_error *err) {
    struct diagnosis found = {.grammar = grammar,
                              .notices = options->notices,
                              .mentioned = grammar_reach(grammar, grammar->start, true)};
    bool ok =
        check_undefined(&found, options->allow_undefined, err) && check_start_ends(&found, err);
    if (ok && found.notices.say) {
        warn_never_ending(&found);
        warn_dead_terminals(&found);
        /* Whoever picks another start rule expects to leave some rules out. */
        if (!options->start_name) warn_unreachable(&found);
    }
    free(found.mentioned);
    buf_free(&found.message);
    buf_free(&found.placed);
    return ok;
}

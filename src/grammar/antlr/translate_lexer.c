/* The lexer's token types, modes and rules, in the order that ANTLR gives them. */
#include "grammar/antlr/translate.h"

struct lexer_maker {
    struct lexer *lexer;
    const struct g4_unit *tokens;
    VEC(struct g4_rule) written; /* beside the lexer's rules */
    struct interner rule_names, mode_names;
    size_t range_count;
    harrier_error *err;
};

static const struct g4_node *sole_literal(const struct g4_rule *rule) {
    const struct g4_node *sequence = rule->body->parts;
    if (rule->fragment || rule->body->count != 1 || sequence->count != 1) return NULL;
    return sequence->parts->kind == G4_LITERAL ? sequence->parts : NULL;
}

/* Does the rule's literal, in a parser rule, stand for the rule? ANTLR knows only a few shapes. */
static bool is_alias(const struct g4_rule *rule) {
    unsigned commands = 0, calls = 0;
    g4_each (command, rule->commands) {
        commands++;
        calls += command->parts != NULL;
    }
    if (rule->has_options || !sole_literal(rule)) return false;
    return commands ? !rule->code_count && commands <= 2 && calls <= 1 : rule->code_count <= 1;
}

/* Generated lexers obey "Skip" as well as "skip". */
static bool is_command(const struct g4_node *command, const char *name) {
    return (command->text[0] | 0x20) == name[0] && !strcmp(command->text + 1, name + 1);
}

static bool has_own_type(const struct g4_rule *rule) {
    g4_each (command, rule->commands)
        if (is_command(command, "type") || is_command(command, "more")) return false;
    return !rule->fragment;
}

static void define_types(struct lexer_maker *maker, bool combined) {
    struct lexer *lexer = maker->lexer;
    vec_each (file, &maker->tokens->files)
        g4_each (name, (*file)->tokens) lexer_define_type(lexer, name->text);
    vec_each (item, &maker->tokens->rules) {
        const struct g4_rule *rule = *item;
        if (rule->is_token && has_own_type(rule)) lexer_define_type(lexer, rule->name);
        if (rule->is_token && is_alias(rule))
            lexer_alias_type(lexer, lexer_define_type(lexer, rule->name), sole_literal(rule)->text);
    }
    /* ANTLR refuses other shapes here, but there is no doubt what they would mean. */
    vec_each (rule, &maker->tokens->rules)
        if (!combined && sole_literal(*rule) && has_own_type(*rule))
            lexer_alias_type(lexer, lexer_find_type(lexer, (*rule)->name),
                             sole_literal(*rule)->text);
}

/* `key` is the rule's name, or its literal if it has none. */
static void add_rule(struct lexer_maker *maker, struct g4_rule rule, const char *key) {
    struct lexer *lexer = maker->lexer;
    intern(&maker->rule_names, bytes_of(key));
    vec_push(&maker->written, rule);
    vec_push(&lexer->rules,
             (struct lexer_rule){
                 .name = rule.name ? arena_string(&lexer->arena, rule.name) : NULL,
                 .place = rule.place,
                 .mode = rule.mode ? interner_find(&maker->mode_names, bytes_of(rule.mode)) : 0,
                 .fragment = rule.fragment,
                 .has_code = rule.code_count > 0,
                 .type = lexer_find_type(lexer, key)});
}

/* A literal in a combined grammar's parser rule is a token, ahead of all lexer rules. */
static void add_implicit_rules(struct lexer_maker *maker, const struct source *source,
                               struct g4_node *node) {
    if (node->kind != G4_LITERAL) {
        g4_each (part, node->parts) add_implicit_rules(maker, source, part);
    } else if (lexer_find_type(maker->lexer, node->text) == NONE) {
        lexer_define_type(maker->lexer, node->text);
        add_rule(maker, (struct g4_rule){.place = {source, node->offset}, .body = node},
                 node->text);
    }
}

static void define_modes(struct lexer_maker *maker) {
    struct lexer *lexer = maker->lexer;
    intern(&maker->mode_names, bytes_of(lexer->modes.items[0]));
    vec_each (file, &maker->tokens->files)
        g4_each (mode, (*file)->modes)
            if (intern(&maker->mode_names, bytes_of(mode->text)) == lexer->modes.count)
                vec_push(&lexer->modes, arena_string(&lexer->arena, mode->text));
}

/* NONE unless it is a number below `limit`. */
static uint32_t number_of(const char *text, size_t limit) {
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    return *end || number >= limit ? NONE : (uint32_t)number;
}

static uint32_t find_channel(const struct lexer_maker *maker, const char *name) {
    if (!strcmp(name, "DEFAULT_TOKEN_CHANNEL") || number_of(name, NONE) == 0)
        return CHANNEL_DEFAULT;
    if (!strcmp(name, "HIDDEN") || number_of(name, NONE) != NONE) return CHANNEL_HIDDEN;
    vec_each (file, &maker->tokens->files)
        g4_each (channel, (*file)->channels)
            if (!strcmp(channel->text, name)) return CHANNEL_HIDDEN;
    return NONE;
}

/* Returns what kind of thing the argument fails to name, or NULL. */
static const char *apply_call(struct lexer_maker *maker, const struct g4_node *command,
                              struct lexer_rule *rule, struct mode_change *changes) {
    const char *argument = command->parts->text;
    if (is_command(command, "channel")) {
        uint32_t channel = find_channel(maker, argument);
        if (channel == NONE) return "channel";
        rule->channel = channel;
        return NULL;
    }
    if (is_command(command, "type")) {
        rule->outcome = MATCH_TOKEN;
        rule->type = lexer_find_type(maker->lexer, argument);
        if (rule->type == NONE) rule->type = number_of(argument, maker->lexer->types.count);
        return rule->type == NONE ? "token" : NULL;
    }
    uint32_t mode = interner_find(&maker->mode_names, bytes_of(argument));
    if (mode == NONE) mode = number_of(argument, maker->lexer->modes.count);
    changes[rule->change_count++] =
        (struct mode_change){is_command(command, "mode") ? MODE_SET : MODE_PUSH, mode};
    return mode == NONE ? "mode" : NULL;
}

static bool apply_command(struct lexer_maker *maker, const struct g4_node *command,
                          struct lexer_rule *rule, struct mode_change *changes) {
    const struct g4_node *argument = command->parts;
    if (!argument && is_command(command, "skip")) {
        rule->outcome = MATCH_SKIP;
    } else if (!argument && is_command(command, "more")) {
        rule->outcome = MATCH_MORE;
    } else if (!argument && is_command(command, "popMode")) {
        changes[rule->change_count++] = (struct mode_change){.verb = MODE_POP};
    } else if (argument && (is_command(command, "channel") || is_command(command, "type") ||
                            is_command(command, "mode") || is_command(command, "pushMode"))) {
        const char *missing = apply_call(maker, command, rule, changes);
        if (missing)
            return fail_at(maker->err, rule->place.source, argument->offset,
                           "no %s named '%s'; declare it", missing, argument->text);
    } else {
        return fail_at(maker->err, rule->place.source, command->offset,
                       "the lexer commands are skip, more, popMode, "
                       "type(T), channel(C), mode(M) and pushMode(M)");
    }
    return true;
}

static bool fill_rule(struct lexer_maker *maker, size_t index, enum letter_case letter_case) {
    const struct g4_rule *written = &maker->written.items[index];
    struct lexer_rule *rule = &maker->lexer->rules.items[index];
    enum g4_setting folding = written->case_insensitive;
    if (folding == G4_UNSET) folding = maker->tokens->files.items[0]->case_insensitive;
    struct pattern_context context = {.lexer = maker->lexer,
                                      .rule_names = &maker->rule_names,
                                      .source = rule->place.source,
                                      .range_count = &maker->range_count,
                                      .case_insensitive = folding == G4_ON,
                                      .letter_case = letter_case,
                                      .err = maker->err};
    if (!g4_make_pattern(&context, written->body, &rule->pattern)) return false;
    if (rule->fragment) return true;
    size_t count = 0;
    g4_each (command, written->commands) count++;
    struct mode_change *changes = arena_new(&maker->lexer->arena, count, sizeof *changes);
    rule->changes = changes;
    g4_each (command, written->commands)
        if (!apply_command(maker, command, rule, changes)) return false;
    return true;
}

struct lexer *g4_make_lexer(const struct g4_unit *parser, const struct g4_unit *tokens,
                            enum letter_case letter_case, harrier_error *err) {
    struct lexer_maker maker = {.lexer = lexer_new(), .tokens = tokens, .err = err};
    define_types(&maker, parser == tokens);
    define_modes(&maker);
    vec_each (rule, &parser->rules)
        if (parser == tokens && !(*rule)->is_token)
            add_implicit_rules(&maker, (*rule)->place.source, (*rule)->body);
    vec_each (rule, &tokens->rules)
        if ((*rule)->is_token) add_rule(&maker, **rule, (*rule)->name);
    bool ok = true;
    for (size_t i = 0; ok && i < maker.written.count; i++) ok = fill_rule(&maker, i, letter_case);
    vec_free(&maker.written);
    interner_free(&maker.rule_names);
    interner_free(&maker.mode_names);
    if (ok && lexer_finish(maker.lexer, err)) return maker.lexer;
    lexer_free(maker.lexer);
    return NULL;
}

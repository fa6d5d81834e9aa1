/* Finds the files of a grammar, and which of them is the parser and which the lexer. */
#include "base/file.h"
#include "grammar/antlr/antlr.h"
#include "grammar/antlr/translate.h"

/* Of one grammar. It bounds the depth of imports as well. */
enum { FILE_COUNT_LIMIT = 200 };

struct loader {
    const struct grammar_request *request;
    struct builder *builder;
    struct arena arena;
    VEC(const struct g4_file *) files; /* those of the request first */
    struct g4_unit parser, tokens;     /* `tokens` is empty for a combined grammar */
    harrier_error *err;
};

static const struct g4_file *read_file(struct loader *loader, const char *path) {
    if (loader->files.count == FILE_COUNT_LIMIT)
        return fail(loader->err, "%s: a grammar may have at most %d files", path, FILE_COUNT_LIMIT),
               NULL;
    struct source source;
    if (!source_read(&source, path, "grammar", GRAMMAR_FILE_LIMIT, loader->err)) return NULL;
    const struct g4_file *file =
        g4_parse(builder_keep_source(loader->builder, source), &loader->arena, loader->err);
    if (file) vec_push(&loader->files, file);
    return file;
}

/* The grammar that `user` names: one already read, or else the file of that name beside `user`. */
static const struct g4_file *find_file(struct loader *loader, const struct g4_file *user,
                                       const struct g4_node *name) {
    const char *wanted = path_name(name->text);
    const char *file_name = arena_format(&loader->arena, "%s.g4", wanted);
    vec_each (file, &loader->files)
        if (!strcmp((*file)->name->text, wanted) ||
            !strcmp(path_name((*file)->source->name), file_name))
            return *file;
    int folder_length = (int)(path_name(user->source->name) - user->source->name);
    const char *path =
        arena_format(&loader->arena, "%.*s%s.g4", folder_length, user->source->name, name->text);
    if (path_exists(path)) return read_file(loader, path);
    error_set_at(loader->err, user->source, name->offset,
                 "there is no %s; put it there, or name it with another -g", path);
    return NULL;
}

static bool add_files(struct loader *loader, struct g4_unit *unit, const struct g4_file *file) {
    vec_each (known, &unit->files)
        if (*known == file) return true;
    vec_push(&unit->files, file);
    g4_each (name, file->imports) {
        const struct g4_file *imported = find_file(loader, file, name);
        if (!imported || !add_files(loader, unit, imported)) return false;
    }
    return true;
}

static bool check_kind(const struct g4_file *file, const struct g4_rule *rule, harrier_error *err) {
    if (!rule->is_token && (file->type == G4_LEXER || rule->fragment))
        return fail_at(err, file->source, rule->place.offset,
                       "a lexer rule's name must begin with a capital");
    if (rule->is_token && file->type == G4_PARSER)
        return fail_at(err, file->source, rule->place.offset,
                       "a parser grammar cannot have a lexer rule; move it to the lexer grammar");
    if (!strcmp(rule->name, "EOF"))
        return fail_at(err, file->source, rule->place.offset, "EOF is built in; rename this rule");
    return true;
}

/* Of rules with one name, the importer's stands. */
static bool make_unit(struct loader *loader, struct g4_unit *unit, const struct g4_file *root) {
    struct interner names = {0};
    bool ok = add_files(loader, unit, root);
    vec_each (file, &unit->files) {
        for (const struct g4_rule *rule = (*file)->rules; rule && ok; rule = rule->next) {
            uint32_t id = intern(&names, bytes_of(rule->name));
            if (id == unit->rules.count) vec_push(&unit->rules, rule);
            const struct g4_rule *first = unit->rules.items[id];
            ok = check_kind(*file, rule, loader->err);
            if (ok && first != rule && first->place.source == rule->place.source)
                ok = fail_at(loader->err, rule->place.source, rule->place.offset,
                             "%s is defined already, on line %zu; join the two with |", rule->name,
                             text_position(rule->place.source->text, first->place.offset).line);
        }
    }
    interner_free(&names);
    return ok;
}

static bool is_imported(const struct loader *loader, const struct g4_file *file) {
    vec_each (other, &loader->files)
        g4_each (name, (*other)->imports)
            if (*other != file && !strcmp(name->text, file->name->text)) return true;
    return false;
}

static bool has_rule(const struct g4_file *file, const char *name) {
    g4_each (rule, file->rules)
        if (!strcmp(rule->name, name)) return true;
    return false;
}

/* Among the files read, the first that no other imports; one with the start rule comes first. */
static const struct g4_file *choose_file(const struct loader *loader, bool lexer) {
    const struct g4_file *chosen = NULL;
    const char *start = loader->request->start;
    vec_each (file, &loader->files) {
        if (((*file)->type == G4_LEXER) != lexer || is_imported(loader, *file)) continue;
        if (start && has_rule(*file, start)) return *file;
        if (!chosen) chosen = *file;
    }
    return chosen;
}

static bool find_parser(struct loader *loader) {
    const struct g4_file *parser = choose_file(loader, false), *first = loader->files.items[0];
    if (parser || first->type != G4_LEXER)
        return make_unit(loader, &loader->parser, parser ? parser : first);
    return fail_at(loader->err, first->source, first->name->offset,
                   "this is only a lexer grammar; name its parser grammar with -g");
}

static bool find_lexer(struct loader *loader) {
    const struct g4_file *parser = loader->parser.files.items[0];
    vec_each (rule, &loader->parser.rules)
        if ((*rule)->is_token) return true;
    if (parser->type == G4_COMBINED && !parser->vocabulary) return true;
    const struct g4_file *lexer = choose_file(loader, true);
    if (parser->vocabulary) {
        /* A lexer that the user names stands in for a tokenVocab that is nowhere. */
        size_t count = loader->files.count;
        const struct g4_file *named = find_file(loader, parser, parser->vocabulary);
        if (named && (!lexer || loader->files.count == count)) lexer = named;
        if (!lexer) return false;
    }
    if (!lexer || lexer == parser)
        return fail_at(loader->err, parser->source, parser->name->offset,
                       "this parser grammar has no lexer; name one with another -g, "
                       "or with options { tokenVocab = NAME; }");
    return make_unit(loader, &loader->tokens, lexer);
}

static void add_count(struct buf *list, unsigned count, const char *what) {
    if (count)
        buf_printf(list, "%s%u %s%s", list->size ? ", " : "", count, what, count > 1 ? "s" : "");
}

static void tell_skipped_code(const struct loader *loader) {
    const struct g4_file *first = NULL;
    unsigned actions = 0, predicates = 0;
    bool superclass = false;
    vec_each (file, &loader->files) {
        if (!first && (*file)->first_code) first = *file;
        actions += (*file)->action_count;
        predicates += (*file)->predicate_count;
        superclass |= (*file)->has_superclass;
    }
    if (!first) return;
    struct buf list = {0};
    if (superclass) buf_add_text(&list, "superClass");
    add_count(&list, actions, "action");
    add_count(&list, predicates, "predicate");
    notice(loader->request->notices,
           "%s:%zu: warning: the grammar's code is ignored (%s), and predicates count as true. "
           "Where the language depends on it, the real parser may reject generated inputs, and "
           "valid inputs may not parse here.",
           first->source->name, text_position(first->source->text, first->first_code).line,
           buf_text(&list));
    buf_free(&list);
}

static bool translate(struct loader *loader, struct finish_options *options) {
    const struct grammar_request *request = loader->request;
    for (size_t i = 0; i < request->path_count; i++)
        if (!read_file(loader, request->paths[i])) return false;
    if (!loader->files.count) return fail(loader->err, "name a grammar file");
    if (!find_parser(loader) || !find_lexer(loader)) return false;
    const struct g4_unit *tokens = loader->tokens.files.count ? &loader->tokens : &loader->parser;
    options->lexer = g4_make_lexer(&loader->parser, tokens, request->letter_case, loader->err);
    if (!options->lexer || !g4_add_rules(loader->builder, &loader->parser, options->lexer,
                                         &options->start, loader->err))
        return false;
    tell_skipped_code(loader);
    return true;
}

harrier_grammar *antlr_load(const struct grammar_request *request, harrier_error *err) {
    struct loader loader = {.request = request, .builder = builder_new(), .err = err};
    struct finish_options options = {.notices = request->notices, .start_name = request->start};
    bool ok = translate(&loader, &options);
    vec_free(&loader.files);
    vec_free(&loader.parser.files);
    vec_free(&loader.parser.rules);
    vec_free(&loader.tokens.files);
    vec_free(&loader.tokens.rules);
    arena_free(&loader.arena);
    if (ok) return builder_finish(loader.builder, options, err);
    lexer_free(options.lexer);
    builder_free(loader.builder);
    return NULL;
}

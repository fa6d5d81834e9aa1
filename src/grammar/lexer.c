/* The lexer's life, and its token types. */
#include "grammar/lexer_rules.h"

struct lexer *lexer_new(void) {
    struct lexer *lexer = mem_new(1, sizeof *lexer);
    lexer_define_type(lexer, "EOF");
    lexer->types.items[TOKEN_EOF].live = true;
    vec_push(&lexer->modes, "DEFAULT_MODE");
    return lexer;
}

void lexer_free(struct lexer *lexer) {
    if (!lexer) return;
    vec_free(&lexer->types);
    vec_free(&lexer->modes);
    vec_free(&lexer->rules);
    interner_free(&lexer->sets);
    arena_free(&lexer->arena);
    interner_free(&lexer->type_names);
    vec_free(&lexer->type_of_name);
    vec_free(&lexer->nodes);
    vec_free(&lexer->branches);
    vec_free(&lexer->alphabet.sets);
    vec_free(&lexer->alphabet.starts);
    vec_free(&lexer->alphabet.classes);
    free(lexer);
}

/* The name must be new. Returns the lexer's copy of it. */
static const char *name_type(struct lexer *lexer, const char *name, uint32_t type) {
    uint32_t id = intern(&lexer->type_names, bytes_of(name));
    vec_push(&lexer->type_of_name, type);
    return (const char *)lexer->type_names.strings.items[id].data;
}

uint32_t lexer_define_type(struct lexer *lexer, const char *name) {
    uint32_t type = lexer_find_type(lexer, name);
    if (type != NONE) return type;
    type = lexer_type_count(lexer);
    const char *kept = name_type(lexer, name, type);
    vec_push(&lexer->types, name[0] == '\'' ? (struct token_type){.literal = kept}
                                            : (struct token_type){.name = kept});
    return type;
}

void lexer_alias_type(struct lexer *lexer, uint32_t type, const char *literal) {
    if (lexer_find_type(lexer, literal) == NONE)
        lexer->types.items[type].literal = name_type(lexer, literal, type);
}

uint32_t lexer_add_set(struct lexer *lexer, char_set *set) {
    char_set_tidy(set);
    return intern(&lexer->sets, bytes_at(set->items, set->count * sizeof *set->items));
}

bool lexer_finish(struct lexer *lexer, harrier_error *err) {
    return lexer_build_nodes(lexer, err) && lexer_build_alphabet(lexer, err) &&
           lexer_find_shortest_texts(lexer, err);
}

uint32_t lexer_type_count(const struct lexer *lexer) { return (uint32_t)lexer->types.count; }

const char *lexer_type_name(const struct lexer *lexer, uint32_t type) {
    const struct token_type *entry = &lexer->types.items[type];
    return entry->literal ? entry->literal : entry->name;
}

uint32_t lexer_find_type(const struct lexer *lexer, const char *name) {
    uint32_t id = interner_find(&lexer->type_names, bytes_of(name));
    return id == NONE ? NONE : lexer->type_of_name.items[id];
}

bool lexer_shortest_text(const struct lexer *lexer, uint32_t type, struct bytes *text) {
    *text = lexer->types.items[type].shortest;
    return lexer->types.items[type].live;
}

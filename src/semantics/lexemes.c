#include "semantics/lexemes.h"

#include "grammar/words.h"

/* How far back the start of a list of names is looked for. */
enum { LONGEST_LIST = 8 };

struct tokeniser tokeniser_for(const harrier_grammar *grammar) {
    struct tokeniser tokeniser = {.scanner = grammar->lexer ? scanner_new(grammar->lexer) : NULL};
    struct interner words = {0};
    grammar_list_words(grammar, &words);
    vec_each (text, &words.strings)
        for (struct range word = next_token(*text, 0); word.start < word.end;
             word = next_token(*text, word.end))
            table_add(&tokeniser.keywords, hash_any_case(slice(*text, word)));
    interner_free(&words);
    return tokeniser;
}

void tokeniser_free(struct tokeniser *tokeniser) {
    table_free(&tokeniser->keywords);
    if (tokeniser->scanner) scanner_free(tokeniser->scanner);
    vec_free(&tokeniser->tokens);
}

bool is_keyword(const struct tokeniser *tokeniser, struct bytes word) {
    return table_get(&tokeniser->keywords, hash_any_case(word)) != NONE;
}

static uint64_t classify(const struct tokeniser *tokeniser, struct bytes token) {
    uint32_t symbol = token_symbol(token);
    if (symbol == SYMBOL_NAME && is_keyword(tokeniser, token)) return hash_any_case(token);
    return symbol == '\n' ? ';' : symbol;
}

/* `next` has its range, and is then made ready for the token after it. */
static void add_lexeme(const struct tokeniser *tokeniser, struct bytes text, struct lexeme *next,
                       lexeme_vec *out) {
    uint32_t index = (uint32_t)out->count;
    next->symbol = classify(tokeniser, slice(text, next->range));
    if (next->symbol == ';' && lexeme_symbol(out, out->count - 1) == ';') return;
    if (symbol_depth_change(next->symbol) < 0 && next->opener != NONE) {
        struct lexeme *opener = &out->items[next->opener];
        opener->closer = index;
        opener->arity = next->item + (index > next->opener + 1);
        next->opener = opener->opener, next->item = opener->item;
    }
    vec_push(out, *next);
    if (symbol_depth_change(next->symbol) > 0) next->opener = index, next->item = 0;
    next->item += next->symbol == ',';
    if (next->symbol == ';') next->statement = index + 1;
}

void lexemes_scan(struct tokeniser *tokeniser, struct bytes text, lexeme_vec *out) {
    token_vec *tokens = &tokeniser->tokens;
    size_t stuck_at;
    out->count = tokens->count = 0;
    /* A lexer leaves out comments, and parts tokens that touch. One such as $x is then cut up. */
    if (!tokeniser->scanner || !scanner_scan(tokeniser->scanner, text, tokens, &stuck_at)) {
        tokens->count = 0;
        vec_push(tokens, (struct token){.end = (uint32_t)text.size});
    }
    struct lexeme next = {.opener = NONE, .closer = NONE};
    vec_each (token, tokens) {
        struct bytes head = bytes_at(text.data, token->end);
        for (next.range = next_token(head, token->start); next.range.start < head.size;
             next.range = next_token(head, next.range.end))
            add_lexeme(tokeniser, text, &next, out);
    }
}

uint32_t lexeme_arguments(const lexeme_vec *all, size_t index) {
    uint32_t opener = all->items[index].opener;
    return opener != NONE && all->items[opener].symbol != '{' ? opener : NONE;
}

uint32_t lexeme_arity(const lexeme_vec *all, size_t index) {
    return lexeme_symbol(all, index + 1) == '(' ? all->items[index + 1].arity : 0;
}

uint64_t lexeme_place(const lexeme_vec *all, size_t index) {
    /* The b of "int a, b" is placed as the a is. */
    size_t first = index;
    for (int left = LONGEST_LIST; left-- && first >= 2 && lexeme_symbol(all, first - 1) == ',';)
        first -= 2;
    uint64_t place = hash_mix(lexeme_symbol(all, first - 1), lexeme_symbol(all, index + 1));
    /* What leads up to a bracket tells parameters from arguments. */
    size_t opener = lexeme_arguments(all, index);
    if (opener == NONE) return place;
    return hash_mix(hash_mix(place, lexeme_symbol(all, opener - 1)),
                    lexeme_symbol(all, opener - 2));
}

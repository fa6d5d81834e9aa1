#include "semantics/excerpt.h"

#include "base/hash.h"

enum {
    DEEPEST = 64,
    LONGEST_STATEMENT = 600,
    /* Where keywords and not brackets enclose a block, it takes several lines. */
    MOST_FOLLOWING = 16,
    MOST_DEFINITIONS = 8,
    /* In statements: how far back another use of a name may be, such as one that fills a table. */
    NEARBY = 24,
};

void excerpt_free(struct excerpt *excerpt) {
    vec_free(&excerpt->statements);
    table_free(&excerpt->first_mentions);
    vec_free(&excerpt->chosen);
}

static void add_statement(struct excerpt *excerpt, size_t start, size_t end) {
    struct bytes head = bytes_at(excerpt->text.data, end);
    while (start < end && is_space(head.data[start])) start++;
    if (start == end || end - start > LONGEST_STATEMENT) return;
    for (struct range at = next_token(head, start); at.start < end; at = next_token(head, at.end)) {
        if (!is_letter(head.data[at.start])) continue;
        uint64_t name = hash_bytes(slice(head, at));
        if (table_get(&excerpt->first_mentions, name) == NONE)
            table_put(&excerpt->first_mentions, name, (uint32_t)excerpt->statements.count);
    }
    vec_push(&excerpt->statements, (struct range){start, end});
}

/* A quote that is never closed is not followed to the end of a long line. */
static struct range near_token(struct bytes text, size_t at) {
    at += run_length(bytes_slice(text, at, text.size), is_space_in_line);
    return next_token(bytes_at(text.data, min_size(text.size, at + LONGEST_STATEMENT)), at);
}

void excerpt_read(struct excerpt *excerpt, struct bytes text) {
    excerpt->text = text;
    excerpt->statements.count = 0;
    table_clear(&excerpt->first_mentions);
    size_t semicolons = 0;
    /* For each open brace: where its last line began, and what followed its last semicolon. */
    struct {
        size_t line, statement;
        int brackets;
    } blocks[DEEPEST] = {0}, *block = blocks;
    for (struct range at = near_token(text, 0); at.start < at.end; at = near_token(text, at.end)) {
        uint8_t byte = text.data[at.start];
        if (byte == '{' && block + 1 < blocks + DEEPEST) {
            block++;
            block->line = block->statement = at.end, block->brackets = 0;
        } else if (byte == '}') {
            add_statement(excerpt, block->statement, at.start);
            if (block > blocks)
                block--;
            else
                block->line = block->statement = at.end;
        } else if (byte == ';' && block->brackets <= 0) {
            add_statement(excerpt, block->statement, at.end);
            semicolons++;
            block->line = block->statement = at.end;
        } else if (byte == '\n' &&
                   (block->brackets <= 0 || at.start - block->line > LONGEST_STATEMENT)) {
            add_statement(excerpt, block->line, at.start);
            block->line = at.end, block->brackets = 0;
        } else {
            block->brackets += depth_change(byte);
        }
    }
    add_statement(excerpt, block->line, text.size);
    excerpt->has_semicolons = semicolons > excerpt->statements.count / 16;
}

static void choose(struct excerpt *excerpt, uint32_t statement, struct range piece) {
    struct range place = excerpt->statements.items[statement];
    if (place.end > piece.start || excerpt->chosen.count == MOST_DEFINITIONS) return;
    vec_each (other, &excerpt->chosen) {
        struct range taken = excerpt->statements.items[*other];
        if (taken.start < place.end && place.start < taken.end) return;
    }
    vec_push(&excerpt->chosen, statement);
}

/* A name is mostly defined where it first stands; but tests define one again and again. */
static void choose_for_names(struct excerpt *excerpt, struct rng *rng, uint32_t statement,
                             struct range piece, const struct interner *words) {
    struct range place = excerpt->statements.items[statement];
    struct bytes head = bytes_at(excerpt->text.data, place.end);
    for (struct range at = next_token(head, place.start); at.start < at.end;
         at = next_token(head, at.end)) {
        struct bytes name = slice(head, at);
        if (!is_letter(*name.data) || (name.size > 1 && interner_find(words, name) != NONE))
            continue;
        uint32_t first = table_get(&excerpt->first_mentions, hash_bytes(name));
        if (first != NONE && name.size > 1 && !rng_one_in(rng, 4)) choose(excerpt, first, piece);
        uint32_t near = statement - (uint32_t)rng_below(rng, min_size(statement, NEARBY) + 1);
        if (name.size > 1 &&
            bytes_find(slice(excerpt->text, excerpt->statements.items[near]), name))
            choose(excerpt, near, piece);
    }
}

static int compare_indices(const void *first, const void *second) {
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

void excerpt_add_piece(struct excerpt *excerpt, struct rng *rng, size_t statement,
                       const struct interner *words, struct buf *out) {
    const struct range *statements = excerpt->statements.items;
    struct range piece = statements[statement];
    size_t following = rng_one_in(rng, 2) ? 0 : rng_below(rng, 1 + rng_below(rng, MOST_FOLLOWING));
    for (size_t i = statement + 1; following-- && i < excerpt->statements.count; i++) {
        if (statements[i].start < piece.start ||
            statements[i].end - piece.start > LONGEST_STATEMENT)
            break;
        piece.end = statements[i].end;
    }
    excerpt->chosen.count = 0;
    if (!rng_one_in(rng, 4)) choose_for_names(excerpt, rng, (uint32_t)statement, piece, words);
    for (size_t i = 0; i < excerpt->chosen.count && rng_one_in(rng, 2); i++)
        choose_for_names(excerpt, rng, excerpt->chosen.items[i], piece, words);
    vec_sort(&excerpt->chosen, compare_indices);
    vec_each (index, &excerpt->chosen) {
        buf_add(out, slice(excerpt->text, statements[*index]));
        /* One that ends its block may go without. */
        if (out->data[out->size - 1] != ';' && excerpt->has_semicolons) buf_add_byte(out, ';');
        buf_add_byte(out, '\n');
    }
    buf_add(out, slice(excerpt->text, piece));
}

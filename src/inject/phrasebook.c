#include "inject/phrasebook.h"

/* Longer than most ways to end a line, so that a guessed context ends only where it must. */
static const uint64_t EOF_COST = (uint64_t)4 << 32;

/* A number needs no table or column to exist, so "1" comes first. */
static uint64_t oddness(uint8_t byte) {
    if (byte == '1') return 0;
    if (byte == 'a') return 1;
    if (byte >= 'b' && byte <= 'z') return 2;
    if (byte == ' ' || (byte < 0x80 && byte != '_' && is_word_byte(byte))) return 3;
    if (byte > ' ' && byte < 0x7f) return strchr("'\"`\\", byte) ? 6 : 5;
    return byte == '\n' || byte == '\t' ? 8 : byte ? 16 : 32;
}

uint64_t cost_of_text(struct bytes text) {
    uint64_t cost = (uint64_t)text.size << 32;
    for (size_t i = 0; i < text.size; i++) cost += oddness(text.data[i]);
    return cost;
}

bool phrasebook_allows(const struct phrasebook *phrasebook, struct bytes text) {
    for (size_t i = 0; i < text.size; i++)
        if (!class_has(&phrasebook->allowed, text.data[i])) return false;
    return true;
}

static void set_text(struct phrasebook *phrasebook, struct piece *piece, struct bytes text) {
    bool usable = piece->side == SIDE_CONTEXT || phrasebook_allows(phrasebook, text);
    piece->text = arena_bytes(&phrasebook->arena, text);
    piece->cost = usable ? cost_of_text(text) : IMPOSSIBLE;
}

uint32_t phrasebook_add(struct phrasebook *phrasebook, struct piece piece) {
    set_text(phrasebook, &piece, piece.text);
    vec_push(&phrasebook->pieces, piece);
    return (uint32_t)phrasebook->pieces.count - 1;
}

static struct piece *letter_piece(struct phrasebook *phrasebook, enum side side, uint32_t letter) {
    return &phrasebook->pieces.items[phrasebook_letter(phrasebook, side, letter)];
}

static int compare_samples(const void *left, const void *right) {
    const struct lexer_sample *a = left, *b = right;
    uint64_t a_cost = cost_of_text(a->text), b_cost = cost_of_text(b->text);
    if (a_cost != b_cost) return a_cost < b_cost ? -1 : 1;
    return a->text.size ? memcmp(a->text.data, b->text.data, a->text.size) : 0;
}

static void spell_tokens(struct phrasebook *phrasebook, const struct lexer *lexer, enum side side) {
    struct byte_class allowed = phrasebook->allowed;
    if (side == SIDE_CONTEXT) memset(&allowed, 0xff, sizeof allowed);
    sample_vec *samples = &phrasebook->samples[side];
    lexer_samples(lexer, &allowed, &phrasebook->arena, samples);
    vec_sort(samples, compare_samples);
    vec_each (sample, samples) {
        if (sample->type == NONE || sample->type == TOKEN_EOF) continue;
        struct piece *piece = letter_piece(phrasebook, side, sample->type);
        if (piece->cost == IMPOSSIBLE) set_text(phrasebook, piece, sample->text);
    }
    if (side == SIDE_CONTEXT) letter_piece(phrasebook, side, TOKEN_EOF)->cost = EOF_COST;
}

void phrasebook_init(struct phrasebook *phrasebook, const struct flat *flat,
                     const struct byte_class *avoid) {
    const struct lexer *lexer = flat->grammar->lexer;
    *phrasebook = (struct phrasebook){.letter_count = flat->letter_count};
    for (size_t i = 0; i < COUNT_OF(avoid->bits); i++)
        phrasebook->allowed.bits[i] = ~avoid->bits[i];
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        for (uint32_t letter = 0; letter < flat->letter_count; letter++) {
            struct piece piece = {.letter = letter, .side = side, .cost = IMPOSSIBLE};
            if (!lexer) set_text(phrasebook, &piece, bytes_at(&(uint8_t){(uint8_t)letter}, 1));
            vec_push(&phrasebook->pieces, piece);
        }
        if (lexer) spell_tokens(phrasebook, lexer, side);
    }
    if (lexer) phrasebook->scanner = scanner_new(lexer);
}

void phrasebook_free(struct phrasebook *phrasebook) {
    if (phrasebook->scanner) scanner_free(phrasebook->scanner);
    for (enum side side = 0; side < SIDE_COUNT; side++) vec_free(&phrasebook->samples[side]);
    vec_each (entry, &phrasebook->entries) vec_free(entry);
    vec_free(&phrasebook->entries);
    vec_free(&phrasebook->pieces);
    table_free(&phrasebook->entry_of_symbol);
    arena_free(&phrasebook->arena);
}

static bool split_into_tokens(struct phrasebook *phrasebook, struct bytes text, u32_vec *pieces) {
    token_vec tokens = {0};
    size_t stuck_at;
    bool ok = scanner_scan(phrasebook->scanner, text, &tokens, &stuck_at);
    vec_each (token, &tokens) {
        struct piece piece = {bytes_slice(text, token->start, token->end), .letter = token->type};
        vec_push(pieces, phrasebook_add(phrasebook, piece));
    }
    vec_free(&tokens);
    return ok;
}

bool phrasebook_define(struct phrasebook *phrasebook, uint32_t symbol, struct bytes text) {
    if (symbol < phrasebook->letter_count) {
        set_text(phrasebook, letter_piece(phrasebook, SIDE_INPUT, symbol), text);
        return true;
    }
    u32_vec pieces = {0};
    bool ok = !phrasebook->scanner || split_into_tokens(phrasebook, text, &pieces);
    for (size_t i = 0; !phrasebook->scanner && i < text.size; i++)
        vec_push(&pieces, phrasebook_letter(phrasebook, SIDE_INPUT, text.data[i]));
    table_put(&phrasebook->entry_of_symbol, symbol, (uint32_t)phrasebook->entries.count);
    vec_push(&phrasebook->entries, pieces);
    return ok;
}

const u32_vec *phrasebook_entry(const struct phrasebook *phrasebook, uint32_t symbol) {
    uint32_t entry = table_get(&phrasebook->entry_of_symbol, symbol);
    return entry == NONE ? NULL : &phrasebook->entries.items[entry];
}

uint32_t phrasebook_token_type(const struct phrasebook *phrasebook, struct bytes text) {
    token_vec tokens = {0};
    size_t stuck_at;
    bool whole = scanner_scan(phrasebook->scanner, text, &tokens, &stuck_at) && tokens.count == 1 &&
                 tokens.items[0].start == 0 && tokens.items[0].end == text.size;
    uint32_t type = whole ? tokens.items[0].type : NONE;
    vec_free(&tokens);
    return type;
}

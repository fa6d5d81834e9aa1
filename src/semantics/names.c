#include "semantics/names.h"

#include <math.h>

#include "base/hash.h"
#include "semantics/lexemes.h"

enum {
    /* Tallies are found by hash alone, so memory is bounded; a collision costs only some runs. */
    TALLY_COUNT = 1 << 16,
    MOST_SPELLINGS = 1024,
    SHORT_NAME = 6,
    /* Of candidates for one name. */
    DRAWS = 8,
    ENOUGH_PROBES = 64,
    /* The tokens after a definition that say what it is: "= list (". */
    KIND_TOKENS = 3,

    /* A string needs a place and arguments that suit it, so each is tried many times. */
    GUESSES_PER_STRING = 64,
    EARLY_GUESS_ODDS = 3,
    LATE_GUESS_ODDS = 32
};

/* No choice is ever ruled out: some inputs should break the rules, and a tally may be wrong. */
static const double LEAST_FRESH = 1.0 / 64, MOST_FRESH = 15.0 / 16, LEAST_ODDS = 0.02;

struct name_tally {
    uint16_t runs, clean;
};

/* A name as it is, or as it has been chosen. */
struct name {
    struct bytes text;
    uint64_t kind;  /* 0 until it is needed */
    uint32_t first; /* the token at which its spelling in the text as read first occurs */
    bool is_builtin;
    bool is_result; /* of a call of one */
};

struct names {
    struct tokeniser tokeniser;
    struct interner strings, builtins, spellings;
    struct name_tally probes[TALLY_COUNT], fits[TALLY_COUNT];
    uint64_t guesses;
    bool matter;

    struct bytes text;
    lexeme_vec tokens;
    VEC(struct name) read, chosen; /* for each token */
    u32_vec occurrences, defined;  /* tokens */
    struct table firsts;           /* by the hash of a spelling */
};

struct names *names_new(const harrier_grammar *grammar, const struct interner *strings) {
    struct names *names = mem_new(1, sizeof *names);
    names->tokeniser = tokeniser_for(grammar);
    vec_each (string, &strings->strings)
        if (looks_like_keyword(*string, KEYWORD_LIMIT) && !is_keyword(&names->tokeniser, *string))
            intern(&names->strings, *string);
    return names;
}

void names_free(struct names *names) {
    tokeniser_free(&names->tokeniser);
    interner_free(&names->strings);
    interner_free(&names->builtins);
    interner_free(&names->spellings);
    vec_free(&names->tokens);
    vec_free(&names->read);
    vec_free(&names->chosen);
    vec_free(&names->occurrences);
    vec_free(&names->defined);
    table_free(&names->firsts);
    free(names);
}

bool names_matter(const struct names *names) { return names->matter; }

static void count_run(struct name_tally *tally, bool clean) {
    if (tally->runs == UINT16_MAX) tally->runs /= 2, tally->clean /= 2;
    tally->runs++;
    if (clean) tally->clean++;
}

static struct bytes any_of(const struct interner *words, struct rng *rng) {
    return words->strings.items[rng_below(rng, words->strings.count)];
}

size_t names_read(struct names *names, struct bytes text) {
    names->text = text;
    lexemes_scan(&names->tokeniser, text, &names->tokens);
    table_clear(&names->firsts);
    names->read.count = names->occurrences.count = 0;
    for (uint32_t i = 0; i < names->tokens.count; i++) {
        struct name name = {slice(text, names->tokens.items[i].range), .first = i};
        if (names->tokens.items[i].symbol == SYMBOL_NAME) {
            uint64_t hash = hash_bytes(name.text);
            uint32_t first = table_get(&names->firsts, hash);
            if (first == NONE) table_put(&names->firsts, hash, i);
            name.first = first == NONE ? i : first;
            name.is_builtin = interner_find(&names->builtins, name.text) != NONE;
            vec_push(&names->occurrences, i);
        }
        vec_push(&names->read, name);
    }
    return names->tokens.count;
}

void names_collect(struct names *names) {
    vec_each (token, &names->occurrences) {
        struct bytes text = names->read.items[*token].text;
        size_t count = names->spellings.strings.count;
        if (count < MOST_SPELLINGS && (text.size <= SHORT_NAME || count < DRAWS))
            intern(&names->spellings, text);
    }
}

static uint32_t any_occurrence(const struct names *names, struct rng *rng) {
    return names->occurrences.items[rng_below(rng, names->occurrences.count)];
}

struct range names_pick(const struct names *names, struct rng *rng) {
    return names->occurrences.count ? names->tokens.items[any_occurrence(names, rng)].range
                                    : (struct range){0};
}

/* A spelling that the text lacks, or else `like`. A capital may mark another class of name. */
static struct bytes fresh_name(const struct names *names, struct rng *rng, struct bytes like) {
    for (int i = 0; i < 2 * DRAWS && names->spellings.strings.count; i++) {
        struct bytes text = any_of(&names->spellings, rng);
        if ((text.data[0] < 'a') == (like.data[0] < 'a') &&
            table_get(&names->firsts, hash_bytes(text)) == NONE)
            return text;
    }
    return like;
}

/* Choosing. */

static const struct name_tally *probes_at(const struct names *names, uint32_t token) {
    return &names->probes[lexeme_place(&names->tokens, token) % TALLY_COUNT];
}

/* A use in code that never runs passes its probe, so a few failures must count for much. */
static double fresh_share(const struct names *names, uint32_t token) {
    const struct name_tally *probes = probes_at(names, token);
    if (!probes->runs) return 0.5;
    double share = (double)probes->clean / probes->runs;
    for (int i = 0; i < 4; i++) share *= share;
    return share < LEAST_FRESH ? LEAST_FRESH : share > MOST_FRESH ? MOST_FRESH : share;
}

static uint64_t identity(const struct names *names, size_t token) {
    const struct name *name = &names->chosen.items[token];
    return name->is_builtin ? hash_bytes(name->text) : names->tokens.items[token].symbol;
}

static uint64_t kind_of_definition(struct names *names, uint32_t token) {
    const lexeme_vec *tokens = &names->tokens;
    uint64_t *kind = &names->chosen.items[token].kind;
    if (*kind) return *kind;
    *kind = hash_mix(lexeme_place(tokens, token), lexeme_arity(tokens, token));
    if (lexeme_arguments(tokens, token) != NONE || lexeme_symbol(tokens, token + 1) == '(')
        return *kind;
    for (size_t i = token + 1; i <= token + KIND_TOKENS && lexeme_symbol(tokens, i) != ';'; i++)
        *kind = hash_mix(*kind, identity(names, i));
    return *kind;
}

/* The name defined at `token`, as seen from `use`: scope shows in statements and brackets. */
static struct name seen_from(struct names *names, uint32_t token, uint32_t use) {
    const struct lexeme *tokens = names->tokens.items;
    uint32_t opener = tokens[token].opener;
    bool is_near = tokens[token].statement == tokens[use].statement;
    bool is_result = !is_near && lexeme_symbol(&names->tokens, token + KIND_TOKENS) == '(' &&
                     names->chosen.items[token + KIND_TOKENS - 1].is_builtin &&
                     tokens[token + KIND_TOKENS].statement == tokens[token].statement;
    bool is_closed = opener != NONE && tokens[opener].closer < use;
    uint64_t kind =
        is_near ? lexeme_place(&names->tokens, token) : kind_of_definition(names, token);
    return (struct name){names->chosen.items[token].text, .kind = hash_mix(kind, is_closed),
                         .is_result = is_result};
}

static struct name builtin(struct bytes text) {
    return (struct name){text, hash_bytes(text), .is_builtin = true};
}

/* What is wanted at a use depends on what it is an argument of, or on the operand before it. */
static uint64_t context_of(struct names *names, uint32_t use) {
    const lexeme_vec *tokens = &names->tokens;
    size_t opener = lexeme_arguments(tokens, use), lead = opener == NONE ? use - 2 : opener - 1;
    uint64_t context =
        hash_mix(lexeme_symbol(tokens, (size_t)use - 1), lexeme_symbol(tokens, use + 1));
    context = hash_mix(context, lexeme_arity(tokens, use));
    /* Anything passes in the body of a function that is never called, which must not mislead
     * elsewhere. */
    context = hash_mix(context, lexeme_symbol(tokens, tokens->items[use].statement));
    if (opener != NONE) context = hash_mix(context, tokens->items[use].item);
    if (lead >= use || tokens->items[lead].statement != tokens->items[use].statement)
        return context;
    const struct name *name = &names->chosen.items[lead];
    if (identity(names, lead) != SYMBOL_NAME) return hash_mix(context, identity(names, lead));
    vec_each (token, &names->defined)
        if (bytes_equal(names->chosen.items[*token].text, name->text))
            return hash_mix(context, seen_from(names, *token, (uint32_t)lead).kind);
    return context;
}

/* The latest are favoured, so that results are built on. */
static uint32_t pick_defined(const struct names *names, struct rng *rng) {
    size_t count = names->defined.count, reach = rng_one_in(rng, 4) ? min_size(count, 2) : count;
    return names->defined.items[count - 1 - rng_below(rng, reach)];
}

static uint32_t tally_of(uint64_t context, uint64_t kind) {
    return (uint32_t)(hash_mix(context, kind) % TALLY_COUNT);
}

static void note_choice(struct choices *choices, uint32_t tally) {
    if (choices->count < MOST_CHOICES) choices->tallies[choices->count++] = tally;
}

/* One that has seldom worked may only have lacked the right arguments. */
static struct name neglected_builtin(const struct names *names, struct rng *rng, uint64_t context) {
    struct name best = builtin(any_of(&names->builtins, rng));
    for (int i = 0; i < DRAWS / 2; i++) {
        struct name other = builtin(any_of(&names->builtins, rng));
        if (names->fits[tally_of(context, other.kind)].clean <
            names->fits[tally_of(context, best.kind)].clean)
            best = other;
    }
    return best;
}

/* Draws a few names, and takes one with the odds that its kind has had in the context. */
static struct name fitting_name(struct names *names, struct rng *rng, uint32_t use,
                                uint64_t context) {
    struct name best = {0};
    double total = 0;
    for (int left = rng_one_in(rng, 8) ? 1 : DRAWS; left--;) {
        struct name name =
            names->builtins.strings.count && (!names->defined.count || rng_one_in(rng, 4))
                ? builtin(any_of(&names->builtins, rng))
                : seen_from(names, pick_defined(names, rng), use);
        struct name_tally tally = names->fits[tally_of(context, name.kind)];
        /* Until something has worked, the likeliest argument is what a built-in gave. */
        double prior = name.is_result ? 1 : 0.2, odds = (tally.clean + prior) / (tally.runs + 1);
        if (!tally.clean) odds = fmax(odds, prior * LEAST_ODDS);
        total += odds * odds;
        if (rng_unit(rng) * total <= odds * odds) best = name;
    }
    return best;
}

static struct name known_name(struct names *names, struct rng *rng, uint32_t use,
                              struct choices *choices) {
    const lexeme_vec *tokens = &names->tokens;
    uint64_t context = context_of(names, use),
             any_call = lexeme_symbol(tokens, tokens->items[use].statement);
    bool is_call = lexeme_arity(tokens, use);
    struct name name = is_call && names->builtins.strings.count && rng_one_in(rng, 2)
                           ? neglected_builtin(names, rng, any_call)
                           : fitting_name(names, rng, use, context);
    note_choice(choices, tally_of(context, name.kind));
    if (lexeme_symbol(tokens, use + 1) == '(') note_choice(choices, tally_of(any_call, name.kind));
    return (struct name){name.text, .is_builtin = name.is_builtin};
}

static struct name choose(struct names *names, struct rng *rng, uint32_t token, uint32_t start,
                          size_t count, struct choices *choices) {
    struct name name = names->read.items[token];
    /* A piece of `count` names mostly keeps its built-ins, and the ties that its names have. */
    if (!rng_one_in(rng, count * count / 2 + 1)) {
        if (name.is_builtin) return name;
        if (name.first >= start && name.first < token) return names->chosen.items[name.first];
        if (name.first < start && rng_unit(rng) >= fresh_share(names, token)) return name;
    }
    if ((names->defined.count || names->builtins.strings.count) &&
        rng_unit(rng) >= fresh_share(names, token))
        return known_name(names, rng, token, choices);
    if (name.first < token || name.is_builtin || !rng_one_in(rng, 4))
        name = (struct name){.text = fresh_name(names, rng, name.text)};
    vec_push(&names->defined, token);
    return name;
}

/* The token among `count` occurrences at which to try one of the target's strings, or NONE. */
static uint32_t place_guess(struct names *names, struct rng *rng, const uint32_t *first,
                            size_t count) {
    size_t strings = names->strings.strings.count;
    bool is_early = names->guesses < GUESSES_PER_STRING * strings;
    if (!strings || !count || !rng_one_in(rng, is_early ? EARLY_GUESS_ODDS : LATE_GUESS_ODDS))
        return NONE;
    for (int i = 0; i < DRAWS; i++) {
        uint32_t token = first[rng_below(rng, count)];
        if (fresh_share(names, token) < 0.75) return token;
    }
    return NONE;
}

/* Notes what is defined before `part`, and returns which of `occurrences` are within it. */
static struct range begin_fill(struct names *names, struct range part) {
    struct range within = {0};
    vec_reserve(&names->chosen, names->read.count);
    if (names->read.count)
        memcpy(names->chosen.items, names->read.items, names->read.count * sizeof(struct name));
    names->defined.count = 0;
    vec_each (token, &names->occurrences) {
        const struct name *name = &names->read.items[*token];
        size_t offset = names->tokens.items[*token].range.start;
        if (offset >= part.end) break;
        within.end++;
        if (offset >= part.start) continue;
        within.start++;
        if (name->first == *token && !name->is_builtin) vec_push(&names->defined, *token);
    }
    return within;
}

/* Of the `count` occurrences at `part`: how their statements begin, and the built-ins called. */
static uint64_t shape_of(const struct names *names, const uint32_t *part, size_t count) {
    uint64_t shape = 0;
    uint32_t last = NONE;
    for (const uint32_t *token = part; count--; token++) {
        uint32_t statement = names->tokens.items[*token].statement;
        if (statement != last) shape = hash_mix(shape, identity(names, statement));
        last = statement;
        if (lexeme_symbol(&names->tokens, *token + 1) == '(')
            shape = hash_mix(shape, identity(names, *token));
    }
    return shape;
}

size_t names_fill(struct names *names, struct rng *rng, struct range part, struct buf *out,
                  struct choices *choices) {
    struct range within = begin_fill(names, part);
    const uint32_t *tokens = vec_at(&names->occurrences, within.start);
    size_t count = within.end - within.start, copied = 0, start = out->size;
    uint32_t guessed = place_guess(names, rng, tokens, count);
    *choices = (struct choices){0};
    for (size_t i = 0; i < count; i++) {
        struct range range = names->tokens.items[tokens[i]].range;
        struct name name;
        buf_add(out, bytes_slice(names->text, copied, range.start));
        if (tokens[i] == guessed) {
            name = (struct name){
                .text =
                    names->strings.strings.items[names->guesses++ % names->strings.strings.count]};
            choices->guess = (struct range){out->size - start, out->size - start + name.text.size};
        } else {
            name = choose(names, rng, tokens[i], tokens[0], count, choices);
        }
        names->chosen.items[tokens[i]] = name;
        buf_add(out, name.text);
        copied = range.end;
    }
    buf_add(out, bytes_slice(names->text, copied, names->text.size));
    choices->shape = shape_of(names, tokens, count);
    return count;
}

void names_credit(struct names *names, const struct choices *choices, bool clean) {
    /* A guess is mostly wrong, whatever the other names are. */
    for (uint32_t i = 0; i < choices->count && !choices->guess.end; i++)
        count_run(&names->fits[choices->tallies[i]], clean);
}

/* Probing. */

size_t names_doubt(const struct names *names, struct rng *rng) {
    for (int i = 0; i < DRAWS && names->occurrences.count; i++) {
        uint32_t token = any_occurrence(names, rng);
        const struct name *name = &names->read.items[token];
        bool may_be_builtin = !name->is_builtin && name->first == token &&
                              interner_find(&names->strings, name->text) != NONE;
        if (may_be_builtin || rng_below(rng, probes_at(names, token)->runs) < ENOUGH_PROBES)
            return names->tokens.items[token].range.start;
    }
    return SIZE_MAX;
}

bool names_probe(struct names *names, struct rng *rng, size_t offset, struct buf *out,
                 struct probe *probe) {
    uint32_t probed = NONE;
    vec_each (token, &names->occurrences)
        if (names->tokens.items[*token].range.start == offset) probed = *token;
    if (probed == NONE) return false;
    struct name name = names->read.items[probed];
    struct bytes fresh = fresh_name(names, rng, name.text);
    if (bytes_equal(fresh, name.text)) return false;
    size_t copied = 0;
    vec_each (token, &names->occurrences) {
        if (*token < probed || names->read.items[*token].first != name.first) continue;
        buf_add(out, bytes_slice(names->text, copied, names->tokens.items[*token].range.start));
        buf_add(out, fresh);
        copied = names->tokens.items[*token].range.end;
    }
    buf_add(out, bytes_slice(names->text, copied, names->text.size));
    *probe =
        (struct probe){lexeme_place(&names->tokens, probed),
                       name.first == probed ? interner_find(&names->strings, name.text) : NONE};
    return true;
}

void names_conclude(struct names *names, struct probe probe, bool clean) {
    struct name_tally *probes = &names->probes[probe.place % TALLY_COUNT];
    count_run(probes, clean);
    names->matter |= probes->runs >= DRAWS && probes->clean < probes->runs / 2;
    if (!clean && probe.string != NONE)
        intern(&names->builtins, names->strings.strings.items[probe.string]);
}

/* The grammar is first loaded with a placeholder for each guessed token, and gives a few short
 * sentences with each. A sentence is a witness for a token if the target refuses it with a nonsense
 * word there: then a spelling that it accepts there is no mere name. */
#include "mine/spellings.h"

#include <strings.h>

#include "base/hash.h"
#include "base/text.h"
#include "base/tokens.h"
#include "grammar/lexer.h"
#include "grammar/read.h"
#include "mine/words.h"
#include "syntax/parse.h"
#include "syntax/token_generate.h"

enum {
    SENTENCES_KEPT = 12,  /* for each token, the shortest */
    SENTENCES_DRAWN = 24, /* for each alternative that has a guessed token */
    MOST_SENTENCES = 40000,
    SHORTEST_LIMIT = 48, /* bytes */
    LABELLED = 96,       /* sentences from which to learn what a refusal looks like */
    ROUNDS = 2,
    MOST_SPELLINGS = 8, /* of one token */
    MOST_WORDS = 4000,
    SHARED_START = 3 /* letters, for a word to be like a token's name */
};

static const char NONSENSE[] = "zqzq";

struct guessed_token {
    const char *name;
    VEC(struct token_spelling) candidates;
    const char *pattern, *sample; /* as it stands; NULL for none */
    bool is_usable, is_confirmed, is_changed;
    u32_vec sentences; /* the shortest first */
};

struct placed_token {
    uint32_t guess, start, end;
};

struct checked_sentence {
    struct bytes text;
    uint32_t first, count; /* of the checker's `placed` */
    uint32_t token_count;
};

struct spelling_checker {
    struct subject *subject;
    struct interner names; /* numbered as the tokens are */
    VEC(struct guessed_token) tokens;
    VEC(struct checked_sentence) sentences;
    VEC(struct placed_token) placed;
    struct interner words;
    struct arena arena;
    struct buf text;
};

static const char *give_placeholder(void *context, const char *name,
                                    const struct token_spelling *candidates, size_t count,
                                    bool is_usable) {
    struct spelling_checker *work = context;
    struct guessed_token token = {.name = arena_string(&work->arena, name), .is_usable = is_usable};
    vec_reserve(&token.candidates, count);
    for (size_t i = 0; i < count; i++)
        vec_push(&token.candidates,
                 (struct token_spelling){arena_string(&work->arena, candidates[i].pattern),
                                         arena_string(&work->arena, candidates[i].sample)});
    token.pattern = token.candidates.items[0].pattern;
    token.sample = token.candidates.items[0].sample;
    vec_push(&work->tokens, token);
    return arena_format(&work->arena, "zq%uz", intern(&work->names, bytes_of(name)));
}

static const char *give_spelling(void *context, const char *name,
                                 const struct token_spelling *candidates, size_t count,
                                 bool is_usable) {
    const struct spelling_checker *work = context;
    (void)candidates, (void)count, (void)is_usable;
    uint32_t index = interner_find(&work->names, bytes_of(name));
    return index != NONE && work->tokens.items[index].is_usable ? work->tokens.items[index].pattern
                                                                : NULL;
}

static uint32_t guess_of_type(const struct spelling_checker *work, const harrier_grammar *grammar,
                              uint32_t type) {
    return interner_find(&work->names, bytes_of(lexer_type_name(grammar->lexer, type)));
}

static void offer_sentence(struct spelling_checker *work, struct guessed_token *token,
                           uint32_t index) {
    const struct checked_sentence *all = work->sentences.items;
    u32_vec *kept = &token->sentences;
    vec_each (other, kept)
        if (*other == index) return;
    vec_push(kept, index);
    for (size_t at = kept->count - 1;
         at && all[kept->items[at - 1]].token_count > all[index].token_count; at--) {
        kept->items[at] = kept->items[at - 1];
        kept->items[at - 1] = index;
    }
    kept->count = min_size(kept->count, SENTENCES_KEPT);
}

static void add_sentence(struct spelling_checker *work, const harrier_grammar *grammar,
                         const token_vec *tokens) {
    uint32_t index = (uint32_t)work->sentences.count, first = (uint32_t)work->placed.count;
    vec_each (token, tokens) {
        uint32_t guess = guess_of_type(work, grammar, token->type);
        if (guess != NONE)
            vec_push(&work->placed, (struct placed_token){guess, token->start, token->end});
    }
    vec_push(&work->sentences, (struct checked_sentence){
                                   arena_bytes(&work->arena, buf_bytes(&work->text)), first,
                                   (uint32_t)work->placed.count - first, (uint32_t)tokens->count});
    /* A token that has no spelling yet spoils the sentence for all the others. */
    uint32_t unspelt = NONE;
    for (size_t i = first; i < work->placed.count; i++)
        if (!work->tokens.items[work->placed.items[i].guess].is_usable)
            unspelt = work->placed.items[i].guess;
    for (size_t i = first; i < work->placed.count; i++) {
        uint32_t guess = work->placed.items[i].guess;
        if (unspelt == NONE || unspelt == guess)
            offer_sentence(work, &work->tokens.items[guess], index);
    }
}

static uint64_t hash_of_types(const token_vec *tokens) {
    uint64_t hash = 0;
    vec_each (token, tokens) hash = hash_mix(hash, token->type);
    return hash;
}

static void draw_sentences(struct spelling_checker *work, const harrier_grammar *grammar) {
    struct token_generator *generator = token_generator_new(grammar);
    const token_vec *tokens = speller_tokens(token_generator_speller(generator));
    size_t count = grammar->alternatives.count;
    bool *used = memset(mem_new(count, sizeof *used), true, count * sizeof *used);
    struct rng rng = rng_from(0, 0);
    struct table seen = {0};
    for (uint32_t alternative = 0; alternative < count; alternative++) {
        size_t limit = SHORTEST_LIMIT;
        for (size_t i = 0; i < min_size(SENTENCES_DRAWN, MOST_SENTENCES / count + 1);
             i++, limit += limit / 8) {
            work->text.size = 0;
            if (token_generator_cover(generator, &rng, alternative, limit, used, &work->text) &&
                table_add(&seen, hash_of_types(tokens)))
                add_sentence(work, grammar, tokens);
        }
    }
    table_free(&seen);
    free(used);
    token_generator_free(generator);
}

/* The sentence as the tokens are now spelt, but with `text` for the token `guess`. */
static struct bytes render(struct spelling_checker *work, uint32_t index, uint32_t guess,
                           const char *text) {
    struct checked_sentence sentence = work->sentences.items[index];
    size_t at = 0;
    work->text.size = 0;
    for (size_t i = sentence.first; i < sentence.first + sentence.count; i++) {
        struct placed_token placed = work->placed.items[i];
        buf_add(&work->text, bytes_slice(sentence.text, at, placed.start));
        buf_add_text(&work->text,
                     placed.guess == guess ? text : work->tokens.items[placed.guess].sample);
        at = placed.end;
    }
    buf_add(&work->text, bytes_slice(sentence.text, at, sentence.text.size));
    return buf_bytes(&work->text);
}

/* Those of the sentences that get `wanted` with that text for the token. */
static u32_vec sentences_that(struct spelling_checker *work, enum answer wanted,
                              const u32_vec *sentences, uint32_t guess, const char *text) {
    struct bytes inputs[SENTENCES_KEPT];
    enum answer answers[SENTENCES_KEPT];
    struct arena arena = {0};
    u32_vec found = {0};
    for (size_t i = 0; i < sentences->count; i++)
        inputs[i] = arena_bytes(&arena, render(work, sentences->items[i], guess, text));
    subject_ask(work->subject, inputs, sentences->count, answers);
    for (size_t i = 0; i < sentences->count; i++)
        if (answers[i] == wanted) vec_push(&found, sentences->items[i]);
    arena_free(&arena);
    return found;
}

static size_t count_accepted(struct spelling_checker *work, const u32_vec *sentences,
                             uint32_t guess, const char *text) {
    u32_vec accepted = sentences_that(work, ANSWER_YES, sentences, guess, text);
    size_t count = accepted.count;
    vec_free(&accepted);
    return count;
}

/* The sentence with a token put in that the grammar forbids there, or with a byte that no lexer
 * takes. Empty if it finds none. */
static struct bytes spoil(struct spelling_checker *work, harrier_parser *parser, uint32_t start,
                          uint32_t index) {
    struct checked_sentence sentence = work->sentences.items[index];
    struct rng rng = rng_from(index, 1);
    for (size_t tries = 0; tries < SENTENCES_DRAWN && sentence.count; tries++) {
        struct placed_token placed =
            work->placed.items[sentence.first + rng_below(&rng, sentence.count)];
        uint32_t other = (uint32_t)rng_below(&rng, work->tokens.count);
        const char *own = work->tokens.items[placed.guess].sample;
        if (index % 4 == 0) return render(work, index, placed.guess, "\x01");
        buf_set(&work->text, sentence.text);
        buf_replace(&work->text, placed.start, placed.start,
                    bytes_of(arena_format(&work->arena, "zq%uz ", other)));
        if (parser_parse(parser, start, buf_bytes(&work->text), NULL) == PARSE_REJECTED)
            return render(
                work, index, placed.guess,
                arena_format(&work->arena, "%s %s", work->tokens.items[other].sample, own));
    }
    return (struct bytes){0};
}

/* A target's own verdict may also be for what comes after parsing, so coverage is the better judge.
 * Returns the share of sentences that are then accepted. */
static double learn_refusals(struct spelling_checker *work, const harrier_grammar *grammar) {
    harrier_parser *parser = parser_new(grammar);
    struct bytes sound[LABELLED], spoilt[LABELLED];
    size_t count = 0, accepted = 0;
    for (size_t i = 0; i < LABELLED; i++) {
        const u32_vec *own = &work->tokens.items[i * work->tokens.count / LABELLED].sentences;
        if (!own->count) continue;
        uint32_t index = own->items[i % own->count];
        sound[count] = arena_bytes(&work->arena, render(work, index, NONE, NULL));
        spoilt[count] = arena_bytes(&work->arena, spoil(work, parser, grammar->start, index));
        count += spoilt[count].size > 0;
    }
    parser_free(parser);
    subject_learn_refusals(work->subject, sound, spoilt, count);
    for (size_t i = 0; i < count; i++)
        accepted +=
            subject_accepts(work->subject, sound[i]) && !subject_accepts(work->subject, spoilt[i]);
    return count ? (double)accepted / (double)count : 0;
}

/* Between keywords in lower case and in capitals. */
static void switch_case(struct spelling_checker *work) {
    vec_each (token, &work->tokens)
        vec_each (other, &token->candidates) {
            if (strcasecmp(other->sample, token->sample) != 0 ||
                !strcmp(other->sample, token->sample))
                continue;
            token->pattern = other->pattern;
            token->sample = other->sample;
            break;
        }
}

static bool can_judge(struct spelling_checker *work, const harrier_grammar *grammar) {
    static const double ENOUGH = 0.5, LEAST = 0.05;
    double lower = learn_refusals(work, grammar);
    if (lower >= ENOUGH) return true;
    switch_case(work);
    double upper = learn_refusals(work, grammar);
    if (upper > lower && upper >= LEAST) return true;
    switch_case(work);
    return learn_refusals(work, grammar) >= LEAST;
}

static bool is_anothers(const struct spelling_checker *work, const struct guessed_token *token,
                        const char *text) {
    vec_each (other, &work->tokens)
        if (other != token && other->is_confirmed && !strcasecmp(other->sample, text)) return true;
    return false;
}

static void respell(struct guessed_token *token, struct token_spelling spelling) {
    token->is_changed |= strcmp(token->sample, spelling.sample) != 0 || !token->is_usable;
    token->pattern = spelling.pattern;
    token->sample = spelling.sample;
    token->is_usable = token->is_confirmed = true;
}

static bool try_candidates(struct spelling_checker *work, uint32_t guess,
                           const u32_vec *witnesses) {
    struct guessed_token *token = &work->tokens.items[guess];
    if (token->is_usable && count_accepted(work, witnesses, guess, token->sample))
        return token->is_confirmed = true;
    vec_each (candidate, &token->candidates) {
        if (is_anothers(work, token, candidate->sample) ||
            !count_accepted(work, witnesses, guess, candidate->sample))
            continue;
        respell(token, *candidate);
        return true;
    }
    return false;
}

static void add_quoted(struct buf *pattern, const char *text) {
    buf_add_text(pattern, pattern->size ? "|\"" : "\"");
    for (; *text; text++) buf_printf(pattern, "\\x%02x", (uint8_t)*text);
    buf_add_byte(pattern, '"');
}

static bool is_like(const char *name, struct bytes word) {
    char start[SHARED_START + 1] = {0};
    memcpy(start, word.data, min_size(word.size, SHARED_START));
    return word.size >= SHARED_START && strcasestr(name, start);
}

/* Takes all the words that fit the most witnesses, since one token may stand for several. */
static bool try_words(struct spelling_checker *work, uint32_t guess, const u32_vec *witnesses,
                      bool alike) {
    struct guessed_token *token = &work->tokens.items[guess];
    struct buf pattern = {0};
    struct token_spelling best = {0};
    size_t most = (witnesses->count + 1) / 2, count = 0;
    u32_vec first = {witnesses->items, alike ? witnesses->count : min_size(witnesses->count, 2), 0};
    vec_each (word, &work->words.strings) {
        const char *text = (const char *)word->data;
        if (is_like(token->name, *word) != alike || is_anothers(work, token, text) ||
            !count_accepted(work, &first, guess, text))
            continue;
        /* It may open a comment, and so hide the fault. */
        const char *spoilt = arena_format(&work->arena, "%s ) \x01 (", text);
        if (count_accepted(work, &first, guess, spoilt)) continue;
        size_t accepted = count_accepted(work, witnesses, guess, text);
        if (accepted > most) most = accepted, count = pattern.size = 0;
        if (accepted < most || ++count > MOST_SPELLINGS) continue;
        if (count == 1) best.sample = text;
        add_quoted(&pattern, text);
    }
    if (count) best.pattern = arena_string(&work->arena, buf_text(&pattern));
    if (count) respell(token, best);
    buf_free(&pattern);
    return count;
}

/* Keeps those whose other tokens are all known to be right. False, keeping all, if there are none.
 */
static bool keep_fair(const struct spelling_checker *work, uint32_t guess, u32_vec *witnesses) {
    size_t kept = 0;
    vec_each (index, witnesses) {
        struct checked_sentence sentence = work->sentences.items[*index];
        bool is_fair = true;
        for (size_t i = sentence.first; i < sentence.first + sentence.count; i++) {
            const struct guessed_token *other = &work->tokens.items[work->placed.items[i].guess];
            is_fair &= work->placed.items[i].guess == guess || other->is_confirmed;
        }
        if (is_fair) witnesses->items[kept++] = *index;
    }
    if (kept) witnesses->count = kept;
    return kept;
}

enum effort { CANDIDATES_ONLY, WORDS_ALIKE, ALL_WORDS, GIVE_UP };

static void check_token(struct spelling_checker *work, uint32_t guess, enum effort effort) {
    struct guessed_token *token = &work->tokens.items[guess];
    u32_vec witnesses = sentences_that(work, ANSWER_NO, &token->sentences, guess, NONSENSE);
    u32_vec named = sentences_that(work, ANSWER_YES, &token->sentences, guess, NONSENSE);
    if (!try_candidates(work, guess, &witnesses)) {
        bool is_like_a_name = token->is_usable && named.count > witnesses.count;
        bool is_fair = keep_fair(work, guess, &witnesses);
        if (is_like_a_name && !is_fair)
            token->is_confirmed = count_accepted(work, &named, guess, token->sample);
        else if (witnesses.count && (effort == WORDS_ALIKE || effort == ALL_WORDS))
            try_words(work, guess, &witnesses, effort == WORDS_ALIKE);
        else if (effort == GIVE_UP && is_fair && witnesses.count > 1 &&
                 !subject_spent(work->subject))
            token->is_usable = false;
    }
    vec_free(&witnesses);
    vec_free(&named);
}

static void list_words(struct spelling_checker *work) {
    struct interner all = {0};
    subject_add_words(work->subject, &all);
    for (const char *mark = "()[]{},;:.?@#$"; *mark; mark++)
        intern(&work->words, bytes_at(mark, 1));
    words_add_usual_operators(&work->words);
    vec_each (word, &all.strings)
        if (work->words.strings.count < MOST_WORDS &&
            (looks_like_keyword(*word, KEYWORD_LIMIT) || looks_like_operator(*word)))
            intern(&work->words, *word);
    interner_free(&all);
}

static void tell(const struct spelling_checker *work, const struct grammar_request *request,
                 bool judged) {
    struct buf changes = {0};
    size_t confirmed = 0;
    vec_each (token, &work->tokens) {
        confirmed += token->is_confirmed;
        if (!token->is_changed) continue;
        buf_printf(&changes, "%s %s as ", changes.size ? "," : ";", token->name);
        text_add_line(&changes, bytes_of(token->sample));
    }
    if (judged)
        notice(request->notices,
               "%s: the target confirms the spelling of %zu of %zu guessed tokens%s",
               request->paths[0], confirmed, work->tokens.count, buf_text(&changes));
    else
        notice(request->notices,
               "%s: warning: the spelling of %zu tokens is guessed from their names, and "
               "the target does not bear that out; name the flex file with another -g",
               request->paths[0], work->tokens.count);
    buf_free(&changes);
}

static bool check_all(struct spelling_checker *work, const harrier_grammar *grammar) {
    draw_sentences(work, grammar);
    if (!can_judge(work, grammar)) return false;
    list_words(work);
    for (enum effort effort = 0; effort <= GIVE_UP; effort++)
        for (size_t round = 0; round < (effort == GIVE_UP ? 1 : ROUNDS); round++)
            for (uint32_t guess = 0; guess < work->tokens.count; guess++)
                if (!work->tokens.items[guess].is_confirmed) check_token(work, guess, effort);
    return true;
}

static void checker_free(struct spelling_checker *work) {
    subject_close(work->subject);
    interner_free(&work->names);
    vec_each (token, &work->tokens) {
        vec_free(&token->candidates);
        vec_free(&token->sentences);
    }
    vec_free(&work->tokens);
    vec_free(&work->sentences);
    vec_free(&work->placed);
    interner_free(&work->words);
    arena_free(&work->arena);
    buf_free(&work->text);
}

harrier_grammar *grammar_load_checked(const struct grammar_request *request,
                                      struct subject *(*open)(void *context, harrier_error *err),
                                      void *context, harrier_error *err) {
    if (!grammar_is_yacc(request->paths[0]) && !grammar_is_flex(request->paths[0]))
        return grammar_load(request, err);
    struct spelling_checker work = {0};
    struct grammar_request trial = {request->paths, request->path_count, request->start,
                                    .spellings = {give_placeholder, &work}};
    harrier_grammar *grammar = grammar_load(&trial, err);
    bool ok = grammar && (!work.tokens.count || (work.subject = open(context, err)));
    if (work.subject) {
        tell(&work, request, check_all(&work, grammar));
        ok = subject_check(work.subject, err);
    }
    grammar_free(grammar);
    trial = *request;
    trial.spellings = (struct spelling_chooser){give_spelling, &work};
    grammar = ok ? grammar_load(&trial, err) : NULL;
    checker_free(&work);
    return grammar;
}

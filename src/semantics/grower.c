#include "semantics/grower.h"

#include "mine/words.h"
#include "semantics/names.h"
#include "syntax/generate.h"
#include "syntax/mutate.h"
#include "syntax/parse.h"

enum {
    WALKS = 16,
    MOST_DONORS = 256,
    SHAPE_COUNT = 4096,
    /* In one turn a walk tries this many mutants, and takes at most one step. */
    MUTANTS_PER_TURN = 16,
    FILLS_PER_MUTANT = 2,
    RENAMES_PER_TURN = 2,
    SHORT_WALK = 16, /* turns */
    WALK_DOUBLINGS = 4,
    LONG_WALK = 128,
    SHORT_WALK_THRIFT = 64,
    LEAST_THRIFT = 256,
    THRIFT_DOUBLINGS = 4,
    FREE_TOKENS = 6,         /* that a change in place may add, and still not count as growth */
    MOST_TOKENS_GAINED = 24, /* by a step that adds no edge */
    MOST_TOKENS_LOST = 3,    /* by a step of a short walk */
    /* In bytes. Much new text at once is seldom clean. */
    SMALLEST_STEP = 16,
    STEP_DOUBLINGS = 4,
    LARGEST_HOST = 64,
    HYBRID_TRIES = 8,
    HYBRIDS_PER_TURN = 2,
    SMALLEST_PIECE = 4,     /* nodes, so that it is more than a name */
    MOST_ALTERNATIVES = 32, /* of a rule, that are looked at */
    SPELLING_SAMPLES = 512,
    PARSE_EFFORT = 400 /* Earley steps for each byte */
};

struct grown_program {
    struct buf text;
    node_vec nodes;
};

struct growth {
    struct grown_program program; /* it has no nodes until a clean start is found */
    uint32_t edges, turns_left;
    uint32_t thrift; /* a shape is rare if it is one in this many */
};

struct proposal {
    struct range text;
    struct growth *walk; /* NULL for a probe */
    struct probe probe;
    struct choices choices;
    int growth; /* in tokens */
};

/* A clean program with a guess in it: is that a built-in, or would any name do? */
struct lead {
    struct bytes text;
    size_t offset;
};

struct grower {
    struct grower_options options;
    struct names *names;
    harrier_generator *generator;
    harrier_parser *parser;
    struct tree_mutator *mutator;
    struct growth walks[WALKS];
    VEC(struct grown_program)
    donors; /* each was the first, or the first clean one, to take some edge */
    struct table edges;
    struct grown_program hybrid;
    uint64_t shapes[SHAPE_COUNT], additions;
    uint64_t turns;
    VEC(struct proposal) proposals;
    size_t most_proposals;
    VEC(struct lead) leads;
    struct buf texts, earlier_texts, mutant; /* `leads` point into the second */
    node_vec nodes;
};

struct grower *grower_new(const struct grower_options *options) {
    struct grower *grower = mem_new(1, sizeof *grower);
    struct interner strings = {0};
    words_of_target(options->executor, &strings);
    grower->options = *options;
    grower->names = names_new(options->grammar, &strings);
    grower->generator = generator_new(options->grammar);
    grower->parser = parser_new(options->grammar);
    grower->mutator = tree_mutator_new(options->grammar);
    parser_limit_effort(grower->parser, PARSE_EFFORT);
    interner_free(&strings);
    return grower;
}

static void program_free(struct grown_program *program) {
    buf_free(&program->text);
    vec_free(&program->nodes);
}

void grower_free(struct grower *grower) {
    if (!grower) return;
    names_free(grower->names);
    generator_free(grower->generator);
    parser_free(grower->parser);
    tree_mutator_free(grower->mutator);
    for (size_t i = 0; i < WALKS; i++) program_free(&grower->walks[i].program);
    vec_each (donor, &grower->donors) program_free(donor);
    vec_free(&grower->donors);
    program_free(&grower->hybrid);
    table_free(&grower->edges);
    vec_free(&grower->proposals);
    vec_free(&grower->leads);
    buf_free(&grower->texts);
    buf_free(&grower->earlier_texts);
    buf_free(&grower->mutant);
    vec_free(&grower->nodes);
    free(grower);
}

bool grower_needs_names(const struct grower *grower) { return names_matter(grower->names); }

static struct parsed parsed_of(const struct grown_program *program) {
    return (struct parsed){buf_bytes(&program->text), program->nodes.items, program->nodes.count};
}

/* False, with `program` as it was, unless the text is a sentence. */
static bool program_set(struct grower *grower, struct grown_program *program, struct bytes text) {
    if (text.size > grower->options.max_length ||
        parser_parse(grower->parser, grower->options.grammar->start, text, &grower->nodes) !=
            PARSE_ACCEPTED)
        return false;
    node_vec spare = program->nodes;
    program->nodes = grower->nodes;
    grower->nodes = spare;
    buf_set(&program->text, text);
    return true;
}

void grower_offer(struct grower *grower, struct rng *rng, struct bytes program) {
    struct grown_program donor = {0};
    if (!program_set(grower, &donor, program)) return;
    if (grower->donors.count == MOST_DONORS) {
        struct grown_program *evicted = &grower->donors.items[rng_below(rng, MOST_DONORS)];
        program_free(evicted);
        *evicted = vec_pop(&grower->donors);
    }
    vec_push(&grower->donors, donor);
}

/* Proposing. */

static bool has_room(const struct grower *grower) {
    return grower->proposals.count < grower->most_proposals;
}

/* Its text is what has been added to `texts` since the last one. */
static void propose(struct grower *grower, struct proposal proposal) {
    size_t start = grower->proposals.count ? vec_last(&grower->proposals).text.end : 0;
    proposal.text = (struct range){start, grower->texts.size};
    bool is_same = proposal.walk && proposal.walk->program.nodes.count &&
                   bytes_equal(slice(buf_bytes(&grower->texts), proposal.text),
                               buf_bytes(&proposal.walk->program.text));
    if (has_room(grower) && !is_same && grower->texts.size - start <= grower->options.max_length)
        vec_push(&grower->proposals, proposal);
    else
        grower->texts.size = start;
}

static void propose_probe(struct grower *grower, struct rng *rng, size_t offset) {
    struct proposal proposal = {0};
    if (names_probe(grower->names, rng, offset, &grower->texts, &proposal.probe))
        propose(grower, proposal);
}

static void propose_fills(struct grower *grower, struct rng *rng, struct proposal proposal,
                          struct range part) {
    for (int i = 0; i < FILLS_PER_MUTANT; i++) {
        size_t count = names_fill(grower->names, rng, part, &grower->texts, &proposal.choices);
        propose(grower, proposal);
        if (!count) break;
    }
}

size_t pick_growth(struct rng *rng) {
    return (size_t)SMALLEST_STEP << rng_below(rng, STEP_DOUBLINGS);
}

/* Into `mutant`, and has its names read. */
static bool generate(struct grower *grower, struct rng *rng) {
    const harrier_grammar *grammar = grower->options.grammar;
    size_t length = grammar->rules.items[grammar->start].min_length + pick_growth(rng);
    grower->mutant.size = 0;
    if (!generator_add(grower->generator, rng, grammar->start,
                       min_size(length, grower->options.max_length), &grower->mutant))
        return false;
    names_read(grower->names, buf_bytes(&grower->mutant));
    return true;
}

static const struct grown_program *pick_donor(const struct grower *grower, struct rng *rng) {
    if (grower->donors.count && !rng_one_in(rng, 3))
        return &grower->donors.items[rng_below(rng, grower->donors.count)];
    return &grower->walks[rng_below(rng, WALKS)].program;
}

/* Whether a text of rule `inner` is one of `outer`, directly. */
static bool stands_for(const harrier_grammar *grammar, uint32_t inner, uint32_t outer) {
    if (inner == outer || outer >= grammar->rules.count) return inner == outer;
    const struct rule *rule = &grammar->rules.items[outer];
    for (uint32_t i = 0; i < min_size(rule->count, MOST_ALTERNATIVES); i++) {
        const struct alternative *one = &grammar->alternatives.items[rule->first + i];
        if (one->count == 1 && symbol_is_rule(one->symbols[0], inner)) return true;
    }
    return false;
}

/* Any node of `host` whose place `piece` may take, or NULL. */
static const struct node *find_socket(const struct grower *grower, struct rng *rng,
                                      const struct grown_program *host, const struct node *piece) {
    const struct node *socket = NULL;
    size_t seen = 0;
    vec_each (node, &host->nodes)
        if (node_length(node) + 1 < host->text.size &&
            stands_for(grower->options.grammar, piece->rule, node->rule) && rng_one_in(rng, ++seen))
            socket = node;
    return socket;
}

/* A small program with a piece of the walk's in it: a call that works, say, as the body of a
 * function or the value of a variable. May be NULL. */
static const struct grown_program *make_hybrid(struct grower *grower, struct rng *rng,
                                               const struct growth *walk) {
    struct grown_program *hybrid = &grower->hybrid;
    const struct grown_program *host = pick_donor(grower, rng), *own = &walk->program;
    for (int i = 0; i < HYBRID_TRIES && host->text.size > LARGEST_HOST; i++)
        host = pick_donor(grower, rng);
    if (rng_one_in(rng, 4) || host->text.size > LARGEST_HOST) {
        if (!generate(grower, rng) || !program_set(grower, hybrid, buf_bytes(&grower->mutant)))
            return NULL;
        host = hybrid;
    }
    for (int i = 0; i < HYBRID_TRIES; i++) {
        const struct node *piece = &own->nodes.items[rng_below(rng, own->nodes.count)];
        if (piece->size < SMALLEST_PIECE || node_length(piece) > LARGEST_HOST) continue;
        const struct node *socket = find_socket(grower, rng, host, piece);
        if (!socket) continue;
        buf_set(&grower->mutant, buf_bytes(&host->text));
        buf_replace(&grower->mutant, socket->start, socket->end,
                    bytes_slice(buf_bytes(&own->text), piece->start, piece->end));
        return program_set(grower, hybrid, buf_bytes(&grower->mutant)) ? hybrid : NULL;
    }
    return NULL;
}

static void propose_start(struct grower *grower, struct rng *rng, struct growth *walk) {
    if (grower->options.explores && grower->donors.count && rng_one_in(rng, 2)) {
        buf_add(&grower->texts, buf_bytes(&pick_donor(grower, rng)->text));
        propose(grower, (struct proposal){.walk = walk});
        return;
    }
    for (int i = 0; i < MUTANTS_PER_TURN / FILLS_PER_MUTANT; i++)
        if (generate(grower, rng))
            propose_fills(grower, rng, (struct proposal){.walk = walk},
                          (struct range){0, grower->mutant.size});
}

/* The part of `after` that is new, in whole words. */
static struct range changed_part(struct bytes before, struct bytes after) {
    size_t shorter = min_size(before.size, after.size), head = 0, tail = 0;
    while (head < shorter && before.data[head] == after.data[head]) head++;
    while (splits_word(before, head) || splits_word(after, head)) head--;
    while (head + tail < shorter &&
           before.data[before.size - 1 - tail] == after.data[after.size - 1 - tail])
        tail++;
    return (struct range){head, after.size - tail};
}

/* From 0 to 1. A program that is full has no room for what is new. */
static double fullness(const struct grower *grower, const struct growth *walk) {
    double share = (double)walk->program.text.size / (double)(grower->options.max_length + 1);
    return share * share;
}

static void propose_mutant(struct grower *grower, struct rng *rng, struct growth *walk,
                           size_t token_count) {
    static const enum tree_mutation KINDS[] = {TREE_INSERT_ITEM, TREE_INSERT_ITEM, TREE_INSERT_ITEM,
                                               TREE_INSERT_ITEM, TREE_SPLICE,      TREE_SPLICE,
                                               TREE_REGENERATE,  TREE_ALTERNATIVE, TREE_SWAP};
    bool deletes = grower->options.explores && rng_unit(rng) < 0.75 * fullness(grower, walk);
    enum tree_mutation kind = deletes ? TREE_DELETE_ITEM : KINDS[rng_below(rng, COUNT_OF(KINDS))];
    struct parsed parent = parsed_of(&walk->program), donor = parsed_of(pick_donor(grower, rng));
    size_t length = min_size(parent.text.size + 2 * pick_growth(rng), grower->options.max_length);
    tree_mutator_favour_large(grower->mutator, kind == TREE_INSERT_ITEM ||
                                                   kind == TREE_DELETE_ITEM || kind == TREE_SWAP);
    grower->mutant.size = 0;
    if (!tree_mutate(grower->mutator, rng, kind, &parent, donor.node_count ? &donor : &parent,
                     length, &grower->mutant))
        return;
    struct bytes mutant = buf_bytes(&grower->mutant);
    int growth = (int)names_read(grower->names, mutant) - (int)token_count;
    if (grower->options.explores && kind != TREE_INSERT_ITEM && growth > 0 && growth <= FREE_TOKENS)
        growth = 0;
    propose_fills(grower, rng, (struct proposal){.walk = walk, .growth = growth},
                  changed_part(parent.text, mutant));
}

/* The outermost list, which is a repetition or a rule within itself. May be NULL. */
static const struct node *find_list(const struct grower *grower,
                                    const struct grown_program *program) {
    vec_each (node, &program->nodes) {
        if (2 * node_length(node) < program->text.size) continue;
        if (node_repeated(grower->options.grammar, node)) return node;
        for (const struct node *child = node + 1; child < node + node->size; child += child->size)
            if (child->rule == node->rule) return node;
    }
    return NULL;
}

/* All of a donor's statements, so that those which need definitions bring them along. */
static void propose_join(struct grower *grower, struct rng *rng, struct growth *walk,
                         const struct grown_program *donor, size_t token_count) {
    const struct node *own = find_list(grower, &walk->program), *other = find_list(grower, donor);
    if (!own || !other || own->rule != other->rule ||
        walk->program.text.size + node_length(other) > grower->options.max_length)
        return;
    size_t at = rng_one_in(rng, 8) ? own->start : own->end;
    buf_set(&grower->mutant, buf_bytes(&walk->program.text));
    buf_replace(&grower->mutant, at, at,
                bytes_slice(buf_bytes(&donor->text), other->start, other->end));
    int growth = (int)names_read(grower->names, buf_bytes(&grower->mutant)) - (int)token_count;
    propose_fills(grower, rng, (struct proposal){.walk = walk, .growth = growth},
                  (struct range){at, at + node_length(other)});
}

static void propose_steps(struct grower *grower, struct rng *rng, struct growth *walk) {
    size_t enough = min_size(grower->proposals.count + MUTANTS_PER_TURN, grower->most_proposals);
    size_t token_count = names_read(grower->names, buf_bytes(&walk->program.text));
    propose_probe(grower, rng, names_doubt(grower->names, rng));
    for (int i = 0; i < RENAMES_PER_TURN; i++)
        propose_fills(grower, rng, (struct proposal){.walk = walk}, names_pick(grower->names, rng));
    if (rng_one_in(rng, 4)) propose_join(grower, rng, walk, pick_donor(grower, rng), token_count);
    for (int i = 0; i < HYBRIDS_PER_TURN; i++) {
        const struct grown_program *hybrid = make_hybrid(grower, rng, walk);
        if (hybrid) propose_join(grower, rng, walk, hybrid, token_count);
    }
    for (int i = 0; i < MUTANTS_PER_TURN && grower->proposals.count < enough; i++)
        propose_mutant(grower, rng, walk, token_count);
}

static void take_turn(struct grower *grower, struct rng *rng, struct growth *walk) {
    const struct grower_options *options = &grower->options;
    if (walk->program.nodes.count && !walk->turns_left--) {
        if (options->on_grown) options->on_grown(options->context, buf_bytes(&walk->program.text));
        walk->program.nodes.count = 0;
    }
    (walk->program.nodes.count ? propose_steps : propose_start)(grower, rng, walk);
}

size_t grower_propose(struct grower *grower, struct rng *rng, struct bytes *inputs, size_t most) {
    for (int i = 0; !grower->turns && i < SPELLING_SAMPLES; i++)
        if (generate(grower, rng)) names_collect(grower->names);
    struct buf spare = grower->earlier_texts;
    grower->earlier_texts = grower->texts;
    grower->texts = spare;
    grower->texts.size = grower->proposals.count = 0;
    grower->most_proposals = min_size(most, BATCH_LIMIT);
    vec_each (lead, &grower->leads) {
        names_read(grower->names, lead->text);
        propose_probe(grower, rng, lead->offset);
    }
    grower->leads.count = 0;
    for (int i = 0; i < WALKS && has_room(grower); i++)
        take_turn(grower, rng, &grower->walks[grower->turns++ % WALKS]);
    for (size_t i = 0; i < grower->proposals.count; i++)
        inputs[i] = slice(buf_bytes(&grower->texts), grower->proposals.items[i].text);
    return grower->proposals.count;
}

/* Learning. */

static bool note_edges(struct grower *grower, const struct outcome *outcome, bool clean) {
    bool is_new = false;
    for (uint32_t i = 0; i < outcome->feature_count; i++)
        is_new |= table_add(&grower->edges,
                            (uint64_t)(outcome->features[i] / FEATURES_PER_EDGE) << 1 | clean);
    return is_new;
}

/* Counts a clean step that adds text. Returns the share of all such that have had its shape. */
static double count_shape(struct grower *grower, uint64_t shape) {
    return (double)++grower->shapes[shape % SHAPE_COUNT] / (double)++grower->additions;
}

/* How good a clean step is; 0 if it is not to be taken. Chance decides between equals, and is all
 * that counts among starts, so that walks differ. */
static double merit(struct grower *grower, struct rng *rng, const struct proposal *proposal,
                    uint32_t edges) {
    const struct growth *walk = proposal->walk;
    bool explores = grower->options.explores;
    double chance = 1 + rng_unit(rng);
    if (!walk->program.nodes.count) return chance;
    if (edges < walk->edges || (!explores && proposal->growth < -MOST_TOKENS_LOST)) return 0;
    if (edges > walk->edges) chance += 2;
    if (proposal->growth <= 0) return chance + (explores && proposal->growth ? 0.5 : 0);
    /* Statements that cannot fail would crowd out the rest, so each shape has the same odds. */
    bool is_rare =
        rng_unit(rng) * count_shape(grower, proposal->choices.shape) * walk->thrift < 1 &&
        proposal->growth <= MOST_TOKENS_GAINED &&
        (!explores || rng_unit(rng) > 2 * fullness(grower, walk));
    return is_rare ? chance + 2 : !explores ? chance + 1 : edges > walk->edges ? chance : 0;
}

static void take_step(struct grower *grower, struct rng *rng, const struct proposal *proposal,
                      uint32_t edges) {
    struct growth *walk = proposal->walk;
    bool starts = !walk->program.nodes.count;
    if (!program_set(grower, &walk->program, slice(buf_bytes(&grower->texts), proposal->text)))
        return;
    walk->edges = edges;
    if (!starts) return;
    /* Some bugs need many statements of one shape, so some walks take those freely. */
    walk->thrift = !grower->options.explores ? SHORT_WALK_THRIFT
                   : rng_one_in(rng, 4)
                       ? 1
                       : (uint32_t)LEAST_THRIFT << rng_below(rng, THRIFT_DOUBLINGS);
    walk->turns_left = grower->options.explores
                           ? (uint32_t)LONG_WALK << rng_below(rng, WALK_DOUBLINGS)
                           : (uint32_t)rng_between(rng, SHORT_WALK, SHORT_WALK + SHORT_WALK / 2);
}

void grower_learn(struct grower *grower, struct rng *rng, const struct outcome *outcomes,
                  struct validity validity) {
    struct {
        double merit;
        size_t index;
    } best[WALKS] = {0};
    for (size_t i = 0; i < grower->proposals.count; i++) {
        const struct proposal *proposal = &grower->proposals.items[i];
        const struct outcome *outcome = &outcomes[i];
        if (outcome->ending == RUN_SKIPPED) continue;
        bool clean = outcome_is_valid(outcome, validity) && !outcome_is_failure(outcome) &&
                     !outcome->discard;
        if (!proposal->walk) {
            names_conclude(grower->names, proposal->probe, clean);
            continue;
        }
        names_credit(grower->names, &proposal->choices, clean);
        struct bytes text = slice(buf_bytes(&grower->texts), proposal->text);
        bool is_new = (clean || !grower->options.explores) && note_edges(grower, outcome, clean);
        if (is_new) grower_offer(grower, rng, text);
        if (!clean) continue;
        if (proposal->choices.guess.end) {
            vec_push(&grower->leads, (struct lead){text, proposal->choices.guess.start});
            if (!is_new) continue;
        }
        double value = merit(grower, rng, proposal, outcome->feature_count);
        size_t walk = (size_t)(proposal->walk - grower->walks);
        if (value > best[walk].merit) best[walk].merit = value, best[walk].index = i;
    }
    for (size_t walk = 0; walk < WALKS; walk++)
        if (best[walk].merit > 0)
            take_step(grower, rng, &grower->proposals.items[best[walk].index],
                      outcomes[best[walk].index].feature_count);
}

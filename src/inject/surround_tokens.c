/* How a prefix is lexed depends on what follows it: "name = 'a" ends inside a string only if a
 * quote comes later. So the real lexer reads the prefix once for each way in which the input might
 * finish a token, and the suffix once for each way in which it might begin one. */
#include "inject/surround.h"

/* The digits of an unfinished \uXXXX. */
enum { MOST_PADDING = 4 };
/* Texts after which the suffix is read, to put the lexer in the modes that it may be in there. */
enum { MOST_LEADS = 6 };

/* The readings of one side. They share their tokens in a trie whose root, node 0, is the end that
 * is away from the hole. An edge leads from the node nearer the root. */
struct readings {
    VEC(struct edge) trie;  /* edge N leads to node N + 1 */
    struct table children;  /* by node and type */
    VEC(struct edge) joins; /* from a node to the hole */
    struct table joined;    /* the join, by node and type */
};

struct survey {
    struct phrasebook *phrasebook;
    struct bytes prefix, suffix;
    struct interner leads;
    struct readings left, right;
    struct buf text;
    token_vec tokens;
};

static uint32_t descend(struct readings *side, uint32_t node, uint32_t type) {
    uint64_t key = (uint64_t)node << 32 | type;
    uint32_t child = table_get(&side->children, key);
    if (child != NONE) return child;
    child = (uint32_t)side->trie.count + 1;
    vec_push(&side->trie, (struct edge){node, child, type, NONE});
    table_put(&side->children, key, child);
    return child;
}

/* Keeps the cheapest piece that gives each reading. True if the reading is new. */
static bool join(struct survey *survey, struct readings *side, uint32_t node, struct piece piece) {
    uint64_t key = (uint64_t)node << 32 | piece.letter;
    uint32_t known = table_get(&side->joined, key);
    if (known == NONE) {
        table_put(&side->joined, key, (uint32_t)side->joins.count);
        vec_push(&side->joins, (struct edge){node, NONE, piece.letter,
                                             phrasebook_add(survey->phrasebook, piece)});
    } else if (cost_of_text(piece.text) <
               survey->phrasebook->pieces.items[side->joins.items[known].piece].cost) {
        side->joins.items[known].piece = phrasebook_add(survey->phrasebook, piece);
    }
    return known == NONE;
}

static bool scan(struct survey *survey, struct bytes first, struct bytes second,
                 struct bytes third) {
    size_t stuck_at;
    buf_set(&survey->text, first);
    buf_add(&survey->text, second);
    buf_add(&survey->text, third);
    return scanner_scan(survey->phrasebook->scanner, buf_bytes(&survey->text), &survey->tokens,
                        &stuck_at);
}

static void add_lead(struct survey *survey, size_t length) {
    if (survey->leads.strings.count < MOST_LEADS)
        intern(&survey->leads, bytes_at(survey->text.data, length));
}

static void try_ending(struct survey *survey, struct bytes ending) {
    if (!scan(survey, survey->prefix, ending, bytes_of(""))) return;
    size_t count = survey->tokens.count;
    struct piece piece = {ending, .letter = NONE, .joins_left = ending.size > 0};
    struct token last = count ? vec_last(&survey->tokens) : (struct token){0};
    if (last.end > survey->prefix.size) {
        if (last.start >= survey->prefix.size || last.end != survey->text.size) return;
        piece.letter = last.type;
        count--;
    }
    uint32_t node = 0;
    for (size_t i = 0; i < count; i++)
        node = descend(&survey->left, node, survey->tokens.items[i].type);
    if (!join(survey, &survey->left, node, piece)) return;
    add_lead(survey, last.start);
    add_lead(survey, survey->text.size);
}

static void try_beginning(struct survey *survey, struct bytes lead, struct bytes beginning) {
    if (!scan(survey, lead, beginning, survey->suffix)) return;
    const struct token *tokens = survey->tokens.items;
    size_t first = 0, suffix_start = lead.size + beginning.size;
    while (first < survey->tokens.count && tokens[first].end <= lead.size) first++;
    struct piece piece = {beginning, .letter = NONE, .joins_right = beginning.size > 0};
    if (first < survey->tokens.count && tokens[first].start < suffix_start) {
        if (tokens[first].start != lead.size || tokens[first].end <= suffix_start) return;
        piece.letter = tokens[first++].type;
    }
    uint32_t node = 0;
    for (size_t i = survey->tokens.count; i-- > first;)
        node = descend(&survey->right, node, tokens[i].type);
    join(survey, &survey->right, node, piece);
}

static bool is_all_word(struct bytes text) {
    for (size_t i = 0; i < text.size; i++)
        if (!is_word_byte(text.data[i])) return false;
    return true;
}

/* Nothing, single characters, and the ends (or the starts) of sample tokens. Parts of keywords are
 * many, and can only matter next to a word. */
static void collect_parts(const struct phrasebook *phrasebook, bool ends, bool next_to_word,
                          struct interner *parts) {
    intern(parts, bytes_of(""));
    for (uint8_t byte = '\t'; byte < 0x7f; byte++)
        if (class_has(&phrasebook->allowed, byte)) intern(parts, bytes_at(&byte, 1));
    vec_each (sample, &phrasebook->samples[SIDE_CONTEXT]) {
        struct bytes text = sample->text;
        for (size_t cut = 1; cut <= text.size; cut++) {
            struct bytes part =
                ends ? bytes_slice(text, cut, text.size) : bytes_slice(text, 0, cut);
            if (phrasebook_allows(phrasebook, part) && (next_to_word || !is_all_word(text)))
                intern(parts, part);
        }
    }
}

/* After a backslash, a token's closing mark needs something in front of it. */
static void add_escapes(const struct phrasebook *phrasebook, struct interner *endings) {
    struct buf text = {0};
    for (size_t i = 0, count = endings->strings.count; i < count; i++) {
        struct bytes mark = endings->strings.items[i];
        if (is_all_word(mark)) continue;
        for (size_t padding = 0; padding <= MOST_PADDING; padding++) {
            buf_set(&text, padding ? bytes_at("1111", padding) : mark);
            buf_add(&text, mark);
            if (phrasebook_allows(phrasebook, buf_bytes(&text))) intern(endings, buf_bytes(&text));
        }
    }
    buf_free(&text);
}

static void read_prefix(struct survey *survey) {
    struct bytes prefix = survey->prefix;
    size_t tail = min_size(prefix.size, MOST_PADDING + 1);
    struct interner endings = {0};
    collect_parts(survey->phrasebook, true, tail && is_word_byte(prefix.data[prefix.size - 1]),
                  &endings);
    if (bytes_find(bytes_slice(prefix, prefix.size - tail, prefix.size), bytes_of("\\")))
        add_escapes(survey->phrasebook, &endings);
    intern(&survey->leads, bytes_of(""));
    vec_each (ending, &endings.strings) try_ending(survey, *ending);
    interner_free(&endings);
}

static void read_suffix(struct survey *survey) {
    struct interner beginnings = {0};
    collect_parts(survey->phrasebook, false,
                  survey->suffix.size && is_word_byte(survey->suffix.data[0]), &beginnings);
    /* With no suffix there is nothing for a token's beginning to join. */
    if (!survey->suffix.size) beginnings.strings.count = 1;
    vec_each (lead, &survey->leads.strings)
        vec_each (beginning, &beginnings.strings) try_beginning(survey, *lead, *beginning);
    interner_free(&beginnings);
}

static void readings_free(struct readings *side) {
    vec_free(&side->trie);
    vec_free(&side->joins);
    table_free(&side->children);
    table_free(&side->joined);
}

void surround_with_tokens(struct task *task, struct bytes prefix, struct bytes suffix,
                          struct lattice *lattice) {
    struct survey survey = {&task->phrasebook, prefix, .suffix = suffix};
    read_prefix(&survey);
    read_suffix(&survey);
    uint32_t hole = lattice->last = (uint32_t)survey.left.trie.count + 1;
    lattice_open_hole(lattice);
    uint32_t last = lattice->last += (uint32_t)survey.right.trie.count + 1;
    vec_each (edge, &survey.left.trie) vec_push(&lattice->edges, *edge);
    vec_each (edge, &survey.left.joins)
        vec_push(&lattice->edges, (struct edge){edge->from, hole, edge->symbol, edge->piece});
    vec_each (edge, &survey.right.joins)
        vec_push(&lattice->edges,
                 (struct edge){hole, last - edge->from, edge->symbol, edge->piece});
    vec_each (edge, &survey.right.trie)
        vec_push(&lattice->edges,
                 (struct edge){last - edge->to, last - edge->from, edge->symbol, NONE});
    readings_free(&survey.left);
    readings_free(&survey.right);
    interner_free(&survey.leads);
    buf_free(&survey.text);
    vec_free(&survey.tokens);
}

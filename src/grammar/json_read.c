/* Reads the JSON grammars of other fuzzers, told apart by shape:
 *
 *   {"<a>": [["x", "<b>"], []]}             fzero and Grammar-Mutator
 *   {"<a>": ["x<b>", ["", {"prob": 0.1}]]}  the Fuzzing Book
 *   [["A", "x{B}"], ["A", ""]]              Nautilus
 */
#include <ctype.h>

#include "base/text.h"
#include "base/tokens.h"
#include "grammar/builder.h"
#include "grammar/json_tree.h"
#include "grammar/read.h"

/* The weight that stands for a probability of 1. */
enum { CERTAIN = 1000000 };

struct json_grammar_reader {
    struct builder *builder;
    struct interner keys;     /* the names of the rules, as written */
    bool has_bytes, has_wide; /* in Grammar-Mutator's dialect: U+0080 to U+00FF, and above */
    symbol_vec symbols;       /* of the alternative being read */
    struct buf literal;       /* text that has yet to join them */
    struct arena arena;
    harrier_error *err;
};

static bool fail_on(struct json_grammar_reader *in, const struct value *value,
                    const char *message) {
    return fail_at(in->err, value->place.source, value->place.offset, "%s", message);
}

static bool is_string(const struct value *value) { return value && value->kind == VALUE_STRING; }
static bool is_key(const struct json_grammar_reader *in, struct bytes text) {
    return interner_find(&in->keys, text) != NONE;
}

/* A key loses its angle brackets, unless another key would then have the same name. */
static const char *name_of(struct json_grammar_reader *in, struct bytes key) {
    if (key.size > 2 && key.data[0] == '<' && key.data[key.size - 1] == '>' &&
        !is_key(in, bytes_slice(key, 1, key.size - 1)))
        key = bytes_slice(key, 1, key.size - 1);
    return arena_copy(&in->arena, key.data, key.size);
}

/* Grammar-Mutator, which alone does without <start>, writes bytes as the codes up to U+00FF. */
static bool add_text(struct json_grammar_reader *in, const struct value *string) {
    struct bytes text = string->text;
    if (is_key(in, bytes_of("<start>"))) return buf_add(&in->literal, text), true;
    for (size_t at = 0, length; at < text.size; at += length) {
        uint32_t code;
        length = utf8_decode(bytes_slice(text, at, text.size), &code);
        if (!length) return fail_on(in, string, "this is not UTF-8; save the grammar as UTF-8");
        in->has_bytes |= code >= 0x80 && code <= UINT8_MAX;
        in->has_wide |= code > UINT8_MAX;
        if (code <= UINT8_MAX)
            buf_add_byte(&in->literal, (uint8_t)code);
        else
            utf8_add(&in->literal, code);
    }
    return !in->has_bytes || !in->has_wide ||
           fail_on(in, string,
                   "with no <start>, U+0080 to U+00FF are bytes, but this grammar also has "
                   "characters above them; for UTF-8 text, add a rule <start>");
}

static void end_literal(struct json_grammar_reader *in) {
    vec_push(&in->symbols, builder_literal(in->builder, buf_bytes(&in->literal)));
    in->literal.size = 0;
}

/* The reference lies `offset` bytes into the string `within`. */
static void add_reference(struct json_grammar_reader *in, const char *name,
                          const struct value *within, size_t offset) {
    struct place place = within->place;
    struct bytes written =
        bytes_slice(place.source->text, place.offset + 1, place.source->text.size);
    if (offset && bytes_starts_with(written, bytes_at(within->text.data, offset)))
        place.offset += 1 + offset; /* no escape before it has moved it */
    end_literal(in);
    vec_push(&in->symbols, builder_rule(in->builder, name, place));
}

static void end_alternative(struct json_grammar_reader *in, struct symbol rule, uint32_t weight,
                            struct place place) {
    end_literal(in);
    builder_add(in->builder, rule, in->symbols.items, in->symbols.count, weight, place);
    in->symbols.count = 0;
}

/* "<name>" is taken for a reference even without such a rule, so that misspellings are found. */
static bool looks_like_reference(struct bytes text) {
    if (text.size < 3 || text.data[0] != '<' || text.data[text.size - 1] != '>') return false;
    for (size_t i = 1; i + 1 < text.size; i++)
        if (!is_identifier_or_hyphen(text.data[i])) return false;
    return text.data[1] != '-';
}

/* An alternative of fzero or Grammar-Mutator: each string is a reference or a literal. */
static bool listed_symbols(struct json_grammar_reader *in, const struct value *list) {
    for (const struct value *item = list->first; item; item = item->next) {
        if (!is_string(item)) return fail_on(in, item, "expected a string");
        if (is_key(in, item->text) || looks_like_reference(item->text)) {
            add_reference(in, name_of(in, item->text), item, 0);
        } else {
            if (!add_text(in, item)) return false;
            end_literal(in);
        }
    }
    return true;
}

/* An alternative of the Fuzzing Book: references are <...> with no <, > or space inside. */
static void embedded_symbols(struct json_grammar_reader *in, const struct value *string) {
    struct bytes text = string->text;
    for (size_t at = 0; at < text.size; at++) {
        const char *next = (const char *)text.data + at;
        size_t inside = *next == '<' ? strcspn(next + 1, "<> ") : 0;
        struct bytes reference = bytes_at(next, inside + 2);
        if (inside && next[inside + 1] == '>' &&
            (is_key(in, reference) || looks_like_reference(reference))) {
            add_reference(in, name_of(in, reference), string, at);
            at += inside + 1;
        } else {
            buf_add_byte(&in->literal, text.data[at]);
        }
    }
}

/* The options of a Fuzzing Book pair, or NULL if the alternative is no such pair. */
static const struct value *options_of(const struct value *alternative) {
    const struct value *second = is_string(alternative->first) ? alternative->first->next : NULL;
    return alternative->kind == VALUE_ARRAY && second && second->kind == VALUE_OBJECT ? second
                                                                                      : NULL;
}

static const struct value *probability_of(const struct value *alternative) {
    const struct value *options = options_of(alternative);
    for (const struct value *option = options ? options->first : NULL; option;
         option = option->next)
        if (bytes_equal(option->key->text, bytes_of("prob")) && option->kind == VALUE_NUMBER)
            return option;
    return NULL;
}

static uint32_t weight_of(double probability) {
    return probability > 0 ? (uint32_t)max_size(1, (size_t)(probability * CERTAIN + 0.5)) : 0;
}

/* The weight of the alternatives that state no probability: they share what is left. */
static bool unstated_weight(struct json_grammar_reader *in, const struct value *list,
                            uint32_t *weight) {
    const double rounding = 1e-5;
    double left = 1;
    size_t stated = 0, unstated = 0;
    for (const struct value *item = list->first; item; item = item->next) {
        const struct value *probability = probability_of(item);
        ++*(probability ? &stated : &unstated);
        if (!probability) continue;
        left -= probability->number;
        if (!(probability->number >= 0 && left >= -rounding))
            return fail_on(in, probability,
                           "a rule's probabilities lie from 0 to 1, and add up to 1 at most");
    }
    *weight = stated && unstated ? weight_of(left / (double)unstated) : 1;
    return true;
}

static bool keyed_rule(struct json_grammar_reader *in, const struct value *list) {
    uint32_t usual_weight;
    if (list->kind != VALUE_ARRAY || !list->first)
        return fail_on(in, list, "expected a list of alternatives, such as [[\"a\", \"<b>\"], []]");
    if (!unstated_weight(in, list, &usual_weight)) return false;
    struct symbol rule =
        builder_define(in->builder, name_of(in, list->key->text), list->key->place);
    for (const struct value *item = list->first; item; item = item->next) {
        if (is_string(item) || options_of(item))
            embedded_symbols(in, is_string(item) ? item : item->first);
        else if (item->kind != VALUE_ARRAY)
            return fail_on(in, item, "expected an alternative: a string, or a list of strings");
        else if (!listed_symbols(in, item))
            return false;
        const struct value *probability = probability_of(item);
        end_alternative(in, rule, probability ? weight_of(probability->number) : usual_weight,
                        item->place);
        if (!builder_check_size(in->builder, item->place, in->err)) return false;
    }
    return true;
}

static bool keyed_rules(struct json_grammar_reader *in, const struct value *root,
                        struct symbol *start) {
    for (const struct value *rule = root->first; rule; rule = rule->next) {
        if (is_key(in, rule->key->text))
            return fail_on(in, rule->key, "this rule is defined twice; join the two lists");
        intern(&in->keys, rule->key->text);
    }
    for (const struct value *rule = root->first; rule; rule = rule->next)
        if (!keyed_rule(in, rule)) return false;
    struct bytes key = bytes_of("<start>");
    if (!is_key(in, key)) key = in->keys.strings.items[0];
    *start = builder_rule(in->builder, name_of(in, key), root->place);
    return true;
}

/* The length of {Name} or {Name:label} at the start of `text`, or 0. Beyond ASCII, only the name of
 * a rule counts as a name. */
static size_t braced_reference(const struct json_grammar_reader *in, const uint8_t *text,
                               size_t *name_length) {
    if (text[0] != '{' || (isascii(text[1]) && !isupper(text[1]))) return 0;
    size_t end = 1;
    bool is_ascii = true;
    for (; is_identifier_or_hyphen(text[end]) || !isascii(text[end]); end++)
        is_ascii &= isascii(text[end]);
    *name_length = end - 1;
    if (!is_ascii && !is_key(in, bytes_at(text + 1, *name_length))) return 0;
    if (text[end] == ':')
        for (end++; is_identifier_or_hyphen(text[end]);) end++;
    return text[end] == '}' ? end + 1 : 0;
}

/* An alternative of Nautilus. */
static void braced_symbols(struct json_grammar_reader *in, const struct value *body) {
    const uint8_t *text = body->text.data;
    for (size_t at = 0; at < body->text.size;) {
        size_t name_length = 0, length = braced_reference(in, text + at, &name_length);
        if (length) {
            add_reference(in, arena_copy(&in->arena, text + at + 1, name_length), body, at);
            at += length;
        } else {
            at += text[at] == '\\' && (text[at + 1] == '{' || text[at + 1] == '}');
            buf_add_byte(&in->literal, text[at++]);
        }
    }
}

static bool paired_rules(struct json_grammar_reader *in, const struct value *root,
                         struct symbol *start) {
    for (const struct value *pair = root->first; pair; pair = pair->next)
        if (is_string(pair->first)) intern(&in->keys, pair->first->text);
    for (const struct value *pair = root->first; pair; pair = pair->next) {
        const struct value *name = pair->first;
        if (pair->kind != VALUE_ARRAY || !is_string(name) || !is_string(name->next) ||
            name->next->next)
            return fail_on(in, pair, "expected a pair of strings, such as [\"A\", \"x{B}\"]");
        struct symbol rule =
            builder_define(in->builder, (const char *)name->text.data, name->place);
        if (pair == root->first) *start = rule;
        braced_symbols(in, name->next);
        end_alternative(in, rule, 1, name->next->place);
        if (!builder_check_size(in->builder, pair->place, in->err)) return false;
    }
    return true;
}

static bool rules(struct json_grammar_reader *in, const struct value *root, struct symbol *start) {
    if (!root->first)
        return fail_on(in, root, "expected rules, such as {\"<start>\": [[\"a\", \"<b>\"]], ...}");
    return (root->kind == VALUE_ARRAY ? paired_rules : keyed_rules)(in, root, start);
}

harrier_grammar *grammar_read_json(struct source source, const char *start, struct notices notices,
                                   harrier_error *err) {
    struct json_grammar_reader in = {.builder = builder_new(), .err = err};
    struct finish_options options = {.start_name = start, .notices = notices};
    const struct value *root =
        json_tree_read(builder_keep_source(in.builder, source), &in.arena, err);
    bool ok = root && rules(&in, root, &options.start);
    interner_free(&in.keys);
    vec_free(&in.symbols);
    buf_free(&in.literal);
    arena_free(&in.arena);
    if (ok) return builder_finish(in.builder, options, err);
    builder_free(in.builder);
    return NULL;
}

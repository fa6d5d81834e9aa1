#include "unicode/unicode.h"

#include "unicode/tables.h"

struct alias {
    const char *name, *meaning;
};

/* clang-format off */
/* Other names for what comes before the value. */
static const struct alias prefixes[] = {
    {"", ""}, {"", "gc="}, {"", "sc="}, {"generalcategory=", "gc="}, {"script=", "sc="},
    {"in", "blk="}, {"block=", "blk="}, {"graphemeclusterbreak=", "gcb="}, {"bidiclass=", "bc="}};

/* Other names for tables. A name that stands twice means both. */
static const struct alias aliases[] = {
    {"alpha", "alphabetic"}, {"lower", "lowercase"}, {"upper", "uppercase"},
    {"space", "whitespace"}, {"wspace", "whitespace"}, {"hex", "hexdigit"},
    {"ahex", "asciihexdigit"}, {"ids", "idstart"}, {"idc", "idcontinue"}, {"xids", "xidstart"},
    {"xidc", "xidcontinue"}, {"ideo", "ideographic"}, {"patsyn", "patternsyntax"},
    {"patws", "patternwhitespace"}, {"ep", "extendedpictographic"},
    {"extpict", "extendedpictographic"}, {"noncharactercodepoint", "notacharacter"},
    {"alnum", "alphabetic"}, {"alnum", "gc=nd"}, {"xdigit", "hexdigit"}, {"xdigit", "gc=nd"},
    {"gc=digit", "gc=nd"}, {"gc=punct", "gc=p"}, {"gc=cntrl", "gc=cc"},
    {"gc=combiningmark", "gc=m"}, {"blk=ascii", "blk=basiclatin"},
    {"blk=latin1", "blk=latin1supplement"}, {"blk=greek", "blk=greekandcoptic"},
    {"gcb=ri", "gcb=regionalindicator"}, {"sc=latn", "sc=latin"}, {"sc=grek", "sc=greek"},
    {"sc=cyrl", "sc=cyrillic"}, {"sc=arab", "sc=arabic"}, {"sc=hebr", "sc=hebrew"},
    {"sc=hani", "sc=han"}, {"sc=hira", "sc=hiragana"}, {"sc=kana", "sc=katakana"},
    {"sc=hang", "sc=hangul"}, {"sc=deva", "sc=devanagari"}, {"sc=zyyy", "sc=common"},
    {"sc=zinh", "sc=inherited"}, {"emojipresentation=emojidefault", "emojipresentation"},
    {"emojirk", "regionalindicator"}};
/* clang-format on */

/* Unicode's loose matching ignores case, spaces, hyphens and underscores. */
static void add_loosely(struct buf *out, struct bytes name) {
    for (size_t i = 0; i < name.size; i++) {
        uint8_t byte = name.data[i];
        if (byte == ' ' || byte == '-' || byte == '_') continue;
        buf_add_byte(out, byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte);
    }
}

static uint32_t read_distance(uint32_t *at) {
    uint32_t distance = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = unicode_flips[(*at)++];
        distance |= (uint32_t)(byte & 127) << shift;
        if (byte < 128) return distance;
    }
}

static bool add_table(char_set *set, struct bytes name) {
    struct buf candidate = {0};
    const struct unicode_table *found = NULL;
    for (size_t i = 0; i < unicode_table_count && !found; i++) {
        candidate.size = 0;
        add_loosely(&candidate, bytes_of(unicode_tables[i].name));
        if (bytes_equal(buf_bytes(&candidate), name)) found = &unicode_tables[i];
    }
    buf_free(&candidate);
    if (!found) return false;
    for (uint32_t at = found->start, after = 0; at < found->end;) {
        uint32_t first = after + read_distance(&at);
        after = first + read_distance(&at);
        char_set_add(set, first, after - 1);
    }
    return true;
}

/* The set less one of the tables. */
static void remove_table(char_set *set, const char *name) {
    char_set_invert(set);
    add_table(set, bytes_of(name));
    char_set_invert(set);
}

/* Names that ANTLR has and the tables lack. */
static bool add_derived(char_set *set, struct bytes name) {
    char_set derived = {0};
    if (bytes_equal(name, bytes_of("blank"))) {
        add_table(&derived, bytes_of("gc=zs"));
        char_set_add(&derived, '\t', '\t');
    } else if (bytes_equal(name, bytes_of("emojipresentation=textdefault"))) {
        add_table(&derived, bytes_of("emoji"));
        remove_table(&derived, "emojipresentation");
    } else if (bytes_equal(name, bytes_of("emojipresentation=text"))) {
        char_set_invert(&derived);
        remove_table(&derived, "emoji");
    } else if (bytes_equal(name, bytes_of("emojinrk"))) {
        add_table(&derived, bytes_of("emoji"));
        remove_table(&derived, "regionalindicator");
        remove_table(&derived, "blk=basiclatin");
    }
    bool found = derived.count > 0;
    char_set_add_all(set, &derived);
    vec_free(&derived);
    return found;
}

static bool add_named(char_set *set, struct bytes name) {
    bool found = add_table(set, name) || add_derived(set, name);
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (bytes_equal(name, bytes_of(aliases[i].name)))
            found |= add_table(set, bytes_of(aliases[i].meaning));
    return found;
}

bool unicode_add_property(char_set *set, struct bytes name) {
    struct buf loose = {0}, full = {0};
    add_loosely(&loose, name);
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(prefixes) && !found; i++) {
        struct bytes prefix = bytes_of(prefixes[i].name);
        if (!bytes_starts_with(buf_bytes(&loose), prefix)) continue;
        buf_set(&full, bytes_of(prefixes[i].meaning));
        buf_add(&full, bytes_slice(buf_bytes(&loose), prefix.size, loose.size));
        found = add_named(set, buf_bytes(&full));
    }
    buf_free(&loose);
    buf_free(&full);
    return found;
}

static int by_code_point(const void *key, const void *item) {
    uint32_t wanted = *(const uint32_t *)key;
    const struct unicode_case *entry = item;
    return (wanted > entry->code_point) - (wanted < entry->code_point);
}

static struct unicode_case cases_of(uint32_t code_point) {
    const struct unicode_case *found =
        bsearch(&code_point, unicode_cases, unicode_case_count, sizeof *found, by_code_point);
    return found ? *found : (struct unicode_case){code_point, code_point, code_point};
}

uint32_t unicode_lower(uint32_t code_point) { return cases_of(code_point).lower; }
uint32_t unicode_upper(uint32_t code_point) { return cases_of(code_point).upper; }

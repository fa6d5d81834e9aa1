/* The words of a .g4 file. What a bracket means depends on where it stands, so the parser asks for
 * the kind of word that it expects. Each call leaves `at` on the next word. */
#pragma once

#include "grammar/antlr/g4.h"

struct g4_scanner {
    const struct source *source;
    size_t at;
    size_t last_end; /* of the word before */
    size_t node_count;
    bool no_comment_closes; /* from here on; to look again at each opening would be quadratic */
    struct arena *arena;
    harrier_error *err;
};

static inline uint8_t g4_peek(const struct g4_scanner *in) { return in->source->text.data[in->at]; }

struct g4_node *g4_new_node(struct g4_scanner *in, enum g4_kind kind);
/* Whatever makes nodes in a loop asks this as it goes. */
bool g4_check_size(const struct g4_scanner *in);

/* Passes blanks and comments. It stops at a comment that is never closed. */
void g4_skip_blanks(struct g4_scanner *in);
/* `word` is punctuation or a whole keyword. */
bool g4_sees(const struct g4_scanner *in, const char *word);
bool g4_accept(struct g4_scanner *in, const char *word);
bool g4_expect(struct g4_scanner *in, const char *word);
/* Sets the error "expected WANTED", with what was found. */
void g4_set_unexpected(struct g4_scanner *in, const char *wanted);
#define g4_unexpected(in, wanted) (g4_set_unexpected(in, wanted), error_false())

bool g4_sees_name(const struct g4_scanner *in);

/* These are NULL on failure. */

/* A G4_TOKEN if it has a capital initial, otherwise a G4_RULE. A number counts as a name. */
struct g4_node *g4_name(struct g4_scanner *in, const char *wanted);
struct g4_node *g4_literal(struct g4_scanner *in);
struct g4_node *g4_set(struct g4_scanner *in);

/* Passes code in the target's language, between the brackets { }, [ ] or < >. */
bool g4_skip_code(struct g4_scanner *in);

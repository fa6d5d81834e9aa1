/* What may stand between two items of a rule. A grammar over bytes has no longest match, so it must
 * keep apart what the parser would take for one token. */
#pragma once

#include "mine/traced/outline.h"

enum spacing {
    SPACING_NONE,
    SPACING_OPTIONAL,
    SPACING_ADVISED, /* some texts of the two would run together */
    SPACING_REQUIRED
};

/* The bytes with which each machine's texts begin and end, and the pairs that run together. */
struct borders {
    const struct outline *outline;
    struct byte_class *firsts, *lasts;
    struct byte_class joins[256];
};

struct borders *borders_new(const struct outline *outline);
void borders_free(struct borders *borders);

/* For the edges with gaps that lead to a node, of those that hold. */
enum spacing spacing_before(const struct borders *borders, const struct machine *machine,
                            const bool *holds, uint32_t node);

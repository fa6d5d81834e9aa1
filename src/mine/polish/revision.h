/* Changes to a grammar, kept beside it until a new one is built. */
#pragma once

#include "mine/polish/derivation.h"

struct revision;

/* Borrows the chances and their grammar. */
struct revision *revision_new(const struct chances *chances);
void revision_free(struct revision *revision);

/* Takes the path's last alternative away, but only where the path leads to it: the rules on the way
 * are copied. False, with nothing changed, if an earlier change has cut the path. */
bool revision_forbid(struct revision *revision, const struct path *path);
/* Takes back the latest revision_forbid. */
void revision_undo(struct revision *revision);
/* Makes an alternative rarer than it was. False if it is as rare as it may be, or is alone. */
bool revision_make_rare(struct revision *revision, uint32_t alternative);

/* Gives a repetition weights, which keeps a generator from drawing it out. */
void revision_keep_short(struct revision *revision, uint32_t rule);

/* Repetitions come out as recursive groups, which tidy_grammar turns back. NULL if the changes have
 * left the grammar without a sentence. */
harrier_grammar *revision_build(const struct revision *revision);

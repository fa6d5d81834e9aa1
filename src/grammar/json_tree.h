/* JSON with the place of every value, for carets. Jansson keeps no places, and the mutator plug-ins
 * cannot depend on it. */
#pragma once

#include "grammar/grammar.h"

enum value_kind { VALUE_STRING, VALUE_NUMBER, VALUE_ARRAY, VALUE_OBJECT, VALUE_WORD };

struct value {
    enum value_kind kind;
    struct place place;
    struct bytes text; /* of a string, as UTF-8 with a NUL after it */
    double number;
    const struct value *key;   /* of a member of an object */
    const struct value *first; /* of an array's items or an object's members */
    const struct value *next;
};

/* The values lie in `arena`. NULL on failure. */
const struct value *json_tree_read(const struct source *source, struct arena *arena,
                                   harrier_error *err);

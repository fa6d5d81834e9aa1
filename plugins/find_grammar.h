/* The grammar of a plug-in: that of HARRIER_GRAMMAR and HARRIER_RULE, or else the embedded one. */
#pragma once

#include "grammar/grammar.h"

/* Neither engine lets a plug-in report an error, so this prints it and ends the process. */
NEVER_NULL harrier_grammar *find_grammar(void);

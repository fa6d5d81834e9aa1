/* Which edges are those of LLVMFuzzerTestOneInput itself. */
#pragma once

#include "base/tokens.h"
#include "exec/exec.h"

/* Empty if they cannot be told: under gcc, in a stripped program, or on other processors than x86.
 */
struct range harness_edges(const struct exec_facts *facts);

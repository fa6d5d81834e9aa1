/* SHA-1 names for inputs, as libFuzzer gives them. */
#pragma once

#include "base/buf.h"

struct digest {
    char hex[41];
};

struct digest digest_of(struct bytes content);

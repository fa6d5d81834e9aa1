/* Turning a VEC end for end. */
#pragma once

#include "base/vec.h"

#define vec_reverse(v)                                                                             \
    for (size_t low_ = 0, high_ = (v)->count; low_ + 1 < high_; low_++, high_--) {                 \
        __typeof__(*(v)->items) swapped_ = (v)->items[low_];                                       \
        (v)->items[low_] = (v)->items[high_ - 1];                                                  \
        (v)->items[high_ - 1] = swapped_;                                                          \
    }

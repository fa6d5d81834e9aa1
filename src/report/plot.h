/* Coverage over time, as SVG. */
#pragma once

#include "base/json.h"

/* `history` is harrier.json's. Adds a section, unless nothing was ever covered. */
void plot_add_coverage(const json_t *history, struct buf *out);

/* Such as "45 s" or "2.5 h". */
void add_duration(struct buf *out, double seconds);

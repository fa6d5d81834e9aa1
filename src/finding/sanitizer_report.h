/* The reports of ASan, UBSan, MSan, LSan and TSan, as gcc's and clang's runtimes print them. */
#pragma once

#include "finding/evidence.h"

/* Fills `evidence` from the first report in its `errors`. False if there is none. */
bool sanitizer_report_read(struct evidence *evidence, struct symbols *symbols);

/* Adds `text` with names and source lines in place of its bare frames. */
void sanitizer_report_symbolise(struct bytes text, struct symbols *symbols, struct buf *out);

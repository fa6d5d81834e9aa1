/* A finding's folder as one JSON object: {"format": 1, "files": [{"name": ..., "content": ...}]}.
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"

enum { BUNDLE_LIMIT = 64 << 20 };

/* Replaces the content of `bundle`. */
bool bundle_pack(const char *folder, struct buf *bundle, harrier_error *err);
/* Makes `findings`/`id`. Neither the id nor the bundle is trusted. */
bool bundle_unpack(struct bytes bundle, const char *findings, struct bytes id, harrier_error *err);

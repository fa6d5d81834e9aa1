#include "base/digest.h"

#include <nettle/base16.h>
#include <nettle/sha1.h>

struct digest digest_of(struct bytes content) {
    struct sha1_ctx context;
    uint8_t raw[SHA1_DIGEST_SIZE];
    sha1_init(&context);
    if (content.size) sha1_update(&context, content.size, content.data);
    sha1_digest(&context, sizeof raw, raw);
    struct digest digest = {{0}};
    base16_encode_update(digest.hex, sizeof raw, raw);
    return digest;
}

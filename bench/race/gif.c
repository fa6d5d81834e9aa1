#include <gif_lib.h>

#include "subject.h"

struct unread {
    const char *bytes;
    size_t size;
};

static int read_some(GifFileType *gif, GifByteType *into, int wanted) {
    struct unread *unread = gif->UserData;
    size_t given = (size_t)wanted < unread->size ? (size_t)wanted : unread->size;
    memcpy(into, unread->bytes, given);
    *unread = (struct unread){unread->bytes + given, unread->size - given};
    return (int)given;
}

static bool parses(const char *text, size_t size) {
    struct unread unread = {text, size};
    GifFileType *gif = DGifOpen(&unread, read_some, NULL);
    if (!gif) return false;
    bool valid = DGifSlurp(gif) == GIF_OK;
    DGifCloseFile(gif, NULL);
    return valid;
}

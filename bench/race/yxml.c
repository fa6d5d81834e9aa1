#include <yxml.h>

#include "subject.h"

static bool parses(const char *text, size_t size) {
    static char stack[1 << 16];
    yxml_t parser;
    yxml_init(&parser, stack, sizeof stack);
    for (size_t i = 0; i < size; i++)
        if (yxml_parse(&parser, text[i]) < 0) return false;
    return yxml_eof(&parser) >= 0;
}

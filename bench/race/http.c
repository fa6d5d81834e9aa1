#include <http_parser.h>

#include "subject.h"

static int count_message(http_parser *parser) {
    ++*(int *)parser->data;
    return 0;
}

static bool parses(const char *text, size_t size) {
    static const http_parser_settings callbacks = {.on_headers_complete = count_message};
    int messages = 0;
    http_parser parser = {.data = &messages};
    http_parser_init(&parser, HTTP_BOTH);
    return http_parser_execute(&parser, &callbacks, text, size) == size && messages > 0;
}

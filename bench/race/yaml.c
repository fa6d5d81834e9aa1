#include <yaml.h>

#include "subject.h"

static bool parses(const char *text, size_t size) {
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser)) return false;
    yaml_parser_set_input_string(&parser, (const yaml_char_t *)text, size);
    bool at_end = false;
    for (yaml_document_t document; !at_end && yaml_parser_load(&parser, &document);
         yaml_document_delete(&document))
        at_end = !yaml_document_get_root_node(&document);
    yaml_parser_delete(&parser);
    return at_end;
}

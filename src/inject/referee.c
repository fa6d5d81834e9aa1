#include "inject/referee.h"

void referee_init(struct referee *referee, const harrier_grammar *grammar, const char *comment) {
    *referee =
        (struct referee){grammar, parser_new(grammar), .comment = bytes_of(comment ? comment : "")};
}

void referee_free(struct referee *referee) {
    parser_free(referee->parser);
    buf_free(&referee->query);
}

bool referee_sees_comment(const struct referee *referee, struct bytes text, size_t offset) {
    struct bytes rest = bytes_slice(text, offset, text.size);
    return referee->comment.size && bytes_starts_with(rest, referee->comment) &&
           !bytes_find(rest, bytes_of("\n"));
}

enum parse_result referee_text(struct referee *referee, struct bytes text) {
    uint32_t start = referee->grammar->start;
    for (size_t end = 0; referee->comment.size && end < text.size; end++) {
        if (!referee_sees_comment(referee, text, end)) continue;
        enum parse_result result =
            parser_parse(referee->parser, start, bytes_at(text.data, end), NULL);
        if (result != PARSE_REJECTED) return result;
    }
    return parser_parse(referee->parser, start, text, NULL);
}

enum parse_result referee_query(struct referee *referee, struct bytes prefix, struct bytes input,
                                struct bytes suffix) {
    buf_set(&referee->query, prefix);
    buf_add(&referee->query, input);
    buf_add(&referee->query, suffix);
    return referee_text(referee, buf_bytes(&referee->query));
}

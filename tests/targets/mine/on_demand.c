/* A harness for a configuration language. The lexer runs when the parser wants to see a token, and
 * tells only words from marks: the parser compares their texts. Errors are returned. */
#include <ctype.h>
#include <harrier/target.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum kind { END = 1, WORD, NUMBER, STRING, MARK, BROKEN };

struct parser {
    const char *at, *end;
    bool has_token;
    enum kind kind;
    char text[32];
};

static bool skip_comment(struct parser *parser) {
    for (parser->at += 2; parser->at + 1 < parser->end; parser->at++) {
        if (parser->at[0] != '*' || parser->at[1] != '/') continue;
        parser->at += 2;
        return true;
    }
    return false;
}

static enum kind scan(struct parser *parser) {
    while (parser->at < parser->end) {
        if (isspace((unsigned char)*parser->at))
            parser->at++;
        else if (*parser->at != '/' || parser->at + 1 == parser->end || parser->at[1] != '*')
            break;
        else if (!skip_comment(parser))
            return BROKEN;
    }
    if (parser->at == parser->end) return END;
    const char *start = parser->at++;
    enum kind kind = MARK;
    if (isalpha((unsigned char)*start)) {
        for (kind = WORD; parser->at < parser->end && isalnum((unsigned char)*parser->at);)
            parser->at++;
    } else if (isdigit((unsigned char)*start)) {
        for (kind = NUMBER; parser->at < parser->end && isdigit((unsigned char)*parser->at);)
            parser->at++;
    } else if (*start == '"') {
        while (parser->at < parser->end && *parser->at != '"') parser->at++;
        if (parser->at++ == parser->end) return parser->at--, BROKEN;
        kind = STRING;
    } else if (*start == '-' && parser->at < parser->end && *parser->at == '>') {
        parser->at++;
    }
    size_t length = (size_t)(parser->at - start);
    if (length >= sizeof parser->text) length = sizeof parser->text - 1;
    memcpy(parser->text, start, length);
    parser->text[length] = 0;
    return kind;
}

static enum kind peek(struct parser *parser) {
    if (!parser->has_token) parser->kind = scan(parser);
    parser->has_token = true;
    return parser->kind;
}

static bool take(struct parser *parser, enum kind kind) {
    if (peek(parser) != kind) return false;
    parser->has_token = false;
    return true;
}

static bool take_text(struct parser *parser, const char *text) {
    if ((peek(parser) != WORD && parser->kind != MARK) || strcmp(parser->text, text) != 0)
        return false;
    parser->has_token = false;
    return true;
}

static bool value(struct parser *parser) {
    if (take_text(parser, "[")) {
        while (!take_text(parser, "]"))
            if (!value(parser) || !take_text(parser, ",")) return false;
        return true;
    }
    if (take_text(parser, "env"))
        return take_text(parser, "(") && take(parser, STRING) && take_text(parser, ")");
    if (take(parser, NUMBER)) return !take_text(parser, "->") || take(parser, NUMBER);
    return take_text(parser, "yes") || take_text(parser, "off") || take(parser, STRING);
}

static bool entry(struct parser *parser);

static bool block(struct parser *parser) {
    if (!take_text(parser, "{")) return false;
    while (!take_text(parser, "}"))
        if (!entry(parser)) return false;
    return true;
}

static bool entry(struct parser *parser) {
    if (take_text(parser, "section")) return take(parser, WORD) && block(parser);
    if (take_text(parser, "include")) return take(parser, STRING) && take_text(parser, ";");
    if (take_text(parser, "when"))
        return value(parser) && block(parser) && (!take_text(parser, "otherwise") || block(parser));
    return take(parser, WORD) && take_text(parser, "=") && value(parser) && take_text(parser, ";");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct parser parser = {.at = (const char *)data, .end = (const char *)data + size};
    bool is_valid = true;
    while (is_valid && peek(&parser) != END) is_valid = entry(&parser);
    if (!is_valid) harrier_reject();
    return 0;
}

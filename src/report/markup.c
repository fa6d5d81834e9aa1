#include "report/markup.h"

#include <harrier/version.h>
#include <nettle/base64.h>
#include <stdio.h>

#include "base/text.h"

enum { TEXT_LIMIT = 4096, HEX_LIMIT = 512, HEX_ROW = 16, DOWNLOAD_LIMIT = 1 << 20 };

static void add_entities(struct buf *out, struct bytes text) {
    for (size_t at = 0; at < text.size; at++) {
        struct bytes rest = bytes_slice(text, at, text.size);
        uint8_t byte = text.data[at];
        const char *entity = byte == '&'    ? "&amp;"
                             : byte == '<'  ? "&lt;"
                             : byte == '>'  ? "&gt;"
                             : byte == '"'  ? "&quot;"
                             : byte == '\'' ? "&#39;"
                                            : NULL;
        /* U+FFFE and U+FFFF are valid UTF-8, but no XML. */
        if (bytes_starts_with(rest, bytes_of("\xef\xbf")) && rest.size > 2 &&
            rest.data[2] >= 0xbe) {
            buf_printf(out, "\\xef\\xbf\\x%02x", rest.data[2]);
            at += 2;
        } else {
            buf_add(out, entity ? bytes_of(entity) : bytes_at(rest.data, 1));
        }
    }
}

static void add_escaped(struct buf *out, struct bytes text,
                        void (*add)(struct buf *, struct bytes)) {
    struct buf visible = {0};
    add(&visible, text);
    add_entities(out, buf_bytes(&visible));
    buf_free(&visible);
}

void markup_add_line(struct buf *out, struct bytes text) { add_escaped(out, text, text_add_line); }

void markup_add_lines(struct buf *out, struct bytes text) {
    add_escaped(out, text, text_add_lines);
}

static void add_grouped(struct buf *out, unsigned long number) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%lu", number);
    for (int i = 0; i < length; i++)
        buf_printf(out, "%s%c", i && (length - i) % 3 == 0 ? "," : "", digits[i]);
}

void markup_printf(struct buf *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    for (const char *mark; (mark = strchr(format, '%'));) {
        buf_add(out, bytes_at(format, (size_t)(mark - format)));
        if (mark[1] == 's') markup_add_line(out, bytes_of(va_arg(arguments, const char *)));
        if (mark[1] == 'l') buf_printf(out, "%lu", va_arg(arguments, unsigned long));
        if (mark[1] == '\'') add_grouped(out, va_arg(arguments, unsigned long));
        if (mark[1] == '%') buf_add_byte(out, '%');
        format = mark + 2 + strcspn(mark + 1, "su%");
    }
    buf_add_text(out, format);
    va_end(arguments);
}

void page_begin(struct buf *out, const char *title) {
    static const uint8_t style[] = {
#include "page_css.inc"
    };
    markup_printf(out,
                  "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" "
                  "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<title>%s</title>\n<style>\n",
                  title);
    buf_add(out, bytes_at(style, sizeof style));
    buf_add_text(out, "</style>\n</head>\n<body>\n<main>\n");
}

void page_end(struct buf *out) {
    markup_printf(out, "<footer>Written by Harrier %s</footer>\n</main>\n</body>\n</html>\n",
                  harrier_version());
}

/* Escapes are marked, so that the byte 0x01 does not look like the four characters \x01. */
static void add_text_view(struct buf *out, struct bytes text) {
    struct buf shown = {0};
    /* A parser drops a newline that directly follows <pre>. */
    buf_add_text(out, "<pre class=\"text\">\n");
    for (size_t at = 0, length; at < text.size; at += length) {
        uint32_t code_point;
        length = max_size(1, utf8_decode(bytes_slice(text, at, text.size), &code_point));
        struct bytes character = bytes_slice(text, at, at + length);
        shown.size = 0;
        text_add_line(&shown, character);
        bool escaped = !bytes_equal(buf_bytes(&shown), character);
        if (escaped) buf_add_text(out, "<span class=\"escape\">");
        add_entities(out, buf_bytes(&shown));
        if (escaped) buf_add_text(out, text.data[at] == '\n' ? "</span>\n" : "</span>");
    }
    buf_add_text(out, "</pre>\n");
    buf_free(&shown);
}

static void add_hex_view(struct buf *out, struct bytes content) {
    buf_add_text(out, "<pre class=\"hex\">");
    for (size_t row = 0; row < content.size; row += HEX_ROW) {
        size_t end = min_size(row + HEX_ROW, content.size);
        buf_printf(out, "<span class=\"quiet\">%04zx</span> ", row);
        for (size_t i = row; i < end; i++)
            buf_printf(out, i == row + HEX_ROW / 2 ? "  %02x" : " %02x", content.data[i]);
        buf_add_byte(out, '\n');
    }
    buf_add_text(out, "</pre>\n");
}

static void add_download(struct buf *out, struct bytes content, const char *file_name) {
    size_t length = BASE64_ENCODE_RAW_LENGTH(content.size);
    markup_printf(out, "<a download=\"%s\" href=\"data:application/octet-stream;base64,",
                  file_name);
    base64_encode_raw((char *)buf_reserve(out, length), content.size, content.data);
    out->size += length;
    markup_printf(out, "\">Download %s</a>", file_name);
}

void page_add_bytes(struct buf *out, struct bytes content, const char *file_name) {
    if (!content.size) {
        buf_add_text(out, "<p class=\"quiet\">It is empty.</p>\n");
        return;
    }
    buf_add_text(out, "<div class=\"bytes\">\n");
    add_text_view(out, bytes_slice(content, 0, min_size(content.size, TEXT_LIMIT)));
    add_hex_view(out, bytes_slice(content, 0, min_size(content.size, HEX_LIMIT)));
    buf_add_text(out, "</div>\n<p class=\"note\">");
    if (content.size > HEX_LIMIT)
        markup_printf(out, "The text shows the first %'lu bytes, and the hex the first %'lu. ",
                      min_size(content.size, TEXT_LIMIT), (size_t)HEX_LIMIT);
    if (content.size <= DOWNLOAD_LIMIT) add_download(out, content, file_name);
    buf_add_text(out, "</p>\n");
}

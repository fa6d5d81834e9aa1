/* HTML and XML in which users' bytes stay text, and the parts that Harrier's pages share. */
#pragma once

#include "base/buf.h"

/* For content and for quoted attributes alike. Control characters and bytes that are not UTF-8
 * become \n, \xNN and so on, since XML cannot hold them. */
void markup_add_line(struct buf *out, struct bytes text);
/* The same, but newlines and tabs stay. */
void markup_add_lines(struct buf *out, struct bytes text);

/* As buf_printf, but it escapes every %s with markup_add_line. The only other conversion is %lu,
 * which prints with no separators, and %'lu, which prints 1,234. */
PRINTF_LIKE(2, 3) void markup_printf(struct buf *out, const char *format, ...);

/* A page that needs no other file and runs no script. page.css has the classes. */
void page_begin(struct buf *out, const char *title);
void page_end(struct buf *out);

/* Shows the start of `content` as text and as hex, and offers all of it as a download. */
void page_add_bytes(struct buf *out, struct bytes content, const char *file_name);

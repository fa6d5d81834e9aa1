#include "report/plot.h"

#include <math.h>

#include "finding/run_record.h"
#include "report/markup.h"

enum { WIDTH = 960, HEIGHT = 280, LEFT = 64, RIGHT = 28, TOP = 14, BOTTOM = 32 };
enum { MOST_TICKS = 6 };

struct axes {
    double seconds, edges; /* at the far ends */
};

static double x_of(struct axes axes, double seconds) {
    return LEFT + seconds / axes.seconds * (WIDTH - LEFT - RIGHT);
}

static double y_of(struct axes axes, double edges) {
    return HEIGHT - BOTTOM - edges / axes.edges * (HEIGHT - TOP - BOTTOM);
}

/* 1, 2 or 5 times a power of ten. */
static double round_step(double range) {
    double power = pow(10, floor(log10(range / MOST_TICKS))), least = range / MOST_TICKS / power;
    return power * (least <= 1 ? 1 : least <= 2 ? 2 : least <= 5 ? 5 : 10);
}

struct unit {
    double seconds;
    const char *name;
};

static struct unit unit_for(double seconds) {
    static const struct unit units[] = {{86400, "d"}, {3600, "h"}, {60, "min"}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (seconds >= 3 * units[i].seconds) return units[i];
    return (struct unit){1, "s"};
}

void add_duration(struct buf *out, double seconds) {
    struct unit unit = unit_for(seconds);
    double amount = seconds / unit.seconds;
    buf_printf(out, "%.*f %s", amount < 10, amount, unit.name);
}

static void add_axes(struct axes axes, double edge_step, struct buf *out) {
    for (int tick = 0; tick <= MOST_TICKS && tick * edge_step <= axes.edges; tick++) {
        double y = y_of(axes, tick * edge_step);
        buf_printf(out, "<path class=\"grid\" d=\"M%d %.1fH%d\"/>", LEFT, y, WIDTH - RIGHT);
        buf_printf(out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">", LEFT - 10, y + 4);
        markup_printf(out, "%'lu</text>\n", (unsigned long)(tick * edge_step));
    }
    struct unit unit = unit_for(axes.seconds);
    double step = round_step(axes.seconds / unit.seconds);
    for (int tick = 0; tick <= MOST_TICKS && tick * step * unit.seconds <= axes.seconds; tick++)
        buf_printf(out, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%g %s</text>\n",
                   x_of(axes, tick * step * unit.seconds), HEIGHT - 10, tick * step, unit.name);
}

static void add_curve(const json_t *history, struct axes axes, struct buf *out) {
    struct buf line = {0};
    buf_printf(&line, "M%d %d", LEFT, HEIGHT - BOTTOM);
    for (size_t i = 0; i < json_array_size(history); i++) {
        struct run_totals point = run_totals_from_json(json_array_get(history, i));
        buf_printf(&line, "L%.1f %.1f", x_of(axes, point.seconds),
                   y_of(axes, (double)point.edges_covered));
    }
    buf_printf(out, "<path class=\"area\" d=\"%sV%dZ\"/>\n", buf_text(&line), HEIGHT - BOTTOM);
    buf_printf(out, "<path class=\"curve\" d=\"%s\"/>\n", buf_text(&line));
    buf_free(&line);
}

void plot_add_coverage(const json_t *history, struct buf *out) {
    struct axes axes = {0};
    double last_gain = 0;
    for (size_t i = 0; i < json_array_size(history); i++) {
        struct run_totals point = run_totals_from_json(json_array_get(history, i));
        if ((double)point.edges_covered > axes.edges) last_gain = point.seconds;
        axes.seconds = fmax(axes.seconds, point.seconds);
        axes.edges = fmax(axes.edges, (double)point.edges_covered);
    }
    if (axes.edges <= 0 || axes.seconds <= 0) return;
    double step = fmax(1, round_step(axes.edges));
    axes.edges = ceil(axes.edges / step) * step;
    buf_printf(out,
               "<section id=\"coverage\">\n<h2>Coverage over time</h2>\n<figure class=\"card\">\n"
               "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"Edges covered over time\">\n",
               WIDTH, HEIGHT);
    add_axes(axes, step, out);
    add_curve(history, axes, out);
    buf_add_text(out,
                 "</svg>\n<figcaption class=\"note\">Edges covered. The last gain came after ");
    add_duration(out, last_gain);
    buf_add_text(out, " of ");
    add_duration(out, axes.seconds);
    buf_add_text(out, ".</figcaption>\n</figure>\n</section>\n");
}

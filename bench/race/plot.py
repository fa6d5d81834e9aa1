"""Draws coverage over time as SVG: a panel for each parser, and a line for each fuzzer."""
from __future__ import annotations

import math
import statistics
from html import escape

from heats import Result

COLOURS = {"Harrier": "#c2410c", "libFuzzer": "#2563eb", "AFL++": "#6b7280"}
COLUMNS, WIDTH, HEIGHT, LEGEND = 4, 220, 170, 34
LEFT, RIGHT, TOP, BOTTOM = 44, 12, 24, 26
Entrants = dict[str, list[Result]]


def text(x: float, y: float, words: object, anchor: str = "start", more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"{more}>{escape(str(words))}</text>'


def ticks(low: float, high: float) -> list[int]:
    """Round numbers that enclose both."""
    rough = max(high - low, 4) / 4
    power = 10 ** math.floor(math.log10(rough))
    step = int(next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough))
    first = int(low // step * step)
    return list(range(first, int(max(high, first + 1)) + step, step))


def panel(name: str, entrants: Entrants) -> list[str]:
    """The line is the median of the seeds, and the band their range."""
    points = {fuzzer: [(marks[0][0], [branches for _, branches in marks])
                       for marks in zip(*(result.curve for result in results))]
              for fuzzer, results in entrants.items()}
    times = sorted({seconds for line in points.values() for seconds, _ in line})
    counts = [count for line in points.values() for _, seeds in line for count in seeds]
    levels = ticks(min(counts), max(counts))

    def x(seconds: int) -> float:
        return LEFT + (WIDTH - LEFT - RIGHT) * math.log(seconds) / math.log(max(times[-1], 2))

    def y(branches: float) -> float:
        share = (branches - levels[0]) / (levels[-1] - levels[0])
        return HEIGHT - BOTTOM - (HEIGHT - TOP - BOTTOM) * share

    def path(pairs: list[tuple[int, float]]) -> str:
        return " ".join(f"{x(seconds):.0f},{y(branches):.1f}" for seconds, branches in pairs)

    parts = [text(LEFT, TOP - 9, name, more=' font-weight="bold"')]
    for level in levels:
        parts += [f'<path d="M{LEFT} {y(level):.1f}H{WIDTH - RIGHT}" stroke="#e5e7eb"/>',
                  text(LEFT - 5, y(level) + 4, f"{level:,}", "end")]
    parts += [text(x(seconds), HEIGHT - BOTTOM + 15, seconds, "middle") for seconds in times]
    for fuzzer, line in reversed(points.items()):
        band = [(seconds, float(max(seeds))) for seconds, seeds in line]
        band += [(seconds, min(seeds)) for seconds, seeds in reversed(line)]
        median = [(seconds, float(statistics.median(seeds))) for seconds, seeds in line]
        parts += [f'<polygon points="{path(band)}" fill="{COLOURS[fuzzer]}" opacity=".15"/>',
                  f'<polyline points="{path(median)}" fill="none" stroke="{COLOURS[fuzzer]}" '
                  'stroke-width="2"/>']
    return parts


def plot(subjects: dict[str, Entrants]) -> str:
    width, height = COLUMNS * WIDTH, LEGEND + math.ceil(len(subjects) / COLUMNS) * HEIGHT
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
             f'width="{width}" font-family="sans-serif" font-size="11">',
             '<rect width="100%" height="100%" fill="white"/>',
             text(LEFT, 20, "Branches covered after so many seconds: the median, and the range")]
    for index, fuzzer in enumerate(next(iter(subjects.values()))):
        parts.append(text(width - 260 + 85 * index, 20, f"— {fuzzer}",
                          more=f' fill="{COLOURS[fuzzer]}" font-weight="bold"'))
    for index, (name, entrants) in enumerate(subjects.items()):
        row, column = divmod(index, COLUMNS)
        parts += [f'<g transform="translate({column * WIDTH} {LEGEND + row * HEIGHT})">',
                  *panel(name, entrants), "</g>"]
    return "\n".join([*parts, "</svg>\n"])

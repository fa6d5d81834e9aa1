#!/usr/bin/env python3
"""Retakes the README's pictures of the live screen and the report, from a run on the demo.

Needs build/harrier (or $HARRIER) and Chromium. Run it on an idle machine: the screen shows speed.
"""
import html
import os
import pty
import re
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HARRIER = Path(os.environ.get("HARRIER", ROOT / "build/harrier")).resolve()
IMAGES = ROOT / "docs/images"

CELL_WIDTH, LINE_HEIGHT, MARGIN = 7.8, 19, 16
STYLES = {"0": "", "1": ' font-weight="bold" fill="#fff"', "2": ' fill="#98a3b0"',
          "31": ' fill="#ff8d85"', "32": ' fill="#72d19a"', "33": ' fill="#efb558"'}
STYLE = re.compile(r"\033\[(\d+)m")
# The page is cut off above the first finding's command, which has absolute paths.
WINDOW = "1000,1146"


def last_screen(folder: str) -> list[str]:
    """Fuzzes with a terminal for standard error, and returns the lines last drawn there."""
    ours, theirs = pty.openpty()
    command = [str(HARRIER), *"fuzz -o out --time 20 --seed 7 -- ./tally.fuzz".split()]
    drawn = b""
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=theirs,
                          env={**os.environ, "TERM": "xterm", "NO_COLOR": ""}):
        os.close(theirs)
        try:
            while more := os.read(ours, 65536):
                drawn += more
        except OSError:  # how Linux says that the other end is closed
            pass
    screen: str = re.findall(r"\033\[\?7l(.*?)\033\[\?7h", drawn.decode(), re.DOTALL)[-1]
    return screen.splitlines()


def as_svg(lines: list[str]) -> str:
    width = round(max(len(STYLE.sub("", line)) for line in lines) * CELL_WIDTH) + 2 * MARGIN
    height = len(lines) * LINE_HEIGHT + 2 * MARGIN
    rows = []
    for number, line in enumerate(lines, 1):
        pieces = ["0", *STYLE.split(line)]
        spans = "".join(f"<tspan{STYLES[style]}>{html.escape(text, quote=False)}</tspan>"
                        for style, text in zip(pieces[::2], pieces[1::2]) if text)
        rows.append(f'<text x="{MARGIN}" y="{MARGIN + number * LINE_HEIGHT - 5}" '
                    f'xml:space="preserve">{spans}</text>\n')
    return (f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" fill="#e2e6eb" font-size="13" '
            'font-family="Menlo, Consolas, DejaVu Sans Mono, monospace">\n'
            f'<rect width="100%" height="100%" rx="8" fill="#181d24"/>\n{"".join(rows)}</svg>\n')


def photograph(page: Path, picture: Path) -> None:
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--hide-scrollbars",
             "--disable-lcd-text", "--run-all-compositor-stages-before-draw",
             f"--window-size={WINDOW}", f"--user-data-dir={page.parent}/profile",
             f"--screenshot={picture}"]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    subprocess.run(["chromium", *flags, page.as_uri()], check=True, capture_output=True)


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([HARRIER, "cc", "-O1", "-fsanitize=address", ROOT / "examples/demo/tally.c",
                        "-o", "tally.fuzz"], cwd=folder, check=True)
        (IMAGES / "screen.svg").write_text(as_svg(last_screen(folder)))
        photograph(Path(folder, "out/report.html"), IMAGES / "report.png")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Takes the pictures in screenshots/: runs the real program in a pseudo-terminal, on the synthetic
demo and on a trace of tests/recorded/.

    python3 tools/screenshots.py [PROGRAM]

Needs `pip install pyte pillow` and the DejaVu fonts.
"""

from __future__ import annotations

import fcntl
import os
import pty
import select
import shutil
import struct
import subprocess
import sys
import tempfile
import termios
from pathlib import Path
from typing import NamedTuple

import pyte
from PIL import Image, ImageDraw, ImageFont

ROOT = Path(__file__).resolve().parent.parent
CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 19, 12
BACKGROUND, FOREGROUND = "#14161b", "#d8dce3"
QUIET_SECONDS = 1.0
FILES = ("synthetic.etl", "synthetic-slow.etl")


class Shot(NamedTuple):
    name: str
    arguments: tuple[str, ...]
    keys: str
    columns: int = 140
    rows: int = 34


SHOTS = (
    Shot("launch", ("--demo",), ""),
    Shot("why", ("--demo",), "kK", 120, 22),
    Shot("flame", ("--demo",), "U", 120, 26),
    Shot("timeline", ("--demo",), "ft"),
    Shot("side-by-side", FILES, "v", 120, 22),
    Shot("summary", FILES[1:], "\rubURI\r", 120, 18),
    Shot("overview", ("go.trace.gz",), "", 80, 24),
)

# Block and line characters as the part of a cell that they fill, since a font leaves gaps between rows.
Box = tuple[float, float, float, float]
BLOCKS: dict[str, Box] = {"▐": (0.5, 0, 1, 1), "▕": (0.875, 0, 1, 1)}
BLOCKS |= {glyph: (0, 0, (n + 1) / 8, 1) for n, glyph in enumerate("▏▎▍▌▋▊▉█")}
BLOCKS |= {glyph: (0, 1 - (n + 1) / 8, 1, 1) for n, glyph in enumerate("▁▂▃▄▅▆▇")}
ARMS = ("lr", "ud", "rd", "ld", "ru", "lu")
LINES = {glyph: (arms, 1) for glyph, arms in zip("─│┌┐└┘", ARMS, strict=True)}
LINES |= {glyph: (arms, 2) for glyph, arms in zip("━┃┏┓┗┛", ARMS, strict=True)}


def capture(program: Path, shot: Shot, folder: str) -> pyte.Screen:
    screen = pyte.Screen(shot.columns, shot.rows)
    stream = pyte.ByteStream(screen)
    near, far = pty.openpty()
    fcntl.ioctl(far, termios.TIOCSWINSZ, struct.pack("HHHH", shot.rows, shot.columns, 0, 0))
    environment = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LC_ALL": "C.UTF-8", "TRACEWALK_HOME": folder}
    command = [str(program), *shot.arguments]
    with subprocess.Popen(
        command, stdin=far, stdout=far, cwd=folder, env=environment, start_new_session=True
    ) as explorer:
        for keys in ("", shot.keys):
            os.write(near, keys.encode())
            while select.select([near], [], [], QUIET_SECONDS)[0]:
                stream.feed(os.read(near, 1 << 16))
        explorer.terminate()
    os.close(near)
    os.close(far)
    return screen


def draw_glyph(canvas: ImageDraw.ImageDraw, x: int, y: int, glyph: str, ink: str, font: ImageFont.FreeTypeFont) -> None:
    if glyph in BLOCKS:
        left, top, right, bottom = BLOCKS[glyph]
        corner = (x + int(left * CELL_WIDTH), y + int(top * CELL_HEIGHT))
        canvas.rectangle((corner, (x + round(right * CELL_WIDTH) - 1, y + round(bottom * CELL_HEIGHT) - 1)), ink)
    elif glyph in LINES:
        arms, width = LINES[glyph]
        mid_x, mid_y = x + CELL_WIDTH // 2, y + CELL_HEIGHT // 2
        ends = {"l": (x, mid_y), "r": (x + CELL_WIDTH, mid_y), "u": (mid_x, y), "d": (mid_x, y + CELL_HEIGHT)}
        for arm in arms:
            first, last = sorted([(mid_x, mid_y), ends[arm]])
            canvas.line((*first, *last), ink, width)
    else:
        canvas.text((x, y), glyph, ink, font)


def picture(screen: pyte.Screen) -> Image.Image:
    size = (screen.columns * CELL_WIDTH + 2 * MARGIN, screen.lines * CELL_HEIGHT + 2 * MARGIN)
    image = Image.new("RGB", size, BACKGROUND)
    canvas = ImageDraw.Draw(image)
    fonts = [ImageFont.truetype(name, 15) for name in ("DejaVuSansMono.ttf", "DejaVuSansMono-Bold.ttf")]
    for row in range(screen.lines):
        for column in range(screen.columns):
            cell = screen.buffer[row][column]
            ink = FOREGROUND if cell.fg == "default" else f"#{cell.fg}"
            paper = BACKGROUND if cell.bg == "default" else f"#{cell.bg}"
            if cell.reverse:
                ink, paper = paper, ink
            x, y = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT
            canvas.rectangle((x, y, x + CELL_WIDTH - 1, y + CELL_HEIGHT - 1), paper)
            draw_glyph(canvas, x, y, cell.data, ink, fonts[cell.bold])
            if cell.underscore:
                canvas.line((x, y + CELL_HEIGHT - 2, x + CELL_WIDTH, y + CELL_HEIGHT - 2), ink)
    return image


def main() -> None:
    program = Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else ROOT / "target/release/tracewalk"
    with tempfile.TemporaryDirectory() as folder:
        for file, flags in zip(FILES, ((), ("--slow",)), strict=True):
            subprocess.run([program, "demo", "-o", file, *flags], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        shutil.copy(ROOT / "tests/recorded/go.trace.gz", folder)
        for shot in SHOTS:
            path = ROOT / "screenshots" / f"{shot.name}.png"
            picture(capture(program, shot, folder)).save(path, optimize=True)
            print(path.relative_to(ROOT))


if __name__ == "__main__":
    main()

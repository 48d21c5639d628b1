"""Where the binary, the outside material and the cache are."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

BENCHES = Path(__file__).resolve().parent
ROOT = BENCHES.parent

Command = list[str | Path]


class Unavailable(Exception):
    """An input or a peer is not to be had, so what needs it is skipped."""


class Failed(Exception):
    """A program did not do the work that was to be timed."""


def log(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@dataclass(frozen=True)
class Workspace:
    tracewalk: Path
    # The binary of the last release, if it is not to be built.
    baseline: Path | None
    cache: Path
    material: Path
    runs: int

    def find(self, name: str) -> Path:
        path = self.material / name
        if not path.exists():
            raise Unavailable(f"there is no {name} in the --material folder")
        return path

    def cached(self, name: str, make: Callable[[Path], object]) -> Path:
        """The file or folder of that name, which `make` writes if it is not there yet."""
        path, partial = self.cache / name, self.cache / f"{name}.partial"
        if not path.exists():
            log(f"making {name}")
            self.cache.mkdir(parents=True, exist_ok=True)
            shutil.rmtree(partial, ignore_errors=True)
            make(partial)
            partial.rename(path)
            # Writing back in the background would slow down whatever is timed next.
            os.sync()
        return path

    def environment(self, **more: str) -> dict[str, str]:
        """Keeps the user's config and history out of the measurements, and the other way round."""
        return {**os.environ, "TRACEWALK_HOME": str(self.cache / "home"), **more}

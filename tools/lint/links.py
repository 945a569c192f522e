#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""links.py PATH...: checks links in Markdown files, and any file's references to the manual.

Run it from the top of the tree. A Markdown file's links must name a file and heading that exist.
So must each path in backquotes that begins with one of the tree's directories.
"""

import os
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

CODE_BLOCK = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)
LINK = re.compile(r"\]\((?!https?:)([^)\s]+)\)")
SOURCE_PATH = re.compile(r"`((?:firmware|kernel|libgpu|tests|tools|uapi)/[\w./-]*)[` ]")
PAGE = re.compile(r"\bdocs/[\w-]+\.md(?:#[\w-]+)?")


def without_code(text: str) -> str:
    """Keeps the line numbers."""
    return CODE_BLOCK.sub(lambda block: "\n" * block[0].count("\n"), text)


@cache
def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", without_code(page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(target: str, directory: Path, source: Path) -> bool:
    name, _, anchor = target.partition("#")
    path = directory / name if name else source
    return path.exists() and (not anchor or anchor in anchors(path))


def broken_references(source: Path) -> Iterator[str]:
    text = source.read_text(errors="replace")
    patterns = {PAGE: Path()}
    if source.suffix == ".md":
        text = without_code(text)
        patterns = {LINK: source.parent, SOURCE_PATH: Path()}
    for pattern, directory in patterns.items():
        for found in pattern.finditer(text):
            target = found[found.lastindex or 0]
            if not resolves(target, directory, source):
                line = text.count("\n", 0, found.start()) + 1
                yield f"{source}:{line}: {target} does not exist"


def files_under(top: Path) -> list[Path]:
    if not top.is_dir():
        return [top]
    return sorted(Path(folder, name) for folder, _, names in os.walk(top) for name in names)


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sources = [source for top in sys.argv[1:] for source in files_under(Path(top))]
    problems = [problem for source in sources for problem in broken_references(source)]
    for problem in problems:
        print(problem, file=sys.stderr)
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())

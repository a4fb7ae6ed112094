"""Finds the manual's pages, and the blocks of code and the headings in them."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TUTORIAL = ROOT / "docs" / "tutorial.md"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclass
class Block:
    page: Path
    line: int
    language: str
    text: str
    file: str | None
    """The name that the reader is told to save it under."""


def blocks_of(page: Path) -> list[Block]:
    text = page.read_text()
    blocks = []
    for fence in FENCE.finditer(text):
        before = text[: fence.start()]
        named = re.search(r"as `([\w.]+)`:\s*$", before)
        blocks.append(Block(page, before.count("\n") + 2, fence[1], fence[2], named[1] if named else None))
    return blocks


def cpp_blocks(*, with_main: bool) -> list[Block]:
    """Those outside the tutorial."""
    blocks = [block for page in PAGES if page != TUTORIAL for block in blocks_of(page) if block.language == "cpp"]
    return [block for block in blocks if ("int main(" in block.text) == with_main]


def prose_of(page: Path) -> str:
    return FENCE.sub("", page.read_text())


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

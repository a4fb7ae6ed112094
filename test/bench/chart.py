"""Draws docs/performance.svg from the first table of docs/performance.md. It needs Matplotlib."""

from itertools import dropwhile, takewhile
from pathlib import Path

from matplotlib import pyplot

PAGE = Path(__file__).resolve().parents[2] / "docs" / "performance.md"
COLOURS = {"Generated": "#0b6fa4", "Hand-tuned": "#7a7a7a", "JAX": "#e69f00", "PyTorch": "#cc79a7"}
BAR = 0.2


def first_table(page: Path) -> list[dict[str, str]]:
    lines = dropwhile(lambda line: not line.startswith("|"), page.read_text().splitlines())
    header, _, *rows = (line.strip("| ").split(" | ") for line in takewhile(bool, lines))
    return [dict(zip(header, row, strict=True)) for row in rows]


def main() -> None:
    rows = first_table(PAGE)
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "shardgrad"})
    figure, axes = pyplot.subplots(figsize=(8, 3.2), layout="constrained")
    for k, (label, colour) in enumerate(COLOURS.items()):
        speeds = [float(row["Hand-tuned"]) / float(row[label]) for row in rows]
        axes.bar([place + (k - 1.5) * BAR for place in range(len(rows))], speeds, BAR, label=label, color=colour)
    axes.set_xticks(range(len(rows)), [row["Workload"].split("`")[1] for row in rows])
    axes.set_ylabel("speed on one core (hand-tuned = 1)")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=len(COLOURS), frameon=False)
    figure.savefig(PAGE.with_suffix(".svg"), metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()

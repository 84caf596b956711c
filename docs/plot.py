"""Draws the manual's plots of speed and error from the CSV of `gpumat bench --csv`."""

import argparse
import csv
import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

Row = dict[str, str]

DOCS = Path(__file__).parent
OURS, PEER = "#1f6fb4", "#e08a1e"
# Besides the shape and the transposes, these tell one case from another.
SETTINGS = ("batch", "layout", "pad", "beta", "family", "memory", "kernel")
NEEDED = {"routine", "shape", "trans", "TFLOP/s", "peer", "ratio", "E", "peer_E", *SETTINGS}


def read(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        reader = csv.DictReader(file, restval="")
        if missing := NEEDED - set(reader.fieldnames or ()):
            raise ValueError(f"it lacks the columns {', '.join(sorted(missing))}")
        # Several runs may be joined in one file, each with its header.
        rows = [row for row in reader if row["trans"] != "trans" and row["peer"]]
    if not rows:
        raise ValueError("it has no case that was run beside a peer")
    return rows


def grouped(rows: Iterable[Row], key: Callable[[Row], str]) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def shape_name(row: Row) -> str:
    sizes = row["shape"].split("x")
    return f"{sizes[0]}³" if sizes == sizes[:1] * 3 else " x ".join(sizes)


def peer_name(rows: list[Row]) -> str:
    return " or ".join(sorted({row["peer"] for row in rows})).replace("blas", "BLAS")


def draw_speed(axes: Axes, rows: list[Row]) -> None:
    """A pair of bars for each case. A `mean` row follows its transposes, and replaces them."""
    varying = [name for name in SETTINGS if len({row[name] for row in rows}) > 1]
    cases = {
        ", ".join([shape_name(row), *(f"{name} {row[name]}" for name in varying)]): row
        for row in rows
    }
    ours = [float(row["TFLOP/s"]) for row in cases.values()]
    peers = [float(row["TFLOP/s"]) / float(row["ratio"]) for row in cases.values()]
    places = range(len(cases))
    bars = axes.barh([y - 0.2 for y in places], ours, 0.4, color=OURS, label="gpumat")
    labels = [f"{a:.3g} ({a / b:.2f}x)" for a, b in zip(ours, peers, strict=True)]
    axes.bar_label(bars, labels, padding=3)
    bars = axes.barh([y + 0.2 for y in places], peers, 0.4, color=PEER, label=peer_name(rows))
    axes.bar_label(bars, fmt="%.3g", padding=3)
    axes.set_yticks(places, cases)
    axes.margins(x=0.2)
    axes.locator_params("x", nbins=6)
    axes.set_xlabel("TFLOP/s (more is better)")


def draw_error(axes: Axes, rows: list[Row]) -> None:
    """A pair of marks for each family of data: the worst E over its shapes."""
    families = grouped(rows, lambda row: row["family"])
    places = range(len(families))
    ours, peers = (
        [max(float(row[error]) for row in family) for family in families.values()]
        for error in ("E", "peer_E")
    )
    axes.hlines(places, ours, peers, color="0.7")
    axes.plot(ours, places, "o", color=OURS, label="gpumat")
    axes.plot(peers, places, "D", color=PEER, fillstyle="none", ms=8, label=peer_name(rows))
    axes.set_xscale("symlog", linthresh=1)  # an exact result has E = 0
    axes.set_xlim(-0.2, 2 * max(filter(math.isfinite, [1, *ours, *peers])))
    axes.set_yticks(places, families)
    axes.grid(color="0.92")
    axes.set_xlabel("worst E, in units of u |A||B| (less is better)")


def figure_of(rows: list[Row]) -> Figure:
    """A panel for each routine. Many families of data call for errors, and few for speeds."""
    shows_error = len({row["family"] for row in rows}) > 8
    routines = grouped(rows, lambda row: row["routine"])
    figure = Figure(layout="constrained")
    panels = figure.subplots(1, len(routines), squeeze=False)[0]
    for axes, (routine, own_rows) in zip(panels, routines.items(), strict=True):
        (draw_error if shows_error else draw_speed)(axes, own_rows)
        axes.set_title(routine, loc="left", fontweight="bold")
        axes.invert_yaxis()
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False)
    lines = max(len(axes.get_yticks()) for axes in panels)
    figure.set_size_inches(3 + 4 * len(panels), 1.2 + lines * (0.22 if shows_error else 0.45))
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", nargs="*", type=Path, help="default: every file in docs/data")
    parser.add_argument("--output", type=Path, default=DOCS / "images", help="a folder")
    arguments = parser.parse_args()
    for path in arguments.csv or sorted(DOCS.glob("data/*.csv")):
        picture = arguments.output / f"{path.stem}.png"
        try:
            figure = figure_of(read(path))
            arguments.output.mkdir(parents=True, exist_ok=True)
            figure.savefig(picture, dpi=100)
        except (OSError, ValueError, csv.Error) as error:
            parser.exit(1, f"{path}: {error}\n")
        print(picture)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Turns the CSV of dtl-bench into plots, and into the tables of docs/performance.md.

usage: figures.py plot CSV FOLDER        draws the plots into FOLDER
       figures.py document RESULTS DOCS  refreshes DOCS/performance.md, DOCS/performance/ and the
                                         README beside DOCS, from the folder that `make bench` filled
"""

import csv
import math
import re
import shutil
import sys
from collections import namedtuple
from pathlib import Path

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 820, 400, 70, 590, 40, 345
PEER_COLOURS = ["#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7f7f7f", "#6a3d9a"]
OWN_COLOURS = {"dtl": "#d00000", "dtl-shmem": "#a0522d", "dtl+funneled": "#a0522d", "limit": "#000"}
PIECES_BYTES = 512 * 1024
BYTE_CASES = ("get", "put", "fetch-add", "message", "large-array", "busy-get", "busy-stream")

# `value` turns a size and a median into the height of a point.
Plot = namedtuple("Plot", "name title layout case x_label y_label value")
PLOTS = [
    Plot("latency", "Get on a node", "node", "get", "bytes", "ns", lambda size, ns: ns),
    Plot("bandwidth", "Get on a node", "node", "get", "bytes", "GB/s", lambda size, ns: size / ns),
    Plot("latency-nodes", "Get over loopback TCP", "nodes", "get", "bytes", "ns",
         lambda size, ns: ns),
    Plot("pieces", "Get of 512 KiB in pieces on a node, by each contender's best method", "node",
         "pieces", "pieces", "GB/s", lambda size, ns: PIECES_BYTES / ns),
    Plot("table-puts", "Table puts for one commit (simulated)", "simulated", "table-puts", "nodes",
         "puts by the busiest node", lambda size, puts: puts),
]

# A size of None is the largest that was measured.
Headline = namedtuple("Headline", "title case size contender")
HEADLINES = [
    Headline("Get of 8 bytes", "get", 8, "dtl"),
    Headline("Put of 8 bytes and flush", "put", 8, "dtl"),
    Headline("Fetch-and-add", "fetch-add", 8, "dtl"),
    Headline("RandomAccess update", "updates", None, "dtl"),
    Headline("RandomAccess update, batched", "updates", None, "dtl/batch"),
    Headline("Barrier", "barrier", None, "dtl"),
]


def read_rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    if not rows or "verdict" not in rows[0]:
        sys.exit(f"figures.py: {path} is not the output of dtl-bench --format csv")
    return rows


def bytes_text(count):
    for unit, scale in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if count >= scale:
            return f"{count / scale:g} {unit}"
    return f"{count} B"


def number_text(value):
    return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"


def cost_text(cost, unit):
    cost = float(cost)
    if unit == "ns":
        for larger in ("µs", "ms", "s"):
            if cost >= 1000:
                cost, unit = cost / 1000, larger
    return f"{cost:.0f}" if unit == "puts" else f"{number_text(cost)} {unit}"


def size_text(case, size):
    return bytes_text(int(size)) if case in BYTE_CASES else f"{int(size):,}"


def figures_of(rows, layout, case):
    return [row for row in rows
            if (row["kind"], row["layout"], row["case"]) == ("figure", layout, case)]


def curves_of(rows, plot):
    """For each contender, the least cost by any method at each size."""
    curves = {}
    for row in figures_of(rows, plot.layout, plot.case):
        name, size, cost = row["contender"].split("/")[0], int(row["size"]), float(row["median"])
        if not name.endswith(("-static", "-heap")):
            curve = curves.setdefault(name, {})
            curve[size] = min(cost, curve.get(size, cost))
    return {name: [(size, plot.value(size, cost)) for size, cost in sorted(curve.items())]
            for name, curve in curves.items()}


def linear_axis(values):
    step = 10 ** math.floor(math.log10(max(values) or 1))
    step *= 0.5 if max(values) < 3 * step else 1 if max(values) < 7 * step else 2
    return [i * step for i in range(math.ceil(max(values) / step) + 1)], lambda value: value


def logarithmic_axis(values):
    low, high = math.floor(math.log10(min(values))), math.floor(math.log10(max(values))) + 1
    return [10**power for power in range(low, high + 1)], math.log


def scale(ticks, transform, start, end):
    low, high = transform(ticks[0]), transform(ticks[-1])
    return lambda value: round(start + (transform(value) - low) / (high - low or 1) * (end - start))


def text(x, y, words, anchor="middle", more=""):
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}"{more}>{words}</text>'


def line(points, colour, more=""):
    path = " ".join(f"{x},{y}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}"{more}/>'


def draw(plot, curves):
    x_ticks = sorted({size for curve in curves.values() for size, _ in curve})
    heights = [height for curve in curves.values() for _, height in curve]
    y_ticks, transform = (logarithmic_axis if plot.y_label == "ns" else linear_axis)(heights)
    x_of, y_of = scale(x_ticks, math.log, LEFT, RIGHT), scale(y_ticks, transform, BOTTOM, TOP)

    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" '
             'font-family="sans-serif" font-size="12">',
             f'<rect width="{WIDTH}" height="{HEIGHT}" fill="#fff"/>',
             text(LEFT, TOP - 18, plot.title, "start", ' font-size="15"'),
             text((LEFT + RIGHT) // 2, BOTTOM + 40, plot.x_label)]
    if plot.y_label != "ns":
        parts.append(text(-(TOP + BOTTOM) // 2, 24, plot.y_label, more=' transform="rotate(-90)"'))
    for tick in x_ticks:
        parts.append(line([(x_of(tick), TOP), (x_of(tick), BOTTOM)], "#e4e4e4"))
        parts.append(text(x_of(tick), BOTTOM + 18, size_text(plot.case, tick)))
    for tick in y_ticks:
        label = re.sub(r"\.0+ ", " ", cost_text(tick, "ns")) if plot.y_label == "ns" else f"{tick:g}"
        parts.append(line([(LEFT, y_of(tick)), (RIGHT, y_of(tick))], "#e4e4e4"))
        parts.append(text(LEFT - 8, y_of(tick) + 4, label, "end"))

    peers = sorted(set(curves) - set(OWN_COLOURS))
    names = [name for name in OWN_COLOURS if name in curves] + peers
    for place, name in reversed(list(enumerate(names))):  # so that DTL's lies on top
        colour = OWN_COLOURS.get(name) or PEER_COLOURS[peers.index(name) % len(PEER_COLOURS)]
        style = {"dtl": ' stroke-width="3"', "limit": ' stroke-dasharray="5 4"'}.get(name, "")
        points = [(x_of(size), y_of(height)) for size, height in curves[name]]
        parts.append(line(points, colour, style))
        parts += [f'<circle cx="{x}" cy="{y}" r="2.5" fill="{colour}"/>' for x, y in points]
        y = TOP + 8 + 20 * place
        parts.append(line([(RIGHT + 20, y), (RIGHT + 46, y)], colour, style))
        parts.append(text(RIGHT + 52, y + 4, name, "start"))
    return "\n".join(parts + ["</svg>", ""])


def write_plots(rows, folder):
    """Returns the plots that the rows had figures for."""
    drawn = []
    for plot in PLOTS:
        path, curves = folder / f"{plot.name}.svg", curves_of(rows, plot)
        path.unlink(missing_ok=True)
        if curves:
            path.write_text(draw(plot, curves), encoding="utf-8")
            drawn.append(plot)
    return drawn


def table(heading, rows):
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join("| " + " | ".join(cells) + " |" for cells in lines)


def target_table(rows):
    targets = [row for row in rows if row["kind"] == "target" and row["verdict"] != "shown"]
    tally = ", ".join(f"{sum(row['verdict'] == verdict for row in targets)} {verdict}"
                      for verdict in ("met", "close", "missed"))
    heading = ["Layout", "Case", "Size", "Contender", "Cost", "Baseline", "Its cost", "Ratio",
               "Target", "Verdict"]
    return f"Of {len(targets)} targets: {tally}.\n\n" + table(heading, [
        [row["layout"], row["case"], size_text(row["case"], row["size"]), row["contender"],
         cost_text(row["median"], row["unit"]), row["baseline"],
         cost_text(row["baseline_median"], row["unit"]), number_text(float(row["ratio"])),
         f"{float(row['target']):.3g}", row["verdict"].replace("missed", "**missed**")]
        for row in targets])


def case_table(figures):
    case = figures[0]["case"]
    sizes = sorted({int(row["size"]) for row in figures})
    costs = {}
    for row in figures:
        costs.setdefault(row["contender"], {})[int(row["size"])] = cost_text(row["median"],
                                                                            row["unit"])
    return table([f"`{case}`"] + [size_text(case, size) for size in sizes],
                 [[name] + [cost.get(size, "") for size in sizes] for name, cost in costs.items()])


def figure_tables(rows):
    titles = {"node": "On one node", "nodes": "Across nodes, over loopback TCP",
              "crowd": "More ranks than CPUs", "simulated": "Simulated"}
    parts = []
    for layout, title in titles.items():
        cases = dict.fromkeys(row["case"] for row in rows if row["layout"] == layout)
        parts += [f"### {title}"] if cases else []
        parts += [case_table(figures_of(rows, layout, case)) for case in cases]
    return "\n\n".join(parts)


def headline_row(rows, headline):
    """None if DTL or every peer is missing."""
    figures = figures_of(rows, "node", headline.case)
    size = headline.size or max((int(row["size"]) for row in figures), default=0)
    costs = {row["contender"]: float(row["median"]) for row in figures if int(row["size"]) == size}
    peers = sorted((cost, name) for name, cost in costs.items()
                   if not name.startswith(("dtl", "limit")))
    if headline.contender not in costs or not peers:
        return None
    mpich = [cost_text(cost, "ns") for cost, name in peers if name.startswith("mpich")]
    return [headline.title, cost_text(costs[headline.contender], "ns"),
            f"{cost_text(peers[0][0], 'ns')} (`{peers[0][1]}`)", mpich[0] if mpich else ""]


def headline_table(rows):
    return table(["Two ranks on a node", "DTL", "Fastest peer", "MPICH"],
                 filter(None, (headline_row(rows, headline) for headline in HEADLINES)))


def fill_sections(page, sections):
    words = page.read_text(encoding="utf-8")
    for name, content in sections.items():
        begin, end = f"<!-- begin {name} -->", f"<!-- end {name} -->"
        if begin not in words or end not in words:
            sys.exit(f"figures.py: {page} lacks the marks {begin} and {end}")
        words = f"{words.split(begin)[0]}{begin}\n\n{content}\n\n{end}{words.split(end)[1]}"
    page.write_text(words, encoding="utf-8")


def refresh_document(results, docs):
    rows = read_rows(results / "bench.csv")
    machine = (results / "machine.txt").read_text(encoding="utf-8").splitlines()
    machine += [f"Absent: {row['contender']}" for row in rows if row["kind"] == "absent"]
    folder = docs / "performance"
    folder.mkdir(exist_ok=True)
    shutil.copyfile(results / "bench.csv", folder / "bench.csv")
    fill_sections(docs / "performance.md", {
        "machine": "\n".join(f"- {fact.strip()}" for fact in machine),
        "targets": target_table(rows),
        "plots": "\n\n".join(f"![{plot.title}](performance/{plot.name}.svg)"
                             for plot in write_plots(rows, folder)),
        "figures": figure_tables(rows),
    })
    fill_sections(docs.parent / "README.md", {"headlines": headline_table(rows)})


def main(arguments):
    if len(arguments) != 3 or arguments[0] not in ("plot", "document"):
        sys.exit(__doc__)
    source, destination = Path(arguments[1]), Path(arguments[2])
    try:
        if arguments[0] == "plot":
            write_plots(read_rows(source), destination)
        else:
            refresh_document(source, destination)
    except OSError as error:
        sys.exit(f"figures.py: {error.filename}: {error.strerror}; run `make bench` first")


if __name__ == "__main__":
    main(sys.argv[1:])

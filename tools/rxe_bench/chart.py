# SPDX-License-Identifier: GPL-2.0
"""Results as an SVG bar chart, with a panel and a scale for each figure."""

from statistics import median
from xml.etree.ElementTree import Element, SubElement, tostring

from .plan import FIGURES, MLX5, OURS, SIW, STOCK, Figure, Results
from .report import number

COLOURS = {OURS: "#0b6bcb", STOCK: "#8a8f98", SIW: "#d9a441", MLX5: "#3a9d5d"}
COLUMNS = 3
WIDTH, HEIGHT, MARGIN = 290, 92, 12
NAME_WIDTH, BAR_WIDTH, BAR_PITCH = 60, 150, 19


def _add(parent: Element, tag: str, text: str | None = None, **attributes: object) -> Element:
    named = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
    element = SubElement(parent, tag, named)
    element.text = text
    return element


def _panel(panel: Element, figure: Figure, row: dict[str, list[float]]) -> None:
    hint = " (less is better)" if figure.less_is_better else ""
    _add(panel, "text", figure.title + hint, y=12, font_weight="bold")
    medians = {driver: median(row[driver]) for driver in COLOURS if driver in row}
    for index, (driver, value) in enumerate(medians.items()):
        top = 20 + index * BAR_PITCH
        length = round(BAR_WIDTH * max(value, 0) / max(*medians.values(), 1e-9))
        _add(panel, "text", driver, y=top + 11)
        _add(panel, "rect", x=NAME_WIDTH, y=top, width=length, height=14, fill=COLOURS[driver])
        _add(panel, "text", f"{number(value)} {figure.unit}", x=NAME_WIDTH + length + 4, y=top + 11)


def svg(results: Results) -> str:
    keys = [key for key in FIGURES if key in results["samples"]]
    width = COLUMNS * WIDTH + MARGIN
    height = -(-len(keys) // COLUMNS) * HEIGHT + MARGIN
    root = Element("svg", xmlns="http://www.w3.org/2000/svg", width=str(width), height=str(height))
    _add(root, "rect", width=width, height=height, fill="white")
    for index, key in enumerate(keys):
        down, across = divmod(index, COLUMNS)
        corner = f"translate({MARGIN + across * WIDTH} {MARGIN + down * HEIGHT})"
        panel = _add(root, "g", transform=corner, font_family="sans-serif", font_size=12)
        _panel(panel, FIGURES[key], results["samples"][key])
    return tostring(root, encoding="unicode") + "\n"

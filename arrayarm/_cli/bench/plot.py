"""Draws the ratios of a run."""

import importlib
from pathlib import Path
from typing import Any

from .cases import EVERYDAY
from .libraries import OURS
from .results import Results, Row, peers_in, summarise, summarise_by_size

_RATIO_LABEL = "the peer's time over arrayarm's"
_INCHES_PER_BAR, _INCHES_FOR_LINES = 0.22, 5.5


def save(results: Results, path: Path) -> None:
    groups = {group: rows for group, rows in results.groups().items() if summarise(rows)}
    if not groups:
        raise RuntimeError("no case ran on both arrayarm and a peer, so there is nothing to plot")
    everyday = groups.pop(EVERYDAY, [])
    heights = [_INCHES_FOR_LINES] if everyday else []
    if groups:
        heights.append(0.5 + _INCHES_PER_BAR * sum(_bar_slots(groups)))
    figure_type = importlib.import_module("matplotlib.figure").Figure
    figure = figure_type(figsize=(9, 0.5 + sum(heights)), layout="constrained")
    # Apart, so that the bars' long labels do not narrow the lines' panel.
    parts = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    colours = {peer: f"C{n}" for n, peer in enumerate(peers_in(results.rows))}
    if everyday:
        _draw_lines(parts[0].subplots(), everyday, colours)
    if groups:
        _draw_bars(parts[-1], groups, colours)
    figure.suptitle(f"arrayarm {results.libraries.get(OURS, '')}", wrap=True)
    figure.savefig(path)


def _draw_lines(panel: Any, rows: list[Row], colours: dict[str, str]) -> None:
    """Ratio against size: a faint line for each call, and a bold one for the geometric mean."""
    summaries = summarise_by_size(rows)
    for peer in peers_in(rows):
        by_call: dict[str | None, dict[int | None, float]] = {}
        for row in rows:
            if ratio := row.ratio(peer):
                by_call.setdefault(row.call, {})[row.elements] = ratio
        # Markers show the calls that run at only one size.
        style = {"color": colours[peer], "marker": "o"}
        for ratios in by_call.values():
            panel.plot(list(ratios), list(ratios.values()), alpha=0.25, lw=0.8, ms=2.5, **style)
        means = {size: s.geometric_mean for size, s in summaries if s.peer == peer}
        label = f"geometric mean against {peer}"
        panel.plot(list(means), list(means.values()), lw=3.5, zorder=3, label=label, **style)
    panel.axhline(1, color="black", linewidth=0.8)
    panel.set_xscale("log")
    panel.set_yscale("log", base=2)
    sizes = sorted({size for size, _ in summaries})
    panel.set_xticks(sizes, [f"{size:,}" for size in sizes])
    panel.minorticks_off()
    panel.yaxis.set_major_formatter(lambda y, _: f"{y:g}" if y >= 1 else f"1/{1 / y:g}")
    panel.set(xlabel="elements", ylabel=_RATIO_LABEL)
    panel.set_title(EVERYDAY, loc="left")
    panel.legend(fontsize=8)


def _bar_slots(groups: dict[str, list[Row]]) -> list[int]:
    return [len(rows) + 3 for rows in groups.values()]


def _draw_bars(figure: Any, groups: dict[str, list[Row]], colours: dict[str, str]) -> None:
    """A bar for each case and peer, to the right of 1 where arrayarm is faster."""
    heights = _bar_slots(groups)
    panels = figure.subplots(len(groups), squeeze=False, sharex=True, height_ratios=heights)[:, 0]
    for panel, (group, rows) in zip(panels, groups.items(), strict=True):
        peers = peers_in(rows)
        height = 0.8 / len(peers)
        for n, peer in enumerate(peers):
            bars = {at: ratio for at, row in enumerate(rows) if (ratio := row.ratio(peer))}
            places = [at - 0.4 + (n + 0.5) * height for at in bars]
            lengths = [ratio - 1 for ratio in bars.values()]
            panel.barh(places, lengths, height, left=1, label=peer, color=colours[peer])
        panel.set_xscale("log", base=2)
        panel.xaxis.set_major_formatter("{x:g}")
        panel.set_yticks(range(len(rows)), [row.name for row in rows], fontsize=8)
        panel.set_ylim(len(rows) - 0.5, -0.5)
        panel.axvline(1, color="black", linewidth=0.8)
        panel.set_title(group, loc="left")
        panel.legend(fontsize=8)
    panels[-1].set_xlabel(_RATIO_LABEL)

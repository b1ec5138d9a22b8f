"""Shows results as tables."""

from collections.abc import Iterator

from . import pool
from .cases import EVERYDAY
from .libraries import OURS
from .results import Results, Row, Summary, by_size, peers_in, summarise, summarise_by_size

_LIMITS = {
    "float32_flops": "FMA peak in float32 {:,.0f} GFLOP/s",
    "float64_flops": "in float64 {:,.0f} GFLOP/s",
    "read_bytes": "memory read at {:,.1f} GB/s",
    "write_bytes": "written at {:,.1f} GB/s",
}


def lines(results: Results) -> Iterator[str]:
    yield f"device    {results.settings.device} on {results.machine}"
    for name, description in results.libraries.items():
        yield f"{name:9} {description}"
    limits = results.limits
    measured = [text.format(limits[key] / 1e9) for key, text in _LIMITS.items() if key in limits]
    yield f"limits    {limits.get('failure') or ', '.join(measured) or 'not measured'}"
    yield "Times are medians. A ratio above 1 means that arrayarm is faster."
    yield "The first call, which includes any compilation, is not in the median."
    for group, rows in results.groups().items():
        tables = {f"{group}, {size:,} elements": part for size, part in by_size(rows).items()}
        for title, part in (tables or {group: rows}).items():
            yield ""
            yield from _aligned(_table(title, part))
        yield from _conclusions(group, rows)
    if failures := results.failures():
        yield ""
        for library, row, failure in failures:
            yield f"{library} failed {row.group}, {row.name}: {failure}"


def _table(title: str, rows: list[Row]) -> list[list[str]]:
    peers = peers_in(rows)
    shows_rate, shows_added = any(row.flops for row in rows), title == "overhead"
    header = [title, "first call", OURS, *["GFLOP/s"] * shows_rate]
    for peer in peers:
        header += [peer, "ratio", *["added"] * shows_added]
    table = [header]
    for row in rows:
        ours = row.seconds(OURS)
        first = row.outcomes.get(OURS, {}).get("first_seconds")
        cells = [row.call or row.name, _duration(first) if first else "", _time(row, OURS)]
        if shows_rate:
            cells.append(f"{row.flops / ours / 1e9:,.1f}" if ours and row.flops else "")
        for peer in peers:
            ratio, theirs = row.ratio(peer), row.seconds(peer)
            cells += [_time(row, peer), _ratio(ratio) if ratio else ""]
            if shows_added:
                cells.append(_duration(ours - theirs) if ours and theirs else "")
        table.append(cells)
    return table


def _conclusions(group: str, rows: list[Row]) -> Iterator[str]:
    if group == "pool":
        for name in (OURS, *peers_in(rows)):
            if share := pool.balance(rows, name):
                yield f"{name} reaches {share:.0%} of what a free and a slowed core add up to"
    elif group == EVERYDAY:
        yield ""
        for size, summary in summarise_by_size(rows):
            yield f"{size:,} elements, {_sentence(summary)}"
    else:
        yield from map(_sentence, summarise(rows))


def _sentence(summary: Summary) -> str:
    return (
        f"against {summary.peer}: geometric mean {_ratio(summary.geometric_mean)} over "
        f"{summary.cases} cases; worst {_ratio(summary.worst_ratio)} ({summary.worst_case})"
    )


def _ratio(ratio: float) -> str:
    return f"{ratio:.2f}" if ratio >= 0.1 else f"{ratio:#.2g}"


def _time(row: Row, library: str) -> str:
    if seconds := row.seconds(library):
        return _duration(seconds)
    return "failed" if library in row.outcomes else ""


def _duration(seconds: float) -> str:
    if abs(seconds) >= 1:
        return f"{seconds:.2f} s"
    if abs(seconds) < 1e-6:
        return f"{seconds * 1e9:.0f} ns"
    return f"{seconds * 1e3:.2f} ms" if abs(seconds) >= 1e-3 else f"{seconds * 1e6:.2f} us"


def _aligned(table: list[list[str]]) -> Iterator[str]:
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    for name, *cells in table:
        yield "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()

"""Draw the ratios in docs/performance.md on a logarithmic scale: python -m benchmarks.chart"""

import re
from html import escape
from math import log10
from pathlib import Path

_LEFT, _DECADE, _LINE = 470, 100, 28


def chart(page: str) -> str:
    rows = re.findall(r"(?m)^\| ([^|]+) \|[^|]+\|[^|]+\| ([\d.,]+)× \|", page)
    bars = [(name.replace("`", ""), float(ratio.replace(",", ""))) for name, ratio in rows]
    height = _LINE * (len(bars) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 820 {height}" '
        'font-family="sans-serif" font-size="13">',
        f'<rect width="820" height="{height}" rx="8" fill="#fff"/>',
    ]
    for power, label in enumerate(("level", "10×", "100×", "1,000×")):
        x = _LEFT + power * _DECADE
        parts.append(f'<path d="M{x},{_LINE}V{height - 14}" stroke="#d5d9e0"/>')
        parts.append(f'<text x="{x}" y="20" text-anchor="middle" fill="#5d6778">{label}</text>')
    for index, (name, ratio) in enumerate(bars, 1):
        y, length = _LINE * index + 8, round(_DECADE * log10(ratio), 1)
        colour = "#2f5fd0" if ratio >= 1 else "#c77700"
        parts.append(f'<text x="12" y="{y + 13}" fill="#1b2230">{escape(name)}</text>')
        parts.append(
            f'<rect x="{_LEFT + min(length, 0)}" y="{y}" width="{abs(length)}" '
            f'height="17" fill="{colour}"/>'
        )
        parts.append(
            f'<text x="{_LEFT + max(length, 0) + 6}" y="{y + 13}" '
            f'fill="#1b2230">{times(ratio)}</text>'
        )
    return "\n".join([*parts, "</svg>\n"])


def times(ratio: float) -> str:
    return f"{ratio:.2f}×" if ratio < 10 else f"{ratio:,.0f}×"


if __name__ == "__main__":
    Path("docs/images/performance.svg").write_text(chart(Path("docs/performance.md").read_text()))

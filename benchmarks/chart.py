"""Draw speed.py's figures as one SVG: a panel of bars for each measure."""

PANELS = ("recall, p50, ms", "save one, p50, ms", "bulk, per item, ms", "cold recall, ms", "peak memory, MB")
COLOURS = {"bare model": "#b8b8b8", "byheart": "#c8402f", "chroma": "#5b7c99", "mem0": "#5b7c99"}
LEFT, LONGEST, ROW = 100, 440, 18


def svg(title, figures, figure):
    parts, y = [f'<text x="12" y="24" font-size="15" font-weight="bold">{title}</text>'], 30
    for panel in filter(figures.__contains__, PANELS):
        row = {name: figures[panel][name] for name in COLOURS if name in figures[panel]}
        y += 24
        parts.append(f'<text x="12" y="{y}" font-weight="bold">{panel}</text>')
        for name, value in row.items():
            y, width = y + ROW, LONGEST * value / max(row.values())
            parts.append(
                f'<text x="{LEFT - 8}" y="{y}" text-anchor="end">{name}</text>'
                f'<rect x="{LEFT}" y="{y - 11}" width="{width:.1f}" height="13" fill="{COLOURS[name]}"/>'
                f'<text x="{LEFT + width + 6:.0f}" y="{y}">{figure(value)}</text>'
            )
    size = f'width="{LEFT + LONGEST + 60}" height="{y + 16}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12" fill="#222">'
    return "\n".join([head, f'<rect {size} fill="#fff"/>', *parts, "</svg>\n"])

"""Figures as self-contained HTML, with a caption and alt text, that work without a kernel."""

import base64
import json
import re
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from learndyn.base.images import png
from learndyn.base.numbers import plain
from learndyn.pages.cards import markup

_FRAME_DPI = 120
_SENTENCE_END = re.compile(r"(?<=\.)(?<!Fig\.)(?<!Figs\.)(?<!Eq\.) ")

# Frames are in row-major order over the controls; the event bubbles up from whichever one moved.
_ON_INPUT = (
    "let i = 0;"
    "for (const s of this.querySelectorAll('input')) {"
    " i = i * (Number(s.max) + 1) + Number(s.value);"
    " const text = JSON.parse(s.dataset.labels)[s.value];"
    " s.nextElementSibling.textContent = text; s.setAttribute('aria-valuetext', text); }"
    "this.querySelectorAll('img').forEach((f, k) => f.style.display = k === i ? '' : 'none');"
)


def frame_png(figure: Figure) -> bytes:
    """Render one of a slider's many frames, more coarsely than a figure that stands alone."""
    return png(figure, _FRAME_DPI)


def digest(figure: Figure) -> list[Any]:
    """Summarise what a figure plots, so that a rerun can be compared with it as numbers.

    Each line, band, image, mesh, and set of points or bars gives its mean size, weighted by order.
    """
    series: list[Any] = []
    for axes in figure.axes:
        series += [line.get_xydata() for line in axes.lines]
        series += [image.get_array() for image in axes.images]
        for collection in axes.collections:
            series += [collection.get_offsets(), collection.get_array()]
            if isinstance(collection, LineCollection | PolyCollection):  # Error bars and bands.
                series += [path.vertices for path in collection.get_paths()]
        if axes.patches:
            corners = [
                p.get_patch_transform().transform(p.get_path().vertices) for p in axes.patches
            ]
            series.append(np.concatenate(corners))
    means = []
    present: list[Any] = [np.ma.asarray(data, float) for data in series if data is not None]
    for data in map(np.ma.masked_invalid, present):
        for column in data.T if data.shape[1:] == (2,) else [data]:
            if (sizes := np.abs(column.compressed())).size:
                means.append(np.average(sizes, weights=np.linspace(1, 2, sizes.size)))
    return plain(means)


def figure_html(image: bytes, *, alt: str, caption: str, source: str) -> str:
    """Return a figure's HTML. ``source`` is HTML that says where its numbers come from."""
    return f'<figure class="ld-figure">{_image(image, alt)}{_caption(caption, source)}</figure>'


def slider_html(
    frames: Sequence[bytes],
    controls: Mapping[str, Sequence[str]],
    *,
    start: Sequence[int],
    alt: str,
    caption: str,
    source: str,
) -> str:
    """Return the HTML of a figure with a slider for each control and a frame for each setting."""
    first = np.ravel_multi_index(tuple(start), [len(labels) for labels in controls.values()])
    images = "".join(_image(frame, alt, hidden=i != first) for i, frame in enumerate(frames))
    sliders = "".join(
        # Jupyter has none of the book's style sheet, and would run the sliders together.
        '<label class="ld-slider" style="display:flex;gap:0 0.8em">'
        f"<span>{escape(name)}</span> "
        f'<input type="range" min="0" max="{len(labels) - 1}" value="{index}" autocomplete="off" '
        f'data-labels="{escape(json.dumps(list(labels)))}">'
        f"<output>{escape(labels[index])}</output></label>"
        for (name, labels), index in zip(controls.items(), start, strict=True)
    )
    return (
        f'<figure class="ld-figure" oninput="{escape(_ON_INPUT)}">'
        f"{images}<div>{sliders}</div>{_caption(caption, source)}</figure>"
    )


def _image(image: bytes, alt: str, hidden: bool = False) -> str:
    style = "width:100%;max-width:760px" + (";display:none" if hidden else "")
    data = base64.b64encode(image).decode()
    return f'<img alt="{escape(alt)}" style="{style}" src="data:image/png;base64,{data}">'


def _caption(caption: str, source: str) -> str:
    lead, *rest = _SENTENCE_END.split(caption, maxsplit=1)
    return (
        f"<figcaption><strong>{markup(lead)}</strong> {markup(''.join(rest))} "
        f'<small class="ld-source">{source}</small></figcaption>'
    )

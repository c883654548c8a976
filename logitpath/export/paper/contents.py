"""What goes into the file, in the language that is being spoken."""

import io
import warnings
import zlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import fontManager
from PIL import Image

from logitpath.blocks import Blocks
from logitpath.errors import UserError
from logitpath.layout import REPORTS, STAGES
from logitpath.record import RECORD, Record
from logitpath.report.drawing.chart import Picture
from logitpath.report.drawing.svg import house_style
from logitpath.report.methods import methods_paragraph
from logitpath.report.page import draw_figures, printed_tables
from logitpath.report.paper.printed import Printed
from logitpath.report.results import Results
from logitpath.report.text import say

DPI = 600  # what journals ask of line art
# Each character is drawn with the first of these that has it.
FONTS = (
    *("Arial", "Helvetica", "Liberation Sans", "DejaVu Sans", "Microsoft YaHei", "SimHei"),
    *("PingFang SC", "Hiragino Sans GB", "Noto Sans CJK SC", "Source Han Sans SC"),
    *("WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "Malgun Gothic", "Arial Unicode MS"),
)
NO_FONT = (
    "Warning: No installed font has all the figures' characters, so some show as boxes. Install "
    "Noto Sans CJK SC, and delete Matplotlib's font cache; or use the SVG files in reports/plot."
)


def last_run() -> Results:
    """A stage empties its folder as it starts, so after a failure its record is missing."""
    if not all((REPORTS / stage / RECORD).exists() for stage in STAGES):
        raise UserError("There is no finished run here. In the project's folder, run `dvc repro`.")
    return Results.load(language=Record.load("plot").params.get("plot.language", "auto"))


class Plate(NamedTuple):
    title: str
    caption: str
    png: bytes


@dataclass(frozen=True)
class Paper:
    results: Results
    title: str
    methods: str
    warnings: list[str]
    tables: list[Printed]
    plates: list[Plate]
    lacks_font: bool  # whether some character of a figure could not be drawn

    @classmethod
    def of(cls, results: Results) -> "Paper":
        installed = set(fontManager.get_font_names())
        sections = draw_figures(results, [name for name in FONTS if name in installed])
        ordered = [sections.pop("effects"), *sections.values()]
        pictures = [picture for section in ordered for picture in section]
        with house_style(), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            pngs = Blocks(pictures).collect(_png)
        plates = [
            Plate(say("paper.figure", number=number, title=picture.title), picture.caption, png)
            for number, (picture, png) in enumerate(zip(pictures, pngs, strict=True), 1)
        ]
        return cls(
            results,
            say("page.title", outcome=results.outcome),
            methods_paragraph(results),
            results.findings("warning"),
            list(printed_tables(results).values()),
            plates,
            any("missing from font" in str(each.message) for each in caught),
        )


def _png(picture: Picture) -> bytes:
    """Compressing takes longer than drawing, and runs on all the cores."""
    figure, png = picture.figure, io.BytesIO()
    figure.set_dpi(DPI)
    renderer = RendererAgg(int(figure.bbox.width), int(figure.bbox.height), DPI)
    figure.draw(renderer)  # Matplotlib lets one thread draw at a time.
    # Each text keeps its last renderer, and so would keep this one's 35 MB of pixels.
    figure.set_dpi(72)
    figure.draw(RendererAgg(1, 1, 72))
    image = Image.fromarray(np.asarray(renderer.buffer_rgba())).convert("RGB")
    # Line art is runs of one colour, so seeking other repeats would gain nothing.
    image.save(png, "png", dpi=(DPI, DPI), compress_type=zlib.Z_RLE)
    return png.getvalue()

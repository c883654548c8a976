"""Draw the figures, and write the report that holds them."""

from logitpath.files import write_text
from logitpath.layout import REPORT
from logitpath.report.page import draw_figures, report_page
from logitpath.report.results import Results
from logitpath.stage import stage


def main() -> None:
    with stage("plot") as (_, record):
        results = Results.load()
        figures = draw_figures(results)
        for section in figures.values():
            for picture in section:
                write_text(record.folder / f"{picture.name}.svg", picture.svg)
        write_text(REPORT, report_page(results, figures))


if __name__ == "__main__":
    main()

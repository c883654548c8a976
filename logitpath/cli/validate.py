"""`logitpath validate`: judge models on a file of rows that they never saw."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from logitpath.cli import options
from logitpath.columns.column import is_date_format
from logitpath.errors import UserError
from logitpath.layout import MODEL, PARAMS, VALIDATION
from logitpath.params.load import load_params, params_of
from logitpath.params.settings import Params
from logitpath.reading.sources import read_batches
from logitpath.validation.page import Validation
from logitpath.validation.run import Request, judged, outputs, surveyed, write

MOST_MODELS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    again = f"{options.MODEL_HELP}; give it again to compare others with the first"
    add("--model", action="append", help=again)
    add("--target", metavar="COLUMN", help="the labels (default: as in training)")
    add("--time", metavar="COLUMN", help="dates or numbers (default: as in training)")
    add("--period", choices=("day", "week", "month", "quarter", "year"), help="default: as fits")
    add("--date-format", metavar="FORMAT", help="of --time, such as %%d/%%m/%%Y")
    add("--group", metavar="COLUMN", help="rows that belong together (default: as in training)")
    add("--subgroup", action="append", metavar="COLUMN", help="default: evaluate.subgroups")
    add("--cuts", type=_cuts, default=(), metavar="P,P", help="NRI's (default: the threshold)")
    options.add_language(parser)
    add("--out", type=Path, default=VALIDATION, metavar="FILE", help="default: %(default)s")
    add("--no-track", action="store_true", help="log nothing to MLflow")
    options.add_reading(parser)


def _cuts(text: str) -> list[float]:
    try:
        cuts = sorted({float(part) for part in text.split(",")})
    except ValueError:
        cuts = []
    if not (cuts and all(0 < cut < 1 for cut in cuts)):
        raise argparse.ArgumentTypeError("give probabilities between 0 and 1, as in 0.1,0.3")
    return cuts


def run(arguments: argparse.Namespace) -> None:

    # Another tool's params.yaml is not ours to read.
    in_project = PARAMS.exists() and Path("stages/evaluate.py").exists()
    params = (
        load_params() if in_project else params_of({"prepare.data": "-", "prepare.target": "-"})
    )
    with options.named_as_options():
        validation = _validate(arguments, params)
    files = write(validation, arguments.out)
    for level in ("note", "warning"):
        for text in validation.findings(level):
            print(f"{level.capitalize()}: {text}", file=sys.stderr)
    for record in validation.records:
        print(_headline(record.facts["name"], record.metrics))
    print(f"Read {arguments.out}.", flush=True)
    if not arguments.no_track:
        from logitpath.tracking.outbox import track_validation

        for record in validation.records:
            arrival = track_validation(params.track.experiment, record, files)
            print(arrival.deleted or f"The MLflow run is {arrival.name}.")


def _validate(arguments: argparse.Namespace, params: Params) -> Validation:

    path = None if arguments.file == "-" else Path(arguments.file)
    sources = list(dict.fromkeys(arguments.model or [str(MODEL)]))
    if len(sources) > MOST_MODELS:
        raise UserError(f"One page compares at most {MOST_MODELS} models.")
    if arguments.date_format and not is_date_format(arguments.date_format):
        raise UserError('--date-format must be written as in "%d/%m/%Y".')
    if arguments.out.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"--out names the page, so it must end in .html, unlike {arguments.out}.")
    inputs = {options.model_path(source): "model" for source in sources}
    for written in outputs(arguments.out):
        options.refuse_overwriting(written, inputs | ({path: "input"} if path else {}))
    models = [options.open_model(source, arguments.decimal) for source in sources]
    if arguments.target:
        models[0] = replace(models[0], target=replace(models[0].target, name=arguments.target))
    request = Request(
        dict(zip(_short_names(sources), models, strict=True)),
        str(path or "the input"),
        *(arguments.time, arguments.period, arguments.date_format, arguments.group),
        *(arguments.subgroup or (), params.evaluate.subgroups, arguments.cuts),
        needs_labels=bool(arguments.target),
    )
    columns = list(dict.fromkeys(name for model in models for name in model.columns))
    batches = read_batches(
        path or sys.stdin.buffer, options.reading_for(models, arguments), columns
    )
    survey, about = surveyed(request, batches)
    if path and not arguments.model and path.resolve() == Path(params.prepare.data).resolve():
        about.warn("validation.same_rows")
    remarks = (text for at, model in enumerate(models) for text in survey.seen[at].remarks(model))
    for remark in dict.fromkeys(remarks):  # These may quote a cell, so are not for the page.
        print(remark, file=sys.stderr)
    # The page travels, so it names the file and not the folders above it.
    file, records = path.resolve().name if path else "-", judged(request, survey, about)
    for record, source in zip(records, sources, strict=True):
        record.facts["file"] = file
        settings = {"file": arguments.file, "model": source}
        settings |= {"against": sources[0]} if source != sources[0] else {}
        settings |= {k: record.facts[k] for k in ("time", "group", "cuts") if record.facts.get(k)}
        record.params = {f"validate.{name}": value for name, value in settings.items()}
    return Validation(models[0], records, file, options.language_for(models[0], arguments.language))


def _short_names(sources: list[str]) -> list[str]:
    """The files' names or, where those are the same, the nearest folders' that differ."""
    parts = [
        [source]
        if source.startswith(options.IN_MLFLOW)
        else [*options.model_path(source).resolve().with_suffix("").parts[::-1]]
        for source in sources
    ]
    for depth in range(3):
        names = [own[min(depth, len(own) - 1)] for own in parts]
        if len(set(names)) == len(names):
            return names
    return [f"{own[0]} ({at})" for at, own in enumerate(parts, 1)]


def _headline(name: str, metrics: dict[str, float]) -> str:
    parts = [f"{metrics['rows']:,} rows"]
    if "roc_auc_low" in metrics:
        value, low, high = (metrics[f"roc_auc{end}"] for end in ("", "_low", "_high"))
        parts.append(f"AUC {value:.4f} (95% CI {low:.4f} to {high:.4f})")
    shown = {
        "calibration_slope": "calibration slope {:.3f}",
        "observed_to_expected": "observed/expected {:.3f}",
        "roc_auc_difference": "AUC {:+.4f} on the first",
        "roc_auc_difference_p_value": "p = {:.2g}",
        "score_psi": "PSI of the score {:.3f}",
        "largest_psi": "largest PSI of a column {:.3f}",
    }
    parts += [words.format(metrics[key]) for key, words in shown.items() if key in metrics]
    return f"{name}: {', '.join(parts)}."

"""Tables as people save them, and settings to fit them with."""

import csv
import io
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random
from unicodedata import normalize

import numpy as np

import logitpath
from logitpath.columns.forms import NUMBER_GAPS
from logitpath.columns.values import parse_number
from logitpath.model.file import save
from logitpath.model.shipping import shipped
from logitpath.params.load import params_of
from logitpath.preparing.guessing import dates
from logitpath.preparing.preparation import prepare_files
from logitpath.record import Record
from logitpath.rows.prepared import Prepared
from logitpath.training.folds import Folded
from logitpath.training.procedure import learn

ROWS = 120
NAMES = [
    " age ",
    "Income (€)\u00a0",
    "年龄",
    'it\'s "x"',
    "a.b",
    "^a.*$",
    "log_odds",
    "cell1",
    "V 1",
]
NAMES += ["select", "größe", "50%", "x\\y", "two\nlines"]
NUMBER_FORMS = ["{}", "{}", " {} ", "{}%", "${}", "{} €", "{}元", "+{}", "{}e-2", "£\u00a0{}"]
DATE_FORMS = [*dates._DAYS, *dates._MONTHS, "%Y-%m-%dT%H:%M:%S+02:00", "%Y-%m-%d %H:%M:%S.%f"]
DATE_FORMS += [day + time for day in dates._DAYS[::3] for time in dates._TIMES]
LEVELS = [
    ["None", "Low", "High"],
    ["NA", "EU", "AS", "null"],
    ["男", "女", "A型", "Ａ型", "Ⅱ", "II"],
    ["Mgr", "Clerk", "Sales rep"],
    ["Été", "Hiver", "parent's"],
    ["two\nlines", "a,b", 'say "hi"', "back\\slash"],
    ["007", "012", "300"],
    ["1", "2", "3"],
    ["TRUE", "FALSE"],
    ["Total", "Partial", "nan"],
]
RESPELLINGS = [str, str, str, str, str.upper, " {} ".format, lambda text: normalize("NFD", text)]
RESPELLINGS += [lambda text: text.replace(" ", "\u00a0").replace("'", "’")]
WIDE = str.maketrans("0123456789.%-", "０１２３４５６７８９．％－")
SHAPES = ["linear", "spline", "smooth", "bins"]


@dataclass
class Saved:
    names: list[str]
    rows: list[list[str]]
    settings: dict
    encoding: str
    separator: str
    footer: list[list[str]]

    def text(self, rows, separator=","):
        text = io.StringIO()
        csv.writer(text, delimiter=separator).writerows([self.names, *rows])
        return text.getvalue()

    def write(self, path, rows):
        path.write_bytes(self.text(rows, self.separator).encode(self.encoding))
        return path


def saved_table(seed):
    random = Random(seed)
    decimal, names = random.choice(".,"), random.sample(NAMES, 6)
    makers = [_levels, _numbers, _numbers, _dates, _levels, _plain]
    columns = [make(random, decimal) for make in makers]
    classes = [["no", "yes"], ["low", "medium", "high"], ["好", "坏"], ["a", "b", "c"]][seed % 4]
    # The label follows the numbers' sizes and gaps, so that learnt shapes have something to find.
    risks = [
        sum(_risk(cell, decimal) for cell in row)
        for row in zip(*columns[1:3], columns[5], strict=True)
    ]
    ranks = np.argsort(np.argsort([risk + random.gauss(0, 0.4) for risk in risks]))
    columns.append([classes[rank * len(classes) // ROWS] for rank in ranks])
    level, first, second, _, other, plain = trimmed = [name.strip() for name in names]
    settings = {
        "prepare.target": "y",
        "prepare.features": trimmed,
        "prepare.categorical": [level, other],
        "prepare.decimal": decimal,
        "prepare.test_size": 0,
        "scale.terms": {name: {"shape": random.choice(SHAPES)} for name in (first, second)},
        "scale.pairs": random.sample([[level, other], [first, other], [first, second]], seed % 3),
        "train.C": 1,
    }
    if random.random() < 0.3:
        settings["scale.terms"][first] = {"shape": "bins", "cuts": [0, 3, 20]}
    if "medium" in classes:
        settings["train.ordered"] = True
    if len(classes) == 2 and random.random() < 0.3:
        settings |= {"prepare.offset": plain, "prepare.features": trimmed[:-1]}
    else:
        settings["scale.terms"][plain] = {"shape": random.choice(["log", *SHAPES])}
    footer = [["合计", "", "", "", "", "", ""]] * (random.random() < 0.3)
    rows = [list(row) for row in zip(*columns, strict=True)]
    table = Saved([*names, "y"], rows, settings, "utf-8", random.choice(",;\t"), footer)
    encoding, text = (
        random.choice(["utf-8-sig", "utf-16", "gb18030", "cp1252"]),
        table.text(rows + footer),
    )
    if random.random() < 0.8 and text.encode(encoding, "replace").decode(encoding) == text:
        table.encoding = encoding
        if encoding == "gb18030":  # With few Chinese words, prepare asks.
            settings["prepare.encoding"] = encoding
    return table


def _risk(cell, decimal):
    number = parse_number(cell.strip(), decimal)
    return 1 if number is None else np.sign(number) * np.log1p(abs(number)) % 2


def _with_gaps(random, cells, markers):
    markers = random.sample(markers, random.randrange(3))
    return [random.choice(markers) if markers and random.random() < 0.1 else c for c in cells]


def _plain(random, decimal):
    return [f"{random.uniform(0.1, 3):.2f}".replace(".", decimal) for _ in range(ROWS)]


def _numbers(random, decimal):
    mark = random.choice(["", "", " ", "’", "\u00a0", "," if decimal == "." else "."])
    form, minus = random.choice(NUMBER_FORMS), random.choice(["-{}", "−{}", "({})", "{}-"])
    size, places, wide = random.choice([3, 20, 1e6]), random.randrange(4), random.random() < 0.1

    def written(value):
        text = f"{abs(value):,.{places}f}".translate({ord(","): mark, ord("."): decimal})
        text = form.format(text) if value >= 0 else minus.format(form.lstrip("+").format(text))
        return text.translate(WIDE) if wide else text

    cells = [written(random.gauss(size, size)) for _ in range(ROWS)]
    return _with_gaps(random, cells, [*NUMBER_GAPS[:16], "NA", "N/A ", "#NULL!", "-9999", "-9999"])


def _dates(random, decimal):
    form, start = random.choice(DATE_FORMS), datetime(2015, 1, 1)
    cells = [(start + timedelta(random.uniform(0, 3000))).strftime(form) for _ in range(ROWS)]
    if "/%d" in form and random.random() < 0.5:
        cells = [cell.replace("/0", "/").replace(" 0", " ") for cell in cells]
    return _with_gaps(random, cells, ["", "NaT", "n/a"])


def _levels(random, decimal):
    levels, respell = random.choice(LEVELS), random.choice(RESPELLINGS)
    cells = [random.choice([str, str, respell])(random.choice(levels)) for _ in range(ROWS)]
    return _with_gaps(random, cells, ["", "?"])


def trained_on(path, settings):
    """The saved model, and the probabilities that training found for the file's rows."""
    params = params_of({"prepare.data": str(path)} | settings)
    prepare_files(params.prepare, Record(path.parent), path.parent / "prepared")
    prepared = Prepared.load(path.parent / "prepared")
    model = learn(Folded.of(prepared), params).model
    save(shipped(model, prepared.schema, prepared.training(), None), path.parent / "model.json")
    blocks = prepared.rows.collect(lambda rows: (rows.position, model.scores(rows)))
    position, scores = map(np.concatenate, zip(*blocks, strict=True))
    shares = model.family.probabilities(scores[position.argsort()])
    return logitpath.load(path.parent / "model.json"), shares

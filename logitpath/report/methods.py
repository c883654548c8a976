"""The methods paragraph, as plain text, from what each computation recorded that it did."""

from collections.abc import Iterable, Iterator

import numpy as np

from logitpath import __version__
from logitpath.report.paper.baseline import baseline_tests
from logitpath.report.paper.odds import tests_in_words
from logitpath.report.results import Results
from logitpath.report.tables import Row, grouped
from logitpath.report.text import brief, defined, listing, p_value, say, say_or, sentences
from logitpath.terms.term import FEWEST_ROWS


def methods_paragraph(results: Results) -> str:
    parts = _design, _terms, _shapes, _fit, _tests, _scores, _optimism
    return sentences(
        *(sentence for part in parts for sentence in part(results)),
        say("methods.software", version=__version__),
    )


def _design(results: Results) -> Iterator[str]:
    data, params, terms = results.data, results.params, results.terms
    size = {"outcome": results.outcome, "terms": terms.total, "columns": terms.columns}
    if results.binary:
        cases = results.class_counts[results.positive]
        yield say("methods.binary", **size, rows=data["rows"], cases=cases)
    elif results.ordered:
        yield say("methods.ordinal", **size, rows=data["rows"], classes=" < ".join(results.classes))
    else:
        yield say("methods.multinomial", **size, rows=data["rows"])
    if columns := grouped(results.rows("baseline"), "column"):
        yield say("methods.candidates", columns=listing(map(results.label, columns), 30))
    if weight := params["prepare.weight"]:
        yield say(f"methods.{results.evaluate.facts['weight_kind']}", weight=weight)
    column = params.get(f"prepare.{data['split']}")
    manner = say(f"methods.{data['split']}", column=column, seed=params["prepare.seed"])
    split = {"test": data["test_rows"], "train": data["train_rows"], "folds": data["folds"]}
    yield say("methods.tested" if results.tested else "methods.out_of_fold", **split, manner=manner)


def _terms(results: Results) -> Iterator[str]:
    if results.terms.references:
        yield say("methods.references")
    if pooled := results.fit["pooled"]:
        yield say("methods.pooled", columns=listing(pooled, 12), rows=FEWEST_ROWS)
    if rows := results.fit.get("incomplete_rows"):
        times = results.params.get("train.imputations")
        yield say(f"methods.{results.fit['gaps']}", rows=rows, times=times)
        if left := results.fit.get("complete_counts"):
            code = "methods.left_binary" if results.binary else "methods.left"
            yield say(code, rows=sum(left), cases=left[-1])
        yield say("methods.gaps_scored")
    elif results.terms.has_missing:
        yield say("methods.indicator")
    if results.penalized:
        is_scaled = results.params["scale.method"] == "standard"
        yield say("methods.standard" if is_scaled else "methods.unscaled")
    yield say("methods.afresh")


def _shapes(results: Results) -> Iterator[str]:
    by_way: dict[str, list[str]] = {}
    for shape in results.evaluate.facts["shapes"]:
        name = results.label(":".join(shape["columns"]))
        if shape["at"]:
            is_date = shape["columns"][0] in results.terms.dates
            at = [str(np.datetime64(int(x), "D")) if is_date else brief(x, 4) for x in shape["at"]]
            yield say(f"shape.{shape['kind']}", column=name, at=listing(at, 12))
        else:
            kind = "pair" if len(shape["columns"]) > 1 else shape["kind"]
            by_way.setdefault("learnt_" * shape["learnt"] + kind, []).append(name)
    for way, names in by_way.items():
        yield say(f"shape.{way}", columns=listing(names, 12))
    for name, own in results.params.get("scale.terms", {}).items():
        if own.get("trend") in ("up", "down"):
            yield say(f"shape.{own['trend']}", column=results.label(name))


def _tests(results: Results) -> Iterator[str]:
    if baseline := results.rows("baseline"):
        yield from (say(f"baseline.{summary}") for summary in grouped(baseline, "summary"))
        yield baseline_tests(results)
        yield say("methods.crude")
    if rows := results.rows("term_tests"):
        is_ratio = any(defined(row["likelihood_ratio_chi2"]) for row in rows)
        yield say("methods.ratio_tests" if is_ratio else "methods.wald_tests")
        yield say("methods.nonlinear") * any(row["nonlinear_df"] for row in rows)
    statistics = {row["statistic"]: row["value"] for row in results.rows("fit_statistics")}
    for test in ("hosmer_lemeshow", "proportional_odds"):
        if f"{test}_df" in statistics:
            chi2, df, p = (statistics[f"{test}_{part}"] for part in ("chi2", "df", "p_value"))
            yield say(f"methods.{test}", chi2=chi2, df=df, p="= " * (p >= 0.001) + p_value(p))


def _fit(results: Results) -> Iterator[str]:
    params, fit, facts = results.params, results.fit, results.evaluate.facts
    penalty = params["train.penalty"]
    if offset := params.get("prepare.offset"):
        yield say("methods.offset", column=offset)
    if way := params.get("train.choose"):
        yield say(f"methods.{way}")
        if dropped := fit["not_chosen"]:
            yield say("methods.not_chosen", columns=listing(map(results.label, dropped), 12))
        yield say("methods.after_choosing") * results.has_tests
    if results.penalized:
        named = say(f"methods.{penalty}", share=fit["l1_ratio"])
        yield say("methods.penalized", penalty=named, C=fit["C"], weight=fit["lambda"])
        free = params["train.unpenalized"]
        yield say("methods.unpenalized" if free else "methods.intercept", columns=listing(free, 12))
        if chosen := [key for key in ("C", "l1_ratio") if params.get(f"train.{key}") == "auto"]:
            rule = say(f"methods.{params['train.select']}")
            yield say(f"methods.chose_{'_and_'.join(chosen)}", rule=rule)
            if not results.tested:
                yield say("methods.nested")
    else:
        tests = tests_in_words(results) if results.has_tests else say("methods.untested")
        yield say(f"methods.{penalty}", tests=tests)
        if facts["aliased"]:
            yield say("methods.aliased", terms=listing(facts["aliased"], 12))
    if params["train.class_weight"]:
        yield say("methods.balanced")


def _scores(results: Results) -> Iterator[str]:
    facts, scores = results.evaluate.facts, results.scores
    rule, costs = facts["threshold_rule"], results.params["evaluate.threshold"]
    yield say(f"threshold.{rule}", threshold=results.threshold, costs=costs)
    if facts.get("cross_fitted"):
        yield say("threshold.cross_fitted")
    if defined((auc := scores["roc_auc"])["value"]):
        yield say(
            "methods.auc" if results.binary else "methods.macro_auc",
            where=say("methods.on_test" if results.tested else "methods.on_folds"),
            auc=auc["value"],
            low=auc["ci_low"],
            high=auc["ci_high"],
            brier=scores["brier"]["value"],
        )
    shown = [*scores.values()]
    shown += [own["roc_auc"] | {"score": "class_auc"} for own in results.class_scores.values()]
    if intervals := intervals_used(shown, facts["draws"], bool(results.params["prepare.group"])):
        yield intervals
        if not results.tested:
            yield say("methods.widened" if results.binary else "methods.all_widened")


def intervals_used(scores: Iterable[Row], draws: int, by_group: bool) -> str:
    """Which method gave the interval of each row of a table of scores."""
    by_method = grouped([row for row in scores if defined(row["ci_low"])], "method")
    used = [
        say(
            "methods.interval",
            method=say(f"interval.{method}", draws=draws),
            scores=listing((say_or(f"in_prose.{n}", n) for n in grouped(rows, "score")), 20),
        )
        for method, rows in by_method.items()
        if method
    ]
    told = say("methods.intervals", methods=say("list.semicolon").join(used))
    return sentences(told, say("methods.groups") * by_group) if used else ""


def _optimism(results: Results) -> Iterator[str]:
    if rows := results.rows("optimism"):
        units = say("optimism.groups" if results.params["prepare.group"] else "optimism.rows")
        yield say("optimism.methods", draws=results.evaluate.facts["bootstrap_draws"], units=units)
        auc, brier, _, slope = (row["corrected"] for row in rows)
        yield say("optimism.result", auc=auc, apparent=rows[0]["apparent"], brier=brier)
        if defined(slope):
            yield say("optimism.slope", slope=slope)

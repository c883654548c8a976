"""The methods paragraph, as plain text, from what each computation recorded that it did."""

from collections.abc import Iterator

from logitpath import __version__
from logitpath.report.results import Results
from logitpath.report.tables import rows_of
from logitpath.report.text import defined, listing, say, say_or, sentences
from logitpath.terms.term import FEWEST_ROWS


def methods_paragraph(results: Results) -> str:
    parts = _design, _terms, _fit, _scores, _optimism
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
    else:
        yield say("methods.multinomial", **size, rows=data["rows"])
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
    elif results.terms.has_missing:
        yield say("methods.indicator")
    if results.penalized:
        is_scaled = results.params["scale.method"] == "standard"
        yield say("methods.standard" if is_scaled else "methods.unscaled")
    yield say("methods.afresh")


def _fit(results: Results) -> Iterator[str]:
    params, fit, facts = results.params, results.fit, results.evaluate.facts
    penalty = params["train.penalty"]
    if offset := params.get("prepare.offset"):
        yield say("methods.offset", column=offset)
    if way := params.get("train.choose"):
        yield say(f"methods.{way}")
    if results.penalized:
        named = say(f"methods.{penalty}", share=fit["l1_ratio"])
        yield say("methods.penalized", penalty=named, C=fit["C"])
        free = params["train.unpenalized"]
        yield say("methods.unpenalized" if free else "methods.intercept", columns=listing(free, 12))
        if chosen := [key for key in ("C", "l1_ratio") if params.get(f"train.{key}") == "auto"]:
            rule = say(f"methods.{params['train.select']}")
            yield say(f"methods.chose_{'_and_'.join(chosen)}", rule=rule)
            if not results.tested:
                yield say("methods.nested")
    else:
        errors = say(f"errors.{facts['standard_errors']}")
        tests = say(f"methods.{facts.get('coefficient_intervals', 'wald')}", errors=errors)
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
    by_method: dict[str, list[str]] = {}
    shown = [(say_or(f"in_prose.{name}", name), row) for name, row in scores.items()]
    shown += [(say("in_prose.class_auc"), own["roc_auc"]) for own in results.class_scores.values()]
    for name, row in shown:
        if defined(row["ci_low"]) and row["method"]:
            by_method.setdefault(row["method"], []).append(name)
    used = [
        say(
            "methods.interval",
            method=say(f"interval.{method}", draws=facts["draws"]),
            scores=listing(dict.fromkeys(names), 20),
        )
        for method, names in by_method.items()
    ]
    if used:
        yield say("methods.intervals", methods=say("list.semicolon").join(used))
        if results.params["prepare.group"]:
            yield say("methods.groups")
        if not results.tested:
            yield say("methods.widened")


def _optimism(results: Results) -> Iterator[str]:
    if rows := rows_of(results.table("optimism")):
        units = say("optimism.groups" if results.params["prepare.group"] else "optimism.rows")
        yield say("optimism.methods", draws=results.evaluate.facts["bootstrap_draws"], units=units)
        auc, brier, _, slope = (row["corrected"] for row in rows)
        yield say("optimism.result", auc=auc, apparent=rows[0]["apparent"], brier=brier)
        if defined(slope):
            yield say("optimism.slope", slope=slope)

"""Learn the shapes of some columns and pairs, beside the terms whose shape is stated.

One additive fit finds each shape and how far to shrink it. A shape then becomes one design column,
whose penalty is what its prior charges for it, so the solver at C = 1 comes back to the same fit.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from logitpath.blocks import Blocks
from logitpath.params.columns import LEARNT_SHAPES
from logitpath.params.settings import Scale
from logitpath.rows.block import Rows
from logitpath.rows.schema import Schema
from logitpath.solver.families import family_of
from logitpath.solver.threads import one_blas_thread
from logitpath.terms.basis import Basis
from logitpath.terms.kinds.bands import Bands, Groups
from logitpath.terms.kinds.linear import Linear
from logitpath.terms.kinds.pair import Pair
from logitpath.terms.kinds.shape import Shape
from logitpath.terms.requests import BANDED, CURVED, columns_by_kind, stated_pairs
from logitpath.terms.shaping.additive import Additive, Batch, Member
from logitpath.terms.shaping.joint import Joint, Small
from logitpath.terms.shaping.merging import WORTH_A_TURN
from logitpath.terms.shaping.outlines import Outlines
from logitpath.terms.shaping.pairs import found_pairs
from logitpath.terms.shaping.sample import Sample
from logitpath.terms.shaping.surface import Patches, Surface
from logitpath.terms.term import Term

LARGEST_TERM = 2000  # coefficients; a larger stated term sits out, and keeps its usual penalty
MOST_PAIRED = 60  # columns, those with the largest effects, among which pairs are sought
STEPS = 20
PAIR_STEPS, PAIR_SWEEPS = 2, 10  # as each pair joins; and over all the terms, once all have


@one_blas_thread()
def with_shapes(
    stated: Basis, schema: Schema, rows: Blocks[Rows], settings: Scale, ordered: bool
) -> Basis:
    """The new terms are yet to be measured."""
    wanted = columns_by_kind(schema, settings)
    sample = Sample.of(schema, rows, ordered, only_bands=not (wanted[CURVED] or settings.pairs))
    outlines, fit = Outlines(schema, rows, sample), _null_fit(sample, stated, ordered)
    has_order = ordered or len(schema.classes) == 2
    curves = [(column, outlines.curve(column)) for column in wanted[CURVED]]
    straight = [column for column, curve in curves if curve is None]
    terms = [*stated.terms, *(Linear.learn(straight, schema, rows, settings) if straight else ())]
    shaped: list[Term] = [curve for _, curve in curves if curve]
    shaped += outlines.bands(wanted[BANDED], settings, has_order)

    def small(term: Term) -> Small:
        fixed = None
        if term.std and settings.shape not in LEARNT_SHAPES:
            fixed = np.array(term.penalties(settings.method == "standard")) / sample.inflation**0.5
        return Small(term, schema.columns, sample.rows, fit.family.k, fixed)

    members = [small(t) for t in terms if 0 < len(t.mean) * fit.family.k <= LARGEST_TERM]
    members += [small(_ungrouped(term)) for term in shaped if len(term.names()) > 1]
    batches: list[Batch] = list(Joint.batches(members))
    _sweep(fit, batches, *((STEPS, 1) if len(batches) == 1 else (3, STEPS // 3)))

    paired, patches = [], Patches()
    for first, second in _paired(members, stated, outlines, fit, settings):
        pair = Pair([first.label, second.label], [], [], [first, second])
        paired.append(Member(pair, schema.columns, sample.rows, fit.family.k))
        batches.append(Surface(paired[-1], patches))
        fit.fit(batches[-1], PAIR_STEPS)
    patches.complete = True
    _sweep(fit, batches, 1, PAIR_SWEEPS if paired else 0)

    shapes = {term.label: Shape(term.columns, [], [], term, []) for term in shaped}
    tuned = (member for member in members if member.tuned and member.term.std)
    penalties = {each.term.label: 1 / np.sqrt(each.covariance.diagonal()) for each in tuned}
    curvatures = fit.curvatures().sum(axis=0)
    for each in (member for member in (*members, *paired) if not member.term.std):
        term, label = each.term, each.term.label
        heights, trend = each.coef, settings.of(label).get("trend")
        if has_order and isinstance(term, Bands) and (trend or type(term) is Bands):
            heights = _one_way(term, heights[0], curvatures @ each.design, trend)[None]
        outline = shapes[label].of if label in shapes else term
        shapes[label], penalties[label] = _shape(each, outline, heights, sample.rows.weight)
    shrinkage = {label: (own * sample.inflation**0.5).tolist() for label, own in penalties.items()}
    return replace(stated, terms=[*terms, *shapes.values()], shrinkage=shrinkage)


def _null_fit(sample: Sample, stated: Basis, ordered: bool) -> Additive:
    """Of the classes that are present, since the others have no shape to learn."""
    present, label = np.unique(sample.rows.label, return_inverse=True)
    family = family_of(max(len(present), 2), ordered)
    intercept = family.null_intercept(np.bincount(label, sample.evidence, family.n_classes) + 1e-3)
    added = np.zeros((family.k, len(label)))
    if (offsets := stated.offsets(sample.rows)) is not None:
        added += offsets - np.average(offsets, weights=sample.evidence)
    return Additive(family, label, sample.evidence, added, intercept)


def _sweep(fit: Additive, batches: list[Batch], steps: int, times: int) -> None:
    for batch in batches * times:
        fit.fit(batch, steps)


def _paired(
    members: list[Small], stated: Basis, outlines: Outlines, fit: Additive, settings: Scale
) -> Iterator[tuple[Term, Term]]:
    """The sides of each pair that is found, or that is named and holds a learnt shape."""
    schema = outlines.schema
    if settings.pairs == "auto":
        # A pair could undo a column's trend.
        free = [m for m in members if "trend" not in settings.of(m.term.label)]
        free.sort(key=lambda m: -(m.design @ m.coef.T).var(axis=0).sum())
        sides = outlines.sides({member.term.label for member in free[:MOST_PAIRED]})
        return found_pairs(list(sides.values()), schema, outlines.sample, fit)
    made = [term.columns for term in stated.terms]
    pairs = [pair for pair in stated_pairs(settings, schema) if pair not in made]
    sides = outlines.sides({name for pair in pairs for name in pair})
    return ((sides[a], sides[b]) for a, b in pairs if a in sides and b in sides)


def _one_way(
    term: Bands, coef: np.ndarray, information: np.ndarray, trend: str | None
) -> np.ndarray:
    """The nearest heights that run one way. With no `trend`, only if they are near."""
    from scipy.optimize import isotonic_regression

    count = len(coef) - len(term.gap_names())
    heights, weights = coef[:count], information[:count] + 1e-9
    ways = [trend == "up"] if trend in ("up", "down") else [True, False]
    fits = [isotonic_regression(heights, weights=weights, increasing=way).x for way in ways]
    nearest = min(fits, key=lambda fitted: weights @ (fitted - heights) ** 2)
    is_near = weights @ (nearest - heights) ** 2 < WORTH_A_TURN
    return np.r_[nearest, coef[count:]] if trend or is_near else coef


def _ungrouped(term: Term) -> Term:
    """Groups were chosen to differ, so a fit of them would be flattered. Their levels were not."""
    if not isinstance(term, Groups):
        return term
    return replace(term, groups=[[name] for group in term.groups for name in group])


def _shape(
    member: Member, outline: Term, heights: np.ndarray, weight: np.ndarray
) -> tuple[Shape, np.ndarray]:
    """With its penalties. The classes' shapes are turned so that the prior charges each apart."""
    shares, charged, firsts = member.shares + 1e-12, member.coef, np.arange(heights.shape[1])
    if isinstance(outline, Groups):
        counts = list(map(len, outline.groups))
        firsts = np.cumsum([0, *counts[:-1]])
        means = np.add.reduceat(heights * shares, firsts, axis=1) / np.add.reduceat(shares, firsts)
        heights = charged = means.repeat(counts, axis=1)
    gram = charged @ member.alpha.T
    charges, turn = np.linalg.eigh((gram + gram.T) / 2)
    turn *= np.sign(turn[np.abs(turn).argmax(axis=0), np.arange(len(turn))])
    heights = turn.T @ heights
    heights -= (heights @ shares / shares.sum())[:, None]
    sizes = np.sqrt(weight @ (member.design @ heights.T) ** 2 / weight.sum())
    kept = np.flatnonzero((charges > 1e-8 * abs(charges[-1])) & (sizes > 1e-9))[::-1]
    kept = kept[: max(len(turn) - 1, 1)]
    scaled = heights[kept][:, firsts] / sizes[kept, None]
    shape = Shape(outline.columns, [], [], outline, scaled.tolist())
    return shape, np.sqrt(charges[kept]) / sizes[kept]

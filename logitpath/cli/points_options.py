"""The options that scale a score in points, alike for the scorecard, `predict` and SQL."""

import argparse
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from logitpath.model.points import PointScale


def add_points_options(parser: argparse.ArgumentParser, optional: bool = True) -> None:
    group = parser.add_argument_group("points")
    if optional:
        group.add_argument("--points", action="store_true", help="add the scorecard's total")
    else:
        parser.set_defaults(points=True)
    group.add_argument("--base-score", type=float, help="default: 600")
    group.add_argument("--base-odds", type=float, help="the odds at that score (default: 50, to 1)")
    group.add_argument("--pdo", type=float, help="points to double the odds (default: 20)")
    group.add_argument(
        "--odds-of", metavar="CLASS", help="the class that points favour (default: the safe one)"
    )
    group.add_argument("--decimals", type=int, help="of the points (default: 0)")


def scale_of(arguments: argparse.Namespace) -> "PointScale | None":
    """None if no points were asked for."""
    from logitpath.model.points import PointScale

    given = {key: getattr(arguments, key) for key in PointScale.__dataclass_fields__}
    given = {key: value for key, value in given.items() if value is not None}
    return PointScale(**given) if given or arguments.points else None

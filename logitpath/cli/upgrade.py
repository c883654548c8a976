"""logitpath upgrade"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(arguments: argparse.Namespace) -> None:
    from logitpath.project.upgrade.run import upgrade

    upgrade()

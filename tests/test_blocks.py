import time

import pytest

from logitpath.blocks import Blocks, Remade


def test_results_keep_the_blocks_order_whichever_finishes_first():
    def slowly(number):
        time.sleep(0.002 * (number % 3 == 0))
        return [number]

    assert Blocks(range(20)).sum(slowly) == list(range(20))
    assert Blocks([]).collect(slowly) == []


@pytest.mark.parametrize("broken", range(4))
def test_an_error_in_any_block_reaches_the_caller(broken):
    def work(number):
        time.sleep(0.002)
        return 1 / (number - broken)

    with pytest.raises(ZeroDivisionError):
        Blocks(range(4)).sum(work)


def test_remade_blocks_are_made_for_each_pass_until_they_are_kept():
    made = []
    blocks = Remade([1, 2], lambda n: made.append(n) or 10 * n).map(int.__add__, 1)
    assert not made and blocks.sum(abs) == 32 and blocks.collect(abs) == [11, 21]
    kept = blocks.kept()
    assert kept.sum(abs) == kept.sum(abs) == 32 and len(made) == 6

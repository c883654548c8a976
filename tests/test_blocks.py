import time

import pytest

from logitpath.blocks import Blocks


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

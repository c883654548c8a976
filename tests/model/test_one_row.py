import pickle

import numpy as np
import pytest

from tests.model.examples import EVERY_OPERATIONS_ROWS, every_operation, loan_model

pytestmark = pytest.mark.filterwarnings("ignore:Levels unseen")


def test_each_row_alone_scores_as_it_does_among_others():
    model, columns = every_operation(), EVERY_OPERATIONS_ROWS
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    alone = [model.decision_function(row)[0] for row in rows]
    np.testing.assert_allclose(alone, model.decision_function(columns), rtol=1e-14)


def test_a_model_that_has_scored_a_row_can_still_be_pickled():
    model, row = loan_model(), {"income": 2, "home": "own"}
    assert model.predict_proba(row)[0, 1] == 0.5
    assert pickle.loads(pickle.dumps(model)).predict_proba(row)[0, 1] == 0.5

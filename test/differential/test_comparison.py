"""The comparison must notice each kind of wrong answer, and allow only open choices."""

import pytest

from differential.comparison import Result, difference
from differential.outputs import Output

EXACT = Output("", "numeric")
KEY = Output("", "numeric", is_representative=True)
FLOAT = Output("", "float")
FLOAT_SUM = Output("", "float", tolerance=1e-6)


def result(*values):
    return Result(["type"], [(value,) for value in values])


@pytest.mark.parametrize(
    ("output", "heap", "olap", "agree"),
    [
        (EXACT, ["1", "2"], ["2", "1"], True),
        (EXACT, ["1.0"], ["1.00"], False),
        (EXACT, ["1", "1", "2"], ["1", "2", "2"], False),
        (EXACT, ["1", "1"], ["1"], False),
        (EXACT, [None], [""], False),
        (KEY, ["1.0", "2.50"], ["1.00", "2.5"], True),
        (KEY, ["10"], ["1"], False),
        (KEY, ["1.05"], ["1.5"], False),
        (FLOAT, ["0"], ["-0"], False),
        (FLOAT_SUM, ["0.3"], ["0.30000000000000004"], True),
        (FLOAT_SUM, ["0.3"], ["0.301"], False),
        (FLOAT_SUM, ["NaN"], ["Infinity"], False),
        (FLOAT_SUM, [None], ["0"], False),
    ],
)
def test_values(output, heap, olap, agree):
    assert (difference(result(*heap), result(*olap), [output]) is None) == agree


def test_types_and_order_count():
    assert difference(result("1"), Result(["other"], [("1",)]), [EXACT]).startswith("types")
    assert difference(result("1", "2"), result("2", "1"), [EXACT], [0]).startswith("order")


def test_a_limit_may_choose_only_among_ties():
    rows = [("1", "10"), ("1", "20"), ("2", "30")]

    def top_one(row):
        heap, olap = Result([], rows[:1]), Result([], [row])
        return difference(heap, olap, [EXACT, EXACT], [0], lambda: rows)

    assert top_one(("1", "20")) is None
    assert top_one(("2", "30")).startswith("order")
    assert top_one(("1", "30")).startswith("rows")

import pytest

from autoresearch.records import Experiment, Goal
from autoresearch.views import text
from autoresearch.views.terminal import progress_line, sparkline
from views.studies import AS_ONE_LINE, HOSTILE


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        (HOSTILE, AS_ONE_LINE),
        ("a\x1b]0;a title\x07b", "ab"),
        ("a\x1b]8;;never ended", "a ]8;;never ended"),
        ("a\x9b31mb\r\x00c\x7f", "a 31mb c"),
        ("a\u2028b\u202ec\x85d\ud800", "a b c d"),
        ("é 漢字 👨\u200d🎨", "é 漢字 👨\u200d🎨"),
    ],
    ids=range(6),
)
def test_plain_is_one_printable_line(given, shown):
    assert text.plain(given) == shown


@pytest.mark.parametrize(
    ("value", "shown"),
    [(None, "-"), (-0.0, "0"), (0.47333333, "0.473333"), (1234567.0, "1234567"), (2.5e-9, "2.5e-09"), (3.0, "3")],
)
def test_number(value, shown):
    assert text.number(value) == shown


def test_a_change_has_the_sign_of_its_direction():
    assert text.change(2, 1) == "2 -> 1 (-50%)"
    assert text.change(-2, -1) == "-2 -> -1 (+50%)"
    assert text.change(0, 3) == "0 -> 3 (+3)"
    assert text.change(1, 1) == "1 -> 1 (unchanged)"


def test_duration():
    assert [text.duration(s) for s in (0.26, 42, 59.7, 125, 7260)] == ["0.3s", "42s", "1m00s", "2m05s", "2h01m"]


def test_the_progress_line_has_id_idea_score_verdict_time_and_cost():
    row = Experiment(
        "exp0007", 0, "keep", "use a set", "it gained", metric=1.5, delta=-0.25, duration_s=75, cost_usd=0.2
    )
    assert progress_line(row, Goal("ms")) == "exp0007  use a set | ms 1.5 (-0.25) | keep: it gained | 1m15s, $0.20"
    assert " | not scored | crash | " in progress_line(Experiment("exp0008", 0, "crash", "x"), Goal())


def test_a_sparkline_keeps_its_first_and_last_value():
    assert sparkline([1, 1]) == "▁▁"
    assert sparkline([9, *[5] * 1000, 2], width=4) == "█▄▄▁"

import pytest

from autoresearch.ansi import strip_ansi


@pytest.mark.parametrize(
    "text",
    [
        "3 passed",
        "\x1b[1;32m3 passed\x1b[0m",
        "\x1b[?25l\x1b[2K3 \x1b[38:5:2mpassed\x1b(B\x1b[m",
        "\x1b]0;a title\x073 passed",
        "3 \x1b]8;;file:///report\x1b\\passed\x1b]8;;\x1b\\",
    ],
)
def test_escape_codes_are_removed(text):
    assert strip_ansi(text) == "3 passed"


def test_a_title_that_never_ends_swallows_no_later_line():
    assert "loss: 0.5" in strip_ansi("\x1b]0;cut short\nloss: 0.5\n\x07")

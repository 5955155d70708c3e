import pytest

from autoresearch.rules import metric_names


@pytest.mark.parametrize("name", ["sentiment_f1", "estimate_error", "lifetime_value", "stops", "membership_auc", "rms"])
def test_a_part_of_a_word_says_nothing(name):
    assert not metric_names.is_timing(name)
    assert not metric_names.is_memory(name)


@pytest.mark.parametrize(
    ("name", "is_rate", "unit"),
    [
        ("wall time", False, ""),
        ("eval_runtime", False, ""),
        ("p95LatencyMs", False, "ms"),
        ("seconds", False, "seconds"),
        ("tok/sec", True, ""),
        ("samples_per_second", True, ""),
        ("rowsPerSec", True, ""),
        ("FPS", True, ""),
    ],
)
def test_timings(name, is_rate, unit):
    assert metric_names.is_timing(name)
    assert (metric_names.is_rate(name), metric_names.time_unit(name)) == (is_rate, unit)

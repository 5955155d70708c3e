"""One experiment, from the builder's call to its row. Start at `pipeline.py`."""

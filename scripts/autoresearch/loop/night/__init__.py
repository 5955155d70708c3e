"""Screen, build on, prove: the policy of `rules/night/` applied to real commits. Start at `night.py`."""

"""How a night spends its readings under `"proof": "together"`. Start at `policy.py`.

Everything here works on merits: the goal's values, signed so that higher is better.
`tests/bench/nights.py` measures what the constants yield; run it after changing any.
"""

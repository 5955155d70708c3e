"""The gates that `use_gate` offers, one module a kind."""

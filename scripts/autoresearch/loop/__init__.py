"""The experiment loop."""

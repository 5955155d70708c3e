"""Autonomous experiments on a git repo, where every kept commit is a measured gain."""

__version__ = "0.1.0"

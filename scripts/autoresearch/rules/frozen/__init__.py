"""What an experiment may not change, because it decides the score: tests, the tools' settings, and benchmarks.

`checks` is the way in. The other modules each compare one kind of file before and after a change.
"""

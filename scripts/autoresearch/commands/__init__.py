"""One module per group of verbs: arguments in, exit code out."""

"""What to try next: topics, signals and the tuner. No I/O."""

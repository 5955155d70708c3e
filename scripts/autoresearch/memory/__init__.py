"""What the lab has learned: records, trust, recall and strategies. No I/O."""

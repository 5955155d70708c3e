"""Run the judge and read what it says."""

"""Running the judge's commands on another machine, through Slurm or ssh."""

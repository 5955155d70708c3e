"""Where the goal's time goes. A profile is advice for the builder, and never part of a verdict."""

"""`python3 PATH/autoresearch VERB` and `python3 -m autoresearch VERB`, which work without installing the command."""

import os
import sys

if __name__ == "__main__":
    if not __package__:  # started by its path, so Python looks for modules inside the package and not beside it
        sys.path[0] = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    from autoresearch.cli import main

    sys.exit(main())

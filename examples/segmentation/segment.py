"""The method under study."""

THRESHOLD = 0.55


def segment(image):
    """The (row, column) of every pixel of the organ."""
    return {(row, column) for row, line in enumerate(image) for column, value in enumerate(line) if value > THRESHOLD}

"""The table of stacks, and what the rest of the product asks of them."""

"""Pure decisions: state in, verdict out."""

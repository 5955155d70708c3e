"""The only caller of the model's CLI."""

"""Readers that find the number in what a metric command printed."""

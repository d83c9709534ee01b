"""The simulators that run on the card. Each leaves its results there."""

"""Rules that turn several heads' logits into one prediction, given no label."""

"""The shared adapter, its heads, and Stage 2 training."""

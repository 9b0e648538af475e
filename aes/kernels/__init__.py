"""Faster ways to compute a layer on a CPU. Shape and hardware choose among them, and only the rounding differs."""

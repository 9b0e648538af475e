"""Side-by-side benchmarks: against plain PyTorch, and against other tools."""

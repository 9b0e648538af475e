"""The side-by-side benchmark against plain PyTorch."""

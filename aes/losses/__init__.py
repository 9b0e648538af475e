"""Stage 2 heads, one module each, behind the contract in `base`."""

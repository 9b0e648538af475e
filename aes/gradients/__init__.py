"""Rules that merge the heads' gradients on the shared adapter."""

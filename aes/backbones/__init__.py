"""Networks, Stage 1 training and feature extraction."""

"""Image sources, long-tailed splits and augmentation."""

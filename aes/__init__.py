"""Long-tailed image classification: AES and its rivals, without test labels."""

"""Run records, and the `aes results` commands that work on them."""

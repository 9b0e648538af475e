"""aes on a user's own images or embeddings, without the workflow: fit, predict, evaluate and export."""

"""One module per workflow rule: read the inputs, call the library, write the output."""

"""Planning, keying, running and publishing jobs. Imports no torch."""

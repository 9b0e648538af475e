"""This release's number. It is here, and not in the package's metadata, since a borrowed host runs a bare checkout."""

VERSION = "0.4.0"

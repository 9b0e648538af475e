"""`python -m aes`."""

from aes.cli import main

if __name__ == "__main__":
    main()

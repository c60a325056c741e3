"""`python -m chainreg` is the `chainreg` command."""

from chainreg.command import main

if __name__ == "__main__":
    main()

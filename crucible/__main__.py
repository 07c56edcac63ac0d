"""The `crucible` command."""


def main() -> None:
    # Worker processes import this module too, and must not pay for the command line.
    from crucible.cli import main as run

    run()


if __name__ == "__main__":
    main()

"""What runs the program: `--run` with its reports, and `--size-streams`."""

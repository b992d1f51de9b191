"""`python -m tfcancer.train` is `tfcancer train`."""

import sys

from tfcancer.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]], prog_name="tfcancer")

"""`python -m tfcancer.train` is `tfcancer train`."""

from tfcancer.cli import run

if __name__ == "__main__":
    run("train")

from tfcancer.cli import run

run()

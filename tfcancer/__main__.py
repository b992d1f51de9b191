from tfcancer.cli import main

main(prog_name="tfcancer")

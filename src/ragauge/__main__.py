from ragauge.cli.main import main

main(prog_name="ragauge")

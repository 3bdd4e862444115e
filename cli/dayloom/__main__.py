from dayloom.main import main

main(prog_name="dayloom")

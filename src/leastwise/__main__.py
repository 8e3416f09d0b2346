from leastwise.cli.main import main

main()

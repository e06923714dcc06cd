from hclopt.cli import main

main()

from floortrace.cli import main

main()

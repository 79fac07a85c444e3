from hitl_site.cli import main

main()

from neuroweft_app.cli import main

main()

from meanwhile_app.main import main

main()

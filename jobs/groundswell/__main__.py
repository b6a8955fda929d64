from groundswell.app.cli.main import program

raise SystemExit(program())

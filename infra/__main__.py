"""Runs PostgreSQL, Airflow and a Spark cluster on this machine, listening only on loopback."""

import argparse
import json
import os
import signal
import sys
from pathlib import Path

from groundswell.app.cli.main import main as groundswell
from groundswell.config import load_settings
from groundswell.config.loading import DEFAULT_FILE, FILE_VARIABLE
from groundswell.errors import GroundswellError, suggestion
from infra import airflow, spark, stack
from infra.folder import CHECKOUT, Folder, StackError, new_secrets, usual_folder, write_private
from infra.processes import LOOPBACK


def up(folder: Folder, options: argparse.Namespace) -> None:
    for part in set(options.parts) - set(stack.PARTS):
        raise StackError(f"There is no part '{part}'. {suggestion(part, stack.PARTS)}")
    named = options.config or os.environ.get(FILE_VARIABLE) or folder.choices().config
    config = Path(named or DEFAULT_FILE).expanduser().resolve()
    if not named and not config.exists():
        groundswell(["init"])
    load_settings(config)
    # So that a start which is told to end tidies up, as it does on Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    stack.up(folder, options.parts or stack.PARTS, config, lambda line: print(line, file=sys.stderr))
    _describe(folder)


def down(folder: Folder, _: argparse.Namespace) -> None:
    was_running = stack.running(folder)
    stack.down(folder)
    print(f"Stopped. Its data stays in {folder.path}." if was_running else f"No stack is running in {folder.path}.")


def status(folder: Folder, options: argparse.Namespace) -> None:
    if options.json:
        print(json.dumps({"running": stack.running(folder), "addresses": _addresses(folder)}))
    else:
        _describe(folder)
    sys.exit(0 if stack.running(folder) else 3)


def run(folder: Folder, options: argparse.Namespace) -> None:
    if not stack.running(folder):
        raise StackError(f"No stack is running in {folder.path}. Start it with `make up`.")
    os.execvpe(options.program, [options.program, *options.arguments], airflow.environment(folder))


def compose_secrets(_: Folder, options: argparse.Namespace) -> None:
    if options.file.exists():
        raise StackError(f"{options.file} exists, and a database may depend on its secrets. It was left as it is.")
    write_private(options.file, "".join(f"{name.upper()}={value}\n" for name, value in new_secrets().items()))
    print(f"Wrote {options.file}. Sign in to Airflow as {airflow.USER}, with its AIRFLOW_PASSWORD.")


def _addresses(folder: Folder) -> dict[str, str]:
    ports = folder.choices().ports
    return {
        "postgres": f"{LOOPBACK}:{ports['postgres']}",
        "spark-master": spark.master_address(folder),
        "spark-connect": spark.connect_address(folder),
        "airflow-api-server": airflow.address(folder),
    }


def _describe(folder: Folder) -> None:
    running, addresses, choices = stack.running(folder), _addresses(folder), folder.choices()
    addresses["spark-master"] += f", http://{LOOPBACK}:{choices.ports['spark_ui']}"
    for service in stack.SERVICES:
        state = f"running  {addresses.get(service.name, '')}" if service.name in running else "stopped"
        print(f"{service.name:22} {state}".rstrip())
    if running:
        print(f"\nSettings: {choices.config}\nLogs:     {folder.path / 'logs'}")
    if "airflow-api-server" in running:
        print(f"Sign in as {airflow.USER}, with the airflow_password in {folder.path / 'secrets.json'}.")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m infra", description=__doc__)
    parser.add_argument(
        "--folder",
        type=Path,
        default=os.environ.get("GROUNDSWELL_STACK") or usual_folder(),
        help="where the stack keeps its database, secrets and logs (default: $GROUNDSWELL_STACK, else %(default)s)",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    summaries = {
        up: "start whatever is not running",
        down: "stop every process, and keep the data",
        status: "list the services; exits with 3 if none is running",
        run: "run a command, such as airflow or groundswell, against the stack",
        compose_secrets: "generate the secrets that compose.yaml needs",
    }
    own = {
        action: commands.add_parser(action.__name__.replace("_", "-"), help=text) for action, text in summaries.items()
    }
    for action, command in own.items():
        command.set_defaults(action=action)
    own[up].add_argument("parts", nargs="*", metavar="PART", help=f"only these of: {', '.join(stack.PARTS)}")
    own[up].add_argument("--config", help=f"settings (default: ${FILE_VARIABLE}, the last start's, or {DEFAULT_FILE})")
    own[status].add_argument("--json", action="store_true", help="print process ids and addresses as JSON")
    own[run].add_argument("program")
    own[run].add_argument("arguments", nargs=argparse.REMAINDER)
    own[compose_secrets].add_argument("file", nargs="?", type=Path, default=CHECKOUT / "infra/.env")
    return parser


def main() -> None:
    options = _parser().parse_args()
    try:
        options.action(Folder(options.folder.expanduser().resolve()), options)
    except (GroundswellError, OSError) as error:
        sys.exit(f"infra: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()

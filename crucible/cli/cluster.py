"""invite, worker, workers and purge."""

import socket
import sys
from pathlib import Path
from typing import Annotated

import typer

from crucible.cli.common import (
    DEFAULT_CONFIG,
    AsJson,
    Concurrency,
    ConfigPath,
    EngineName,
    StudyId,
    UnusedConfig,
    Wait,
    check_output,
    open_project,
    print_json,
)
from crucible.cli.jobs import live_view, queued_then_wait
from crucible.errors import InputError
from crucible.layout import DataDir


def invite(
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Where to write it.")] = None,
    address: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="How workers reach this machine.")] = None,
    revoke_all: Annotated[bool, typer.Option("--revoke-all", help="First void every earlier invite.")] = False,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Write the private file with which another machine joins."""
    from crucible.config.services import split_address

    if not (output or revoke_all):
        raise InputError("Give --output FILE, or --revoke-all.")
    check_output(output)
    with open_project(config) as project:
        settings = project.config.cluster
    if settings is None:
        raise InputError(f'{config} has no [cluster] table. Add one with listen = "0.0.0.0:8786".')
    try:
        host, port = split_address(address or settings.scheduler or str(settings.listen))
    except ValueError as error:
        raise InputError(f"--address {error}.") from error
    host = socket.gethostname() if host in ("0.0.0.0", "::") else host
    target = f"tls://[{host}]:{port}" if ":" in host else f"tls://{host}:{port}"
    from crucible.cluster.credentials import Authority

    authority, lines = Authority(project.data_dir), []
    if revoke_all:
        authority.revoke_all()
        lines.append(
            "Every earlier invite is void." + " Restart the scheduler with a new one." * bool(settings.scheduler)
        )
    if output:
        authority.write_invite(output, target)
        lines.append(f"Wrote {output}, for {target}. Copy it privately, and run there: crucible worker {output.name}")
        lines += ["Only this machine can reach that address: see cluster.listen."] * host.startswith("127.")
    print_json({"invite": output and str(output), "address": target}) if as_json else print("\n".join(lines))


def worker(
    invite_file: Annotated[Path, typer.Argument(metavar="INVITE", help="From `crucible invite`.")],
    concurrency: Concurrency = None,
    data_dir: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: under ~/.cache/crucible.")] = None,
    name: Annotated[str, typer.Option(metavar="TEXT", help="Default: from the host's name.")] = "",
    config: UnusedConfig = None,
) -> None:
    """Lend this machine's cores to a daemon."""
    from crucible.cli.progress import Progress
    from crucible.cluster.agent import default_data_dir
    from crucible.cluster.join import join
    from crucible.daemon.signals import stop_on_signals
    from crucible.studies.steering import clean_name
    from crucible.workers.cores import usable_cores

    folder = DataDir((data_dir or default_data_dir()).expanduser().absolute())
    with stop_on_signals() as stop, Progress(sys.stdout):
        join(invite_file, folder, concurrency or usable_cores(), clean_name(name), stop)


def workers(config: ConfigPath = DEFAULT_CONFIG, as_json: AsJson = False) -> None:
    """List the machines that play, and any whose results stand out."""
    from crucible.report.machines import machine_views, machines_table
    from crucible.report.status import live_activity

    with open_project(config) as project:
        found = machine_views(project.store, live_activity(project.data_dir, project.store))
    if as_json:
        return print_json([each.as_json() for each in found])
    return print(machines_table(found).text() if found else "No machine has played yet. Start `crucible run`.")


def purge(
    which: StudyId,
    worker_name: Annotated[str, typer.Option("--worker", metavar="NAME", help="As `crucible workers` lists it.")],
    wait: Wait = False,
    engine: EngineName = None,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Drop one worker's pairs from a test, and have others play them again."""
    from crucible.studies.purge import purge as purge_pairs
    from crucible.studies.steering import find_study

    with open_project(config) as project:
        view = live_view(project, find_study(project.store, which, engine))
        studies, dropped = purge_pairs(project.store, view.study, view.match_ids, worker_name)
        numbers = ", ".join(f"#{study.id}" for study in studies)
        typer.echo(f"Dropped {dropped:,} pairs. That worker plays no more of {numbers}.", err=True)
        queued_then_wait(project, next(study for study in studies if study.id == view.study.id), wait, as_json)

from pathlib import Path
from typing import Annotated

import typer

from retigrade.cli.shared import Model, Policy, console

_LOOPBACK = "127.0.0.1"


def serve(
    data: Annotated[Path, typer.Option(help="The store's folder. It is made if need be.")],
    port: Annotated[int, typer.Option(min=0, max=65535, help="For the page and the API.")] = 8642,
    host: Annotated[str, typer.Option(help="Any other than loopback needs TLS.")] = _LOOPBACK,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name by which browsers reach it.")
    ] = None,
    tls_cert: Annotated[Path | None, typer.Option(help="A certificate, as PEM.")] = None,
    tls_key: Annotated[Path | None, typer.Option(help="Its key, as PEM.")] = None,
    dicom_port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Also take photographs by DICOM.")
    ] = None,
    dicom_host: Annotated[str, typer.Option(help="The address that cameras send to.")] = _LOOPBACK,
    allow_ae: Annotated[
        list[str] | None, typer.Option(metavar="TITLE", help="A camera that may send.")
    ] = None,
    pacs: Annotated[
        str | None, typer.Option(metavar="TITLE@HOST:PORT", help="Send signed cases there.")
    ] = None,
    model: Model = "default",
    policy: Policy = "ico-high",
) -> None:
    """Run the clinic's page, HTTP API and DICOM node."""
    from retigrade.clinic.serve import Dicom, Http
    from retigrade.clinic.serve import serve as run
    from retigrade.screening.screener import Screener

    http = Http(host, port, allow_host or (), tls_cert, tls_key)
    dicom = Dicom(dicom_host, dicom_port, allow_ae or (), pacs)
    run(data, Screener(model, policy), http, dicom, console)

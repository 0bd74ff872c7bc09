"""Start the store, the page, the API and the DICOM node, in one process."""

import ipaddress
import logging
import os
import secrets
import socket
import ssl
import warnings
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

import uvicorn
from rich.console import Console

from retigrade.clinic.background import in_background
from retigrade.clinic.clinic import Clinic
from retigrade.clinic.dicom.forwarding import Forwarder
from retigrade.clinic.dicom.receiving import listening
from retigrade.clinic.dicom.titles import OWN_TITLE, Peer
from retigrade.clinic.errors import log
from retigrade.clinic.evidence import Outliner
from retigrade.clinic.store import Store
from retigrade.clinic.web.app import create_app
from retigrade.clinic.web.guard import SIGN_IN_PATH
from retigrade.errors import RetigradeError
from retigrade.reports import NOTICE
from retigrade.screening.screener import Screener

TOKEN_VARIABLE = "RETIGRADE_TOKEN"

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_MOST_CONNECTIONS = 256
_SHORTEST_TOKEN = 16  # off loopback, where anyone on the network can guess at it


@dataclass(frozen=True)
class Http:
    host: str
    port: int
    names: Sequence[str]
    certificate: Path | None
    key: Path | None

    def check(self, token: str) -> None:
        if self.key and not self.certificate:
            raise RetigradeError("--tls-key needs --tls-cert")
        if self.certificate:
            try:
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.load_cert_chain(self.certificate, self.key, password="")
            except OSError as error:
                raise RetigradeError(f"cannot load the TLS certificate and key: {error}") from error
        if _is_loopback(self.host):
            return
        if not self.certificate:
            raise RetigradeError("off loopback the page needs TLS: give --tls-cert and --tls-key")
        if len(token) < _SHORTEST_TOKEN:
            raise RetigradeError(
                f"off loopback the token needs {_SHORTEST_TOKEN} characters or more"
            )
        if self.host in ("0.0.0.0", "::", "") and not self.names:
            raise RetigradeError("give the name by which browsers reach it, with --allow-host NAME")

    def listen(self) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            listener = socket.create_server((self.host, self.port), family=family)
        except OSError as error:
            raise RetigradeError(
                f"cannot listen on {self.host}:{self.port}: {error.strerror}"
            ) from error
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener

    def address(self, port: int) -> str:
        name = self.names[0] if self.names else self.host
        return (
            f"http{'s' if self.certificate else ''}://{f'[{name}]' if ':' in name else name}:{port}"
        )


@dataclass(frozen=True)
class Dicom:
    host: str
    port: int | None
    senders: Sequence[str]
    pacs: str | None


def serve(data: Path, screener: Screener, http: Http, dicom: Dicom, console: Console) -> None:
    """Until Ctrl-C."""
    given = os.environ.get(TOKEN_VARIABLE, "").strip()
    token, pacs = given or secrets.token_urlsafe(24), Peer.parse(dicom.pacs) if dicom.pacs else None
    http.check(token)
    if bool(dicom.senders) != (dicom.port is not None):
        raise RetigradeError("give --dicom-port and --allow-ae TITLE, for each camera, together")
    os.umask(0o077)
    _keep_patients_out_of_logs()

    with ExitStack() as running:
        listener = running.enter_context(http.listen())
        store = running.enter_context(closing(Store(data)))
        clinic = Clinic(store, screener, has_pacs=pacs is not None)
        clinic.apply_policy()
        running.enter_context(in_background("Outlining", Outliner(clinic).step, clinic.received))
        if pacs:
            running.enter_context(
                in_background("Sending", Forwarder(clinic, pacs).step, clinic.signed)
            )
        if dicom.port is not None:
            port = running.enter_context(listening(clinic, dicom.host, dicom.port, dicom.senders))
            console.print(
                f"DICOM: {OWN_TITLE} at {dicom.host}:{port}, for {', '.join(dicom.senders)}"
            )
        config = uvicorn.Config(
            create_app(clinic, token, [*_LOOPBACK_NAMES, http.host, *http.names]),
            log_config=None,
            access_log=False,  # an address can hold a search for a patient
            server_header=False,
            proxy_headers=False,
            lifespan="off",
            ws="none",
            limit_concurrency=_MOST_CONNECTIONS,
            timeout_graceful_shutdown=10,
            ssl_certfile=http.certificate,
            ssl_keyfile=http.key,
        )
        address = http.address(listener.getsockname()[1])
        console.print(f"Model {screener.grader.manifest.title}. {NOTICE}", style="dim")
        if given:
            console.print(f"Open {address} and sign in with {TOKEN_VARIABLE}", style="bold")
        else:
            console.print(f"Open {address}{SIGN_IN_PATH}?token={token}", style="bold")
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _keep_patients_out_of_logs() -> None:
    """Libraries quote the tags and names that they find fault with, so only our own log speaks."""
    warnings.simplefilter("ignore")
    logging.getLogger().addHandler(logging.NullHandler())
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    log.addHandler(handler)

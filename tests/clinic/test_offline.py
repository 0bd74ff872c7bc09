"""A trace of system calls shows every address that a command, or any of its workers, names."""

import os
import re
from ipaddress import ip_address

import psutil
import pytest
from helpers import command_line, diseased, eventually, healthy, needs, run, save
from serving import Server

pytestmark = needs("strace")


@pytest.fixture(autouse=True)
def _as_a_user_has_it(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")


def tracer(trace):
    return ["strace", "-f", "--seccomp-bpf", "-e", "trace=%network,execve", "-o", os.fspath(trace)]


@pytest.mark.parametrize(
    "arguments",
    [("screen", ".", "--format", "xlsx,pdf,fhir,dicom"), ("segment", "."), ("evaluate", "a.csv")],
    ids=lambda arguments: arguments[0],
)
def test_a_command_opens_no_internet_socket(tmp_path, arguments):
    save(diseased(500), tmp_path / "1_left.jpg")
    save(healthy(500), tmp_path / "2_right.jpg")
    (tmp_path / "a.csv").write_text("path,grade\n1_left.jpg,3\n2_right.jpg,0")
    run(*tracer(tmp_path / "trace"), *command_line(*arguments, "-o", "out"), cwd=tmp_path)
    trace = (tmp_path / "trace").read_text()
    assert "AF_UNIX" in trace  # by which it starts its workers
    assert "AF_INET" not in trace


def test_the_server_names_only_loopback_and_connects_nowhere(tmp_path):
    with Server(tmp_path / "store", under=tracer(tmp_path / "trace")) as server:
        (traced,) = psutil.Process(server.process.pid).children()
        try:
            case = server.visit("P1", right="diseased")
            for address in ("/", f"/cases/{case['id']}", f"/api/cases/{case['id']}/pdf"):
                server.http.get(address).raise_for_status()
            traced.terminate()
            eventually(lambda: server.process.poll() is not None)
        finally:
            if traced.is_running():
                traced.kill()
    trace = (tmp_path / "trace").read_text()
    addresses = re.findall(r'inet_(?:addr\(|pton\(AF_INET6, )"([^"]+)"', trace)
    assert {ip_address(address).is_loopback for address in addresses} == {True}
    assert not re.search(r"connect\(.*AF_INET", trace)

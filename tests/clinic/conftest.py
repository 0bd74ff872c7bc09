import pytest
from serving import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Shared, so each test keeps to patients of its own."""
    with Server(tmp_path_factory.mktemp("clinic") / "store") as running:
        yield running
    assert "failed with" not in running.log.read_text()

"""Python 3.13 checks the form of certificates strictly, which a home-made authority often fails."""

import ssl
import subprocess

import pytest

from salvo.load.stores.node import StoreProcess
from salvo.server.store.redis.topology import Topology
from support.waiting import until

RELAXED = "ssl_exclude_verify_flags=VERIFY_X509_STRICT"


@pytest.fixture
def port(tmp_path, monkeypatch):
    """A store whose certificate comes from ca.pem, and not from other.pem, seen as Python 3.13 sees it."""
    key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    (tmp_path / "names").write_text("subjectAltName=IP:127.0.0.1")
    for command in (
        f"req -x509 {key} -subj /CN=ca -keyout ca.key -out ca.pem",
        f"req -x509 {key} -subj /CN=other -keyout other.key -out other.pem",
        f"req {key} -subj /CN=store -keyout store.key -out store.csr",
        "x509 -req -in store.csr -CA ca.pem -CAkey ca.key -set_serial 1 -extfile names -out store.crt",
    ):
        subprocess.run(["openssl", *command.split()], cwd=tmp_path, capture_output=True, check=True)
    pem = tmp_path / "store.pem"
    pem.write_text("".join((tmp_path / name).read_text() for name in ("store.key", "store.crt")))
    node = StoreProcess(["redis-server"], tmp_path, [], "", pem)
    node.start()

    def strict_context(*arguments, usual=ssl.create_default_context, **options):
        context = usual(*arguments, **options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict_context)
    yield node.port
    node.stop()


async def test_the_refusal_names_a_setting_that_relaxes_that_check_alone(port, tmp_path, connect):
    ours, other = (f"ssl_ca_certs={tmp_path / name}" for name in ("ca.pem", "other.pem"))
    strict = await connect(f"rediss://127.0.0.1:{port}?{ours}")
    relaxed = await connect(f"rediss://127.0.0.1:{port}?{ours}&{RELAXED}")
    await until(lambda: RELAXED in strict.trouble)
    await until(relaxed.up.is_set)
    assert not strict.up.is_set()
    for host, options in (
        ("127.0.0.1", other),
        ("127.0.0.1", f"{other}&{RELAXED}"),
        ("localhost", f"{ours}&{RELAXED}"),
    ):
        refused = await connect(f"rediss://{host}:{port}?{options}")
        await until(lambda refused=refused: "certificate verify failed" in refused.trouble)
        assert RELAXED not in refused.trouble


def test_no_other_check_can_be_left_out():
    with pytest.raises(ValueError, match=RELAXED):
        Topology("rediss://host?ssl_exclude_verify_flags=VERIFY_X509_TRUSTED_FIRST")

import resource
import subprocess
import sys

_ASK = """
from salvo.load.bench.capacity import _connections_allowed
print(_connections_allowed(100, web=True), _connections_allowed(999, web=True))
"""


def test_a_run_that_the_limit_on_open_files_forbids_is_made_smaller_and_says_so():
    def lower_limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (500, 1000))

    output = subprocess.check_output([sys.executable, "-c", _ASK], preexec_fn=lower_limit, text=True)
    notice, sizes = output.splitlines()
    fits, reduced = map(int, sizes.split())
    assert fits == 100
    assert 100 < reduced < 999
    assert f"takes {reduced} connections, NOT 999" in notice
    assert "ulimit -Hn" in notice

from http.client import HTTPConnection
from urllib.request import ProxyHandler, build_opener


def metrics_of(replica):
    """A replica's samples, by their names and labels as it writes them."""
    with build_opener(ProxyHandler({})).open(f"http://{replica.metrics_address}/metrics") as page:
        lines = [
            line.rpartition(" ") for line in page.read().decode().splitlines() if not line.startswith("#")
        ]
    return {sample: float(value) for sample, _, value in lines}


def probe(address, path):
    """The status and the text with which a replica's metrics port answers."""
    connection = HTTPConnection(address, timeout=30)
    try:
        connection.request("GET", path)
        answer = connection.getresponse()
        return answer.status, answer.read().decode().strip()
    finally:
        connection.close()

from urllib.request import ProxyHandler, build_opener


def metrics_of(replica):
    """A replica's samples, by their names and labels as it writes them."""
    with build_opener(ProxyHandler({})).open(f"http://{replica.metrics_address}/metrics") as page:
        lines = [
            line.rpartition(" ") for line in page.read().decode().splitlines() if not line.startswith("#")
        ]
    return {sample: float(value) for sample, _, value in lines}

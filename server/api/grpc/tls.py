"""The listener's certificate. It is checked first, because gRPC says only that it could not bind."""

import ssl
from pathlib import Path
from typing import NoReturn

import grpc


def server_credentials(certificate: Path, key: Path) -> grpc.ServerCredentials:
    """Raise ValueError, naming the file at fault."""

    def refuse_passphrase() -> NoReturn:
        raise ValueError(f"--tls-key: {key} is locked with a passphrase. Give a key without one.")

    pair = key.read_bytes(), certificate.read_bytes()
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(certificate)
    except ssl.SSLError:
        raise ValueError(f"--tls-cert: {certificate} holds no certificate in PEM.") from None
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, refuse_passphrase)
    except ssl.SSLError as error:
        if error.reason in ("KEY_VALUES_MISMATCH", "KEY_TYPE_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):
            raise ValueError(f"--tls-key: {key} is not the key of the certificate {certificate}.") from None
        if error.reason and error.reason.endswith(("TOO_SMALL", "TOO_WEAK")):
            raise ValueError(f"--tls-cert: {certificate} is too weak ({error.reason}).") from None
        raise ValueError(f"--tls-key: {key} holds no private key in PEM.") from None
    return grpc.ssl_server_credentials([pair])

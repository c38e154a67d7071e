"""What both ends work out from a token. accounts.proto documents each of these."""

import hashlib
import hmac


def hash_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def id_of(token: str) -> str:
    return hash_of(token)[:12]


def service_proof(token_hash: str, nonce: str, address: str) -> bytes:
    return hmac.digest(token_hash.encode(), f"{nonce}\n{address}".encode(), "sha256")

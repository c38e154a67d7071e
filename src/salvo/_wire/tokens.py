"""What both ends work out from a token. accounts.proto documents each of these."""

import hashlib
import hmac


def hash_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def id_of(token: str) -> str:
    return id_of_hash(hash_of(token))


def id_of_hash(token_hash: str) -> str:
    return token_hash[:12]


def service_proof(token_hash: str, nonce: str, address: str) -> bytes:
    return hmac.digest(token_hash.encode(), f"{nonce}\n{address}".encode(), "sha256")

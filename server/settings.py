"""What an operator can set. Each setting is a flag of `salvo serve` and a SALVO_* variable."""

import math
import re
from pathlib import Path
from typing import Literal, Self

from platformdirs import user_data_path
from pydantic import Field, FilePath, SecretStr, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from salvo._wire.address import is_loopback, split_address

_WEB_URL = re.compile(
    r"https?://(\[[0-9A-Fa-f:.]+\]|[A-Za-z0-9_.-]+)(?::([0-9]{1,5}))?(/[A-Za-z0-9_~-][A-Za-z0-9_.~-]*)*"
)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SALVO_", env_ignore_empty=True, frozen=True)

    listen: str = "127.0.0.1:50051"
    metrics: str | None = None
    web: str | None = None
    web_url: str | None = Field(None, max_length=200)
    web_readers: Literal["anyone", "members"] = "anyone"
    redis: SecretStr | None = None
    data_dir: Path = Field(default_factory=lambda: user_data_path("salvo"))
    no_house: bool = False
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    keep_matches: float = Field(7 * 86400, ge=1, le=3650 * 86400)
    keep_rated: float = Field(math.inf, ge=1)
    wait_replicas: int = Field(0, ge=0, le=16)
    connection_age: float | None = Field(None, ge=1, le=7 * 86400)
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None
    plaintext: bool = False
    registration: Literal["open", "invitation", "closed"] | None = None
    operator_token: SecretStr | None = Field(None, min_length=32, max_length=128)
    address_accounts: int = Field(60, ge=1)
    replica_matches: int = Field(100_000, ge=1)
    account_matches: int = Field(1000, ge=1)
    account_challenges: int = Field(500, ge=1)
    account_streams: int = Field(64, ge=1)
    account_commands: int = Field(2000, ge=1)
    account_players: int = Field(100, ge=1)
    anonymous_commands: int = Field(2000, ge=1)
    host_patience: float = Field(600, ge=1, le=86400)
    hosting: bool = False
    host_bots: bool = False
    bundle_mib: int = Field(20, ge=1, le=200)
    unpacked_mib: int = Field(100, ge=1, le=2000)
    bot_log_kib: int = Field(64, ge=1, le=256)
    bot_logs: int = Field(100, ge=1, le=10_000)
    bot_versions: int = Field(10, ge=2, le=50)
    account_bots: int = Field(5, ge=1)
    account_hand_ins: int = Field(30, ge=1)

    @field_validator("listen", "metrics")
    @classmethod
    def _is_an_address(cls, address: str | None) -> str | None:
        if address is not None:
            split_address(address)
        return address

    @field_validator("web")
    @classmethod
    def _is_an_address_or_off(cls, address: str | None) -> str | None:
        if address not in (None, "off"):
            split_address(address)
        return address

    @field_validator("web_url")
    @classmethod
    def _is_a_sites_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        found = _WEB_URL.fullmatch(url := url.rstrip("/"))
        if found is None or int(found[2] or 0) > 65535:
            raise ValueError(f"{url[:80]!r} is not a site's address, like https://example.org/salvo")
        return url

    @model_validator(mode="after")
    def _is_safe_to_expose(self) -> Self:
        if (self.tls_cert is None) != (self.tls_key is None):
            raise ValueError("Give both --tls-cert and --tls-key, or neither")
        if self.tls_cert and self.plaintext:
            raise ValueError("--plaintext and --tls-cert contradict each other")
        needs = [] if self.registration else ["--registration (open, invitation or closed)"]
        needs += (
            [] if self.tls_cert or self.plaintext else ["either --tls-cert and --tls-key, or --plaintext"]
        )
        if needs and not is_loopback(self.listen):
            raise ValueError(f"Listening beyond loopback needs {', and '.join(needs)}")
        if needs and self.web not in (None, "off") and not is_loopback(self.web):
            raise ValueError(f"A --web address beyond loopback needs {', and '.join(needs)}")
        return self

    @property
    def serves_web(self) -> bool:
        """Only local mode opens the HTTP port unasked, so that an upgrade publishes nothing."""
        return self.local_mode if self.web is None else self.web != "off"

    @property
    def takes_bots(self) -> bool:
        return self.hosting or self.host_bots

    @property
    def local_mode(self) -> bool:
        """Whether every caller is taken to be the operator. Only a server on loopback can be so."""
        return self.registration is None

"""What compose.yaml tells a process that runs in one of its containers."""

from pydantic_settings import SettingsConfigDict

from dayloom_contract.settings import DEFAULT_PORT, EnvSettings


class ComposeSettings(EnvSettings):
    model_config = SettingsConfigDict(env_prefix="DAYLOOM_COMPOSE_")

    project: str | None = None  # Only a container has it, whereas the port is also in the person's .env.
    port: str = str(DEFAULT_PORT)

    @property
    def published_url(self) -> str | None:
        """The gateway as the person's machine reaches it. None outside a container."""
        return f"http://127.0.0.1:{self.port}/mcp" if self.project else None

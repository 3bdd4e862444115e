"""The clients with which a command reaches Dayloom's processes."""

from dayloom_client.gateway import GatewayClient
from dayloom_config.settings import Settings
from dayloom_contract.authors import CLI


def gateway_client() -> GatewayClient:
    return GatewayClient.from_settings(Settings.load(), CLI)


def agent_client(settings: Settings) -> GatewayClient:
    return GatewayClient(settings.page_url(), settings.client_token, name="agent")

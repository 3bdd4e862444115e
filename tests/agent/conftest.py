import pytest

from dayloom_agent import Agent, AgentSession
from tests.support.model import ScriptedModel


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def agent(stack, model):
    with Agent(stack.settings, model=model.settings, clock=stack.clock) as agent:
        yield agent


@pytest.fixture
def session(agent):
    return AgentSession(agent, "work")


@pytest.fixture
def data(stack):
    return stack.client

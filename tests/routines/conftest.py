import pytest

from tests.routines.helpers import User


@pytest.fixture
def user(stack):
    return User(stack)

import pytest

from tests.support.shop import make_shop


@pytest.fixture
def shop(db):
    return make_shop()


@pytest.fixture
def manager(client_as, shop):
    return client_as("manager", of=shop)


@pytest.fixture
def analyst(client_as, shop):
    return client_as("analyst", of=shop)

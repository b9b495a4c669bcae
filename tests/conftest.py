from types import ModuleType

import pytest


@pytest.fixture(scope="session")
def real_data() -> ModuleType:
    """`vtlib.corpora`, with every corpus fetched. The test is skipped otherwise."""
    from vtlib import corpora

    if missing := [name for name in corpora.CORPORA if not corpora.present(name)]:
        pytest.skip(f"needs the real corpora ({', '.join(missing)}): run `make data`")
    return corpora


@pytest.fixture(scope="session")
def said():
    """A phantom speaker's short utterance, with its exact regions."""
    from vtlib import phantom

    return phantom.simulate(phantom.Speaker.from_seed(3), "AA P IY K UW M AE T AA", seed=1)

import pytest
import torch

from vtlib import training


def regression(fail_at=None):
    torch.manual_seed(0)
    model, calls = torch.nn.Linear(2, 1), []

    def loss():
        calls.append(None)
        if len(calls) == fail_at:
            raise KeyboardInterrupt
        x = torch.randn(32, 2)
        return ((model(x)[:, 0] - (3 * x[:, 0] - x[:, 1] + 2)) ** 2).mean()

    return model, loss, calls


def test_it_finds_a_known_line():
    model, loss, _ = regression()
    training.fit(model, loss, steps=300, learning_rate=0.1, weight_decay=0)
    assert [*model.weight[0].tolist(), model.bias.item()] == pytest.approx([3, -1, 2], abs=0.02)


def test_a_resumed_run_ends_like_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_STEPS", 10)
    options = {"steps": 40, "learning_rate": 0.1}
    expected = training.fit(*regression()[:2], **options)
    with pytest.raises(KeyboardInterrupt):
        training.fit(*regression(fail_at=25)[:2], **options, checkpoint=tmp_path / "c.pt")
    model, loss, calls = regression()
    assert training.fit(model, loss, **options, checkpoint=tmp_path / "c.pt") == expected
    assert len(calls) == 20


@pytest.mark.parametrize("optimiser", ["adam", "adadelta"])
def test_the_publications_optimisers_descend(optimiser):
    model, loss, _ = regression()
    rate = {"adam": 0.1, "adadelta": 50}[optimiser]
    losses = training.fit(model, loss, steps=300, learning_rate=rate, optimiser=optimiser).training
    assert losses[-1] < losses[0] / 10


def test_early_stopping_goes_back_to_the_best_check():
    model, loss, calls = regression()
    scripted, biases = iter([3, 1, 2, 2, 2, 0]), []

    def check():
        biases.append(model.bias.item())
        return next(scripted)

    validation = training.Validation(check, every=5, patience=3)
    history = training.fit(model, loss, steps=100, learning_rate=0.1, validation=validation)
    assert history.validation == [3, 1, 2, 2, 2]
    assert len(calls) == len(history.training) == 25
    assert model.bias.item() == biases[1] != biases[-1]

import math

import numpy as np
import pytest
import torch
from torch.nn import functional

from vtlib.replications.hebbar import labels, learning, networks
from vtlib.replications.hebbar.controls import WithoutMemory
from vtlib.schema import make_recording


def test_the_baseline_has_its_authors_number_of_parameters():
    assert sum(p.numel() for p in networks.EncoderDecoder(14).parameters()) == 341_854


def test_the_cell_against_a_hand_calculation():
    layer = networks.ConvLSTM(1, 1).requires_grad_(False)
    for parameter in layer.parameters():
        parameter.zero_()
    layer.from_input.weight[:, 0, 1, 1] = torch.tensor([1, -1, 2, 0.5])
    layer.from_input.bias[1] = 1
    layer.from_hidden.weight[2, 0, 1, 0] = 3  # the candidate sees the output to its left
    outputs, _ = layer([torch.tensor([[[[1.0, 0.0]]]]), torch.tensor([[[[0.0, -1.0]]]])])

    def gate(x):
        return 1 / (1 + math.exp(-x))

    first = gate(0.5) * math.tanh(gate(1) * math.tanh(2))
    cell = gate(-1) * math.tanh(-2 + 3 * first)  # this pixel's cell was empty
    kept = gate(1) * gate(1) * math.tanh(2)  # the first pixel's, after its forget gate
    assert outputs[0].flatten().tolist() == pytest.approx([first, 0])
    expected = [0.5 * math.tanh(kept), gate(-0.5) * math.tanh(cell)]
    assert outputs[1].flatten().tolist() == pytest.approx(expected, abs=1e-6)


def test_response_normalisation_agrees_with_torch():
    x = 60 * torch.rand(2, 16, 5, 5, generator=torch.Generator().manual_seed(0))
    # torch divides alpha by the size, and TensorFlow does not.
    expected = functional.local_response_norm(x, 5, alpha=5e-4, beta=0.75, k=2) * 2**0.75
    assert torch.allclose(networks.response_normalised(x), expected, rtol=1e-4)


def recurrent(bidirectional=False):
    torch.manual_seed(0)
    model = networks.Recurrent(networks.EncoderDecoder(5), bidirectional=bidirectional)
    torch.nn.init.normal_(model.head.weight)
    return model.requires_grad_(False), torch.randn(6, 1, 21, 18)


@pytest.mark.parametrize("bidirectional", [False, True])
def test_only_the_two_way_model_sees_later_frames(bidirectional):
    model, clip = recurrent(bidirectional)
    altered = clip.clone()
    altered[3] += 1
    change = (model(altered)[0] - model(clip)[0]).abs().amax(dim=(1, 2, 3))
    assert (change[3:] > 0).all()
    assert (change[:3] > 0).tolist() == [bidirectional] * 3


def test_the_control_sees_no_other_frame():
    trained, clip = recurrent()
    model = WithoutMemory(trained.frames)
    model.load_state_dict(trained.state_dict())
    assert torch.allclose(model(clip)[0][4], trained(clip[4:5])[0][0], atol=1e-4)


def test_chunks_agree_with_the_whole():
    model, clip = recurrent()
    start, state = model(clip[:4])
    assert torch.allclose(torch.cat([start, model(clip[4:], state)[0]]), model(clip)[0], atol=1e-4)


def test_the_loss_doubles_for_a_lost_contour_and_skips_unlabelled_pixels():
    logits = torch.log(torch.tensor([0.5, 0.25, 0.25])).view(1, 3, 1, 1).expand(1, 3, 1, 3)
    truth = torch.tensor([[[labels.TISSUE, labels.FIRST_CONTOUR, labels.UNLABELLED]]])
    assert learning.loss_of(logits, truth) == pytest.approx(2 * math.log(4) / 3)
    assert learning.loss_of(logits, truth, doubled=True) == pytest.approx(3 * math.log(4) / 3)


def test_training_learns_a_moving_edge():
    rows = np.arange(16)[:, None] + np.zeros(16)
    edges = (4 + np.arange(24) % 8)[:, None, None]
    truth = np.where(rows == edges, labels.FIRST_CONTOUR, rows > edges).astype(np.uint8)
    clip = labels.LabelledClip(
        make_recording(1.0 * (rows >= edges), pixel_mm=1, fps=1), truth, ("edge",), ""
    )
    torch.manual_seed(0)
    model, window = networks.EncoderDecoder(3), learning.FrameSpan(4, 2)
    learning.train(model, [clip], learning.FrameSpan(), frames=600, batch_frames=4)
    model = networks.Recurrent(model)
    history = learning.train(
        model,
        [clip],
        window,
        frames=80,
        batch_frames=8,
        learning_rate=0.1,
        jitter=0.01,
        watched=[clip],
    )
    assert (len(history.training), len(history.validation)) == (10, 10)
    assert labels.cityblock(learning.predict(model, clip, window), truth[::2], 1)[0].mean() < 0.3

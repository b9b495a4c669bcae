"""Batches and losses for the two networks, and their training."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from vtlib.segmentation.network import augment, model
from vtlib.segmentation.network.augment import FRAME, MEAN, TRACED, Dice
from vtlib.segmentation.network.examples import Clip, Examples
from vtlib.training import best_device, fit, reduced_precision

TRACED_SHARE = 0.5
RETRACED_SHARE = 0.35
WALL_WEIGHT = 3.0


def train_networks(
    clips: Sequence[Clip],
    *,
    steps: int,
    batch: int = 12,
    checkpoints: Path | None = None,
    progress: bool = False,
) -> tuple[model.Networks, dict[str, list[float]]]:
    """Both networks, and their losses. The locator has an easier job, and a third of `steps`."""
    device = best_device()
    examples, dice = Examples(clips, device), Dice(batch, device)
    torch.manual_seed(0)
    networks = model.Networks().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    jobs = {
        "locator": (lambda: locator_loss(networks.locator, examples, dice), max(steps // 3, 1)),
        "outliner": (lambda: outliner_loss(networks.outliner, examples, dice), steps),
    }
    losses = {
        name: fit(
            getattr(networks, name),
            loss,
            steps=count,
            learning_rate=7e-3,
            checkpoint=checkpoints and checkpoints / f"{name}.pt",
            progress=progress,
        ).training
        for name, (loss, count) in jobs.items()
    }
    return networks, losses


def outliner_batch(examples: Examples, dice: Dice) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Frames, their context, their memberships, and the weight of each pixel."""
    views, heads = examples.draw(dice.count)
    # A still is its own mean, and the start of a recording may hold one other posture.
    share = dice.between(0, 3).clamp(max=1) * dice.chance(0.4)
    single = torch.where(dice.chance(0.6)[:, 0], views[:, FRAME], views[:, TRACED])
    views[:, MEAN] = torch.lerp(views[:, MEAN], single, share[:, 0])
    centre = torch.tensor(model.WINDOW_CENTRE_MM, device=dice.device).view(2, 1, 1)
    places = augment.moved(dice.pixels() * model.WINDOW_MM_PER_PX + centre, dice, 9, 11)
    places = augment.reshaped(places, dice)
    slip = dice.between(0, 1, views=3) ** 2 * dice.chance(0.3)  # the head moves between views
    views, seen = augment.sample(views, heads, augment.moved(places, dice, 5 * slip, 3 * slip, 3))
    views = augment.resected(augment.sharpened(views, dice), dice)
    images, seen = augment.framed(augment.rescanned(views, dice), seen, dice, nearest_px=35)

    traced, regions = dice.chance(TRACED_SHARE), views[:, ::2, 1:]
    nearness = _nearness_to_airway(regions[:, :1])
    regions = torch.where(
        traced & dice.chance(RETRACED_SHARE), augment.retraced(regions, nearness, dice), regions
    )
    images = model.levelled(images)[:, :, 0]
    images[:, TRACED] *= traced[:, 0, 0]
    # Far from the airway an outline is one tracer's habit, which only a tracing can tell.
    weight = (torch.where(traced, 1.0, 0.3) + WALL_WEIGHT * nearness) * seen[:, :1]
    context = torch.cat([images[:, MEAN:], (regions * traced * seen[:, TRACED:])[:, 1]], dim=1)
    return images[:, :1], context, regions[:, 0], weight[:, 0]


def outliner_loss(outliner: model.Outliner, examples: Examples, dice: Dice) -> Tensor:
    frames, context, target, weight = outliner_batch(examples, dice)
    with reduced_precision(dice.device):
        logits = outliner.logits(frames, context)
    return 10 * functional.binary_cross_entropy_with_logits(logits.float(), target, weight)


def locator_batch(examples: Examples, dice: Dice) -> tuple[Tensor, Tensor, Tensor]:
    """Images, each pixel's place in the head, and whether it is near an airway."""
    views, heads = examples.draw(dice.count)
    views = torch.where(dice.chance(0.5), views[:, :1], views[:, 1:2]).expand(-1, 3, -1, -1, -1)
    # At twice the locator's resolution, which is the size that the augmentations work at.
    places = dice.pixels() * model.LOCATOR_MM_PER_PX / 2 * dice.between(-0.3, 0.3).exp()
    places = augment.reshaped(augment.moved(places, dice, 55, 35), dice)
    mirrored, upturned, scrambled = (dice.chance(share) for share in (0.12, 0.14, 0.06))
    mirrored = torch.where(upturned, dice.chance(0.5), mirrored)
    source = torch.cat([places[:, :, :1] * (1 - 2 * mirrored), places[:, :, 1:]], dim=2)
    source = augment.turned(source, upturned * dice.between(1.3, 5))
    source = source + scrambled * dice.field(7, 2) * 60
    views, seen = augment.sample(views, heads, source, "reflection")
    images = augment.rescanned(augment.sharpened(views, dice), dice)[:, :1]
    # The rest of a head, or whatever else may lie around the part that our corpora show.
    shapes = ((dice.field(6) + 0.4 * dice.field(16)) * dice.between(2, 20)).sigmoid()
    clutter = shapes * (1 + 0.3 * dice.field(24)).abs() * dice.between(0.2, 2)
    far = torch.hypot(*places.split(1, dim=2)) > dice.between(85, 130)
    unrelated = dice.chance(0.05)
    images = torch.where((far & dice.chance(0.3)) | unrelated, clutter, images)
    seen = seen[:, :1] | dice.chance(0.4)
    images, seen = augment.framed(images, seen, dice, nearest_px=20)
    places = places / heads[:, 3].view(-1, 1, 1, 1, 1)
    near = (torch.hypot(*places.split(1, dim=2)) < model.LOCATOR_RADIUS_MM) & seen
    near = near & ~(mirrored | upturned | scrambled | unrelated)
    pool = functional.avg_pool2d
    return pool(images[:, 0], 2), pool(places[:, 0], 4), pool(near[:, 0].float(), 4)


def locator_loss(locator: model.Locator, examples: Examples, dice: Dice) -> Tensor:
    images, places, near = locator_batch(examples, dice)
    with reduced_precision(dice.device):
        votes = locator.votes(images).float()
    misplaced = (votes[:, 1:] - places / model.LOCATOR_UNIT_MM).abs() * near
    found = functional.binary_cross_entropy_with_logits(votes[:, :1], near)
    return 3 * found + misplaced.sum() / (near.sum() + 1)


def _nearness_to_airway(regions: Tensor) -> Tensor:
    """1 where the inferior region and the other two are both within about 15 mm, else 0."""
    inner, outer = regions[:, :, 1:2], regions[:, :, ::2].amax(dim=2, keepdim=True)
    return (augment.blurred(inner, 7).minimum(augment.blurred(outer, 7)) * 15).clamp(max=1)

"""Batches and losses for the two networks, and their training."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from vtlib.segmentation.network import augment, model
from vtlib.segmentation.network.augment import FRAME, MEAN, TRACED, Sampler
from vtlib.segmentation.network.examples import TrainingClip, TrainingSet
from vtlib.training import best_device, fit, reduced_precision

TRACED_SHARE = 0.5
RETRACED_SHARE = 0.35
WALL_WEIGHT = 3.0


def train_networks(
    clips: Sequence[TrainingClip],
    *,
    steps: int,
    batch: int = 12,
    checkpoints: Path | None = None,
    progress: bool = False,
) -> tuple[model.Networks, dict[str, list[float]]]:
    """Both networks, and their losses. The locator has an easier job, and a third of `steps`."""
    device = best_device()
    examples, sampler = TrainingSet(clips, device), Sampler(batch, device)
    torch.manual_seed(0)
    networks = model.Networks().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    jobs = {
        "locator": (lambda: locator_loss(networks.locator, examples, sampler), max(steps // 3, 1)),
        "outliner": (lambda: outliner_loss(networks.outliner, examples, sampler), steps),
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


def outliner_batch(
    examples: TrainingSet, sampler: Sampler
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Frames, their context, their memberships, and the weight of each pixel."""
    views, heads = examples.draw(sampler.count)
    # A still is its own mean, and the start of a recording may hold one other posture.
    share = sampler.between(0, 3).clamp(max=1) * sampler.chance(0.4)
    single = torch.where(sampler.chance(0.6)[:, 0], views[:, FRAME], views[:, TRACED])
    views[:, MEAN] = torch.lerp(views[:, MEAN], single, share[:, 0])
    centre = torch.tensor(model.WINDOW_CENTRE_MM, device=sampler.device).view(2, 1, 1)
    places = augment.moved(sampler.pixels() * model.WINDOW_MM_PER_PX + centre, sampler, 9, 11)
    places = augment.reshaped(places, sampler)
    slip = sampler.between(0, 1, views=3) ** 2 * sampler.chance(0.3)  # the head moves between views
    views, seen = augment.sample(
        views, heads, augment.moved(places, sampler, 5 * slip, 3 * slip, 3)
    )
    views = augment.resected(augment.sharpened(views, sampler), sampler)
    images, seen = augment.framed(augment.rescanned(views, sampler), seen, sampler, nearest_px=35)

    traced, regions = sampler.chance(TRACED_SHARE), views[:, ::2, 1:]
    nearness = _nearness_to_airway(regions[:, :1])
    regions = torch.where(
        traced & sampler.chance(RETRACED_SHARE),
        augment.retraced(regions, nearness, sampler),
        regions,
    )
    images = model.levelled(images)[:, :, 0]
    images[:, TRACED] *= traced[:, 0, 0]
    # Far from the airway an outline is one tracer's habit, which only a tracing can tell.
    weight = (torch.where(traced, 1.0, 0.3) + WALL_WEIGHT * nearness) * seen[:, :1]
    context = torch.cat([images[:, MEAN:], (regions * traced * seen[:, TRACED:])[:, 1]], dim=1)
    return images[:, :1], context, regions[:, 0], weight[:, 0]


def outliner_loss(outliner: model.Outliner, examples: TrainingSet, sampler: Sampler) -> Tensor:
    frames, context, target, weight = outliner_batch(examples, sampler)
    with reduced_precision(sampler.device):
        logits = outliner.logits(frames, context)
    return 10 * functional.binary_cross_entropy_with_logits(logits.float(), target, weight)


def locator_batch(examples: TrainingSet, sampler: Sampler) -> tuple[Tensor, Tensor, Tensor]:
    """Images, each pixel's place in the head, and whether it is near an airway."""
    views, heads = examples.draw(sampler.count)
    views = torch.where(sampler.chance(0.5), views[:, :1], views[:, 1:2]).expand(-1, 3, -1, -1, -1)
    # At twice the locator's resolution, which is the size that the augmentations work at.
    places = sampler.pixels() * model.LOCATOR_MM_PER_PX / 2 * sampler.between(-0.3, 0.3).exp()
    places = augment.reshaped(augment.moved(places, sampler, 55, 35), sampler)
    mirrored, upturned, scrambled = (sampler.chance(share) for share in (0.12, 0.14, 0.06))
    mirrored = torch.where(upturned, sampler.chance(0.5), mirrored)
    source = torch.cat([places[:, :, :1] * (1 - 2 * mirrored), places[:, :, 1:]], dim=2)
    source = augment.turned(source, upturned * sampler.between(1.3, 5))
    source = source + scrambled * sampler.field(7, 2) * 60
    views, seen = augment.sample(views, heads, source, "reflection")
    images = augment.rescanned(augment.sharpened(views, sampler), sampler)[:, :1]
    # The rest of a head, or whatever else may lie around the part that our corpora show.
    shapes = ((sampler.field(6) + 0.4 * sampler.field(16)) * sampler.between(2, 20)).sigmoid()
    clutter = shapes * (1 + 0.3 * sampler.field(24)).abs() * sampler.between(0.2, 2)
    far = torch.hypot(*places.split(1, dim=2)) > sampler.between(85, 130)
    unrelated = sampler.chance(0.05)
    images = torch.where((far & sampler.chance(0.3)) | unrelated, clutter, images)
    seen = seen[:, :1] | sampler.chance(0.4)
    images, seen = augment.framed(images, seen, sampler, nearest_px=20)
    places = places / heads[:, 3].view(-1, 1, 1, 1, 1)
    near = (torch.hypot(*places.split(1, dim=2)) < model.LOCATOR_RADIUS_MM) & seen
    near = near & ~(mirrored | upturned | scrambled | unrelated)
    pool = functional.avg_pool2d
    return pool(images[:, 0], 2), pool(places[:, 0], 4), pool(near[:, 0].float(), 4)


def locator_loss(locator: model.Locator, examples: TrainingSet, sampler: Sampler) -> Tensor:
    images, places, near = locator_batch(examples, sampler)
    with reduced_precision(sampler.device):
        votes = locator.votes(images).float()
    misplaced = (votes[:, 1:] - places / model.LOCATOR_UNIT_MM).abs() * near
    found = functional.binary_cross_entropy_with_logits(votes[:, :1], near)
    return 3 * found + misplaced.sum() / (near.sum() + 1)


def _nearness_to_airway(regions: Tensor) -> Tensor:
    """1 where the inferior region and the other two are both within about 15 mm, else 0."""
    inner, outer = regions[:, :, 1:2], regions[:, :, ::2].amax(dim=2, keepdim=True)
    return (augment.blurred(inner, 7).minimum(augment.blurred(outer, 7)) * 15).clamp(max=1)

"""Other heads, scanners and tracers, made from the few that we have.

Views are ``(batch, view, 4, y, x)``, as from `Examples.draw`: the first plane is the image and
the rest are memberships. What belongs to a speaker or a scanner is shared by an example's views.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from vtlib.segmentation.network.examples import FIELD_MM
from vtlib.segmentation.network.model import WINDOW_MM_PER_PX, WINDOW_PX, scaled

FRAME, MEAN, TRACED = range(3)
IMAGE, SUPERIOR, INFERIOR, POSTERIOR = (slice(plane, plane + 1) for plane in range(4))


class Sampler:
    """Random numbers for each example of a batch, shaped to multiply its views."""

    def __init__(self, count: int, device: torch.device) -> None:
        self.count, self.device = count, device

    def between(self, low: float, high: float, views: int = 1) -> Tensor:
        return torch.empty(self.count, views, 1, 1, 1, device=self.device).uniform_(low, high)

    def chance(self, probability: float, views: int = 1) -> Tensor:
        return self.between(0, 1, views) < probability

    def field(self, knots: int, planes: int = 1, views: int = 1) -> Tensor:
        """Smooth noise of about unit spread, with `knots` independent values along a side."""
        noise = torch.randn(self.count, views * planes, knots, knots, device=self.device)
        ramp = functional.interpolate(
            torch.eye(knots, device=self.device)[None, None], (knots, WINDOW_PX), mode="bicubic"
        )[0, 0]
        return (ramp.T @ noise @ ramp).unflatten(1, (views, planes))

    def pixels(self) -> Tensor:
        """(x, y) of the window's pixels, counted from its centre."""
        axis = torch.arange(WINDOW_PX, device=self.device) - (WINDOW_PX - 1) / 2
        return torch.stack(torch.meshgrid(axis, axis, indexing="xy"))[None, None]


def turned(places: Tensor, angle: Tensor) -> Tensor:
    x, y = places.split(1, dim=2)
    return torch.cat([x * angle.cos() - y * angle.sin(), x * angle.sin() + y * angle.cos()], dim=2)


def moved(
    places: Tensor, sampler: Sampler, mm: Tensor | float, degrees: Tensor | float, views: int = 1
) -> Tensor:
    shift = torch.cat([sampler.between(-1, 1, views) for _ in "xy"], dim=2)
    return turned(places, sampler.between(-1, 1, views) * degrees * math.pi / 180) + shift * mm


def reshaped(places: Tensor, sampler: Sampler) -> Tensor:
    """Another anatomy: a size down to a child's, other proportions, and smooth warps."""
    size = torch.where(
        sampler.chance(0.15), sampler.between(1.1, 1.45), sampler.between(0.87, 1.15)
    )
    stretch = torch.cat([sampler.between(0.9, 1.1) for _ in "xy"], dim=2)
    warp = sampler.field(5, 2) * sampler.between(0, 4.5) + sampler.field(11, 2) * sampler.between(
        0, 1.8
    )
    return places * size * stretch + warp


def sample(
    views: Tensor, heads: Tensor, places: Tensor, padding: str = "border"
) -> tuple[Tensor, Tensor]:
    """The views at `places` in mm of the head frame, and whether each place was in the image."""
    heads = heads[:, None, :, None, None]
    grid = (turned(places, heads[:, :, 2:3]) + heads[:, :, :2]) / (FIELD_MM / 2)
    grid = grid.expand(-1, views.shape[1], -1, -1, -1)
    sampled = functional.grid_sample(
        views.flatten(0, 1), grid.flatten(0, 1).permute(0, 2, 3, 1), "bilinear", padding, False
    )
    return sampled.unflatten(0, views.shape[:2]), grid.abs().amax(dim=2, keepdim=True) <= 1


def blurred(planes: Tensor, sigma_px: float | Tensor) -> Tensor:
    axis = torch.arange(WINDOW_PX, device=planes.device)
    weights = (-0.5 * ((axis[:, None] - axis) / sigma_px) ** 2).exp()
    weights = weights / weights.sum(dim=-1, keepdim=True)
    return weights @ planes @ weights.transpose(-1, -2)


def sharpened(views: Tensor, sampler: Sampler) -> Tensor:
    """As a finer scanner would see some examples: crisp walls, dark air and smooth outlines."""
    image, regions = views[:, :, :1], blurred(views[:, :, 1:], 1.0)
    crisp = ((regions - 0.5) * sampler.between(8, 25)).sigmoid()
    tongue = crisp[:, :, 1:2]
    filled = blurred(image * tongue, 2.5) / (blurred(tongue, 2.5) + 1e-3)
    rim = tongue * (2.2 - 2.2 * blurred(tongue, 2.0)).clamp(0, 1)
    tissue = crisp.amax(dim=2, keepdim=True)
    image = torch.lerp(image, torch.maximum(image, filled), rim)
    image = image * torch.lerp(sampler.between(0.05, 0.5), torch.ones_like(tissue), tissue)
    return torch.where(sampler.chance(0.25), torch.cat([image, regions], dim=2), views)


def resected(views: Tensor, sampler: Sampler) -> Tensor:
    """A hollow cut from some tongues. The mean and the tracing may date from before it."""
    pixels, inferior = sampler.pixels(), views[:, :, INFERIOR]
    x, y = (pixels * WINDOW_MM_PER_PX).split(1, dim=2)
    surface = (inferior[:, :1] - 0.5).abs() < 0.3
    surface = surface & (x > -42) & (y < 25) & ((y < 0) | (x > 10))
    pick = (torch.rand(surface.shape, device=sampler.device) * surface).flatten(1).argmax(dim=1)
    centre = pixels.flatten(-2)[0, 0, :, pick].T[:, None, :, None, None]
    offset = turned(pixels - centre, sampler.between(0, math.pi)) * WINDOW_MM_PER_PX
    radii = sampler.between(5, 15) * torch.cat([sampler.between(0.75, 1.3) for _ in "xy"], dim=2)
    depth = (1 - torch.hypot(*(offset / radii).split(1, dim=2))) * radii.mean(2, keepdim=True)
    present = sampler.chance(0.65, views=3)
    present[:, FRAME] = True
    hollow = (0.5 + depth / sampler.between(1.5, 4)).clamp(0, 1) * (sampler.chance(0.25) & present)
    others = torch.maximum(views[:, :, SUPERIOR], views[:, :, POSTERIOR])
    darkened = hollow * (1 - others) * sampler.between(0.75, 1)
    planes = views[:, :, IMAGE] * (1 - darkened), views[:, :, SUPERIOR]
    return torch.cat([*planes, torch.minimum(inferior, 1 - hollow), views[:, :, POSTERIOR]], dim=2)


def retraced(regions: Tensor, nearness: Tensor, sampler: Sampler) -> Tensor:
    """The same anatomy by a tracer with other habits, which differ most far from the airway."""
    reach = (0.9 + 3.0 * (1 - nearness) ** 2) * sampler.between(0, 1)
    grid = (sampler.pixels() + sampler.field(9, 2) * reach * 0.7) / (WINDOW_PX / 2)
    warped = functional.grid_sample(
        regions.flatten(1, 2), grid[:, 0].permute(0, 2, 3, 1), "bilinear", "border", False
    ).unflatten(1, regions.shape[1:3])
    looser = sampler.field(4, 3) * sampler.between(0, 0.15)
    return (warped + 4 * looser * warped * (1 - warped)).clamp(0, 1)


def rescanned(views: Tensor, sampler: Sampler) -> Tensor:
    """The views' images with another coil, contrast, resolution and noise."""
    image, regions = views[:, :, :1], blurred(views[:, :, 1:], 1.5)
    # A more even coil shows the spine as brightly as the lips.
    tissue = regions[:, MEAN : MEAN + 1].amax(dim=2, keepdim=True) + 0.05
    coil = blurred(image[:, MEAN : MEAN + 1] * tissue, 12) / blurred(tissue, 12) + 0.02
    image = image / coil ** (sampler.between(0, 1) * sampler.chance(0.5))
    contrast = (sampler.field(3, 3) * regions).sum(dim=2, keepdim=True) * sampler.between(0, 0.3)
    texture = (
        sampler.field(10) * sampler.between(0, 0.2)
        + sampler.field(28) * sampler.between(0, 0.45) ** 2
    )
    image = image * (sampler.field(3) * sampler.between(0, 0.45) + contrast + texture).exp()
    image = scaled(image).clamp(1e-4) ** sampler.between(-0.4, 0.4).exp()
    image = image + (image - blurred(image, 1.5)) * sampler.between(0, 1.2) * sampler.chance(0.3)
    image = blurred(image, 0.2 + sampler.between(0, 1.4) * sampler.chance(0.35))
    image = image.minimum(sampler.between(1.8, 9)) + sampler.between(-0.1, 0.2) * sampler.chance(
        0.5
    )
    level = torch.where(
        sampler.chance(0.06), sampler.between(0.2, 0.8), sampler.between(0, 0.5) ** 2
    )
    level = (
        level
        * sampler.chance(0.7)
        * torch.tensor([1, 0.2, 1], device=sampler.device).view(3, 1, 1, 1)
    )
    noise = torch.where(
        sampler.chance(0.75), sampler.field(64, 2, 3), sampler.field(WINDOW_PX, 2, 3)
    )
    return torch.hypot(image.clamp(0) + level * noise[:, :, :1], level * noise[:, :, 1:])


def framed(
    images: Tensor, seen: Tensor, sampler: Sampler, nearest_px: float
) -> tuple[Tensor, Tensor]:
    """Some images cut off, as near as `nearest_px` to the middle, or striped along an edge."""
    x, y = turned(sampler.pixels(), sampler.between(-0.35, 0.35)).split(1, dim=2)
    cuts = [side - sampler.between(nearest_px, 75) for side in (x, -x, y, -y)]
    beyond = torch.stack(cuts).amax(dim=0) - 200 * sampler.chance(0.7)
    stripe = (
        (cuts[1].maximum(cuts[2]) > -sampler.between(1, 6)) & (beyond > -100) & sampler.chance(0.3)
    )
    speckle = sampler.field(64, 1, images.shape[1]).abs() * sampler.between(0.5, 3)
    seen = seen & (beyond < 0)
    return torch.where(stripe, speckle, images) * seen, seen

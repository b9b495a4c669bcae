"""Which frame rate a recording has, and whether a video's header can be believed.

Tools that export MRI as video often write their own default rate, such as 30 frames/s. So a rate
that comes from a video's header alone is checked against everything else that is known.
"""

import logging
import math
from pathlib import Path
from typing import Any

from vtlib.io.stack import Stack
from vtlib.schema import PRESETS, InputError

logger = logging.getLogger(__name__)

# Sound and picture seldom stop together, and encoders pad the sound.
SLACK_SECONDS, SLACK_SHARE = 0.3, 0.02
SAME_RATE = 0.01


def chosen_rate(
    path: Path, stack: Stack, given: float | None, preset: str | None
) -> dict[str, Any]:
    """The attributes ``fps`` and ``fps_source``."""
    if given is not None:
        if not 0 < given < math.inf:
            raise InputError(f"The frame rate must be a positive number, not {given}.")
        fps, source = given, "given"
    elif preset is not None:
        fps, source = PRESETS[preset].fps, f"preset {preset}"
    elif stack.fps is not None and 0 < stack.fps < math.inf:
        fps, source = float(stack.fps), "file header"
    elif stack.count == 1:
        fps, source = 1.0, "none: one frame"
    else:
        sentences = f"{path} does not store an exact frame rate.", stack.why_no_fps
        raise InputError(f"{' '.join(filter(None, sentences))} Give the rate with --fps.")
    # A rate nearer to the header's than to that of the fields counts whole frames.
    if stack.field_rate and fps < stack.field_rate / math.sqrt(2):
        fps, source = 2 * fps, f"{source}; doubled, since each field is read as a frame"
        logger.info("%s: using %g frames/s (%s).", path, fps, source)
    elif stack.fps is not None and not math.isclose(fps, stack.fps, rel_tol=1e-4):
        source += f"; the file header says {stack.fps:g}"
        logger.info("%s: using %g frames/s (%s).", path, fps, source)
    return {"fps": fps, "fps_source": source}


def preset_of_size(shape: tuple[int, ...]) -> str | None:
    return next((name for name, preset in PRESETS.items() if shape == (preset.size,) * 2), None)


def check_against_preset(path: Path, stack: Stack, fps: float) -> None:
    """A rounded rate passes for as long as it has drifted by less than a frame."""
    if name := preset_of_size(stack.shape):
        error = abs(PRESETS[name].fps / fps - 1)
        if error > SAME_RATE or error * stack.count > 1:
            raise InputError(
                f"The header of {path} says {fps:.5g} frames/s, but frames of this size usually "
                f"come from the acquisition {name}, at {PRESETS[name].fps:.5g} frames/s. Give "
                f"--preset {name} if they do, and else the true rate with --fps."
            )


def slack(duration: float) -> float:
    """By how many seconds the sound or labels of a recording may end apart from its frames."""
    return max(SLACK_SECONDS, SLACK_SHARE * duration)


def conflict(path: Path, count: int, fps: float, what: str, end: float) -> InputError:
    """The refusal of a header's rate, because `what` ends at `end` seconds."""
    implied = f", which would mean {count / end:.4g} frames/s" if end > 0 else ""
    return InputError(
        f"The header of {path} says {fps:.5g} frames/s, so its {count} frames last "
        f"{count / fps:.2f} s. But {what} at {end:.2f} s{implied}. Give the true rate with --fps "
        "or --preset, even if it is the header's."
    )

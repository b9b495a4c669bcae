"""Anomaly detection at the size of Liu et al., 3 × 128³ × 26: time and memory."""

import resource
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from vtlib.anomaly import Case, MotionDetector, audio
from vtlib.io.fields import read_field
from vtlib.phantom import Speaker
from vtlib.phantom.tagged import BOX_MM, say_tagged
from vtlib.replications.liu import novelty, translator


def report(name, work):
    start = time.perf_counter()
    result = work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        2**30 if sys.platform == "darwin" else 2**20
    )
    print(f"{name:48} {time.perf_counter() - start:6.1f} s, peak so far {peak:.1f} GB", flush=True)
    return result


def stored(folder, seed):
    utterance = say_tagged(Speaker.from_seed(seed), "a geese", grid=128, noise_mm=0)
    np.save(folder / f"{seed}.npy", utterance.motion.values)
    read = partial(
        read_field, folder / f"{seed}.npy", axes="tcxyz", units="mm", voxel_mm=BOX_MM / 128
    )
    return Case("", "a geese", read, audio.samples_of(utterance.sound))


def main():
    with tempfile.TemporaryDirectory() as folder:
        cases = [stored(Path(folder), seed) for seed in range(3)]  # reused, since each is 654 MB
        for count in (8, 16):
            cohort = [cases[n % 3]._replace(speaker=str(n)) for n in range(count)]
            ours = report(f"ours: fit on {count} speakers", partial(MotionDetector.fit, cohort))
        report("ours: score a speaker", partial(ours.score, cases[0]))
        true, shape = audio.mel_db(audio.crops_of(cases[0].samples)), (26, 3, 128, 128, 128)

        def pair(_):
            return cases[0].read_motion().values, true[0]

        for kind in translator.KINDS:
            step = partial(translator.train, kind, shape, pair, 1, epochs=1)
            network, _ = report(f"{kind}: one step", step)
            report(
                f"{kind}: score a speaker",
                lambda n=network: novelty.errors_of(n.translate(pair(0)[0]), true),
            )


if __name__ == "__main__":
    main()

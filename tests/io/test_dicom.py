"""Each image's pixels hold its own number, so the frames that come back show their order."""

import json
import shutil
import subprocess

import nibabel
import numpy as np
import pytest
from pydicom.dataset import Dataset
from pydicom.uid import MRImageStorage

from vtlib import InputError
from vtlib.io import open_recording
from vtlib.io.clocks import clock_of, rows_by_clock
from vtlib.io.recording import open_stack
from vtlib.study.discovery import find_recordings
from vtlib.study.options import Options


def dataset(**tags):
    found = Dataset()
    found.update(tags)
    return found


def save(path, values, private=(), **tags):
    header = dataset(SOPClassUID=MRImageStorage, SeriesInstanceUID="1.2.3", PixelSpacing=[2, 2])
    header.set_pixel_data(
        np.multiply.outer(values, np.ones((6, 4))).astype("u2"), "MONOCHROME2", 16
    )
    header.update(tags)
    for element in private:
        header.add_new(*element)
    header.save_as(path, enforce_file_format=True, implicit_vr=False)
    return path


def series(folder, numbers, tags):
    """A file for each of `numbers`, under names that are out of order."""
    for name, number in zip(np.random.default_rng(0).permutation(999), numbers, strict=False):
        save(folder / f"IM{name}", number + 1, **tags(number))
    return folder


def groups(**macros):
    return dataset(**{name: [dataset(**tags)] for name, tags in macros.items()})


def stamp(seconds, decimals=6):
    cut = np.floor(seconds * 10**decimals + 1e-6) / 10**decimals
    return f"1000{cut:0{2 + decimals + bool(decimals)}.{decimals}f}"


def read(path, **options):
    """The value of each row, and the rate."""
    file = open_recording(path, **options)
    values = [round(float(frame[0, 0])) for frame in file.stack.frames()]
    assert len(values) == file.stack.count
    return values, file.attrs["fps"]


def expected(count, dropped=()):
    return [0 if n in dropped else n + 1 for n in range(count)]


@pytest.mark.parametrize("dropped", [(), (7,), (9, 10, 31)])
@pytest.mark.parametrize("counter", ["TemporalPositionIdentifier", "InstanceNumber"])
@pytest.mark.parametrize("period", [0.006, 0.012, 0.025])
def test_a_10_ms_clock_with_a_counter(tmp_path, period, counter, dropped):
    kept = [n for n in range(120 if period < 0.01 else 40) if n not in dropped]
    series(tmp_path, kept, lambda n: {counter: n + 1, "AcquisitionTime": stamp(n * period, 2)})
    assert read(tmp_path) == (expected(kept[-1] + 1, dropped), pytest.approx(1 / period, rel=0.005))


@pytest.mark.parametrize("renumbered", [False, True])
@pytest.mark.parametrize(
    ("period", "dropped"), [(0.012, ()), (0.012, (11, 12, 13)), (0.025, (7, 30)), (0.043, (20,))]
)
def test_a_10_ms_clock_shows_the_gaps_that_no_counter_does(tmp_path, period, dropped, renumbered):
    kept = [n for n in range(40) if n not in dropped]

    def tags(n):
        counter = {"InstanceNumber": kept.index(n)} if renumbered else {}
        return {"AcquisitionTime": stamp(n * period, 2), **counter}

    found = read(series(tmp_path, kept, tags))
    assert found == (expected(40, dropped), pytest.approx(1 / period, rel=0.005))


@pytest.mark.parametrize("tick", [0.0025, 0.01, 1])
def test_no_rate_or_start_of_a_rounded_clock_invents_a_blank(tick):
    rng = np.random.default_rng(0)
    for fps, start in rng.uniform([10, 0], [160, 1], (25, 2)):
        rows = np.arange(int(12 * fps))
        clock = clock_of(np.floor((start + rows / fps) / tick) * tick)
        assert np.array_equal(rows_by_clock("a", clock, rows), rows)
        assert 1 / clock.period(rows) == pytest.approx(fps, rel=0.005)


def test_whole_seconds_need_a_long_series_or_a_stated_rate(tmp_path):
    def tags(n):
        return {"InstanceNumber": n, "AcquisitionTime": stamp(0.3 + n / 23.18, 0)}

    kept = [n for n in range(40) if n != 12]
    with pytest.raises(InputError, match=r"too coarse.*--fps"):
        read(series(tmp_path, kept, tags))
    assert read(tmp_path, fps=23.18) == (expected(40, [12]), 23.18)
    series(tmp_path, kept, lambda n: tags(n) | {"TemporalResolution": 43.14})
    assert read(tmp_path) == (expected(40, [12]), pytest.approx(1000 / 43.14))
    series(tmp_path, range(250), tags)
    assert read(tmp_path) == (expected(250), pytest.approx(23.18, rel=0.005))


def test_repeated_stamps_without_a_counter_need_names_in_order(tmp_path):
    def tags(n):
        return {"AcquisitionTime": stamp(n / 10, 0)}

    for n in range(30):
        save(tmp_path / f"IM{n}", n + 1, **tags(n))
    assert read(tmp_path, fps=10)[0] == expected(30)
    (tmp_path / "shuffled").mkdir()
    with pytest.raises(InputError, match="order is unknown"):
        read(series(tmp_path / "shuffled", range(30), tags), fps=10)


def test_uneven_stamps_ask_for_the_rate_and_a_pause_is_refused(tmp_path):
    times = np.cumsum(np.resize([0.02, 0.02, 0.07, 0.065, 0.025], 20))
    series(tmp_path, range(20), lambda n: {"InstanceNumber": n, "AcquisitionTime": stamp(times[n])})
    with pytest.raises(InputError, match=r"no constant frame rate.*--fps"):
        read(tmp_path)
    assert read(tmp_path, fps=25)[0] == expected(20)
    series(tmp_path, range(20), lambda n: {"AcquisitionTime": stamp(0.04 * n + 30 * (n > 9))})
    with pytest.raises(InputError, match="pauses for 30 s after frame 9"):
        read(tmp_path, fps=25)


@pytest.mark.parametrize(
    "tags",
    [
        lambda n: {"AcquisitionDateTime": "20200101" + stamp(0.04 * n) + "+0100"},
        lambda n: {"ContentTime": stamp(0.04 * n)},
        lambda n: {"TemporalResolution": 40},
        lambda n: {"AcquisitionTime": stamp(n // 5), "TriggerTime": 40 * n},
        lambda n: {"AcquisitionTime": stamp(0.04 * n), "CineRate": 30, "TemporalResolution": 80},
    ],
)
def test_the_timing_tags_of_single_frames(tmp_path, tags):
    series(tmp_path, range(9), lambda n: {"InstanceNumber": n, **tags(n)})
    assert read(tmp_path) == (expected(9), pytest.approx(25))


@pytest.mark.parametrize(
    ("macro", "name", "value"),
    [
        ("FrameContentSequence", "FrameReferenceDateTime", lambda t: "20200101" + stamp(t)),
        ("TemporalPositionSequence", "TemporalPositionTimeOffset", float),
        ("CardiacSynchronizationSequence", "NominalCardiacTriggerDelayTime", lambda t: 1000 * t),
    ],
)
def test_the_timing_tags_of_an_enhanced_file(tmp_path, macro, name, value):
    order = [3, 0, 5, 1, 2, 7, 6]
    own = [groups(**{macro: {name: value(0.04 * n)}}) for n in order]
    path = save(tmp_path / "a", np.add(order, 1), PerFrameFunctionalGroupsSequence=own)
    assert read(path) == (expected(8, [4]), pytest.approx(25))


@pytest.mark.parametrize(
    ("tags", "values"),
    [
        ({"CineRate": 25, "RecommendedDisplayFrameRate": 10}, [1, 2, 3, 4, 5]),
        ({"FrameTimeVector": [0, 40, 40, 40, 40], "CineRate": 30}, [1, 2, 3, 4, 5]),
        ({"FrameTimeVector": [0, 40, 80, 40, 40]}, [1, 2, 0, 3, 4, 5]),
        (
            {"FrameTimeVector": [40] * 5, "FrameTime": 33, "FrameIncrementPointer": 0x00181065},
            [1, 2, 3, 4, 5],
        ),
        (
            {"FrameTimeVector": [33] * 5, "FrameTime": 40, "FrameIncrementPointer": 0x00181063},
            [1, 2, 3, 4, 5],
        ),
    ],
)
def test_the_timing_tags_of_a_cine_file(tmp_path, tags, values):
    assert read(save(tmp_path / "a", range(1, 6), **tags)) == (values, pytest.approx(25))


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ({"RecommendedDisplayFrameRate": 10}, "rate for display"),
        ({"ActualFrameDuration": 80}, "does not store"),
        ({"FrameTimeVector": [0, 40, 40, 40, 40], "FrameTime": 33}, "FrameTime gives 30.3"),
        ({"FrameTimeVector": [0, 40, 21, 63, 40]}, "no constant frame rate"),
    ],
)
def test_a_doubtful_rate_is_asked_for(tmp_path, tags, cause):
    path = save(tmp_path / "a", range(1, 6), **tags)
    with pytest.raises(InputError, match=f"{cause}.*--fps"):
        read(path)
    assert read(path, fps=20) == (expected(5), 20)


def typed(*words):
    return {"ImageType": ["ORIGINAL", "PRIMARY", *words]}


def by_ge(number):
    return typed("OTHER") | {"private": [(0x0043102F, "SS", number)]}


@pytest.mark.parametrize("interleaved", [False, True])
@pytest.mark.parametrize(
    ("wanted", "other"),
    [
        ({"EchoNumbers": 1}, {"EchoNumbers": 2}),
        ({"EchoTime": 1.2}, {"EchoTime": 2.4}),
        (typed("M", "ND"), typed("P", "ND")),
        (typed("M_FFE", "M", "FFE"), typed("PHASE MAP", "P", "FFE")),
        (typed("M_FFE", "M", "FFE"), typed("R_FFE", "R", "FFE")),
        (by_ge(0), by_ge(1)),
        (typed("M"), {"ImageType": ["DERIVED", "PRIMARY", "M", "SUB"]}),
    ],
)
def test_one_image_of_each_moment_is_taken(tmp_path, wanted, other, interleaved):
    for n in range(6):
        for k, (value, tags) in enumerate([(99, other), (n + 1, wanted)]):
            number = 2 * n + k if interleaved else 6 * k + n
            when = {"InstanceNumber": number, "AcquisitionTime": stamp(0.04 * n)}
            save(tmp_path / f"{number}", value, **when, **tags)
    assert read(tmp_path) == (expected(6), pytest.approx(25))


def test_real_and_imaginary_parts_of_an_enhanced_file_give_the_magnitude(tmp_path):
    parts = [("IMAGINARY", 1.2, 4), ("REAL", 2.4, 9), ("REAL", 1.2, 3), ("IMAGINARY", 2.4, 9)]
    own = [
        groups(
            FrameContentSequence={"FrameAcquisitionDateTime": "20200101" + stamp(0.04 * n)},
            MRImageFrameTypeSequence={"ComplexImageComponent": component},
            MREchoSequence={"EffectiveEchoTime": echo},
            PixelValueTransformationSequence={"RescaleSlope": 1, "RescaleIntercept": -100},
        )
        for n in range(4)
        for component, echo, _ in parts
    ]
    values = [100 - scale * (n + 1) for n in range(4) for *_, scale in parts]
    path = save(tmp_path / "a", values, PerFrameFunctionalGroupsSequence=own)
    assert read(path) == ([5, 10, 15, 20], pytest.approx(25))


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        (lambda n: typed("P"), "only phase images"),
        (lambda n: typed("M", ["WATER", "FAT"][n % 2]), "several types of image"),
        (lambda n: {"TemporalPositionIdentifier": n // 2}, "several images of the same moment"),
        (lambda n: {"AcquisitionTime": stamp(n // 2 * 0.04)}, "several images of the same moment"),
        (lambda n: typed("M", "MOSAIC") | {"private": [(0x0019100A, "US", 4)]}, "is a mosaic"),
        (lambda n: typed("M", "MOSAIC"), "is a mosaic"),
    ],
)
def test_images_that_are_no_frames_are_refused(tmp_path, tags, cause):
    with pytest.raises(InputError, match=cause):
        read(series(tmp_path, range(8), lambda n: {"InstanceNumber": n, **tags(n)}), fps=25)


def test_a_mosaic_of_one_slice_is_that_slice(tmp_path):
    tags = typed("M", "MOSAIC") | {"private": [(0x0019100A, "US", 1)]}
    series(tmp_path, range(4), lambda n: {"TriggerTime": 40 * n, **tags})
    assert read(tmp_path) == (expected(4), pytest.approx(25))


def concatenated(part):
    return {
        **{"ConcatenationUID": "1.7", "InConcatenationNumber": part + 1, "FrameTime": 40},
        **{"InConcatenationTotalNumber": 3, "ConcatenationFrameOffsetNumber": 4 * part},
    }


def stamped(part):
    times = ["20200101" + stamp(0.04 * (4 * part + n)) for n in range(4)]
    own = [
        groups(FrameContentSequence={"FrameAcquisitionDateTime": t, "TemporalPositionIndex": n + 1})
        for n, t in enumerate(times)
    ]
    return {"PerFrameFunctionalGroupsSequence": own}


SPLITS = [
    concatenated,
    stamped,
    lambda part: {"InstanceNumber": part + 1, "FrameTime": 40, "AcquisitionTime": "100000"},
    lambda part: {"AcquisitionTime": stamp(0.16 * part), "FrameTime": 40},
    lambda part: {"InstanceNumber": part + 1, "FrameTimeVector": [0, 40, 40, 40]},
]


def split(folder, tags):
    for part, name in enumerate("cab"):
        save(folder / f"{name}.dcm", np.arange(4) + 4 * part + 1, **tags(part))


def recordings(folder):
    return [each.file for each in find_recordings([folder], Options(), folder / "out")[0]]


@pytest.mark.parametrize("tags", SPLITS)
def test_a_split_series_is_one_recording(tmp_path, tags):
    split(tmp_path, tags)
    whole = expected(12), pytest.approx(25)
    assert recordings(tmp_path) == [tmp_path] and read(tmp_path) == whole
    save(tmp_path / "d.dcm", [7, 8], SeriesInstanceUID="1.9", FrameTime=20)
    assert list(map(read, recordings(tmp_path))) == [whole, ([7, 8], 50)]


def test_a_missing_part_of_a_split_series_shifts_no_frame(tmp_path):
    split(tmp_path, SPLITS[3])
    save(tmp_path / "d.dcm", np.arange(13, 17), **SPLITS[3](3))
    (tmp_path / "a.dcm").unlink()
    assert read(tmp_path) == (expected(16, range(4, 8)), pytest.approx(25))
    (tmp_path / "d.dcm").unlink()
    split(tmp_path, concatenated)
    assert read(tmp_path / "b.dcm")[0] == expected(12)
    (tmp_path / "a.dcm").unlink()
    with pytest.raises(InputError, match="2 of the 3 files"):
        read(tmp_path / "c.dcm")


@pytest.mark.parametrize(
    "tags",
    [
        lambda part: {"SeriesInstanceUID": f"1.{part + 1}", "InstanceNumber": part},
        lambda part: {"AcquisitionTime": stamp(20 * part), "InstanceNumber": part},
        lambda part: {"ImagePositionPatient": [9 * part, 0, 0], "InstanceNumber": part},
    ],
)
def test_other_series_runs_and_slices_stay_separate(tmp_path, tags):
    split(tmp_path, lambda part: {"FrameTime": 40, **tags(part)})
    assert [read(path)[0][0] for path in recordings(tmp_path)] == [5, 9, 1]


def test_runs_with_no_stated_rate_stay_separate(tmp_path):
    split(tmp_path, lambda part: {"AcquisitionTime": stamp(20 * part), "InstanceNumber": part})
    assert [read(path, fps=25)[0][0] for path in recordings(tmp_path)] == [5, 9, 1]


@pytest.mark.filterwarnings("ignore:The value for the data element")
def test_a_frame_time_vector_too_long_for_its_type_is_read(tmp_path):
    vector = [0] + ["12.0080000000000"] * 4199
    stack = open_stack(save(tmp_path / "a", np.ones(4200), FrameTimeVector=vector))
    assert (stack.count, stack.fps) == (4200, pytest.approx(1000 / 12.008))


@pytest.mark.skipif(not shutil.which("dcm2niix"), reason="needs dcm2niix")
@pytest.mark.parametrize("sidecar", ["y", "n"])
@pytest.mark.parametrize("period", [0.04, 0.2])
def test_a_nifti_from_dcm2niix_never_runs_at_its_tr(tmp_path, period, sidecar):
    scan = {"Modality": "MR", "Manufacturer": "SIEMENS", "RepetitionTime": 6.004, "EchoTime": 1.2}
    scan |= {"ImageOrientationPatient": [0, 1, 0, 0, 0, -1], "ImagePositionPatient": [0, -9, 8]}
    series(
        tmp_path,
        range(9),
        lambda n: scan | {"InstanceNumber": n + 1, "AcquisitionTime": stamp(n * period)},
    )
    subprocess.run(["dcm2niix", "-b", sidecar, "-z", "y", "-f", "a", tmp_path], check=True)
    path = tmp_path / "a.nii.gz"
    if (period, sidecar) == (0.2, "y"):  # it measures only slow series, and says so in the sidecar
        assert read(path)[1] == pytest.approx(5)
    else:
        with pytest.raises(InputError, match=r"repetition time.*--fps"):
            read(path)
    assert read(path, fps=1 / period) == (expected(9), 1 / period)


@pytest.mark.parametrize(
    ("step", "description", "sidecar", "fps"),
    [
        (0.012, "", None, 1 / 0.012),
        (0.012, "", {"RepetitionTime": 0.012}, 1 / 0.012),
        (0.012, "TE=1.2;Time=100000.000", None, None),
        (0.012, "", {"ConversionSoftware": "dcm2niix"}, None),
        (0.012, "", {"RepetitionTimeExcitation": 0.012}, None),
        (0.0025, "FSL6.0", None, None),
    ],
)
def test_a_nifti_time_step_is_trusted_unless_it_may_be_a_tr(
    tmp_path, step, description, sidecar, fps
):
    image = nibabel.Nifti1Image(np.ones((4, 6, 1, 5), np.int16), np.diag([2, 2, 5, 1]))
    image.header.set_xyzt_units("mm", "sec")
    image.header["pixdim"][4], image.header["descrip"] = step, description
    nibabel.save(image, tmp_path / "a.nii")
    if sidecar:
        (tmp_path / "a.json").write_text(json.dumps(sidecar))
    assert open_stack(tmp_path / "a.nii").fps == (fps and pytest.approx(fps))

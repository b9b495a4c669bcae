from vtlib import retraining
from vtlib.segmentation.network import model


def test_a_checkpoint_is_resumed_only_for_the_same_clips(tmp_path, monkeypatch):
    folders = []

    def train(clips, *, checkpoints, **_):
        folders.append(checkpoints)
        return model.Networks(), {"outliner": [1.0]}

    monkeypatch.setattr(retraining, "train_networks", train)
    (clip,) = retraining.simulated_clips(range(1000, 1001))
    for frames in (clip.frames, clip.frames.copy(), clip.frames // 2):
        retraining.retrain("default", [clip._replace(frames=frames)], tmp_path, steps=2)
    assert folders[0] == folders[1] != folders[2]

"""Strings of spoken digits, joined from recordings of single ones. No take is in two parts."""

import io
import zipfile

import numpy as np
import soundfile

WORDS = "zero one two three four five six seven eight nine".split()  # noqa: SIM905
# Each part's takes, and how many strings it has.
PARTS = {"train": (range(7, 25), 2500), "val": (range(5, 7), 200), "test": (range(5), 500)}


def write(recordings, folder):
    """A WAV file of one to five digits by one speaker, with its transcript beside it."""
    rng, clips = np.random.default_rng(0), {}
    with zipfile.ZipFile(recordings) as archive:
        for name in archive.namelist():
            digit, speaker, take = name.removesuffix(".wav").replace("/", "_").split("_")
            clips[speaker, int(digit), int(take)], rate = soundfile.read(
                io.BytesIO(archive.read(name))
            )
    speakers = sorted({speaker for speaker, _, _ in clips})
    for part, (takes, count) in PARTS.items():
        (folder / part).mkdir(parents=True)
        for number in range(count):
            speaker, digits = rng.choice(speakers), rng.integers(0, 10, rng.integers(1, 6))
            pieces = []
            for digit in digits:
                pause = rng.normal(0, 1e-4, rng.integers(rate // 10))
                pieces += [clips[speaker, digit, rng.choice(takes)], pause]
            soundfile.write(folder / part / f"{number}.wav", np.concatenate(pieces), rate)
            (folder / part / f"{number}.txt").write_text(" ".join(WORDS[x] for x in digits))
    return folder

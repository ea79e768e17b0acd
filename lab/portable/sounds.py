"""Audio files as waveforms, or as frames of log-mel energies."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import IO

import numpy as np

from lab.portable.batch import Array, Encoding

SUFFIXES = (".wav", ".flac", ".ogg", ".mp3", ".aiff", ".aif")
MAX_SECONDS = 600
BANDS, _FRAME_SECONDS, HOP_SECONDS = 40, 0.025, 0.01


def measure(file: IO[bytes]) -> tuple[int, float]:
    """Its rate, and its seconds."""
    import soundfile

    with _plain_errors():
        info = soundfile.info(file)
    return info.samplerate, info.duration


@contextmanager
def _plain_errors() -> Iterator[None]:
    from soundfile import LibsndfileError

    try:
        yield
    except LibsndfileError as error:
        raise ValueError(error.error_string) from None


def decode(file: IO[bytes], encoding: Encoding) -> Array:
    """Steps × channels, of the sound mixed down to mono at the encoding's rate."""
    import soundfile

    with _plain_errors(), soundfile.SoundFile(file) as sound:
        rate = sound.samplerate
        if sound.frames > MAX_SECONDS * rate:
            raise ValueError(f"it lasts over {MAX_SECONDS // 60} minutes")
        wave = sound.read(dtype="float32", always_2d=True).mean(axis=1)
    if not len(wave) or not np.isfinite(wave).all():
        raise ValueError("it holds no sound")
    if rate != encoding["rate"]:
        from scipy.signal import resample_poly

        wave = resample_poly(wave, encoding["rate"], rate)
    steps = wave[:, None] if encoding["audio"] == "waveform" else log_mel(wave, encoding["rate"])
    return np.asarray(steps, np.float32)


def log_mel(wave: Array, rate: int) -> Array:
    size, hop = round(_FRAME_SECONDS * rate), round(HOP_SECONDS * rate)
    wave = np.pad(wave, (0, max(0, size - len(wave))))
    frames = np.lib.stride_tricks.sliding_window_view(wave, size)[::hop] * np.hanning(size)
    bins = 2 ** (size - 1).bit_length()
    power = np.abs(np.fft.rfft(frames, bins)) ** 2
    energies: Array = np.log(power @ _mel_filters(rate, bins) + 1e-6)
    return energies


@cache
def _mel_filters(rate: int, bins: int) -> Array:
    """Frequencies × bands: triangles, evenly spaced in mels."""
    mels = 2595 * np.log10(1 + np.fft.rfftfreq(bins, 1 / rate) / 700)
    centres, width = np.linspace(0, mels[-1], BANDS + 2, retstep=True)
    filters: Array = (1 - np.abs(mels[:, None] - centres[1:-1]) / width).clip(0)
    return filters

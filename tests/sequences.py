"""Small synthetic sources and networks for the sequence tasks."""

import numpy as np

EMBEDDING = {"type": "Embedding", "output_dim": 8}
GRU = {"type": "GRU", "units": 24, "return_sequences": True}
ENCODER = [EMBEDDING, GRU | {"bidirectional": True}, {"type": "Decoder", "name": "decoder"}]
ATTENDING = [*ENCODER, EMBEDDING, GRU, {"type": "CrossAttention", "name": "look", "key_dim": 16}]
TOPICS = [[f"{topic}{n}" for n in range(8)] for topic in ("cat", "sea", "ore")]


def story(folder):
    """Sentences whose words keep to one topic."""
    rng = np.random.default_rng(0)
    lines = (" ".join(rng.choice(TOPICS[n % 3], 30)) + "." for n in range(150))
    (path := folder / "story.txt").write_text("\n".join(lines))
    return {"source": str(path)}


def reversals(folder, count=400, longest=4):
    rng = np.random.default_rng(0)
    words = ("".join(rng.choice([*"abcde"], n)) for n in rng.integers(1, longest + 1, 20 * count))
    rows = (f"{word},{word[::-1].upper()}" for word in list(dict.fromkeys(words))[:count])
    (path := folder / "reversals.csv").write_text("\n".join(["source,target", *rows]))
    return {"source": str(path)}


def beeps(folder, count=200, frames=3):
    """Each letter holds a channel high for a few frames, and a silence follows."""
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice([*"ab"], n)) for n in rng.integers(1, 4, count)]
    x = rng.normal(0, 0.1, (count, 3 * (frames + 1), 2))
    for steps, text in zip(x, texts, strict=True):
        for place, letter in enumerate(text):
            steps[place * (frames + 1) :][:frames, "ab".index(letter)] += 1
    lengths = [len(text) * (frames + 1) for text in texts]
    np.savez(path := folder / "beeps.npz", x=x, y=texts, lengths=lengths)
    return {"source": str(path)}

"""One colour per layer family and per run. They are Okabe and Ito's, safe for colour-blind eyes."""

from lab.store.workspace import number_in

BLUE, ORANGE, GREEN, PINK = "#2b87c8", "#e69f00", "#009e73", "#cc79a7"
SKY, RED, OLIVE, GREY = "#56b4e9", "#d55e00", "#b8ad2a", "#8d93a5"
_RUNS = (PINK, BLUE, ORANGE, GREEN, RED, SKY, OLIVE)

FAMILIES = {
    "input": GREY,
    "convolution": BLUE,
    "pooling": SKY,
    "dense": GREEN,
    "recurrent": PINK,
    "decoding": "#a4508b",
    "activation": OLIVE,
    "normalization": ORANGE,
    "regularization": "#b98b5e",
    "merge": "#8f7be0",
    "block": "#4466d4",
    "reshaping": GREY,
    "output": RED,
}
PARTS = {"train": BLUE, "validation": ORANGE, "test": GREEN}
# Viridis for sizes, and blue to red through white for signed values.
SEQUENTIAL = ("#440154", "#3b528b", "#21918c", "#5ec962", "#fde725")
DIVERGING = ("#2166ac", "#92c5de", "#f7f7f7", "#f4a582", "#b2182b")


def of_run(id: str) -> str:
    return _RUNS[number_in(id) % len(_RUNS)]


def translucent(color: str, opacity: float = 0.2) -> str:
    red, green, blue = bytes.fromhex(color[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def of_class(number: int) -> dict[str, str]:
    """A marker. When the colours run out, they come again in another shape."""
    colors = (BLUE, ORANGE, GREEN, PINK, SKY, RED, OLIVE, "#7a5fd6", "#8c5a2b", GREY)
    shapes = ("circle", "diamond", "square", "triangle-up", "cross", "star")
    turn, place = divmod(number, len(colors))
    return {"color": colors[place], "symbol": shapes[max(turn, 0) % len(shapes)]}

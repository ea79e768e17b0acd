import io
import shutil
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from lab.data import PARTS
from lab.data.split import split_indices
from lab.data.synthetic import MAKERS
from lab.data.unseen import first_example
from lab.errors import Refusal
from lab.experiment import Split
from lab.portable import pictures


@pytest.fixture
def npz(tmp_path, load):
    def save_and_load(**arrays):
        np.savez(tmp_path / "data.npz", **arrays)
        return load(tmp_path / "data.npz")

    return save_and_load


def write_pictures(folder, classes, count=5, mode="RGB"):
    for shade, name in enumerate(classes):
        (folder / name).mkdir(parents=True, exist_ok=True)
        for index in range(count):
            Image.new("L", (6, 4), 50 * shade + index).convert(mode).save(
                folder / name / f"{index}.png"
            )
    return folder


def sizes(dataset):
    return [len(dataset.indices[part]) for part in PARTS]


@given(st.lists(st.integers(1, 60), min_size=1, max_size=8), st.floats(0, 0.45), st.floats(0, 0.45))
def test_a_split_is_a_stratified_partition(counts, validation, test):
    y = np.repeat(np.arange(len(counts)), counts)  # sorted by label, the worst case
    parts = split_indices(y, np.zeros_like(y), Split(validation=validation, test=test))
    assert sorted(np.concatenate(list(parts.values()))) == list(range(len(y)))
    assert set(y[parts["train"]]) == set(y)
    for name, share in (("validation", validation), ("test", test)):
        found = np.bincount(y[parts[name]], minlength=len(counts))
        assert np.abs(found - share * np.array(counts)).max() <= 2
        assert share == 0 or found[np.array(counts) >= 4].all()


def test_class_counts_are_scikit_learns():
    y = np.repeat([0, 1, 2], [503, 301, 96])
    ours = split_indices(y, np.zeros_like(y), Split(test=0.2))["test"]
    _, theirs = train_test_split(y, test_size=0.2, stratify=y, random_state=0)
    assert np.bincount(y[ours]).tolist() == np.bincount(theirs).tolist()


def test_only_its_seed_and_share_move_the_test_split():
    y = np.arange(200) % 4

    def chosen(**split):
        return split_indices(y, np.zeros_like(y), Split(**split))["test"].tolist()

    assert chosen() == chosen() == chosen(validation=0.3) != chosen(seed=1)


def test_bundled_data_keeps_its_test_part(load):
    dataset = load("fashion-mnist")
    assert (sizes(dataset), dataset.card.input_shape) == ([8500, 1500, 2000], (28, 28, 1))
    assert dataset.indices["test"].tolist() == list(range(10_000, 12_000))
    assert dataset.card.classes[:2] == ("T-shirt/top", "Trouser")
    assert load("fashion-mnist", image_size=32).card.input_shape == (32, 32, 1)


def test_standardisation_sees_the_training_split_alone(npz):
    rng = np.random.default_rng(0)
    x = np.c_[rng.normal(1e5, 0.5, 100), rng.normal(0, 3, 100), np.full(100, 7)].astype("float32")
    y = np.arange(100) % 2
    dataset = npz(x_train=x, y_train=y, x_test=x * 50, y_test=y)
    scaler = StandardScaler().fit(x[dataset.indices["train"]].astype(float))
    np.testing.assert_allclose(dataset.card.mean, scaler.mean_)
    np.testing.assert_allclose(np.sqrt(dataset.card.variance), scaler.scale_)


@pytest.mark.parametrize(
    ("y", "classes", "numbers"),
    [
        ([10, 2, 2, -1], ["-1", "2", "10"], [2, 1, 1, 0]),
        ([[1.0], [0.0], [0.0], [1.0]], ["0", "1"], [1, 0, 0, 1]),
        (np.eye(3)[[2, 0, 1, 0]], ["0", "1", "2"], [2, 0, 1, 0]),
        (["nan", "été", "NA", "nan"], ["NA", "nan", "été"], [1, 2, 0, 1]),
        ([b"b", b"a", b"a", b"b"], ["a", "b"], [1, 0, 0, 1]),
    ],
)
def test_labels_in_any_form(npz, y, classes, numbers):
    examples = npz(X=np.zeros((4, 2)), y=np.array(y)).examples
    assert (examples.classes, examples.y.tolist()) == (classes, numbers)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"images": [1]}, "arrays named x and y, or x_train and y_train; it has images"),
        ({"x": [1, 2], "y": [0]}, "x has 2 examples, but y has 1 labels"),
        ({"x": [1, np.nan], "y": [0, 1]}, "x[1] holds NaN"),
        ({"x": [1, 2], "y": [0, 0.5]}, "y[1] is 0.5"),
        ({"x": [1, 2], "y": np.array([{}, {}])}, "Python objects"),
        ({"x": [1], "y": [0], "x_test": [1]}, "only one of x_test and y_test"),
        ({"x": [1], "y": [0], "x_val": [[1, 2]], "y_val": [0]}, "examples in x_val are 2 float32"),
        ({"x": [1], "y": ["cat"], "x_test": [1], "y_test": ["Cat"]}, '"Cat" has no training'),
    ],
)
def test_a_wrong_npz_names_its_fault(npz, arrays, message):
    with pytest.raises(Refusal) as refusal:
        npz(**arrays)
    assert message in str(refusal.value)


@pytest.mark.parametrize("name", ["a.npz", "a.zip", "a.txt"])
def test_a_file_that_is_not_what_it_says(tmp_path, load, name):
    (tmp_path / name).write_text("hello")
    with pytest.raises(Refusal, match=r"not a readable|A source is a table"):
        load(tmp_path / name)


def test_litter_is_ignored_and_bad_files_are_listed(tmp_path, load):
    folder = write_pictures(tmp_path / "pets", ["dog", "cat", ".ipynb_checkpoints", "__MACOSX"])
    for name in ("cat/._0.png", "cat/Thumbs.db", "cat/broken.jpg", "notes.txt"):
        (folder / name).write_text("not a picture")
    shutil.copy(folder / "cat/0.png", folder / "loose.png")
    examples = load(folder).examples
    assert (examples.classes, examples.x.shape) == (["cat", "dog"], (10, 4, 6, 3))
    assert (examples.x[examples.y == 0].min(), examples.x[examples.y == 1].max()) == (50, 4)
    assert {each["item"] for each in examples.skipped} == {
        "cat/broken.jpg",
        "notes.txt",
        "loose.png",
    }


def test_a_zip_of_a_folder_reads_as_the_folder_does(tmp_path, load):
    for part in ("Train", "valid"):
        write_pictures(tmp_path / "outer/set" / part, ["été", "hiver"], count=10, mode="L")
    archive = shutil.make_archive(tmp_path / "set", "zip", tmp_path, "outer")
    with zipfile.ZipFile(archive, "a") as file:
        file.writestr("__MACOSX/outer/set/Train/hiver/._1.png", "litter")
    zipped, plain = load(archive), load(tmp_path / "outer/set")
    assert zipped.card == plain.card
    assert (sizes(zipped), zipped.card.input_shape) == ([17, 20, 3], (4, 6, 1))


def test_images_without_class_folders(tmp_path, load):
    with pytest.raises(Refusal, match="Its 5 images are in no class folder"):
        load(write_pictures(tmp_path, ["all"]) / "all")


def test_the_cache_notices_a_changed_file(tmp_path, load):
    folder = write_pictures(tmp_path / "pets", ["cat", "dog"])
    assert load(folder).examples.x.max() == 54
    Image.new("RGB", (6, 4), "white").save(folder / "cat/0.png")
    assert load(folder).examples.x.max() == 255
    assert len(list((tmp_path / "cache").glob("*/x.npy"))) == 1


def decoded(image, shape, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return pictures.decode(file, shape)


@pytest.mark.parametrize(
    ("image", "format", "pixel"),
    [
        (Image.new("I;16", (2, 2), 128 * 257), "PNG", (128, 128, 128)),
        (Image.new("RGBA", (2, 2), (9, 9, 9, 0)), "PNG", (255, 255, 255)),
        (Image.new("RGB", (2, 2), "blue").convert("P"), "GIF", (0, 0, 255)),
        (Image.new("CMYK", (2, 2), (0, 255, 255, 0)), "JPEG", (255, 0, 0)),
        (Image.new("1", (2, 2), 1), "BMP", (255, 255, 255)),
    ],
)
def test_every_mode_becomes_colour_from_0_to_255(image, format, pixel):
    assert tuple(decoded(image, (2, 2, 3), format)[0, 0]) == pixel


def test_ten_bit_pictures_keep_every_level(tmp_path, load):
    levels = np.arange(1024, dtype=np.uint16).reshape(32, 32)
    for name in "ab":
        (tmp_path / "scans" / name).mkdir(parents=True)
        Image.fromarray(levels).save(tmp_path / "scans" / name / "1.png")
    examples = load(tmp_path / "scans").examples
    assert examples.are_images
    np.testing.assert_allclose(examples.x[0, ..., 0] * 257, levels, rtol=1e-6)


def test_new_examples_on_another_scale_are_refused(npz, tmp_path):
    pixels = np.arange(64, dtype=np.uint8).reshape(4, 4, 4)

    def read(example, card):
        np.save(tmp_path / "one.npy", example)
        return first_example(tmp_path / "one.npy", card)

    of_pixels, of_floats = (npz(x=x, y=[0, 1, 0, 1]).card for x in (pixels, pixels / 255))
    assert np.array_equal(read(pixels[1] * 1.0, of_pixels)[..., 0], pixels[1])
    with pytest.raises(Refusal, match="takes pixels from 0 to 255"):
        read(pixels[1] / 255, of_pixels)
    with pytest.raises(Refusal, match="these are raw pixels"):
        read(pixels[1], of_floats)


def test_a_sideways_photo_is_turned_upright():
    upright = np.arange(6, dtype=np.uint8).reshape(3, 2) * 40
    exif = Image.Exif()
    exif[0x0112] = 6
    stored = Image.fromarray(np.rot90(upright))
    assert np.array_equal(decoded(stored, (3, 2, 1), exif=exif)[..., 0], upright)


def test_real_photos(photos, load):
    dataset = load(photos)
    assert (sizes(dataset), dataset.card.input_shape) == ([4250, 750, 1000], (32, 32, 3))
    assert dataset.class_counts("validation").tolist() == [75] * 10


def test_a_phones_heic_photo_is_read_upright():
    upright, exif = np.zeros((64, 32, 3), np.uint8), Image.Exif()
    upright[:32, :, 0], exif[0x0112] = 250, 6
    pixels = decoded(Image.fromarray(np.rot90(upright)), (64, 32, 3), "HEIF", exif=exif.tobytes())
    assert np.abs(pixels.astype(int) - upright).mean() < 6


def test_a_table_of_file_names_and_the_cache_notices_a_changed_picture(tmp_path, load):
    folder = write_pictures(tmp_path / "set", ["pictures"], count=4, mode="L")
    (folder / "labels.csv").write_text("image,age\npictures\\3.png,30\n1.PNG,10\nlost.png,5\n")
    settings = {"task": "regress", "split": {"validation": 0, "test": 0}}
    archive = shutil.make_archive(tmp_path / "set", "zip", folder)
    for source in (folder / "labels.csv", folder, archive):
        examples = load(source, **settings).examples
        assert (examples.x[:, 0, 0, 0].tolist(), examples.y.tolist()) == ([3, 1], [[30], [10]])
        assert [each["item"] for each in examples.skipped] == ["lost.png"]
    Image.new("L", (6, 4), 99).save(folder / "pictures/3.png")
    assert load(folder / "labels.csv", **settings).examples.x.max() == 99


def test_volumes_as_a_file_each_or_as_one_array(tmp_path, load):
    x = np.random.default_rng(0).random((4, 5, 6, 7), np.float32)
    for index, volume in enumerate(x):
        (folder := tmp_path / "scans" / "ab"[index // 2]).mkdir(parents=True, exist_ok=True)
        np.save(folder / f"{index}.npy", volume)
    (tmp_path / "stack").mkdir()
    np.save(tmp_path / "stack/x.npy", x[..., None])
    np.save(tmp_path / "stack/y.npy", [0, 0, 1, 1])
    for name in ("scans", "stack"):
        assert np.array_equal(load(tmp_path / name).examples.x, x[..., None])


@pytest.mark.parametrize("name", MAKERS)
def test_each_set_that_is_made_on_demand_has_all_three_parts(load, name):
    dataset = load(
        name, {"fashion-shelves": "multilabel", "digit-strings": "ctc"}.get(name, "classify")
    )
    assert min(sizes(dataset)) >= 150 and dataset.class_counts("validation").all()


def test_a_keras_set_comes_from_a_filled_cache_and_says_when_it_cannot(tmp_path, load, monkeypatch):
    monkeypatch.setenv("KERAS_HOME", str(tmp_path))
    (tmp_path / "datasets").mkdir()
    x, y = np.zeros((20, 28, 28), np.uint8), np.arange(20) % 2
    np.savez(tmp_path / "datasets/mnist.npz", x_train=x, y_train=y, x_test=x, y_test=y)
    assert sizes(load("mnist")) == [17, 3, 20]
    (tmp_path / "keras.py").write_text("raise OSError('URL fetch failure')")  # as if offline
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(Refusal, match=r"cifar10: it could not be downloaded.*offline.*URL fetch"):
        load("cifar10")

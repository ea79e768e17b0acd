"""Tables: as people save them, their columns' roles, and what is learned from which rows."""

import gzip
import io
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder

from lab.data.concerns import concerns
from lab.data.locating import BUNDLED
from lab.data.proposing import propose
from lab.errors import Refusal
from lab.portable import cells, inputs, sheets

CLEAN = pd.DataFrame(
    {
        "price": [1234.5, 20.25, None, 0.5, 7000.0, 3.0],
        "town": ["Zürich", "Åre", "Zürich", None, "Åre", "Åre"],
        "sold": ["2024-01-31", "2024-02-01", "2024-03-15", "2023-12-05", None, "2024-07-04"],
        "kind": ["été", "None", "été", "None", "NA", "NA"],
    }
)
CSV = CLEAN.to_csv(index=False, lineterminator="\n")
WHOLE = {"target": "kind", "split": {"validation": 0, "test": 0}}


def dated(pattern):
    return CLEAN.assign(sold=pd.to_datetime(CLEAN["sold"]).dt.strftime(pattern))


def book(frame, **options):
    file = io.BytesIO()
    frame.to_excel(file, index=False, **options)
    return file.getvalue()


def money(value):
    return "n/a" if pd.isna(value) else f"${value:,.2f}"


VARIANTS = {
    "tabs.tsv": lambda: CLEAN.to_csv(index=False, sep="\t").encode("utf-16"),
    "european.csv": lambda: (
        dated("%d.%m.%Y").to_csv(index=False, sep=";", decimal=",").encode("cp1252")
    ),
    "american.csv": lambda: (
        dated("%m/%d/%y").assign(price=CLEAN["price"].map(money)).to_csv(index=False)
    ),
    "spelt.csv": lambda: dated("%d %b %Y").to_csv(index=False, na_rep="#N/A"),
    "titled.csv": lambda: "Sales of 2024,,,\n\n" + CSV.replace("\n", "\r\n,,,\r\n") + "Total,,,\n",
    "declared.csv": lambda: "\ufeffsep=|\n" + CLEAN.to_csv(index=False, sep="|"),
    "shouted.CSV": lambda: (
        CSV.replace("kind", " KIND ").replace("Åre", "åre ", 1).replace("\n", ",\n")
    ),
    "paged.csv": lambda: CSV.replace("0.5,", "price,town,sold,kind\n0.5,"),
    "packed.csv.gz": lambda: gzip.compress(CSV.encode()),
    "typed.parquet": lambda: CLEAN.assign(sold=pd.to_datetime(CLEAN["sold"])).to_parquet(),
    "book.xlsx": lambda: book(
        CLEAN.assign(sold=pd.to_datetime(CLEAN["sold"])), startrow=2, startcol=1
    ),
}


@pytest.fixture
def table(tmp_path, load):
    def save_and_load(content, name="table.csv", **settings):
        content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load(tmp_path / name, **settings)

    return save_and_load


@pytest.mark.parametrize("name", VARIANTS)
def test_a_table_as_people_save_it_reads_as_the_clean_one(table, name):
    clean, saved = table(CSV, **WHOLE).examples, table(VARIANTS[name](), name, **WHOLE).examples
    assert saved.classes == clean.classes == ["NA", "None", "été"]
    assert clean.x[:, 0].tolist() == [1234.5, 20.25, 20.25, 0.5, 7000, 3]
    np.testing.assert_array_equal(saved.x, clean.x)
    np.testing.assert_array_equal(saved.y, clean.y)


@given(
    st.lists(st.integers(-(10**10), 10**10), min_size=1, max_size=6),
    st.sampled_from([(",", "."), (".", ","), (" ", ","), ("'", "."), ("", ",")]),
)
def test_any_spelling_of_a_number_gives_that_number(cents, marks):
    spelt = [
        f"{n / 100:,.2f}".translate(str.maketrans(dict(zip(",.", marks, strict=True))))
        for n in cents
    ]
    content = "a;b\n" + "".join(f"{text};x\n" for text in spelt)
    sheet = cells.styled(sheets.read_sheet(content.encode(), "t.csv"), {})
    assert cells.numbers(sheet, "a").tolist() == [n / 100 for n in cents]


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        ("a;y\n1,234;p\n2,500;q\n", {}, 'row 2, column a: "1,234" may have a decimal mark'),
        ("a,y\n01/02/2024,p\n03/04/2024,q\n", {}, "may have its day or its month first"),
        ("a,y\n" + "1,p\n" * 20 + "12 kg,q\n", {}, 'row 22, column a: "12 kg" is not a number'),
        ("a,y\n1,p\n2,q\ninf,p\n", {}, "too large"),
        ("a,y\n1,p\n2,p\n3,q\n4,5,q\n", {}, "row 5 has more cells than the header"),
        ('a,y\n1,"p\n2,q\n', {}, "quote is never closed"),
        (
            "a,b,c\n1,2,3\n",
            {},
            "data.target must name the column to predict. There are: a, b and c",
        ),
        (
            "age,y\n1,p\n",
            {"ignore": "agee"},
            'data.ignore: unknown column "agee". Did you mean "age"',
        ),
        ("a,y\n1,p\n", {"target": "y", "ignore": "y"}, "both data.target and data.ignore"),
        ("a,y\n" + "".join(f"1,{i}.5\n" for i in range(40)), {}, "set the task to regress"),
        ("a,y\n1,p\n", {"task": "regress"}, "y does not hold numbers"),
        ("a,y,s\n1,p,later\n", {"split_column": "s"}, '"later" is not train, validation or test'),
        ("a,y\n", {}, "no rows below its header"),
        ("", {}, "it is empty"),
        ("a,y\n1,\n2,\n", {"target": "y"}, "empty in every row"),
    ],
)
def test_what_is_wrong_or_in_doubt_is_named(table, content, settings, message):
    with pytest.raises(Refusal, match=re.escape(message)):
        table(content, **settings)


def test_a_setting_settles_a_doubt_and_holds_for_new_rows(table):
    content = "a;d;y\n1,234;01/02/2024;p\n2,500;03/02/2024;q\n"
    dataset = table(content, decimal=",", day_first=True, split=WHOLE["split"])
    np.testing.assert_allclose(dataset.examples.x[:, :2], [[1.234, -1], [2.5, 1]])
    new = inputs.read(pd.DataFrame({"D": ["05/02/2024"], "a": [2]}), dataset.card.encoding)
    assert new.x[0, :2].tolist() == [2, 3]


def test_columns_are_encoded_as_scikit_learn_does_from_the_training_rows_alone(table):
    frame = pd.read_csv(BUNDLED["penguins"])[["species", "bill_length_mm", "island"]]
    frame = frame.assign(split=np.where(frame["island"] == "Dream", "test", "train"))
    frame.loc[frame["species"] == "Chinstrap", "species"] = "Adelie"
    dataset = table(frame, target="species")
    theirs = make_column_transformer(
        (SimpleImputer(strategy="median", add_indicator=True), ["bill_length_mm"]),
        (OneHotEncoder(handle_unknown="ignore"), ["island"]),
    ).fit(frame.iloc[dataset.indices["train"]])
    np.testing.assert_allclose(dataset.examples.x, theirs.transform(frame), rtol=1e-6)
    train = dataset.examples.x[dataset.indices["train"], 0]
    assert dataset.card.mean == pytest.approx((train.mean(), 0, 0, 0))
    assert len(dataset.indices["test"]) == 124


def test_a_file_sorted_by_label_is_stratified_and_a_subject_stays_in_one_part(table):
    frame = pd.DataFrame(
        {"who": np.arange(300) // 5, "a": np.arange(300) % 7, "y": np.arange(300) // 100}
    )
    dataset = table(frame, group="who")
    people = [set(frame["who"][indices]) for indices in dataset.indices.values()]
    assert [len(each) for each in people] == [42, 9, 9] and len(set.union(*people)) == 60
    assert dataset.class_counts("validation").tolist() == [15, 15, 15]
    assert dataset.card.input_shape == (1,)


def test_rows_without_a_target_are_listed_and_labels_keep_their_meaning(table):
    examples = table("a,y\n1,10\n2,\n3,2.0\n4,NA\n5,2\n", split=WHOLE["split"]).examples
    assert (examples.classes, examples.y.tolist()) == (["2", "10"], [1, 0, 0])
    assert [each["item"] for each in examples.skipped] == ["row 3", "row 5"]
    examples = table("a,y\n1,Cat\n2,cat\n3,cat\n4,a\n5,A\n", split=WHOLE["split"]).examples
    assert (examples.classes, examples.notes) == (
        ["A", "a", "cat"],
        ['"Cat" is read as the class "cat".'],
    )


def test_labels_as_columns_or_as_a_list(table):
    whole = {"task": "multilabel", "split": WHOLE["split"]}
    wide = table("a,cat,dog\n1,yes,\n2,0,1\n3,?,-1\n", target=["cat", "dog"], **whole).examples
    assert (wide.y.tolist(), len(wide.skipped)) == ([[1, -1], [0, 1]], 1)
    listed = table("a,tags\n1,dog; cat\n2,\n3,dog\n", target="tags", **whole).examples
    assert (listed.classes, listed.y.tolist()) == (["cat", "dog"], [[1, 1], [0, 0], [0, 1]])


def test_the_warnings_name_what_would_flatter_a_score(table):
    rng = np.random.default_rng(0)
    y = (rng.random(400) < 0.1).astype(int)
    frame = pd.DataFrame(
        {
            "customerId": rng.permutation(400),
            "fair": rng.normal(y),
            "refund": y * rng.uniform(5, 9, 400),
            "y": y,
        }
    )
    found = concerns(table(frame))
    assert [each.split()[:3] for each in found] == [
        ["customerId", "looks", "like"],
        ["refund", "gives", "the"],
        ["The", "classes", "are"],
    ]
    doubled = table(pd.concat([frame[["fair", "y"]]] * 2), "twice.csv")
    x, parts = doubled.examples.x[:, 0], doubled.indices
    copies = np.isin(x[parts["test"]], x[parts["train"]]).sum()
    assert f"{copies} of 120 in test" in concerns(doubled)[0]


def test_extra_data_joins_training_only_and_part_of_it_is_held_out(table, tmp_path):
    own = pd.DataFrame({"a": np.arange(100.0), "y": np.arange(100) % 2})
    alone = table(own)
    leak = own.iloc[alone.indices["test"][:3]]
    pd.concat([own.assign(a=own["a"] + 1000), leak]).to_csv(tmp_path / "more.csv", index=False)
    both = table(own, extra=str(tmp_path / "more.csv"))
    for part in ("validation", "test"):
        assert np.array_equal(
            both.examples.x[both.indices[part]], alone.examples.x[alone.indices[part]]
        )
    assert (len(both.indices["train"]), len(both.bridge)) == (70 + 85, 15)
    assert (both.examples.x[both.bridge] >= 1000).all()
    assert [x["reason"] for x in both.examples.skipped] == [
        "it repeats a validation or test example"
    ] * 3


@pytest.mark.parametrize(
    ("name", "kind", "settings"),
    [
        ("penguins", "class", {"target": ["species"], "ignore": []}),
        ("co2", "future", {"target": ["co2"], "time": "date"}),
        ("sunspots", "future", {"target": ["sunspots"], "time": "year"}),
        ("sentiment", "class", {"target": ["label"]}),
        ("fashion-shelves", "labels", {}),
        ("digits", "class", {}),
        ("titanic.csv", "class", {"target": ["survived"], "ignore": ["alive"]}),
        ("vowels.csv", "class", {"target": ["label"], "group": "recording", "time": "step"}),
        ("ecg.csv.gz", "class", {"target": ["label"], "layout": "recording_per_row"}),
    ],
)
def test_the_task_and_the_roles_are_proposed(real, name, kind, settings):
    proposed_kind, proposed = propose(str(real(name)) if "." in name else name)
    proposed |= {"ignore": list(proposed["ignore"])} if "ignore" in proposed else {}
    assert (proposed_kind, proposed) == (kind, settings)


def test_prose_is_the_input_even_beside_other_columns(table):
    frame = pd.read_csv(BUNDLED["sentiment"])[:60].assign(stars=3)
    examples = table(frame).examples
    assert examples.encoding["kind"] == "text" and examples.notes[0].startswith("Not used: stars.")


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n", ["column_1", "column_2", "column_3"]),
        ("ham\tI will be home a little after eight\nham\tOK\n", ["column_1", "column_2"]),
        ("land,2019,2020\nPeru,3,4\nChad,5,6\n", ["land", "2019", "2020"]),
        ("text,spam\nhello,ham\nbuy,spam\n", ["text", "spam"]),
    ],
)
def test_a_first_row_is_a_header_unless_it_looks_like_the_rest(content, columns):
    assert sheets.read_sheet(content.encode(), "t.csv").columns == columns


def test_lists_with_commas_change_no_other_column_and_months_need_no_year(table):
    content = 'a,b,m,y\n9.331,"1,2",May 20,p\n1.250,"2,3",Jan 15,q\n'
    examples = table(content, categories="b", split=WHOLE["split"]).examples
    np.testing.assert_allclose(examples.x, [[9.331, 1, 0, 0, 1], [1.25, 0, 1, 1, 0]])


def test_labels_as_python_lists_and_as_minus_one(table):
    whole = {"task": "multilabel", "split": WHOLE["split"]}
    tags = pd.DataFrame({"a": range(4), "y": ["['sci fi', 'noir']", "['noir']", "[]", "NA"]})
    examples = table(tags, **whole).examples
    assert (examples.classes, examples.y.tolist()) == (["noir", "sci fi"], [[1, 1], [1, 0], [0, 0]])
    with pytest.raises(Refusal, match="Write 0 for no"):
        table("a,p,q\n1,1,-1\n2,-1,1\n", target=["p", "q"], **whole)


def test_several_series_in_one_table_are_proposed_as_a_forecast(tmp_path):
    months = pd.date_range("2020-01-01", periods=30, freq="MS").repeat(2)
    columns = {
        "month": months,
        "store": ["a", "b"] * 30,
        "sales": range(60),
        "promo": [0, 0, 1] * 20,
    }
    pd.DataFrame(columns).to_csv(tmp_path / "sales.csv", index=False)
    settings = {"group": "store", "target": ["sales"], "time": "month"}
    assert propose(str(tmp_path / "sales.csv")) == ("future", settings)

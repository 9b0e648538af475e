"""Records, their choice for a table, and the reading of an edit."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aes import storage
from aes.analysis.bits import packed, unpacked
from aes.errors import AesError
from aes.pipeline.job import Job
from aes.pipeline.plan import Need
from aes.results.edits import Edit
from aes.results.ledger import Ledger
from aes.results.record import Record, made_record
from aes.results.sources import Sources

BACKBONE = Job("aes.steps.backbone", "50", {})


def need(name):
    return Need("50", name, 0, Job("aes.measures.scores", "50", {"name": name}, {"backbone": BACKBONE}), True)


def record(name, weights="a", day=1, rows=()):
    made = {"step": "", "digest": weights, "date": f"2027-01-{day:02}"}
    return made_record(need(name), list(rows), {job.id: made for job in need(name).job.ancestry})


@given(st.text(max_size=300), st.floats())
def test_a_record_reads_back_and_any_name_stays_in_its_folder(name, value):
    made = record(name, rows=[{"all": value}])
    assert Record.parse(made.text().encode(), "") == made
    assert made.rows[0]["all"] == (pytest.approx(value, rel=1e-5) if np.isfinite(value) else None)
    assert (len(made.file.parts), made.file.name[0] != ".", len(made.file.name) < 130) == (2, True, True)


@pytest.mark.parametrize("spoil", [lambda t: "", lambda t: "[]", lambda t: t[:-9], lambda t: t.replace("41.5", "45.1")])
def test_a_damaged_record_is_not_read(spoil):
    with pytest.raises(ValueError):
        Record.parse(spoil(record("aes", rows=[{"all": 41.5}]).text()).encode(), "")


def test_a_record_of_a_later_format_asks_for_an_upgrade():
    with pytest.raises(AesError, match="Upgrade aes"):
        Record.parse(json.dumps({"format": 2}).encode(), "")


def test_a_table_keeps_to_the_weights_that_give_it_the_most_rows(tmp_path):
    ledger = Ledger(tmp_path, tmp_path)
    for name in "ce", "bs", "kps", "aes":
        ledger.keys.of(need(name).job)
    source = ledger.sources.save(ledger.keys.source)
    for name, weights, day in (
        ("ce", "old", 1),
        ("bs", "old", 1),
        ("kps", "old", 1),
        ("ce", "new", 2),
        ("aes", "new", 2),
    ):
        ledger.add(record(name, weights, day), source)

    def shown(*names):
        found = Ledger(tmp_path, tmp_path).shown(map(need, names))
        return {each.variant: own.weights[BACKBONE.id] for each, own in found.items()}

    assert shown("ce", "aes") == {"ce": "new", "aes": "new"}
    assert shown("ce", "bs", "kps", "aes") == {"ce": "old", "bs": "old", "kps": "old"}
    assert shown("ce") == {"ce": "old"}


def test_carries_chain_to_the_first_code(tmp_path):
    for old, new in ("a", "b"), ("a", "c"), ("x", "y"), ("a", "x"):
        Sources(tmp_path, tmp_path).carry({"job": (old, new)}, {})
    assert Sources(tmp_path, tmp_path).carried == {("job", code): "a" for code in "bcxy"}


@given(st.lists(st.booleans(), min_size=1, max_size=70))
def test_the_right_images_survive_packing(right):
    assert unpacked(packed(np.array(right)), len(right)).tolist() == right


@given(st.data())
def test_any_changed_byte_of_a_tensor_or_a_note_is_noticed(tmp_path_factory, data):
    storage.save(path := tmp_path_factory.mktemp("file") / "file", {"x": np.arange(9.0)}, losses=[0.123456])
    assert storage.intact(path)
    content = bytearray(path.read_bytes())
    note = content.index(b"123456")
    content[data.draw(st.integers(note, note + 5) | st.integers(len(content) - 72, len(content) - 1))] ^= 1
    path.write_bytes(content)
    assert not storage.intact(path)


BEFORE = """
LIMIT = 5
def f(x):
    if x.is_cuda:
        x = x + 1
    if x > LIMIT:
        raise ValueError(f"{x} is large")
    log.info("now %d", x)
    return x
"""
RAN = {2, 3, 4, 6, 8, 9}


def edit(old, new):
    return Edit(BEFORE.encode(), BEFORE.replace(old, new).encode())


@pytest.mark.parametrize(("old", "new"), [("is large", "is over {LIMIT}"), ("now %d", "at %d"), ("5", "5  # five")])
def test_wording_is_no_change(old, new):
    assert edit(old, new).only_wording


def test_a_sentence_that_is_kept_for_a_message_needs_no_reason():
    before = BEFORE.replace("x = x + 1", "cause = 'no such file'")
    changed = Edit(before.encode(), before.replace("no such", "a missing").encode())
    assert (changed.never_run(RAN, RAN), changed.renumbered()) == (([], []), [])


@pytest.mark.parametrize(
    ("old", "new", "never_run", "renumbered"),
    [
        ("x + 1", "x * x", ([5], [5]), []),
        ("x = x + 1", "pass", ([5], []), []),
        ("x = x + 1", "x = 'no GPU'", ([5], [5]), []),
        ("return x", "return +x", ([], []), []),
        ("LIMIT = 5", "LIMIT = 6", ([], []), [2]),
        ("x > LIMIT", "x >= LIMIT", ([], []), [6]),
        ('%d", x', '%d", x.pop()', ([], []), []),
        ("return x\n", "return x\ndef unused(): \\\n  return 1\n", ([], [10]), []),
    ],
)
def test_changed_lines_that_nothing_vouches_for_are_listed(old, new, never_run, renumbered):
    changed = edit(old, new)
    assert not changed.only_wording
    assert (changed.never_run(RAN, RAN), changed.renumbered()) == (never_run, renumbered)

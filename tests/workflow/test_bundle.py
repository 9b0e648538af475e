"""Runs made on a host that has neither Snakemake, DVC nor git, and brought home."""

import shutil
import time
import zipfile

import pytest

from tests.workflow.project import SMALL, Project, only

BLOCKER = "import sys\nsys.modules.update(snakemake=None, dvc=None)\n"
SETTINGS = SMALL | {"benchmarks.demo.ratios": [50, 10]}


def host_of(home, path):
    host = home.clone(path)
    shutil.rmtree(path / ".git")
    (site := path.with_name(f"{path.name}-site")).mkdir()
    (site / "sitecustomize.py").write_text(BLOCKER)
    host.environment |= {"PYTHONPATH": str(site), "PATH": str(site)}
    return host


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """The project at home, the host, and the bundle that the host wrote."""
    folder = tmp_path_factory.mktemp("bundle")
    home = Project.create(folder / "home", SETTINGS)
    host, bundle = host_of(home, folder / "host"), folder / "out.zip"
    output = host.aes("run", "--missing", "--minutes", "5", "--bundle", bundle, "--backbones", "--jobs", "2")
    assert output.index("In order: headline at ratio 50") < output.index("In order: headline at ratio 10")
    assert "Added 14 records. Nothing is missing." in output
    return home, host, bundle


def test_a_bundle_s_records_and_backbones_are_imported_once(made, tmp_path):
    home, host, bundle = made
    project = home.clone(tmp_path / "home")
    assert "Added 14 records" in project.aes("results", "import", bundle)
    assert "Added 0 records" in project.aes("results", "import", bundle)
    assert project.pending() == set()
    assert "backbone" not in project.pending("--config", "ars={max_margin: 0.3}")
    for each in project, host:
        each.aes("run", "draw")
    assert project.drawn() == host.drawn()
    assert project.metrics()["ir10"]["aes_plus"]["all"] > 60


def test_a_fresh_host_goes_on_from_the_bundle(made, tmp_path):
    home, _, bundle = made
    shutil.copy(bundle, again := tmp_path / "again.zip")
    host = host_of(home, tmp_path / "host")
    assert "would be lost" in host.aes("run", "--bundle", again, fails=True)
    assert "Added 0 records. Nothing is missing." in host.aes("run", "--bundle", again, "--backbones")


def test_it_stops_in_time_and_resumes(made, tmp_path):
    host, bundle = host_of(made[0], tmp_path / "host"), tmp_path / "out.zip"
    host.set({"benchmarks.demo.stage1.epochs": 10**6})
    command = "run", "--missing", "--minutes", "0.3", "--bundle", bundle
    epochs = []
    while len(epochs) < 2:
        start = time.monotonic()
        assert "tasks remain" in host.aes(*command)
        assert time.monotonic() - start < 120  # and not a million epochs
        if list(host.work.glob("backbone/*.resume")):
            epochs.append(only(host.work / "logs/backbone", "*.log").read_text().count("epoch"))
    assert epochs[0] < epochs[1]
    assert "resuming after" in only(host.work / "logs/backbone", "*.log").read_text()
    assert not list(host.work.rglob("*.partial"))
    assert zipfile.ZipFile(bundle).namelist() == ["bundle.json"]


def test_a_bundle_that_does_not_fit_adds_nothing(made, tmp_path):
    home, _, bundle = made
    project = home.clone(tmp_path / "home")

    def refusal(file, *more):
        output = project.aes("results", "import", file, *more, fails=True)
        assert not list(project.results.glob("runs/*"))
        return output

    assert "ars.max_margin was 0.4, and is 0.3" in refusal(bundle, "--config", "ars.max_margin=0.3")
    assert "not of cifar100" in refusal(bundle, "--config", "benchmark=cifar100")
    (cut := tmp_path / "cut.zip").write_bytes(bundle.read_bytes()[:5000])
    assert "not a whole bundle" in refusal(cut)
    with zipfile.ZipFile(bundle) as source, zipfile.ZipFile(edited := tmp_path / "edited.zip", "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b'[{"all": ', b'[{"all": 1'))
    assert "does not match its checksum" in refusal(edited)
    project.edit("aes/losses/los.py", "HEAD =", "UNUSED = 1\nHEAD =")
    assert "source differs in aes/losses/los.py" in refusal(bundle)
    project.aes("results", "import", bundle, "--stale")
    assert "4 current, 6 stale" in project.aes("results", "status", "--check", fails=True)


def test_a_list_is_worked_through_in_order_and_past_a_failure(made, tmp_path):
    home, host, _ = made
    host, out = host.copy(tmp_path / "host"), tmp_path / "out"
    (host.path / "list.yaml").write_text(
        "runs:\n"
        "  - {benchmark: folder}\n"
        "  - {python: [-c, 'import sys; open(sys.argv[1], \"a\").write(\"ran\")', '{out}'], out: note.txt}\n"
        "  - {python: [-c, 'import sys; open(sys.argv[1], \"w\").write(\"half\"); exit(1)', '{out}'], out: cut.txt}\n"
        "  - {benchmark: demo, targets: [headline, blocks]}\n"
    )
    for _ in range(2):
        output = host.aes("run", "--list", "list.yaml", "--bundle", out, fails=True)
        assert output.index("Next: note.txt") < output.index("Next: demo") < output.index("Name them with data=DIR")
        assert "cut.txt: its command failed" in output
    assert "Added 0 records" in output
    assert not (out / "cut.txt").exists()
    assert (out / "note.txt").read_text() == "ran"
    project = home.clone(tmp_path / "home")
    project.aes("results", "import", out / "demo.zip")
    assert "0 missing" in project.aes("results", "status", "blocks")


def test_a_rehearsal_needs_no_data_and_leaves_no_record(made, tmp_path):
    project = made[0].clone(tmp_path / "home")
    (project.path / "list.yaml").write_text("runs: [{benchmark: cifar100-tuned, targets: [tuned_rates]}]")
    assert "their miniatures ran" in project.aes("run", "--list", "list.yaml", "--rehearse")
    assert not list(project.path.glob("results/*/runs/ratio*"))

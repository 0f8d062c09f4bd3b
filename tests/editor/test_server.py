"""The editor's server: its guards, its drafts, its gallery and the command that starts it."""

import io
import json
import re
import shutil
import signal
import subprocess
import sys
import time

import httpx
import pytest
from PIL import Image

from editor.street import COUNT, DISC, SUN, edit, text, write
from hybrid import Explainer
from hybrid.errors import HybridError
from hybrid.formats.table import write_table
from hybrid.web import server
from hybrid.web.drafts import MAX_TEXT, Drafts, Version
from hybrid.web.gallery import PAGE
from hybrid.web.guards import MAX_BODY
from hybrid.web.reports import write_explanations

HOUSE = "If the image contains a triangle on a square then it is a house."
NIGHT = "If an object contains a triangle then the object is not of type night."


@pytest.fixture
def client(site):
    return site.client


def shown(client, address):
    return list(map(int, re.findall(r'class="card" href="/images/(\d+)', client.get(address).text)))


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.example"},
        {"Host": "127.0.0.1.elsewhere.example:8765"},
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://127.0.0.1:8766"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_sites_are_refused(client, tmp_path, headers):
    for address in ("/", "/images/0/small", "/static/editor.js"):
        assert client.get(address, headers=headers).status_code == 403
    assert client.post("/api/write", json=edit(HOUSE), headers=headers).status_code == 403
    assert not Drafts(tmp_path / "edits").read().sheets


def test_own_pages_are_served_and_cannot_be_framed(client):
    own = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    response = client.get("/", headers=own | {"Sec-Fetch-Site": "same-origin"})
    assert response.status_code == 200
    assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]
    assert "unsafe" not in response.headers["Content-Security-Policy"]


def test_writes_are_json_of_limited_size(client):
    body, kind = json.dumps(edit(HOUSE)).encode(), {"Content-Type": "application/json"}
    plain = {"Content-Type": "text/plain"}
    assert client.post("/api/write", content=body, headers=plain).status_code == 415
    assert client.post("/api/write", content=iter([body]), headers=kind).status_code == 411
    assert client.post("/api/write", json=edit(" " * MAX_BODY)).status_code == 413
    large = {"name": "large.png", "content": "A" * 2 * MAX_BODY}
    assert client.post("/api/photograph", json=large).status_code == 400  # It was read.
    assert client.post("/api/write", content=b"{", headers=kind).status_code == 400
    assert client.post("/api/write", json=edit("\n" * MAX_TEXT + "x")).status_code == 400
    assert client.post("/api/write", json=edit(HOUSE, "../elsewhere")).status_code == 404


@pytest.mark.parametrize(
    "address",
    [
        f"/images/{COUNT}/small",
        "/images/-1/small",
        "/images/0/..%2F..%2Flabels.csv",
        "/static/..%2Fapp.py",
        "/images/0?rules=castle",
        "/saved/1",
        "/jobs/1",
        "/openapi.json",
    ],
)
def test_only_the_given_images_are_served(client, address):
    assert client.get(address).status_code == 404


def test_an_image_is_served_by_its_index(client, street):
    served = Image.open(io.BytesIO(client.get("/images/7/large").content))
    assert served.tobytes() == Image.open(street.reference.paths[7]).tobytes()


def test_the_gallery_pages_and_filters(client, street):
    assert shown(client, "/?page=2") == list(range(PAGE, 2 * PAGE))
    assert shown(client, "/?page=99")[-1] == COUNT - 1
    assert shown(client, "/?label=night") == street.where("night", "night")
    assert shown(client, "/images?label=house&said=house") == street.where("house", "house")
    assert shown(client, "/?show=errors") == street.where("other", "house")
    assert shown(client, "/?show=fixed") == []
    write(client, HOUSE)
    assert shown(client, "/?show=fixed") == street.where("other", "house")
    assert shown(client, "/?show=wrong") == []


def test_further_images_come_first_and_their_labels_count(street, sites, tmp_path):
    paths = street.reference.paths
    green = paths[street.where("other", "house")[0]]
    rest = [path for path in paths if path != green]
    explainer = Explainer(street.explainer.model, annotations=street.annotations)
    write_table(tmp_path / "one.csv", ("image", "label"), [(str(green), "House")])
    site = sites(explainer.fit(rest, lazy=True), False, images=[green], labels=tmp_path / "one.csv")
    assert shown(site.client, "/?show=given") == [COUNT - 1] == shown(site.client, "/images")[:1]
    write(site.client, HOUSE)
    page = text(site.client.get(f"/images/{COUNT - 1}?rules=house").text)
    assert "goes from other to house" in page and "Of 1 labelled, 1 fixed and 0 broken" in page


@pytest.mark.parametrize(
    ("typed", "changed"),
    [
        ("If the image contains a green triangle on a square then it is a house.", "both"),
        ("If the image contains a blue triangle on a square then it is a house.", "none"),
        ("If the image contains a green triangle then it is not a house.", "none"),
        ("Ignore brightness.", "none"),
    ],
)
def test_only_an_edit_of_the_models_rule_takes_its_class_away(site, street, typed, changed):
    write(site.client, typed, origin=HOUSE.replace("a triangle", "a blue triangle"))
    houses = street.where("other", "house") + street.where("house", "house")
    outcome = site.session.workshop.outcome()
    assert outcome.ready and outcome.tally.changed == {"both": len(houses), "none": 0}[changed]


def test_a_sentence_in_other_words_is_read_back_with_links(client, street):
    write(
        client,
        "If the image contains a square and contains a triangle on the square then it is a house.",
    )
    place = {"image": street.where("other", "house")[0], "name": "house"}
    verdict = client.post("/api/review", json=place).json()["parts"]["verdict"]
    assert "Read as" in verdict
    assert re.search(r'data-link="[01]"[^>]*>a triangle<', verdict)


def test_all_classes_are_saved_together_and_never_over_an_earlier_model(site, client, tmp_path):
    write(client, HOUSE)
    revision = write(client, "If an object", "night")
    refusal = client.post("/api/save", json={"revision": revision})
    assert (refusal.status_code, "night" in refusal.text) == (400, True)
    newest = write(client, NIGHT, "night", revision, turn=2)
    assert "another tab" in client.post("/api/save", json={"revision": revision}).text
    for turn, number in enumerate((1, 1, 2), 3):
        if number == 2:
            newest = write(client, NIGHT.replace("triangle", "square"), "night", newest, turn=turn)
        client.post("/api/save", json={"revision": newest, "out": str(tmp_path / "elsewhere")})
        assert site.settle().result == f"/saved/{number}"
        rules = (tmp_path / "edits" / f"corrected-{number}" / "rules.txt").read_text()
        assert "is a house" in rules and "is not classed as night" in rules
    assert [path.name for path in tmp_path.iterdir()] == ["edits"]


def test_definitions_that_clash_between_classes_are_named_and_can_be_mended(client):
    define = "If a square is not located on a {} then the square is of type {}."
    uses = f"If the image contains a {json.dumps(DISC)} then it is a house."
    write(client, define.format("triangle", json.dumps(DISC)) + "\n" + uses)
    revision = write(client, define.format(json.dumps(DISC), "triangle") + "\n" + NIGHT, "night")
    assert "cycle" in client.get("/images/1").text
    assert "cycle" in client.post("/api/save", json={"revision": revision}).text
    write(client, "", "night", revision, turn=2)
    assert "cycle" not in client.get("/correction").text


def test_a_rule_that_would_do_nothing_is_refused_and_a_better_one_offered(client):
    write(client, "If an object contains a triangle then the triangle is of type house.")
    assert client.post("/api/review", json={"name": "house"}).json()["faulty"]
    assert "Use this" in client.post("/api/suggest", json={"name": "house"}).json()["html"]


def test_a_conflict_keeps_both_until_one_is_dismissed(tmp_path):
    drafts = Drafts(tmp_path)

    def texts():
        sheet = Drafts(tmp_path).read().sheet(SUN)
        return [sheet.text, *(rival.text for rival in sheet.rivals)]

    first = drafts.write(SUN, Version("a", 0, "one", 1), "")
    drafts.write(SUN, Version("b", 0, "two", 1), "")
    assert texts() == ["b", "a"]
    assert drafts.write(SUN, Version("a", 0, "one", 1), "") == first  # Sent twice.
    drafts.write(SUN, Version("aa", first, "one", 2), "")
    assert texts() == ["aa", "b"]
    second = drafts.write(SUN, Version("bb", 0, "two", 2), "")  # It never heard of its first.
    assert texts() == ["bb", "aa"]
    drafts.write(SUN, Version("bbb", second, "one", 3), "")  # It has taken up the other's text.
    assert texts() == ["bbb", "aa"]
    drafts.dismiss(SUN, drafts.read().sheet(SUN).rivals[0].revision)
    assert texts() == ["bbb"]


@pytest.mark.parametrize("content", ['{"title": "mine"}', '{"format": 2}', "notes"])
def test_a_file_that_is_not_our_draft_is_left_alone(tmp_path, content):
    (tmp_path / "draft.json").write_text(content)
    with pytest.raises(HybridError, match=r"draft\.json"):
        Drafts(tmp_path)
    assert (tmp_path / "draft.json").read_text() == content


def test_a_vanished_image_gives_a_message_and_is_left_out_of_a_save(street, sites, tmp_path):
    shutil.copytree(street.images, tmp_path / "images")
    explainer = Explainer(street.explainer.model, annotations=street.annotations)
    site = sites(explainer.fit(tmp_path / "images", lazy=True), False)
    (gone := explainer.reference.paths[3]).unlink()
    response = site.client.get("/images/3")
    assert (response.status_code, "no such file" in response.text) == (400, True)
    assert site.client.get("/").status_code == 200
    site.client.post("/api/save", json={"revision": write(site.client, HOUSE)})
    page = text(site.client.get(site.settle().result).text)
    assert f"Left out 1 of {COUNT} images, which are gone: {gone.name}" in page
    assert f"of {COUNT - 1} images changed" in page


def test_a_report_links_a_rule_about_one_image_alone(street, tmp_path):
    path = street.reference.paths[street.where("house", "house")[0]]
    explanation = Explainer(street.explainer.model, annotations=street.annotations).explain(path)
    write_explanations(tmp_path / "why.html", [explanation])
    page = (tmp_path / "why.html").read_text()
    phrases = re.findall(r'<mark class="phrase" data-link="(\d)"[^>]*>([^<]+)', page)
    outlined = dict(re.findall(r'data-link="(\d)"[^>]*><title>([^<]+)', page))
    assert explanation.alone and phrases
    assert all(outlined[link].split()[-1] == words.split()[-1] for link, words in phrases)


@pytest.mark.parametrize("command", ["explain", "audit"])
def test_a_report_is_written_but_never_over_other_data(cli, street, tmp_path, command):
    images = (
        [street.reference.paths[street.where("house", "house")[0]]] if command == "explain" else []
    )
    arguments = [command, *images, *options(street, tmp_path)[1:-2], "--report"]
    assert cli(*arguments, tmp_path / "report.html").status == 0
    assert "is a house" in (tmp_path / "report.html").read_text()
    labels = street.labels.read_text()
    assert cli(*arguments, street.labels).status == 2
    assert street.labels.read_text() == labels


def test_jupyter_gets_a_picture(street):
    explanation = street.explainer.explain(street.reference.paths[1])
    assert Image.open(io.BytesIO(explanation._repr_png_())).size == explanation.picture().size


def options(street, out):
    data = ["--reference", street.images, "--annotations", street.annotations]
    return ["serve", "--model", street.explainer.model.name, *data, "--out", out]


def test_a_busy_port_is_named(cli, street, tmp_path):
    with server.listen(0) as taken:
        result = cli(*options(street, tmp_path), "--port", taken.getsockname()[1])
    assert result.status == 2
    assert "Choose another --port" in result.err


def test_a_model_that_cannot_be_opened_ends_the_command(cli, street, tmp_path):
    result = cli(*options(street, tmp_path), "--port", 0, "--model", tmp_path / "gone.onnx")
    assert (result.status, "gone.onnx" in result.err) == (2, True)


def test_the_page_is_there_at_once_and_ctrl_c_stops_a_job(street, sites, tmp_path):
    (tmp_path / "slow.py").write_text("import time\ndef model(images):\n    time.sleep(600)\n")
    arguments = [*options(street, tmp_path / "edits"), "--model", f"{tmp_path / 'slow.py'}:model"]
    command = [sys.executable, "-m", "hybrid", *arguments, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as running:
        try:
            url = json.loads(running.stdout.readline())["url"]
            assert url.startswith("http://127.0.0.1:")
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                assert "Opening the model" in client.get("/words").text
                while "Predicting" not in client.get("/api/jobs/1").text:
                    time.sleep(0.1)
            running.send_signal(signal.SIGINT)
            assert running.wait(60) == 0
            assert b"Traceback" not in running.stderr.read()
        finally:
            running.kill()

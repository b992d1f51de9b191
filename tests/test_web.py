import gzip
import re
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
import requests
from conftest import ROOT
from playwright.sync_api import expect
from test_export import server  # noqa: F401

import tfcancer
from tfcancer.web import app, cases, forms
from tfcancer.web.server import ready_server, reserve_port

VCF, SEGMENTS = (ROOT / "examples/tumour" / name for name in ("mutations.vcf", "segments.seg"))
NAMELESS_VCF = b"##fileformat=VCFv4.2\n##reference=GRCh37\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n2\t209113112\t.\tC\tT\t.\tPASS\t.\n"
MARKUP = "<img src=x onerror=alert(1)>"


@contextmanager
def serving(model):
    with reserve_port(0) as reserved:
        running = ready_server(model, reserved)
        thread = threading.Thread(target=running.run, args=([reserved],))
        url = "http://{}:{}".format(*reserved.getsockname())
        thread.start()
        try:
            yield url
        finally:
            running.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def url(shipped):
    with serving(shipped) as address:
        yield address


def post(url, *files, headers=None, status=200, **fields):
    """`files` are paths, or pairs of a name and bytes."""
    parts = [("files", (one.name, one.read_bytes()) if isinstance(one, Path) else one) for one in files]
    parts += [(name, value if isinstance(value, tuple) else (None, value)) for name, value in fields.items()]
    response = requests.post(f"{url}/predict", files=parts, headers=headers, timeout=120)
    assert response.status_code == status, response.text
    return response


def as_options(fields):
    return [word for name, value in fields.items() for word in (f"--{name.replace('_', '-')}", value)]


@pytest.mark.parametrize(
    ("files", "fields"),
    [
        ((VCF, SEGMENTS), {}),
        ((VCF,), {"build": "hg19", "assay": "exome", "sex": "female", "as_sample": "case 7"}),
        ((), {"alterations": "KRAS G12D, CDKN2A loss", "age": "63", "biopsy_site": "liver", "assay": "TSO500"}),
    ],
)
def test_the_endpoint_answers_with_what_the_command_prints(url, cli, files, fields):
    assert post(url, *files, **fields).text == cli("predict", *files, *as_options(fields), "--json").stdout


def test_a_form_without_files_may_be_urlencoded_and_leave_fields_empty(url):
    plain = requests.post(f"{url}/predict", data={"alterations": "BRAF V600E", "age": "", "files": ""}, timeout=120)
    assert plain.json() == post(url, alterations="BRAF V600E").json()


@pytest.mark.parametrize(
    ("field", "value"),
    [("alterations", "KRAS G12D, NOSUCHGENE9 loss"), ("assay", "no such"), ("sex", "both"), ("age", "old")],
)
def test_a_bad_field_gets_the_commands_message_and_is_named(url, cli, field, value):
    fields = {"alterations": "KRAS G12D", field: value}
    response = post(url, **fields, status=400)
    assert (list(response.json()), response.headers["Form-Field"]) == (["error"], field)
    assert response.json()["error"] in cli("predict", *as_options(fields), status=2).stderr


def test_a_bad_file_gets_the_commands_message_under_its_own_name(url, cli, write, monkeypatch):
    path = write("notes.txt", "Dear colleague,\nplease find attached\n")
    monkeypatch.chdir(path.parent)
    response = post(url, path, sex="male", status=400)
    assert response.headers["Form-Field"] == "files"
    assert response.json()["error"] in cli("predict", "notes.txt", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"data": {"sex": "male"}}, "No tumour was given"),
        ({"json": {"alterations": "KRAS G12D"}}, "has no form"),
        ({"data": {"alterations": "KRAS G12D", "biopsy-site": "liver"}}, "'biopsy-site'"),
        ({"data": {"files": str(VCF)}}, "a text in the field 'files'"),
        ({"data": [("alterations", "KRAS G12D"), ("alterations", "TP53")]}, "twice"),
        ({"data": {"alterations": "TP53, " * 20_000}}, "maximum size"),
        ({"files": [("files", ("a.vcf", NAMELESS_VCF)), ("files", ("a.vcf", b"other"))]}, "Two different files"),
        (
            {
                "headers": {"Content-Type": "multipart/form-data; boundary=b"},
                "data": b'--b\r\nContent-Disposition: form-data; name="alterations"\r\n\r\nKRAS G12D\r\n--b\r\n',
            },
            "cut off",
        ),
    ],
)
def test_a_form_that_would_be_misread_is_refused(url, arguments, cause):
    response = requests.post(f"{url}/predict", **arguments, timeout=120)
    assert (response.status_code, cause in response.json()["error"]) == (400, True), response.text


@pytest.mark.parametrize(
    ("name", "sample"),
    [("P17.vcf", "P17"), ("../../P17.vcf", "P17"), ("C:\\cases\\P17.vcf", "P17"), ("..", "upload"), ("tests", "tests")],
)
def test_an_uploads_name_names_the_sample_and_is_no_path(url, name, sample, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert [one["sample"] for one in post(url, (name, NAMELESS_VCF)).json()] == [sample]


def test_a_large_upload_needs_no_disk(url, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    padded = NAMELESS_VCF.replace(b"#CHROM", (b"##note=" + b"x" * 5000 + b"\n") * 500 + b"#CHROM")
    assert post(url, ("a.vcf", padded)).json()[0]["sample"] == "a"


def test_a_users_own_panel_is_taken(url, cli):
    panel = ROOT / "examples/panel.txt"
    answer = post(url, VCF, panel=(panel.name, panel.read_bytes()))
    assert answer.text == cli("predict", VCF, "--panel", panel, "--json").stdout


def test_input_past_a_limit_is_refused(url, monkeypatch):
    monkeypatch.setattr(forms, "MOST_UPLOAD_MB", 1)
    assert "more than 1 MB" in post(url, ("a.vcf", b"x" * 1_000_001), status=413).json()["error"]
    whole = requests.Request("POST", url, files={"files": ("a.vcf", b"x" * 1_000_001)}).prepare()
    headers = {"Content-Type": whole.headers["Content-Type"]}
    assert requests.post(f"{url}/predict", iter([whole.body]), headers=headers, timeout=120).status_code == 413
    monkeypatch.setattr(cases, "MOST_EXPANDED_MB", 1)
    packed = ("a.vcf.gz", gzip.compress(NAMELESS_VCF * 10_000))
    assert "expand to more than 1 MB" in post(url, packed, status=400).json()["error"]
    monkeypatch.setattr(cases, "MOST_TUMOURS", 1)
    assert "2 tumours" in post(url, ("a.vcf", NAMELESS_VCF), ("b.vcf", NAMELESS_VCF), status=400).json()["error"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.org"},
        {"Host": "localhost.example.org"},
        {"Origin": "http://example.org"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_other_hosts_and_origins_are_refused(url, headers):
    post(url, alterations="KRAS G12D", headers=headers, status=403)
    assert requests.get(url, headers=headers, timeout=120).status_code == 403


def test_its_own_page_is_answered_through_a_tunnel_and_never_cached(url):
    tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert post(url, alterations="KRAS G12D", headers=tunnel).headers["Cache-Control"] == "no-store"


def test_eight_clients_at_once_each_get_their_own_answer(url):
    texts = ["KRAS G12D", "BRAF V600E", "IDH1 R132H", "EGFR L858R", "GNAQ Q209L", "VHL", "APC", "TMPRSS2::ERG"]

    def ask(text):
        return post(url, alterations=text).text

    with ThreadPoolExecutor(8) as clients:
        together = list(clients.map(ask, texts))
    assert together == list(map(ask, texts))
    assert len(set(together)) == 8


def test_a_full_queue_is_refused_while_health_still_answers(url, monkeypatch):
    started, release, answer = threading.Event(), threading.Event(), cases.answer
    monkeypatch.setattr(cases, "answer", lambda *given: (started.set(), release.wait(120), answer(*given))[-1])
    monkeypatch.setattr(app, "MOST_REQUESTS_AT_ONCE", 1)
    with ThreadPoolExecutor(1) as client:
        first = client.submit(post, url, alterations="KRAS G12D")
        try:
            assert started.wait(120)
            assert post(url, alterations="TP53", status=503).headers["Retry-After"]
            assert requests.get(f"{url}/health", timeout=120).json()["status"] == "ok"
        finally:
            release.set()
        first.result()
    post(url, alterations="TP53")


def test_a_fault_is_logged_without_its_message(url, monkeypatch, caplog):
    monkeypatch.setattr(cases, "explain", lambda cohort, _: {}[cohort.samples["sample"][0]])
    post(url, ("Jane_Doe.vcf", NAMELESS_VCF), status=500)
    assert "KeyError" in caplog.text
    assert "Jane_Doe" not in caplog.text


def test_it_fronts_tf_serving_and_does_not_blame_the_input_for_its_failure(url, server):  # noqa: F811
    with serving(tfcancer.load_model(server=server.url)) as fronted:
        served, local = (post(address, VCF).json()[0]["probabilities"] for address in (fronted, url))
        assert served == pytest.approx(local, rel=1e-4)
        server.failures = 99
        post(fronted, VCF, status=502)


def test_a_port_that_is_taken_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in cli("serve", "--port", taken.getsockname()[1], status=2).stderr


def test_the_command_serves_on_loopback_prints_nothing_of_a_patient_and_stops_cleanly():
    command = [sys.executable, "-m", "tfcancer", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            (address,) = re.findall(r"http://127\.0\.0\.1:\d+", process.stdout.readline())
            post(address, ("Jane_Doe.vcf", NAMELESS_VCF))
            post(address, ("Jane_Doe.vcf", b"nonsense"), status=400)
        finally:
            process.send_signal(signal.SIGTERM)
        assert (process.communicate(timeout=120)[0], process.returncode) == ("", 0)


@pytest.fixture
def page(browser, url):
    """The page at a tablet's width. It must raise no error, open no dialog and ask no other server."""
    page, problems = browser.new_page(viewport={"width": 768, "height": 1024}), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: "status of 400" in message.text or problems.append(message.text))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith((url, "data:", "blob:")) or problems.append(request.url))
    expect.set_options(timeout=60_000)
    page.goto(url)
    yield page
    page.close()
    assert problems == []


def test_a_case_is_typed_and_mended_by_keyboard_alone(page):
    alterations = page.get_by_label("Alterations")
    expect(alterations).to_be_focused()
    page.keyboard.type(f"KRAS G12D, CDKN2A loss, EML4::ALK, {MARKUP}")
    for keys in ("", "f", "63"):
        page.keyboard.press("Tab")
        page.keyboard.type(keys)
    page.keyboard.press("Enter")
    expect(page.locator("#alterations-error")).to_contain_text("onerror")
    expect(alterations).to_be_focused()
    expect(alterations).to_have_value(f"KRAS G12D, CDKN2A loss, EML4::ALK, {MARKUP}")

    for _ in f", {MARKUP}":
        page.keyboard.press("Backspace")
    page.keyboard.press("Control+Enter")
    expect(page.frame_locator("#report").locator("footer")).to_contain_text("Not for diagnosis")
    expect(page.locator("#alterations-error")).to_be_empty()
    for fact in ("KRAS G12D", "CDKN2A", "EML4", "female", "aged 63"):
        expect(page.locator("#understood")).to_contain_text(fact)
    expect(page.locator("#report")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 768

    expect(page.locator("#stale")).to_be_hidden()
    page.get_by_label("Age").fill("64")
    expect(page.locator("#stale")).to_be_visible()
    page.get_by_role("button", name="New case").press("Enter")
    expect(alterations).to_have_value("")
    expect(page.locator("#results")).to_be_hidden()


def test_files_are_uploaded_an_error_is_mended_and_the_commands_report_is_saved(page, cli, write, tmp_path):
    page.get_by_label("Files", exact=True).set_input_files([VCF, write("letter.txt", "Dear colleague,\n")])
    page.get_by_label("Files", exact=True).set_input_files(SEGMENTS)
    page.get_by_role("button", name="Predict").click()
    expect(page.locator("#files-error")).to_contain_text("letter.txt")
    page.get_by_role("button", name="Remove letter.txt").click()
    page.get_by_role("button", name="Predict").click()
    expect(page.locator("#understood")).to_contain_text("segments")
    expect(page.locator("#notices")).to_contain_text("mutations.vcf")
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save").click()
    cli("predict", VCF, SEGMENTS, "--report", tmp_path / "report")
    (written,) = (tmp_path / "report").glob("*.html")
    assert Path(saved.value.path()).read_text() == written.read_text()


def test_dropped_files_with_two_names_are_two_tumours_until_they_are_joined(page):
    dropped = page.evaluate_handle(
        """files => {
            const transfer = new DataTransfer();
            for (const [name, text] of files) transfer.items.add(new File([text], name));
            return transfer;
        }""",
        [[f"{MARKUP}.vcf", NAMELESS_VCF.decode()], [SEGMENTS.name, SEGMENTS.read_text()]],
    )
    page.dispatch_event("header", "drop", {"dataTransfer": dropped})
    page.get_by_role("button", name="Predict").click()
    page.get_by_label("2 tumours were found").select_option(index=1)
    expect(page.locator("#understood")).not_to_contain_text("mutation with coordinates")
    page.get_by_role("button", name="join them").click()
    expect(page.locator("#several")).to_be_hidden()
    expect(page.locator("#understood")).to_contain_text(re.compile(r"1 mutation with coordinates.*segments", re.DOTALL))
    expect(page.frame_locator("#report").locator("body")).to_contain_text(MARKUP)
    # The blank tab and the page: Back cannot bring up an earlier report.
    assert page.evaluate("history.length") == 2

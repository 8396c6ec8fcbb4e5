"""Where models come from: paths, URIs, archives, downloads and the cache."""

import gzip
import hashlib
import io
import os
import shutil
import ssl
import stat
import subprocess
import sys
import tarfile
import threading
import traceback
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support import run_python, unavailable
from tftypes import Error, FormatError
from tftypes.runners import SourceError, _archives, _download
from tftypes.runners._sources import GRAPH_DEF, SAVED_MODEL, located

FILES = {"notes.txt": b"notes", "v1/._z.pb": b"attributes", "v1/z.pb": b"first", "v2/a.pb": b"second"}


def read(source, **options):
    with located(source, GRAPH_DEF, **options) as model:
        return model.read()


def tar(files, compression="", extra=()):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode=f"w:{compression}") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
        for member in extra:
            archive.addfile(member)
    return content.getvalue()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def written(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def cached(tmp_path):
    return [path.read_bytes() for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def test_local_sources(tmp_path, monkeypatch):
    path = written(tmp_path / "my models é" / "a#1.pb", b"graph")
    monkeypatch.setenv("HOME", str(tmp_path))
    for source in (path, str(path), path.as_uri(), "~/my models é/a#1.pb", b"graph", bytearray(b"graph")):
        assert read(source, sha256=sha256(b"graph").upper()) == b"graph"
    with pytest.raises(FormatError, match="SHA-256"):
        read(path, sha256=sha256(b"other"))
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("absent.pb", "absent.pb does not exist"),
        (".", "is a folder"),
        ("file://relative/a.pb", "file:///absolute/path"),
        ("madeup://a.pb", "cannot read madeup://"),
        ("package://no_such_package/a.pb", "No module named"),
        ("package://tftypes/absent.pb", "does not exist"),
        ("package://tftypes/../pyproject.toml", "not of the form"),
        ("a.zip#../a.pb", "outside"),
        ("", "empty"),
        (3, "path, a URI or bytes"),
    ],
)
def test_a_bad_source_is_explained(source, cause):
    with pytest.raises(Error, match=cause):
        read(source)


@pytest.mark.parametrize("is_zipped", [False, True])
def test_a_resource_in_a_package(tmp_path, monkeypatch, is_zipped):
    files = {"shipped/__init__.py": b"", "shipped/data/a.pb": b"graph", "shipped/all.tgz": tar(FILES, "gz")}
    for name, content in ({"site": zipped(files)} if is_zipped else {f"site/{n}": c for n, c in files.items()}).items():
        written(tmp_path / name, content)
    monkeypatch.syspath_prepend(tmp_path / "site")
    try:
        assert read("package://shipped/data/a.pb") == b"graph"
        assert read("package://shipped/all.tgz#a.pb") == b"second"
    finally:
        del sys.modules["shipped"]


@pytest.mark.parametrize("packing", ["", "gz", "bz2", "xz", "zip"])
def test_a_member_or_the_first_graph_is_taken(tmp_path, unpacked, packing):
    path = written(tmp_path / "no-suffix", zipped(FILES) if packing == "zip" else tar(FILES, packing))
    assert read(path) == read(path.read_bytes()) == b"first"
    assert read(f"{path}#a.pb") == read(f"{path.as_uri()}#./v2%2Fa.pb") == b"second"
    with pytest.raises(SourceError, match=r"holds no 'aa.pb'.*did you mean 'a.pb'"):
        read(f"{path}#aa.pb")
    assert not any(unpacked.iterdir())


def test_a_member_is_a_whole_name_and_must_be_unambiguous(tmp_path):
    files = {"old_m.pb": b"0", "./x/m.pb": b"1", "y\\m.pb": b"2", "deep/x/m.pb": b"3"}
    path = written(tmp_path / "a.zip", zipped(files))
    assert [read(f"{path}#{member}") for member in ("x/m.pb", "y/m.pb")] == [b"1", b"2"]
    with pytest.raises(SourceError, match="ambiguous"):
        read(f"{path}#m.pb")
    with pytest.raises(FormatError, match="not a folder, a tar archive or a zip archive"):
        read(f"{written(tmp_path / 'raw.pb', b'graph')}#m.pb")


def test_a_lone_compressed_file_and_a_file_that_only_ends_in_a_zip():
    assert read(gzip.compress(b"graph")) == b"graph"
    assert read(b"model" + zipped(FILES)) == b"model" + zipped(FILES)


def test_a_saved_model_is_a_folder_in_an_archive(tmp_path):
    files = {"a/saved_model.pb": b"a", "b/saved_model.pbtxt": b"b", "b/variables/v": b"v"}
    path = written(tmp_path / "models.tar", tar(files))
    for member, name in [("", "a"), ("#b", "b"), ("#b/", "b"), ("#b/saved_model.pbtxt", "b")]:
        with located(f"{path}{member}", SAVED_MODEL) as model:
            assert model.name == name and (model.content / "variables" / "v").exists() == (name == "b")


@pytest.mark.parametrize("pack", [tar, zipped])
@pytest.mark.parametrize("name", ["../out.pb", "a/../../out.pb", "..\\out.pb", "C:/out.pb", "{absolute}/out.pb"])
def test_a_member_that_would_leave_the_folder_is_refused(tmp_path, unpacked, pack, name):
    with pytest.raises(FormatError, match="would leave the folder"):
        read(pack({"good.pb": b"good", name.format(absolute=tmp_path): b"bad"}))
    assert list(tmp_path.rglob("*.pb")) == []


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE, "zip"])
def test_links_and_special_files_are_refused(kind):
    if kind == "zip":
        member = zipfile.ZipInfo("link")
        member.external_attr = stat.S_IFLNK << 16
        archive = zipped({"a.pb": b"a", member: b"a.pb"})
    else:
        member = tarfile.TarInfo("link")
        member.type, member.linkname = kind, "a.pb"
        archive = tar({"a.pb": b"a"}, extra=[member])
    with pytest.raises(FormatError, match=r"'link' is a (link|special file)"):
        read(archive)


def test_archives_past_a_limit_are_refused(monkeypatch):
    huge = tarfile.TarInfo("huge.pb")
    huge.size = _archives.MAX_UNPACKED_BYTES + 1
    with pytest.raises(FormatError, match="more than the limit"):
        read(huge.tobuf(tarfile.GNU_FORMAT))
    with pytest.raises(FormatError, match="headers or padding past the limit"):
        read(tar({"n" * (_archives.MAX_TAR_HEADER_BYTES + 1): b""}, "gz"))
    monkeypatch.setattr(_archives, "MAX_MEMBERS", 3)
    monkeypatch.setattr(_archives, "MAX_UNPACKED_BYTES", 1000)
    for pack in (tar, zipped):
        assert read(pack({"a.pb": bytes(1000), "b": b"", "c": b""})) == bytes(1000)
        with pytest.raises(FormatError, match="limit of 3 members"):
            read(pack(FILES))
        with pytest.raises(FormatError, match="limit of 1,000 bytes"):
            read(pack({"a.pb": bytes(600), "b": bytes(600)}))
    with pytest.raises(FormatError, match="limit of 1,000 bytes"):
        read(gzip.compress(bytes(1001)))


@pytest.mark.parametrize("packing", ["gz", "bz2", "xz", "zip"])
def test_a_damaged_archive_gives_our_error_or_the_right_bytes(packing):
    whole = zipped(FILES) if packing == "zip" else tar(FILES, packing)
    for position in range(8, len(whole), 7):
        with pytest.raises(FormatError):
            read(whole[:position])
        try:
            content = read(whole[:position] + bytes([whole[position] ^ 0x55]) + whole[position + 1 :])
        except Error:
            continue
        assert content == b"first" or packing == "zip"  # A zip's list of names has no checksum.


def test_a_download_is_cached_under_its_whole_uri(server, tmp_path):
    server.routes |= {"/a/m.pb": b"a", "/b/m.pb": b"b", "/a/m.pb?v=2": b"c", "/all%20%C3%A9.tgz": tar(FILES, "gz")}
    places = ["/a/m.pb", "/b/m.pb", "/a/m.pb?v=2", "/all é.tgz#a.pb", "/all é.tgz#z.pb"]
    for _ in range(2):
        assert [read(server.url + place) for place in places] == [b"a", b"b", b"c", b"second", b"first"]
    assert len(server.requests) == 4
    assert read(f"{server.url}/a/m.pb", cache_dir=tmp_path / "other") == b"a"
    assert len(list((tmp_path / "other").iterdir())) == 1


def test_a_checksum_guards_both_the_download_and_the_cache(server, tmp_path):
    url, server.routes["/m.pb"] = f"{server.url}/m.pb", b"good"
    with pytest.raises(FormatError, match=f"is {sha256(b'good')}, not"):
        read(url, sha256=sha256(b"other"))
    assert cached(tmp_path) == []
    assert read(url, sha256=sha256(b"good")) == b"good"
    next((tmp_path / "cache").iterdir()).write_bytes(b"rot")
    assert read(url, sha256=sha256(b"good")) == read(url, sha256=sha256(b"good")) == b"good"
    assert len(server.requests) == 3
    with pytest.raises(Error, match="64 hexadecimal digits"):
        read(url, sha256="")


@pytest.mark.parametrize(
    ("body", "headers", "cause"),
    [
        (b"half", {"Content-Length": 8}, "the connection was cut"),
        (b"4\r\nhalf\r\n", {"Transfer-Encoding": "chunked"}, "cut"),
        (b"", {"Content-Length": _download.MAX_DOWNLOAD_BYTES + 1}, "larger than the limit"),
    ],
)
def test_a_cut_or_oversized_download_is_never_cached(server, tmp_path, body, headers, cause):
    server.routes["/m.pb"] = lambda handler: handler.reply(body, headers)
    with pytest.raises(SourceError, match=cause):
        read(f"{server.url}/m.pb")
    assert list((tmp_path / "cache").iterdir()) == []
    server.routes["/m.pb"] = lambda handler: handler.reply(b"5\r\nwhole\r\n0\r\n\r\n", {"Transfer-Encoding": "chunked"})
    assert read(f"{server.url}/m.pb") == b"whole" and cached(tmp_path) == [b"whole"]


def test_a_download_whose_end_cannot_be_told_is_cached_only_with_a_checksum(server, tmp_path):
    server.routes["/m.pb"] = lambda handler: handler.reply(b"perhaps", {})
    assert read(f"{server.url}/m.pb") == b"perhaps" and cached(tmp_path) == []
    assert read(f"{server.url}/m.pb", sha256=sha256(b"perhaps")) == b"perhaps" and cached(tmp_path) == [b"perhaps"]


def test_a_stalled_download_times_out(server, tmp_path):
    done = threading.Event()
    server.routes["/m.pb"] = lambda handler: (handler.reply(b"half", {"Content-Length": 8}), done.wait(30))
    with pytest.raises(SourceError, match=r"timed out after 0\.2 seconds"):
        read(f"{server.url}/m.pb", timeout=0.2)
    done.set()
    assert cached(tmp_path) == []


def test_an_error_names_the_status_but_not_the_query(server):
    with pytest.raises(SourceError) as caught:
        read(f"{server.url}/m.pb?token=secret")
    assert str(caught.value) == f"cannot download {server.url}/m.pb: the server answered 404 Not Found"


def test_a_cache_that_cannot_be_written_is_explained(server, tmp_path):
    server.routes["/m.pb"] = b"graph"
    with pytest.raises(SourceError, match=r"file is in the way.*cache_dir"):
        read(f"{server.url}/m.pb", cache_dir=written(tmp_path / "file", b"") / "cache")


def test_two_processes_can_download_at_once(server, tmp_path):
    body, both_are_halfway = b"model" + os.urandom(1 << 20), threading.Barrier(2, timeout=120)

    def in_halves(handler):
        handler.reply(body[: 1 << 19], {"Content-Length": len(body)})
        both_are_halfway.wait()
        handler.wfile.write(body[1 << 19 :])

    server.routes["/m.pb"] = in_halves
    program = f"""
import hashlib
from tftypes.runners._sources import *
with located("{server.url}/m.pb", GRAPH_DEF) as model:
    print(hashlib.sha256(model.read()).hexdigest())"""
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda _: run_python("-c", program), range(2)))
    assert [result.stdout.strip() for result in results] == [sha256(body)] * 2, results
    assert cached(tmp_path) == [body]


def test_progress_shows_on_a_terminal_only(server, monkeypatch, capsys):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    server.routes |= {"/quiet.pb": b"graph", "/shown.pb": b"graph"}
    read(f"{server.url}/quiet.pb")
    assert capsys.readouterr() == ("", "")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    read(f"{server.url}/shown.pb")
    assert "shown.pb" in terminal.getvalue() and "100% 5 of 5 bytes" in terminal.getvalue()


def test_tls_is_verified_and_never_given_up_in_a_redirect(serve, server, tmp_path, monkeypatch):
    if shutil.which("openssl") is None:
        unavailable("openssl is not installed")
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), *names], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    monkeypatch.setattr(ssl, "_create_default_https_context", ssl._create_unverified_context)
    with serve(context) as secure:
        secure.routes["/m.pb"] = server.routes["/m.pb"] = b"graph"
        secure.routes["/down"] = lambda handler: handler.reply(b"", {"Location": f"{server.url}/m.pb"}, 302)
        server.routes["/up"] = lambda handler: handler.reply(b"", {"Location": f"{secure.url}/m.pb"}, 302)
        with pytest.raises(SourceError, match="CERTIFICATE_VERIFY_FAILED"):
            read(f"{secure.url}/m.pb")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert read(f"{secure.url}/m.pb") == read(f"{server.url}/up") == b"graph"
        with pytest.raises(SourceError, match="redirects from https to http:"):
            read(f"{secure.url}/down")
    assert server.requests == ["/up"]


def test_a_password_is_sent_to_its_own_server_alone(server, serve):
    def noting(reply):
        return lambda handler: (seen.append(handler.headers["Authorization"]), handler.reply(*reply))

    seen = []
    with serve() as other:
        server.routes["/m.pb"] = noting((b"", {"Location": "/moved"}, 302))
        server.routes["/moved"] = noting((b"", {"Location": f"{other.url}/m.pb"}, 302))
        other.routes["/m.pb"] = noting((b"graph", {"Content-Length": 5}))
        assert read(server.url.replace("//", "//me:p%40ss@") + "/m.pb") == b"graph"
    assert seen == ["Basic bWU6cEBzcw=="] * 2 + [None]


@pytest.mark.parametrize(
    "source",
    [
        *(f"http://127.0.0.1:secret{end}@HOST/m.pb" for end in ["", "/x", "#x", "?x", "[", "\u2100"]),
        *("http://secret@HOST/m.pb", "http://HOST/secret@HOST/m.pb", "http://HOST/redirect", "http:/me:secret@HOST/m"),
        *(f"{scheme}://me:secret@HOST/m.pb" for scheme in ["file", "package", "ftp"]),
    ],
)
def test_no_error_shows_a_password(source, server):
    location = server.url.replace("//", "//me:secret@") + "/absent"
    server.routes["/redirect"] = lambda handler: handler.reply(b"", {"Location": location}, 302)
    with pytest.raises(SourceError) as caught:
        read(source.replace("HOST", server.url.partition("//")[2]))
    assert "secret" not in "".join(traceback.format_exception(caught.value))


def test_a_bad_download_is_closed_before_it_leaves_the_cache(server, tmp_path, monkeypatch):
    def unlink_as_windows_does(path, unlink=Path.unlink, **options):
        if files and not files[-1].closed:
            raise PermissionError
        unlink(path, **options)

    server.routes["/m.pb"], files = b"an error page", []
    monkeypatch.setattr(Path, "unlink", unlink_as_windows_does)
    with pytest.raises(FormatError), located(f"{server.url}/m.pb", GRAPH_DEF) as model:
        files.append(model.content)
        raise FormatError("not a graph")
    assert cached(tmp_path) == []


def test_a_chunked_model_in_an_archive_is_named():
    with pytest.raises(FormatError, match="chunked SavedModel"), located(tar({"m/saved_model.cpb": b""}), SAVED_MODEL):
        pass

import hashlib
import socket
import ssl
import subprocess
import sys
import tarfile
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from typing import get_args

import pytest

from kithlab.config.source import DataName, Source
from kithlab.data.fetch import content_hashes, data_sets, locate
from kithlab.errors import KithlabError

RATINGS = "1\t2\t3\t881250949\n"


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KITHLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def archive(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "ml-100k.zip", "w") as zipped:
        zipped.writestr("ml-100k/u.data", RATINGS)
    return path


@pytest.fixture
def server(tmp_path):
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def serve_ml_100k(monkeypatch, address, archive):
    place = data_sets()["ml-100k"]["place"]
    monkeypatch.setitem(place, "url", f"{address}/ml-100k.zip")
    monkeypatch.setitem(place, "sha256", sha256(archive))


def test_a_named_set_is_downloaded_once(monkeypatch, server, archive):
    serve_ml_100k(monkeypatch, server, archive)
    path, source = locate(Source(name="ml-100k"))
    assert (path.read_text(), source.columns.rating) == (RATINGS, 3)
    archive.unlink()
    assert locate(Source(name="ml-100k"))[0] == path


def test_offline_it_says_where_to_put_the_file(monkeypatch, archive):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        serve_ml_100k(monkeypatch, f"http://127.0.0.1:{deaf.getsockname()[1]}", archive)
        with pytest.raises(KithlabError, match=r"ml-100k\.zip \(Connection refused\)") as refusal:
            locate(Source(name="ml-100k"))
        place = Path(str(refusal.value).split("save it as ")[1])
        place.write_text("something else")
        with pytest.raises(KithlabError, match="sha256"):
            locate(Source(name="ml-100k"))
        archive.replace(place)
        assert locate(Source(name="ml-100k"))[0].read_text() == RATINGS


def test_bad_downloads(server, archive, tmp_path):
    url = f"{server}/ml-100k.zip"
    with pytest.raises(KithlabError, match="does not match"):
        locate(Source(url=url, sha256="0" * 64))
    assert not list((tmp_path / "cache").rglob("*.zip"))
    with pytest.raises(KithlabError, match="HTTP 404"):
        locate(Source(url=f"{server}/gone.zip", sha256="0" * 64))
    with pytest.raises(KithlabError, match=r"did you mean 'ml-100k/u\.data'"):
        locate(Source(url=url, sha256=sha256(archive), member="u.data"))


def test_a_certificate_error_is_named(monkeypatch, server):
    def refuse(*_, **__):
        raise ssl.SSLCertVerificationError(1, "certificate verify failed: certificate has expired")

    monkeypatch.setattr(ssl.SSLContext, "wrap_socket", refuse)
    with pytest.raises(KithlabError, match=r"\(certificate verify failed: certificate has expired\)"):
        locate(Source(url=server.replace("http", "https") + "/log.csv", sha256="0" * 64))


def test_a_member_that_unpacks_too_far_is_not_extracted(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "log.zip", "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("log.csv", b"1,2\n" * 20_000_000)
    with pytest.raises(KithlabError, match="over 100 times its size"):
        locate(Source(path=str(path), member="log.csv"))


def test_a_folders_hash_follows_its_parts_alone(tmp_path):
    (folder := tmp_path / "log").mkdir()
    hashes = []
    for name in "part-0.csv", "_SUCCESS", ".part-0.csv.crc", "part-1.csv":
        (folder / name).write_text(RATINGS)
        hashes += content_hashes(Source(path=str(folder)), {})
    assert hashes[0] == hashes[1] == hashes[2] != hashes[3]


def test_a_member_of_a_local_tar(tmp_path):
    (file := tmp_path / "out").write_text(RATINGS)
    with tarfile.open(path := tmp_path / "net.tar.bz2", "w:bz2") as tarred:
        tarred.add(file, "./net/out")
    assert locate(Source(path=str(path), member="net/out"))[0].read_text() == RATINGS


@pytest.mark.parametrize(("name", "cause"), [("gone", "no such file"), ("empty", "is empty")])
def test_bad_paths(tmp_path, name, cause):
    (tmp_path / "empty").touch()
    with pytest.raises(KithlabError, match=cause):
        locate(Source(path=str(tmp_path / name)))


def test_the_users_settings_win():
    _, source = locate(Source(name="dblp", directed=True, columns={"time": "none"}))
    assert (source.directed, source.member_separator) == (True, "|")
    assert source.columns.model_dump(exclude_none=True) == {"members": 2, "time": "none"}


def test_every_name_has_a_credit():
    assert {name for name, entry in data_sets().items() if entry["credit"]} == set(get_args(DataName))
    assert "Harper and Konstan" in data_sets()["ml-1m"]["credit"]


def test_the_import_is_light():
    check = "import sys, kithlab.data.fetch; assert not {'pandas', 'pyarrow', 'pooch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)

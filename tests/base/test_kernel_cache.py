import os
import subprocess
import sys

import pytest

SCRIPT = """
import sys
from kithlab.base.compiled import kernel

@kernel()
def double(x):
    return 2 * x

@kernel()
def triple(x):
    return 3 * x

for name in sys.argv[1:]:
    function = globals()[name]
    print(function(2), "loaded" if function.stats.cache_hits else "compiled")
"""


@pytest.fixture
def run(tmp_path):
    """Calls kernels in a new process, and gives all that it printed."""
    (tmp_path / "script.py").write_text(SCRIPT)
    inherited = {name: value for name, value in os.environ.items() if name not in ("KITHLAB_CACHE", "XDG_CACHE_HOME")}

    def call(*kernels, prefix=(), **env):
        command = [*prefix, sys.executable, tmp_path / "script.py", *kernels]
        done = subprocess.run(command, env=inherited | env, capture_output=True, text=True, timeout=120)
        return done.stdout + done.stderr

    return call


def read_only(folder, way):
    """A command prefix under which nothing in the folder can be written, even by root."""
    if way == "mount":
        prefix = ["unshare", "-rm", "sh", "-c", 'mount --bind -o ro "$0" "$0" && exec "$@"', folder]
    else:
        subprocess.run(["chmod", "-R", "a-w", folder], check=True)
        prefix = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    if subprocess.run(["env", *prefix, "test", "!", "-w", folder], capture_output=True).returncode:
        pytest.skip(f"cannot make a folder read-only by {way}")
    return prefix


@pytest.mark.parametrize(("suffix", "share"), [("nbi", 0), ("nbi", 0.5), ("nbc", 0), ("nbc", 0.5)])
def test_a_file_that_is_cut_short_is_compiled_again(run, tmp_path, suffix, share):
    cache = tmp_path / "cache"
    run("double", KITHLAB_CACHE=cache)
    (file,) = cache.rglob(f"*.{suffix}")
    os.truncate(file, int(share * file.stat().st_size))
    assert run("double", KITHLAB_CACHE=cache) == "4 compiled\n"
    assert run("double", KITHLAB_CACHE=cache) == "4 loaded\n"


@pytest.mark.parametrize("way", ["mount", "permissions"])
def test_a_read_only_cache_gives_the_kernels_that_it_has(run, tmp_path, way):
    cache = tmp_path / "cache"
    run("double", KITHLAB_CACHE=cache)
    assert run("double", "triple", prefix=read_only(cache, way), KITHLAB_CACHE=cache) == "4 loaded\n6 compiled\n"


@pytest.mark.parametrize("existing", [".", ".cache/kithlab"])
def test_a_read_only_home_gives_way_to_a_private_folder(run, tmp_path, existing):
    home = tmp_path / "home"
    (home / existing).mkdir(parents=True)
    prefix = read_only(home, "permissions")
    for expected in "4 compiled\n", "4 loaded\n":
        assert run("double", prefix=prefix, HOME=home, TMPDIR=tmp_path) == expected
    assert (tmp_path / f"kithlab-cache-{os.getuid()}").stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("flaw", ["open", "link", "foreign"])
def test_a_temporary_folder_that_others_control_is_refused(run, tmp_path, flaw):
    folder = tmp_path / f"kithlab-cache-{os.getuid()}"
    folder.mkdir(0o700)
    if flaw == "open":
        folder.chmod(0o777)
    elif flaw == "link" and sys.platform == "linux":
        folder.symlink_to(folder.rename(tmp_path / "elsewhere"))
    elif flaw == "foreign" and os.getuid() == 0:
        os.chown(folder, 12345, -1)
    else:
        pytest.skip("needs Linux, or root")
    assert "is not yours alone" in run("double", HOME=tmp_path / "script.py", TMPDIR=tmp_path)
    assert not list(folder.iterdir())

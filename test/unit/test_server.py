import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest
from support import PROJECT, TOOLS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere every run is a cold one")

MATMUL = PROJECT / "examples/matmul.mlir"
SPINS = """func.func @main() { cf.br ^again
^again: %x = arith.constant 1 : i32
  vector.print %x : i32
  cf.br ^forever
^forever: cf.br ^forever }"""
EXITS = """func.func private @exit(i32)
func.func @main() { %three = arith.constant 3 : i32
  func.call @exit(%three) : (i32) -> ()
  return }"""
ON_A_TERMINAL = """
import contextlib, os, pty, signal, sys
pid, terminal = pty.fork()
if pid == 0:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.environ.pop("NO_COLOR", None)
    os.execvp("hclopt", ["hclopt", *sys.argv[1:]])
seen = b""
with contextlib.suppress(OSError):
    while piece := os.read(terminal, 1):
        seen += piece
        if seen == b"1\\r\\n":
            os.write(terminal, b"\\3")
print(seen.replace(b"^C", b""), os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
"""
PROBE = """
import os, resource, sys, time
print("served" if "hclopt.server.serving" in sys.modules else "cold", os.umask(0), os.getcwd(), os.environ["MARK"],
      resource.getrlimit(resource.RLIMIT_NOFILE)[0], os.read(7, 9), hasattr(os, "left_behind"), time.tzname)
os.left_behind = True
"""


@pytest.fixture
def start(tmp_path_factory):
    """Runs a script with a server of its own. Afterwards nothing may be left."""
    folder = tmp_path_factory.mktemp("s")
    outer = [part for part in os.environ["PATH"].split(os.pathsep) if "hclopt-server-" not in part]
    environment = {**os.environ, "PATH": os.pathsep.join([str(TOOLS), *outer]), "TMPDIR": str(folder)}

    def started(script, server=(TOOLS / "hclopt", "--with-server")):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen([*server, "bash", "-c", script], env=environment, text=True, **pipes)

    yield started
    wait_until(lambda: not list(folder.glob("hclopt-server-*")))


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_alive(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


def children(pid):
    pids = []
    for status in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, parent = status.read_text().rpartition(") ")[2].split()[:2]
            pids += [int(status.parent.name)] * (int(parent) == pid and state != "Z")
    return sorted(pids)


def test_a_served_run_is_like_a_cold_one(start, tmp_path):
    (tmp_path / "probe.py").write_text(PROBE)
    (tmp_path / "spins.mlir").write_text(SPINS)
    script = f"""cd {tmp_path}; umask 027; ulimit -Sn 99; export MARK=here TZ=JST-9
        for i in 1 2; do hclopt {MATMUL} --load probe.py --run 7<<< seven; done
        echo 'not IR' | hclopt; echo $?; hclopt --no-such-flag={MATMUL} < /dev/null; echo $?
        hclopt spins.mlir --run --timeout 2 2> /dev/null; echo $?; exit 42"""
    served, cold = start(script), start(script, server=())
    said = served.communicate()[0]
    assert said.count("served 23") == 2 and served.returncode == 42
    assert said.replace("served 23", "cold 23") == cold.communicate()[0]


def test_runs_draw_different_random_numbers(start, tmp_path):
    (tmp_path / "draw.py").write_text('import numpy; print("drew", numpy.random.rand())')
    said = start(f"for i in 1 2 3 4; do hclopt {MATMUL} --load {tmp_path}/draw.py --run; done").communicate()[0]
    assert len(set(re.findall("drew .*", said))) == 4


def test_which_settings_make_a_run_cold(start, tmp_path):
    (tmp_path / "probe.py").write_text('import sys; print("hclopt.server.serving" in sys.modules)')
    changes = ["", "-u MALLOC_ARENA_MAX", "MALLOC_ARENA_MAX=3", "MALLOC_PERTURB_=1", "LD_BIND_NOW=1"]
    (shadowing := tmp_path / "other").mkdir()
    shutil.copy(textwrap.__file__, shadowing)
    changes += [f"PYTHONPATH={shadowing}", f"PYTHONPATH={tmp_path}"]
    script = "".join(f"env {each} hclopt {MATMUL} --load {tmp_path}/probe.py -o /dev/null\n" for each in changes)
    said = start(script, ("env", "MALLOC_ARENA_MAX=2", TOOLS / "hclopt", "--with-server")).communicate()[0]
    assert re.findall("(?m)^(?:True|False)$", said) == ["True", "True", "False", "False", "False", "False", "True"]


def test_a_run_in_a_sandbox_sees_its_own_files(start, tmp_path):
    if subprocess.run(["sh", "-c", "unshare -rm true"], capture_output=True).returncode:
        pytest.skip("no mount namespace can be made here")
    (tmp_path / "a.mlir").write_text("func.func private @outside()")
    inside = f"mount -t tmpfs none {tmp_path}; echo 'func.func private @inside()' > {tmp_path}/a.mlir"
    assert "@inside" in start(f'unshare -rm sh -c "{inside}; hclopt {tmp_path}/a.mlir"').communicate()[0]


def test_a_terminal_gets_colour_and_its_ctrl_c(start, tmp_path):
    (tmp_path / "spins.mlir").write_text(SPINS)
    (tmp_path / "terminal.py").write_text(ON_A_TERMINAL)
    script = f"cd {tmp_path}; TERM=xterm {sys.executable} terminal.py spins.mlir --run"
    served, cold = (start(script, *server).communicate()[0] for server in ([], [()]))
    assert served == cold and "\\x1b[" in served and "interrupted while running @main" in served
    assert served.endswith(f" {-signal.SIGINT}\n")


def test_a_crash_is_explained_alike(start, tmp_path):
    (tmp_path / "times.mlir").write_text("func.func @f(%x: i8) -> i8 { %y = arith.muli %x, %x : i8\nreturn %y : i8 }")
    (tmp_path / "exits.mlir").write_text(EXITS)
    script = f"""cd {tmp_path}; export TMPDIR=$PWD; hclopt {MATMUL} --run
        load=--load={PROJECT}/test/unit/bad_passes.py
        cat times.mlir | hclopt $load -cse -crashing --diagnostics=json; echo $?
        cat hclopt-crash-*.mlir; rm hclopt-crash-*.mlir
        hclopt times.mlir $load -crashing --crash-reproducer=kept.mlir; echo $?; cat kept.mlir
        hclopt times.mlir $load -hanging --timeout 2; echo $?
        hclopt exits.mlir --run; echo $?
        (ulimit -f 1; hclopt times.mlir); echo $?
        hclopt times.mlir >&-; echo $?; hclopt <&-; echo $?; hclopt times.mlir 2>&-; echo $?"""
    served, cold = (re.sub(r"crash-\w+", "", start(script, *server).communicate()[0]) for server in ([], [()]))
    assert served == cold
    for said in ("crashed while running dynamic(crashing)", "timed out while running hanging", "exited with status 3"):
        assert said in served
    assert "cannot write the output" in served and "cannot read the input" in served and served.endswith("}\n\n0\n")


@pytest.mark.parametrize("victim", ["client", "interrupted client", "server", "wrapper"])
def test_killing_in_mid_run(start, tmp_path, victim):
    (tmp_path / "spins.mlir").write_text(SPINS)
    spin = f"set -m; hclopt {tmp_path}/spins.mlir --run & wait $! 2> /dev/null"
    wrapper = start(f"{spin}; echo status $?; hclopt {MATMUL} --run")
    assert wrapper.stdout.readline() == "1\n"
    server, shell = sorted(
        children(wrapper.pid), key=lambda pid: b"serve()" not in Path(f"/proc/{pid}/cmdline").read_bytes()
    )
    [client], forks = children(shell), children(server)
    target = {"server": server, "wrapper": wrapper.pid}.get(victim, client)
    os.kill(target, signal.SIGTERM if victim == "interrupted client" else signal.SIGKILL)
    said = wrapper.communicate()[0]
    wanted = {"client": "status 137", "interrupted client": "interrupted while running @main"}
    assert wanted.get(victim, "the server was killed") in said and said.endswith("[139.0, 154.0]]\n")
    wait_until(lambda: not any(map(is_alive, [server, *forks])))


def test_a_command_that_is_missing(start):
    done = subprocess.run([TOOLS / "hclopt", "--with-server", "no-such-command"], capture_output=True, text=True)
    assert done.returncode == 127 and "cannot run 'no-such-command'" in done.stderr

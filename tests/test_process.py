"""A command sets up its own process. The library leaves the user's as it is."""

import os
import signal
import subprocess
import sys

import pytest

# A command that starts to write a folder, says so, and then does what WAIT says.
COMMAND = """
import hashlib, pathlib, sys, tempfile, time
import click
from tfcancer.cli import main, run
from tfcancer.storage.staging import staged

@click.command()
def slow():
    with staged(pathlib.Path("site")) as draft, tempfile.TemporaryDirectory(dir="."):
        draft.mkdir()
        (draft / "patient.html").touch()
        print("writing", flush=True)
        WAIT

main.add_command(slow)
run("slow")
"""


def stopped(folder, number, wait="time.sleep(60)", before=""):
    """Send the signal to the command once it writes, and return its exit status."""
    program = f"import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL)\n{before}{COMMAND.replace('WAIT', wait)}"
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", program], cwd=folder, stdin=pipe, stdout=pipe) as command:
        try:
            assert command.stdout.readline() == b"writing\n"
            command.send_signal(number)
            command.stdin.close()
            return command.wait(50)
        finally:
            command.kill()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_to_stop_leaves_no_draft(number, tmp_path):
    assert stopped(tmp_path, number) == 128 + number
    assert not list(tmp_path.iterdir())


def test_a_command_under_nohup_carries_on(tmp_path):
    assert stopped(tmp_path, signal.SIGHUP, "sys.stdin.read()", "signal.signal(signal.SIGHUP, signal.SIG_IGN)") == 0
    assert (tmp_path / "site/patient.html").exists()


def test_a_command_that_is_stuck_in_native_code_still_stops(tmp_path):
    # The signal comes from a second thread, once the first is in a call that would last for hours.
    stuck = (
        "threading.Timer(0.2, os.kill, (os.getpid(), 15)).start(); hashlib.pbkdf2_hmac('sha512', b'', b'', 2**31 - 1)"
    )
    before = "import os, threading, tfcancer.process; tfcancer.process.CLEAN_UP_SECONDS = 0.1"
    assert stopped(tmp_path, 0, stuck, before) == 128 + signal.SIGTERM


IMPORT_EVERYTHING = """
import gc, importlib, logging, os, pkgutil, signal, sys
# What these libraries do to a process is their own affair.
import keras, matplotlib.figure, sklearn.metrics, tensorflow

def state():
    loggers = [(logging.getLogger(name).level, *logging.getLogger(name).handlers) for name in ("", "tensorflow")]
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    return dict(os.environ), gc.isenabled(), gc.get_freeze_count(), gc.get_threshold(), loggers, handlers, sys.stderr

before, os.dup2 = state(), None
import tfcancer
for module in pkgutil.walk_packages(tfcancer.__path__, "tfcancer."):
    importlib.import_module(module.name)
assert state() == before
"""


def without_settings():
    return {name: value for name, value in os.environ.items() if not name.startswith(("TF_", "KERAS_"))}


def test_importing_any_module_leaves_the_process_as_it_was(python):
    python("-c", IMPORT_EVERYTHING, env=without_settings())


def test_a_command_is_quiet_uses_tensorflow_whatever_keras_is_set_to_and_shares_the_gpu(python, tmp_path):
    show = "from tfcancer.backend import keras; import gc, os; print(keras.backend.backend(), gc.isenabled(), os.environ['TF_FORCE_GPU_ALLOW_GROWTH'])"
    result = python(
        "-c", COMMAND.replace("WAIT", show), cwd=tmp_path, env=without_settings() | {"KERAS_BACKEND": "jax"}
    )
    assert (result.stdout.split()[1:], result.stderr) == (["tensorflow", "True", "true"], "")


@pytest.mark.parametrize(
    "keras",
    ["class backend:\n    backend = lambda: 'jax'", "raise ModuleNotFoundError(name='jax')"],
    ids=["set", "absent"],
)
def test_another_backend_is_named_with_the_fix(keras, tmp_path):
    (tmp_path / "keras.py").write_text(keras)
    (tmp_path / "tensorflow.py").touch()
    result = subprocess.run(
        [sys.executable, "-c", "import tfcancer.backend"], cwd=tmp_path, capture_output=True, text=True
    )
    message = result.stderr.splitlines()[-1]
    assert all(part in message for part in ("UserError", "jax", "KERAS_BACKEND=tensorflow"))


@pytest.mark.parametrize(("flags", "enabled"), [("fma avx2", "1"), ("fp asimd", "None")])
def test_a_command_turns_onednn_on_for_processors_with_avx2(flags, enabled, python, write):
    program = f"""
import os, pathlib
from tfcancer import process
os.environ.pop("TF_ENABLE_ONEDNN_OPTS", None)
process.PROCESSOR = pathlib.Path({str(write("cpuinfo", f"flags : {flags}"))!r})
with process.as_command():
    print(os.environ.get("TF_ENABLE_ONEDNN_OPTS"))
"""
    assert python("-c", program).stdout.strip() == enabled


def test_what_a_command_hides_from_keras_can_be_imported_afterwards(python):
    program = """
import importlib.util
from tfcancer import process
with process.as_command():
    with process.importing_tensorflow():
        print(importlib.util.find_spec("sklearn"))
    print(importlib.util.find_spec("sklearn").name)
"""
    assert python("-c", program).stdout.split() == ["None", "sklearn"]

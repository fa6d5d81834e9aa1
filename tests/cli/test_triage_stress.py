"""`harrier triage` against targets, folders and machines that misbehave."""
import json
import os
import pty
import re
import resource
import shutil
import signal
import subprocess
import tempfile
import termios
from pathlib import Path

import pytest
from processes import processes_of
from support import BUILD, HARRIER, PATIENCE, harrier, run, wait_for
from triage_support import bugs, build, contents, stored, triage, write_inputs

CRASH = [("SIGSEGV", "crash")]
NOSIGNALS = BUILD / "lib/harrier/libharrier-nosignals.so"
QUICK = ("--minimise-runs", "0")


@pytest.fixture
def unruly():
    return build("unruly.c")


def refusal(folder, *arguments, status=2, inputs=("crash",), **options):
    write_inputs(folder / "in", list(inputs))
    done = harrier("triage", "-i", folder / "in", *arguments, status=status, **options)
    assert not done.stdout
    return done.stderr.decode()


def test_children_of_a_hang_are_killed(tmp_path, unruly):
    result = triage(tmp_path, ["leave children and hang", "leave children"], "-t", "0.5", *QUICK,
                    "--", unruly, "@@")
    assert (result["hangs"], result["passed"]) == (1, 1)
    assert not processes_of(unruly)


def test_a_hang_that_ignores_sigterm_is_kept_and_named(tmp_path, unruly):
    result = triage(tmp_path, {"a/slow": "ignore term"}, "-t", "400ms", *QUICK, "--", unruly, "@@")
    assert bugs(result) == [("hang", "spin")]
    assert contents(tmp_path / "out/hangs") == {"a/slow": b"ignore term"}
    assert not contents(tmp_path / "out/crashes")


def test_there_is_a_timeout_by_default(tmp_path):
    result = triage(tmp_path, ["x"], *QUICK, "--", "sh", "-c",
                    f"mkdir {tmp_path}/once && exec sleep 100", status=0)
    assert result["hangs"] == 1


def test_hangs_are_grouped_by_their_loop(tmp_path, unruly):
    inputs = ["spin here", "spin there", "spin here too", "spin there too"]
    result = triage(tmp_path, inputs, "-t", "0.1", *QUICK, "--", unruly, "@@")
    assert bugs(result) == [("hang", "spin"), ("hang", "spin_elsewhere")]
    assert [finding["hits"] for finding in result["findings"]] == [2, 2]


@pytest.mark.parametrize("flags", [(), ("-static",)])
def test_a_crash_in_a_child_or_a_thread(tmp_path, flags):
    result = triage(tmp_path, ["child", "thread"], "--", build("unruly.c", *flags), "@@")
    assert result["crashes"] == 2 and bugs(result) == CRASH
    assert "in a child process" in result["findings"][0]["message"]


def test_closed_output(tmp_path, unruly):
    result = triage(tmp_path, ["close", "close and crash"], "--", unruly, "@@")
    assert (result["passed"], result["crashes"]) == (1, 1)


def test_the_log_keeps_the_head_and_tail_of_a_gigabyte(tmp_path, unruly):
    log = tmp_path / "log"
    triage(tmp_path, {"big": "flood", "small": "say this"}, "-t", "100", "-l", log, "--", unruly,
           "@@", status=0)
    text = log.read_text()
    assert len(text) < 100_000
    for part in "==> big <==\nthe head", "the tail", "==> small <==\nsay this":
        assert part in text


def test_standard_input_is_empty_when_the_input_is_a_file(tmp_path, unruly):
    result = triage(tmp_path, ["read stdin"], "--", unruly, "@@", status=0, input=b"not for it")
    assert result["passed"] == 1


def test_without_a_placeholder_the_input_is_standard_input(tmp_path, unruly):
    result = triage(tmp_path, ["crash", "fine", "crash again"], "--", unruly)
    assert result["crashes"] == 2
    run("sh", "-c", result["findings"][0]["command"], status=139)


def test_a_placeholder_inside_an_argument(tmp_path, unruly):
    result = triage(tmp_path, ["crash"], "--", unruly, "--in=@@")
    run("sh", "-c", result["findings"][0]["command"], status=139)


def test_a_target_that_changes_or_deletes_its_input(tmp_path, unruly):
    inputs = {"a": b"change it", "b": b"delete it", "c": b"crash"}
    triage(tmp_path, inputs, "-j1", "--", unruly, "@@")
    assert contents(tmp_path / "out/crashes") == inputs


@pytest.mark.parametrize("flags", [(), ("-static",)])
def test_a_signal_handler_hides_nothing(tmp_path, flags):
    inputs = ["handle sigaction", "handle signal", "handle fpe", "repair"]
    result = triage(tmp_path, inputs, "--", build("unruly.c", *flags), "@@")
    assert bugs(result) == [("SIGFPE", "misuse_signals")] + CRASH
    assert all(finding["handled"] for finding in result["findings"])
    assert list(contents(tmp_path / "out/crashes")) == ["0000", "0001", "0002"]


def test_a_repaired_fault_does_not_mask_a_later_crash(tmp_path, unruly):
    result = triage(tmp_path, ["repair and crash"], "--", unruly, "@@")
    assert bugs(result) == CRASH and not result["findings"][0]["handled"]


@pytest.mark.parametrize("word, number", [("sigaction", signal.SIGSEGV), ("signal", signal.SIGSEGV),
                                          ("fpe", signal.SIGFPE)])
def test_the_library_that_disables_handlers(tmp_path, unruly, word, number):
    text = f"handle {word}"
    assert run(unruly, input=text.encode(), status=None).returncode >= 0
    run(unruly, input=text.encode(), env={"LD_PRELOAD": str(NOSIGNALS)}, status=-number)
    result = triage(tmp_path, [text], "-d", NOSIGNALS, "--", unruly, "@@")
    assert not result["findings"][0]["handled"]


def test_stack_overflow_and_a_smashed_stack_are_classified(tmp_path):
    target = build("unruly.c", "-fstack-protector-all")
    result = triage(tmp_path, ["recurse", "smash" + "A" * 40, "smash" + "B" * 90], "--", target)
    assert bugs(result) == [("stack-overflow", "recurse"), ("stack-smashing", "smash")]
    assert [finding["severity"] for finding in result["findings"]] == ["high", "low"]


def test_a_flaky_crash_has_its_rate(tmp_path, unruly):
    [finding] = triage(tmp_path, [f"flaky {tmp_path}/count"], "--", unruly, "@@")["findings"]
    assert (finding["flaky"], finding["reproduced"], finding["attempts"]) == (True, 10, 30)
    assert "10 of 30 runs" in (Path(finding["folder"]) / "report.txt").read_text()


@pytest.mark.parametrize("flags", [(), ("-fsanitize=address",)])
def test_the_memory_limit_is_a_class_of_its_own(tmp_path, flags):
    result = triage(tmp_path, ["hoard", "fine"], "-m", "100", "-t", "60", *QUICK, "--",
                    build("unruly.c", *flags), "@@")
    assert bugs(result) == [("out-of-memory", "hoard")]
    assert (result["passed"], result["crashes"]) == (1, 0)
    assert contents(tmp_path / "out/out-of-memory") == {"0000": b"hoard"}


def test_a_memory_limit_that_nothing_fits(tmp_path):
    target = build("unruly.c", "-fsanitize=address")
    assert "raise -m" in refusal(tmp_path, "-o", tmp_path / "out", "-m", "1", "--", target, "@@")


def test_signals_that_are_no_faults_are_set_apart(tmp_path, unruly):
    result = triage(tmp_path, ["raise 15", "raise 9", "raise 13", "exit"], "--minimise-runs", "0",
                    "--", unruly, "@@")
    assert {(finding["class"], finding["kind"]) for finding in result["findings"]} == {
        ("killed", "SIGTERM"), ("killed", "SIGKILL"), ("killed", "SIGPIPE")}
    assert (result["killed"], result["crashes"], result["passed"]) == (3, 0, 1)
    assert len(contents(tmp_path / "out/killed")) == 3


def test_odd_names_are_kept_and_escaped(tmp_path, unruly):
    names = ["\x1b[2J\x1b]0;title\x07", "a b", "new\nline", "-dash", "żółć", "x" * 255, "\udcff"]
    inputs = {name: b"crash" for name in names}
    write_inputs(tmp_path / "in", inputs)
    done = harrier("triage", "-i", tmp_path / "in", "-o", tmp_path / "out", "--", unruly, status=1)
    assert contents(tmp_path / "out/crashes") == inputs
    [report] = (tmp_path / "out/findings").glob("*/report.txt")
    assert b"\x1b" not in done.stdout + done.stderr + report.read_bytes()
    assert "\\x1b[2J" in report.read_text()


def test_an_empty_file_is_an_input(tmp_path, unruly):
    triage(tmp_path, {"empty": ""}, "--", unruly, "@@", env={**os.environ, "EMPTY_CRASHES": "1"})
    assert contents(tmp_path / "out/crashes") == {"empty": b""}


def test_an_empty_folder_is_an_error(tmp_path, unruly):
    (tmp_path / "in").mkdir()
    assert "no inputs" in refusal(tmp_path, "-o", tmp_path / "out", "--", unruly, inputs=())
    assert not (tmp_path / "out").exists()


def test_the_folders_of_afl_and_libfuzzer(tmp_path, unruly):
    wanted = ["afl/default/crashes.2024-01-01/id:000000", "afl/default/crashes/id:000000,sig:11",
              "afl/default/hangs/id:000000", "afl/default/queue/id:000000", "libfuzzer/crash-da39"]
    others = ["afl/default/" + name for name in (
        "fuzzer_stats", "plot_data", "fuzz_bitmap", ".cur_input", "crashes/README.txt",
        "queue/.state/redundant_edges/id:000000")] + ["libfuzzer/fuzz-0.log"]
    triage(tmp_path, dict.fromkeys(wanted + others, "crash"), "--", unruly, "@@")
    assert sorted(contents(tmp_path / "out/crashes")) == wanted


def test_subfolders_links_and_dot_files(tmp_path, unruly):
    write_inputs(tmp_path, {"elsewhere": "crash", "in/deep/er/a": "crash"})
    (tmp_path / "in/link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "in/deep/loop").symlink_to(tmp_path / "in")
    (tmp_path / "in/dangling").symlink_to(tmp_path / "nowhere")
    os.mkfifo(tmp_path / "in/pipe")
    triage(tmp_path, {".dot": "crash", "README.txt": "crash"}, "--", unruly, "@@")
    assert set(contents(tmp_path / "out/crashes")) == {".dot", "README.txt", "deep/er/a", "link"}


def test_an_unwritable_output_is_found_first(unruly):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        write_inputs(folder / "in", ["crash"])
        (folder / "out").mkdir(0o555)
        # A copy, since the build may lie where another user cannot reach it.
        program = shutil.copy(HARRIER, folder)
        shutil.copytree(HARRIER.parent / "lib/harrier", folder / "lib/harrier")
        done = run(program, "triage", "-i", folder / "in", "-o", folder / "out", "--", "true",
                   status=2, user=65534 if os.geteuid() == 0 else None)
        assert str(folder / "out") in done.stderr.decode()


def test_the_output_s_parents_are_made_unless_one_is_a_file(tmp_path, unruly):
    assert "0000/out" in refusal(tmp_path, "-o", tmp_path / "in/0000/out", "--", unruly)
    harrier("triage", "-i", tmp_path / "in", "-o", tmp_path / "a/b/c", "--", unruly, status=1)


def test_a_file_size_limit_leaves_no_short_file(tmp_path, unruly):
    message = refusal(tmp_path, "-o", tmp_path / "out", "--", unruly, "@@", status=3,
                      inputs=["crash" + "." * 100_000],
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
    assert "File too large" in message
    assert not any(content.startswith(b"crash") for content in contents(tmp_path / "out").values())


def test_a_full_disk_leaves_no_short_file(tmp_path, unruly):
    if run("unshare", "-rm", "mount", "-t", "tmpfs", "none", tmp_path, status=None).returncode:
        pytest.skip("a private mount is not allowed here")
    text = b"crash" + b"." * 100_000
    write_inputs(tmp_path / "in", [text] * 5)
    (tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=500k none disk; "$@"; status=$?; cp -r disk left; exit $status'
    done = run("unshare", "-rm", "sh", "-c", script, "sh", HARRIER, "triage", "-i", "in", "-o",
               "disk", "--", unruly, "@@", cwd=tmp_path, status=3)
    assert b"disk/crashes/" in done.stderr and b"No space left" in done.stderr
    assert set(contents(tmp_path / "left/crashes").values()) == {text}


def test_a_longer_file_of_the_same_name_is_moved_aside(tmp_path, unruly):
    write_inputs(tmp_path / "out", {"a": "an older and longer file"})
    triage(tmp_path, {"a": "crash"}, "--flat", "--", unruly, "@@")
    assert contents(tmp_path / "out") == {"a": b"crash", "a.~1~": b"an older and longer file"}


def test_a_target_that_cannot_start_fails_loudly(tmp_path):
    target = build("tiny.c", "-Wl,--dynamic-linker=/no/such/loader")
    assert "loader" in refusal(tmp_path, "-o", tmp_path / "out", "--", target, "@@")


@pytest.mark.parametrize("flag", ["-l", "-d"])
def test_a_missing_log_folder_or_library(tmp_path, unruly, flag):
    missing = str(tmp_path / "no/such")
    assert missing in refusal(tmp_path, "-o", tmp_path / "out", flag, missing, "--", unruly)


def test_a_fixed_input_path(tmp_path, unruly):
    write_inputs(tmp_path, {"sub/precious": "mine"})
    assert "exists" in refusal(tmp_path, "-o", "out", "-f", "sub/precious", "--", unruly,
                               cwd=tmp_path)
    result = triage(tmp_path, ["crash", "fine", "delete"], "-f", "sub/case", "--", unruly,
                    "sub/case", cwd=tmp_path)
    assert result["crashes"] == 2
    assert contents(tmp_path / "sub") == {"precious": b"mine"}
    run("sh", "-c", result["findings"][0]["command"], cwd=tmp_path, status=139)


def test_a_command_after_each_input(tmp_path, unruly):
    triage(tmp_path, ["a", "b", "c"], "-p", f"echo >> {tmp_path}/ran", "--", unruly, status=0)
    assert (tmp_path / "ran").read_text() == "\n" * 3


def test_a_script_is_a_target(tmp_path, unruly):
    script = write_inputs(tmp_path, {"wrap": f'#!/bin/sh\n{unruly} "$1"\nexit 0\n'}) / "wrap"
    script.chmod(0o755)
    result = triage(tmp_path, ["crash", "fine"], "--", script, "@@")
    assert bugs(result) == CRASH and result["passed"] == 1
    assert stored(result["findings"][0])["stacks"][0]["frames"][0]["module"] == str(unruly)


def start_until_it_spins(folder, target):
    write_inputs(folder / "in", ["crash", "say started", "leave children and hang", "crash again"])
    command = [HARRIER, "triage", "-i", folder / "in", "-o", folder / "out", "-j1", "-t", "100",
               "-l", folder / "log", "--json", "--", target, "@@"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    wait_for(lambda: (folder / "log").exists() and "started" in (folder / "log").read_text()
             and len(processes_of(target)) >= 4)
    return process, command


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_gives_a_summary_and_can_be_resumed(tmp_path, unruly, number):
    process, command = start_until_it_spins(tmp_path, unruly)
    process.send_signal(number)
    output, errors = process.communicate(timeout=PATIENCE)
    assert process.returncode == 1 and b"resumes" in errors
    assert json.loads(output)["runs"] == 2 and (tmp_path / "out/report.html").exists()
    assert not processes_of(unruly)
    (tmp_path / "in/0002").unlink()
    resumed = json.loads(run(*command, status=1).stdout)
    assert (resumed["runs"], resumed["crashes"], resumed["findings"][0]["hits"]) == (1, 2, 2)


def test_nothing_outlives_a_killed_harrier(tmp_path, unruly):
    process, _ = start_until_it_spins(tmp_path, unruly)
    process.kill()
    process.communicate()
    wait_for(lambda: not processes_of(unruly))


def test_no_escapes_unless_on_a_terminal(tmp_path, unruly):
    write_inputs(tmp_path / "in", ["crash"])
    done = harrier("triage", "-i", tmp_path / "in", "-o", tmp_path / "out", "--", unruly, status=1,
                   env={**os.environ, "TERM": "xterm"})
    assert b"\x1b" not in done.stdout + done.stderr
    assert b"1 crashed" in done.stdout and b"SIGSEGV in crash (unruly.c:" in done.stdout


def test_the_screen_on_a_terminal_keeps_names_as_text(tmp_path, unruly):
    write_inputs(tmp_path / "in", {f"\x1b]0;{i}\x07": "say and crash \x1b]0;x" for i in "ab"})
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 64))
    process = subprocess.Popen(
        [HARRIER, "triage", "-i", "in", "-o", "out" * 30, *QUICK, "-p", "sleep 0.25", "--", unruly],
        cwd=tmp_path, stdout=theirs, stderr=theirs, env={**os.environ, "TERM": "xterm"})
    os.close(theirs)
    screen = b""
    with pytest.raises(OSError):
        while True:
            screen += os.read(ours, 65536)
    os.close(ours)
    assert process.wait() == 1
    assert b"] 2 of 2" in screen and b"runs/s" in screen and b"\\x1b]0;b\\x07" in screen
    plain = re.sub(rb"\x1b\[\d+m", b"", screen)
    drawn = b"".join(re.findall(rb"(?s)\?7l(.*?)\x1b\[\?7h", plain))
    assert max(map(len, drawn.splitlines())) == 64 and b"out" * 16 + b"ou...\r\n" in drawn
    assert b"\x1b]" not in screen and b"\x07" not in screen


def test_the_exit_status_is_for_ci(tmp_path, unruly):
    assert triage(tmp_path, ["fine", "exit"], "--", unruly, status=0)["findings"] == []
    assert triage(tmp_path, ["crash"], "--", unruly, status=1)["findings"]

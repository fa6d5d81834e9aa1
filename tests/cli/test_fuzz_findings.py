"""What `harrier fuzz` must not lose, and how it shares its time with its findings."""
import json
import os
import random

from fuzzing import fuzz, write_files
from support import HARRIER, harrier_json, run, wait_for
from triage_support import bugs, stored


def test_leaks_and_faults_at_exit(fuzz_target, tmp_path):
    target = fuzz_target("hidden.c", "-fsanitize=address")
    seeds = write_files(tmp_path / "seeds", b"L.", b"Ls", b"G", b"X")
    result = fuzz(tmp_path / "out", "-i", seeds, "--runs", 100, "--", target, troubles="LGX",
                  status=1)
    leaks = [("memory-leak", name) for name in ("lose_large", "lose_small", "replace_latest")]
    assert bugs(result) == [("SIGSEGV", "clean_up"), *leaks]
    environment = {**os.environ, "FUZZ_TROUBLES": "LGX"}
    for finding in result["findings"]:
        done = run("sh", "-c", finding["command"], status=None, env=environment)
        assert done.returncode and not finding["flaky"]
    again = harrier_json("triage", "-i", seeds, "-o", tmp_path / "again", "--minimise-runs", 0,
                         "--", target, status=1, env=environment)
    assert {each["id"] for each in again["findings"]} == {each["id"] for each in result["findings"]}


def test_a_rarer_hang_after_the_first(fuzz_target, tmp_path):
    seeds = write_files(tmp_path / "seeds", b"H", b"Rabbit")
    result = fuzz(tmp_path / "out", "-i", seeds, "-t", "100ms", "--max-findings", 2, "--",
                  fuzz_target("hidden.c"), troubles="HR", status=1)
    assert bugs(result) == [("hang", "spin_often"), ("hang", "spin_seldom")]


def test_a_stored_hang_is_replayed_after_the_fuzzing(fuzz_target, tmp_path):
    target, out = fuzz_target("hidden.c"), tmp_path / "out"
    seeds = write_files(tmp_path / "seeds", b"Rabbit")
    [first] = fuzz(out, "-i", seeds, "-t", "100ms", "--max-findings", 1, "--", target,
                   troubles="R", status=1)["findings"]
    again = ("--runs", 1, "--max-len", 1, "--", target)
    [kept] = fuzz(out, "-t", "150ms", *again, troubles="R", status=1)["findings"]
    assert kept["id"] == first["id"] and stored(kept)["reproduces"]
    fuzz(out, *again, troubles="")
    assert not stored(first)["reproduces"]


def test_fuzzing_does_not_wait_for_a_stored_hang(fuzz_target, tmp_path, start):
    target, out = fuzz_target("hidden.c"), tmp_path / "out"
    seeds = write_files(tmp_path / "seeds", b"Rabbit")
    fuzz(out, "-i", seeds, "-t", "100ms", "--max-findings", 1, "--", target, troubles="R", status=1)

    def runs():
        return json.loads((out / "harrier.json").read_text())["totals"]["runs"]

    earlier = runs()
    start("fuzz", HARRIER, "fuzz", "-o", out, "--max-len", 1, "-t", "1h", "--", target,
          env={"FUZZ_TROUBLES": "R"})
    wait_for(lambda: runs() > earlier + 1000)


def test_a_deadlock_that_needs_an_earlier_input(fuzz_target, tmp_path):
    seeds = write_files(tmp_path / "seeds", b"D", b"another")
    [finding] = fuzz(tmp_path / "out", "-i", seeds, "-t", "100ms", "--runs", 10, "--",
                     fuzz_target("hidden.c"), troubles="D", status=1)["findings"]
    assert (finding["kind"], finding["function"]) == ("hang", "take_lock")
    assert stored(finding)["sequence"] == 2 and not (tmp_path / "out/suspects").exists()


def test_fuzzing_goes_on_beside_minimising(fuzz_target, tmp_path, start):
    archive = b"S" + bytes(random.Random(1).choices(b"abcdefgh", k=9000))
    seeds, out = write_files(tmp_path / "seeds", archive, b"Ears"), tmp_path / "out"
    target = fuzz_target("hidden.c")
    campaign = start("fuzz", HARRIER, "fuzz", "-i", seeds, "-o", out, "--seed", 1, "-t", 30, "--",
                     target, env={"FUZZ_TROUBLES": "SE"})

    def records():
        return {record["function"]: record for path in out.glob("findings/*/finding.json")
                for record in [json.loads(path.read_text())]}

    # Minimising the archive would take minutes, and yet the other bug gets its turn.
    wait_for(lambda: records().get("look_up", {}).get("minimised") and len(records()) > 1)
    campaign.kill()
    assert not records()["unpack_slowly"]["minimised"]


def test_a_known_bug_does_not_end_or_fail_a_campaign(fuzz_target, tmp_path):
    command = ("-i", write_files(tmp_path / "seeds", b"Easy"), "--runs", 300, "--max-findings", 1)
    target = fuzz_target("hidden.c")
    fuzz(tmp_path / "first", *command, "--", target, troubles="E", status=1)
    result = fuzz(tmp_path / "next", *command, "--known", tmp_path / "first", "--", target,
                  troubles="E")
    [finding] = result["findings"]
    assert result["runs"] == 300 and finding["known"] and finding["attempts"] == 1

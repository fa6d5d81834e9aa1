"""One fuzzer on one parser with one seed: runs it on a core, and counts what it covers when."""
from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
import subprocess
import tempfile
import threading
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from parsers import HARRIER, SUBJECTS, WORK, build

SNAPSHOT_SECONDS = (1, 2, 4, 8, 15, 30, 60, 120, 300, 600, 1800)


@dataclass(frozen=True)
class Heat:
    subject: str
    fuzzer: str
    seconds: int
    seed: int
    harrier_flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Result:
    curve: list[list[int]]  # seconds and branches; the last pair is the end of the heat
    of: int
    runs: int

    @property
    def branches(self) -> int:
        return self.curve[-1][1]


def on_core(core: int, *command: object, **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["taskset", "-c", str(core), *map(str, command)], capture_output=True,
                          text=True, errors="replace", env={**os.environ, **environment})


def run_harrier(heat: Heat, core: int, out: Path) -> int:
    done = on_core(core, HARRIER, "fuzz", *heat.harrier_flags, "-o", out, "--time", heat.seconds,
                   "--seed", heat.seed, "--json", "--", build(heat.subject, "harrier"))
    if done.returncode not in (0, 1):
        raise SystemExit(done.stderr)
    return int(json.loads(done.stdout)["runs"])


def run_libfuzzer(heat: Heat, core: int, out: Path) -> int:
    """It stops at a crash, so it is started again for as long as there is time."""
    runs, end = 0, time.monotonic() + heat.seconds
    (out / "corpus").mkdir()
    while (left := round(end - time.monotonic())) > 0:
        done = on_core(core, build(heat.subject, "libfuzzer"), f"-max_total_time={left}",
                       f"-seed={heat.seed + runs}", "-timeout=1", "-print_final_stats=1",
                       f"-artifact_prefix={out}/", out / "corpus")
        runs += sum(map(int, re.findall(r"executed_units: (\d+)", done.stderr)))
    return runs


def run_afl(heat: Heat, core: int, out: Path) -> int:
    (out / "seeds").mkdir()
    (out / "seeds/one").write_text("\n")  # It cannot start from nothing.
    on_core(core, "afl-fuzz", "-i", out / "seeds", "-o", out, "-s", heat.seed, "-V", heat.seconds,
            "-c", build(heat.subject, "cmplog"), "--", build(heat.subject, "afl"), AFL_NO_UI="1",
            AFL_NO_AFFINITY="1", AFL_SKIP_CPUFREQ="1", AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES="1")
    totals = (out / "default/fuzzer_stats").read_text()
    return int(re.findall(r"execs_done *: (\d+)", totals)[0])


FUZZERS = {"harrier": (run_harrier, "corpus"), "libfuzzer": (run_libfuzzer, "corpus"),
           "afl": (run_afl, "default/queue")}


def count_branches(name: str, corpus: Path) -> tuple[int, int]:
    program, profile = build(name, "branches"), f"{corpus}.profile"
    files = "".join(f"{path}\n" for path in corpus.iterdir() if path.is_file())
    subprocess.run([program], input=files, text=True, check=True, capture_output=True,
                   env={"LLVM_PROFILE_FILE": f"{profile}.raw"})
    subprocess.run(["llvm-profdata", "merge", f"{profile}.raw", "-o", profile], check=True)
    exported = subprocess.check_output(["llvm-cov", "export", "-summary-only", str(program),
                                        f"-instr-profile={profile}"])
    # Generated parsers are listed under the name of their grammar's file, or their own.
    stems = {Path(path).stem for path in SUBJECTS[name].counted.split()}
    counts = [file["summary"]["branches"] for file in json.loads(exported)["data"][0]["files"]
              if Path(file["filename"]).stem in stems and Path(file["filename"]).suffix != ".h"]
    return sum(each["covered"] for each in counts), sum(each["count"] for each in counts)


def take_snapshots(corpus: Path, times: list[int], scratch: Path) -> None:
    """Links the files as they are then, since fuzzers delete inputs that they have bettered."""
    started = time.monotonic()
    for seconds in times:
        time.sleep(max(0, started + seconds - time.monotonic()))
        (scratch / str(seconds)).mkdir()
        for name in os.listdir(corpus) if corpus.is_dir() else []:
            try:
                os.link(corpus / name, scratch / str(seconds) / name)
            except OSError:
                pass  # a folder, or deleted just now


def measure(heat: Heat, core: int) -> Result:
    runner, corpus_name = FUZZERS[heat.fuzzer]
    times = [seconds for seconds in SNAPSHOT_SECONDS if seconds < heat.seconds]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        corpus = scratch / "out" / corpus_name
        (scratch / "out").mkdir()
        camera = threading.Thread(target=take_snapshots, args=(corpus, times, scratch))
        camera.start()
        runs = runner(heat, core, scratch / "out")
        camera.join()
        shutil.move(corpus, scratch / str(heat.seconds))
        counts = {seconds: count_branches(heat.subject, scratch / str(seconds))
                  for seconds in [*times, heat.seconds]}
    return Result([[seconds, covered] for seconds, (covered, _) in counts.items()],
                  counts[heat.seconds][1], runs)


def result_file(heat: Heat) -> Path:
    """Named after all that decides the result, so that a new build is raced again."""
    programs = [build(heat.subject, heat.fuzzer), *([HARRIER] if heat.fuzzer == "harrier" else [])]
    digest = hashlib.sha1(repr(heat).encode())
    for program in programs:
        digest.update(program.read_bytes())
    name = f"{heat.subject}-{heat.fuzzer}-{heat.seconds}-{heat.seed}-{digest.hexdigest()[:12]}"
    return WORK / "heats" / f"{name}.json"


def run_heat(heat: Heat, core: int, resume: bool) -> Result:
    file = result_file(heat)
    if resume and file.exists():
        return Result(**json.loads(file.read_text()))
    result = measure(heat, core)
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(asdict(result)))
    return result

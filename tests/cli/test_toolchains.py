"""What differs on other systems than the one that runs the tests."""
import os

from support import HARRIER, harrier, run

GCC = {**os.environ, "HARRIER_CC": "gcc"}

# Runs a command as Docker's default filter does: personality() may not switch randomisation off.
CONTAINER = """
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int argc, char **argv) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_personality, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps})) return 9;
    return execv(argv[1], argv + 1);
}"""


def test_a_library_s_edges_keep_their_numbers_at_random_addresses(tmp_path):
    (tmp_path / "container.c").write_text(CONTAINER)
    (tmp_path / "library.c").write_text("int parse(int c) { return c > 'm' ? c / 3 : c % 7; }")
    (tmp_path / "harness.c").write_text("""int parse(int);
        int LLVMFuzzerTestOneInput(const char *data, unsigned long size) {
            if (size) parse(*data);
            return 0;
        }""")
    run("gcc", "container.c", "-o", "container", cwd=tmp_path)
    harrier("cc", "-shared", "-fPIC", "library.c", "-o", "libparse.so", cwd=tmp_path, env=GCC)
    harrier("cc", "harness.c", "-L.", "-lparse", f"-Wl,-rpath,{tmp_path}", "-o", "target",
            cwd=tmp_path, env=GCC)
    (tmp_path / "in").mkdir()
    for number in range(200):
        (tmp_path / f"in/{number}").write_text(f"a{number}")
    # Each job has a fork server of its own, and would see other edges.
    run("./container", HARRIER, "cmin", "-j4", "-i", "in", "-o", "kept", "--", "./target",
        cwd=tmp_path)
    assert len(list((tmp_path / "kept").iterdir())) == 1


def test_the_runtime_s_strings_stay_out_of_the_target_s_words(tmp_path):
    (tmp_path / "harness.c").write_text("""#include <stdio.h>
        int LLVMFuzzerTestOneInput(void) { return puts("own word"); }""")
    harrier("cc", "harness.c", "-o", "target", cwd=tmp_path)
    run("objcopy", "-O", "binary", "-j", ".rodata", "target", "strings", cwd=tmp_path)
    assert run("strings", "-n", 5, tmp_path / "strings").stdout == b"own word\n"

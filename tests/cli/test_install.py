"""An installed copy, moved away from where it was installed, and the Debian package."""
import os
import re
import shutil

import pytest
from locks import CRASH, LOCKS
from support import BUILD, ROOT, harrier, run, sanitizer_flags

API_PAGE = (ROOT / "docs/c-api.md").read_text()
GRAMMAR = '<s> ::= "word" ;'
PYTHON_SUBJECT = "def main(text):\n    if text != 'ab':\n        raise ValueError(text)\n"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", "/opt/harrier",
        env={**os.environ, "DESTDIR": str(folder)})
    return (folder / "opt/harrier").rename(folder / "moved")


@pytest.fixture
def project(tmp_path):
    """The example of the reference page, in a program with names that Harrier uses inside."""
    example = re.search(r"```c\n(.*?)```", API_PAGE, re.S)[1]
    (tmp_path / "example.c").write_text(example + "int mem_new, grammar_load, intern;\n")
    (tmp_path / "g.bnf").write_text(GRAMMAR)
    return tmp_path


def commands():
    return re.findall(r"^  (\S+(?: [a-z]+)?)  ", harrier("--help").stdout.decode(), re.M)


def check_program(bin_folder, scratch):
    run(bin_folder / "harrier-cc", LOCKS, "-o", scratch / "target")
    (scratch / "seed").write_text(CRASH[1])
    done = run(bin_folder / "harrier", "fuzz", "-i", "seed", "-o", "out", "--runs", 100, "--",
               "./target", cwd=scratch, status=1)
    assert b"bug_1" in done.stdout
    (scratch / "subject.py").write_text(PYTHON_SUBJECT)
    (scratch / "sample").write_text("ab")
    run(bin_folder / "harrier", "mine", "--python", "subject.py", "-i", "sample", "-o", "g.bnf",
        cwd=scratch)
    assert run(bin_folder / "harrier", "gen", "-g", "g.bnf", "-n", 1, cwd=scratch).stdout == b"ab\n"


def test_it_builds_fuzzes_and_mines(prefix, tmp_path):
    check_program(prefix / "bin", tmp_path)


@pytest.mark.parametrize("static", [False, True])
def test_pkg_config(prefix, project, static):
    (folder,) = prefix.glob("lib*/**/pkgconfig")
    flags = run("pkg-config", "--cflags", "--libs", *["--static"] * static, "harrier",
                env={**os.environ, "PKG_CONFIG_PATH": str(folder)}).stdout.decode()
    if static:
        flags = flags.replace("-lharrier", "-l:libharrier.a")
    run("clang", *sanitizer_flags(), "example.c", *flags.split(), cwd=project)
    environment = {} if static else {"LD_LIBRARY_PATH": str(folder.parent)}
    assert run("./a.out", "g.bnf", cwd=project, env=environment).stdout == b"word\n" * 3


def test_cmake_package(prefix, project):
    (project / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.20)
        project(outside C)
        find_package(Harrier 0.1 REQUIRED)
        find_package(harrier REQUIRED)
        foreach(library Harrier::harrier Harrier::static harrier::harrier)
          string(MAKE_C_IDENTIFIER ${library} name)
          add_executable(use_${name} example.c)
          target_link_libraries(use_${name} ${library})
        endforeach()""")
    run("cmake", "-B", "b", f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_C_COMPILER=clang",
        "-DCMAKE_C_FLAGS=" + " ".join(sanitizer_flags()), cwd=project)
    run("cmake", "--build", "b", cwd=project)
    outputs = [run(program, "g.bnf", cwd=project).stdout for program in project.glob("b/use_*")]
    assert outputs == [b"word\n" * 3] * 3


def test_exports_are_the_functions_of_the_reference_page(prefix):
    documented = set(re.findall(r"`(harrier_\w+)\(", API_PAGE))
    for name, options in ("libharrier.so", "-D"), ("libharrier.a", "-g"):
        (library,) = prefix.rglob(name)
        listing = run("nm", options, "--defined-only", library).stdout.decode()
        assert set(re.findall(r"^\w+ [A-Z] (?!__)(\S+)", listing, re.M)) == documented


def test_each_header_stands_alone_in_c_and_cxx(prefix):
    headers = list((prefix / "include/harrier").iterdir())
    for language in "c", "c++":
        run("gcc", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", f"-I{prefix}/include", "-x",
            language, *headers)


def test_man_pages_have_every_option_and_no_warnings(prefix):
    pages = {path.name: path for path in prefix.glob("share/man/man*/*")}
    assert {"harrier.1", "harrier-fuzz.1", "harrier-grammar.5", "libharrier.3"} <= set(pages)
    assert run("groff", "-man", "-ww", "-z", "-Tutf8", *pages.values()).stderr == b""
    for command in commands():
        page = pages[f"harrier-{command.replace(' ', '-')}.1"].read_text().replace("\\-", "-")
        described = harrier(*command.split(), "--help").stdout.decode()
        assert all(option in page for option in re.findall(r" (--[a-z-]+)", described))


def complete(prefix, shell, line):
    if shell == "fish":
        script = 'source $argv[1]; complete -C $argv[2] | cut -f 1'
        done = run("fish", "--no-config", "-c", script,
                   prefix / "share/fish/vendor_completions.d/harrier.fish", line)
    else:
        script = ('source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _harrier;'
                  'printf "%s\\n" "${COMPREPLY[@]}"')
        done = run("bash", "-c", script, prefix / "share/bash-completion/completions/harrier",
                   *line.split(" "))
    assert done.stderr == b""
    return set(done.stdout.decode().split())


@pytest.mark.parametrize("shell", ["bash", "fish"])
def test_completions(prefix, shell):
    assert complete(prefix, shell, "harrier ") >= {name.split()[0] for name in commands()}
    assert complete(prefix, shell, "harrier model so") == {"solve"}
    assert complete(prefix, shell, "harrier fuzz --sy") == {"--sync"}
    assert complete(prefix, shell, "harrier model solve --dep") == {"--depth"}
    assert complete(prefix, shell, "harrier gen --sy") == set()
    assert complete(prefix, shell, f"harrier gen -g {ROOT}/LICEN") == {f"{ROOT}/LICENSE"}


def test_zsh_completes_in_a_terminal(prefix, tmp_path):
    (tmp_path / ".zshrc").write_text(
        f"fpath=({prefix}/share/zsh/site-functions $fpath); autoload compinit; compinit -uD\n"
        'harrier() { print "ran:$*" }\n')
    script = r"""
        zmodload zsh/zpty
        zpty shell zsh -d -i
        zpty -w shell $'harrier fuz\t--sy\tx; harrier model so\t--dep\t1; exit'
        while zpty -r shell line; do print -r -- $line; done"""
    shown = run("zsh", "-f", "-c", script, status=None, timeout=60,
                env={**os.environ, "ZDOTDIR": str(tmp_path), "TERM": "vt100"}).stdout
    assert b"ran:fuzz --sync x" in shown and b"ran:model solve --depth 1" in shown


@pytest.mark.skipif(bool(sanitizer_flags()) or not shutil.which("dpkg-deb"),
                    reason="a package is made of the plain build, on Debian")
def test_debian_package(tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path, timeout=300)
    (package,) = tmp_path.glob("harrier_*.deb")
    needs = run("dpkg-deb", "--field", package, "Depends").stdout
    assert all(name in needs for name in (b"clang", b"libjansson", b"python3"))
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    check_program(tmp_path / "root/usr/bin", tmp_path)

"""What the tests of learning from Python and from plain commands share."""
from support import ROOT, TARGETS, harrier, harrier_json

EXAMPLES = ROOT / "examples/python"
LANGUAGES = TARGETS / "languages"


def write(path, text):
    path.write_text(text)
    return path


def draw(language, folder, count, seed):
    """Valid inputs from a grammar that the learners never see."""
    harrier("gen", "-g", LANGUAGES / f"{language}.bnf", "-n", count, "--max-len", 120,
            "--seed", seed, "-o", folder)
    return folder


def evaluate(grammar, *arguments, **options):
    return harrier_json("eval", "-g", grammar, "-n", 100, "--max-len", 200, "--seed", 1, *arguments,
                        **options)

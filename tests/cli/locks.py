"""The inputs that open the locks of tests/targets/ecosystem/locks.c."""
from pathlib import Path

LOCKS = Path(__file__).resolve().parents[1] / "targets/ecosystem/locks.c"
INVERSE = pow(0x9e3779b97f4a7c15, -1, 2**64)


def opener(lock):
    lock = lock * INVERSE % 2**64
    return f"{(lock ^ lock >> 32) * INVERSE % 2**64:016x}"


KEY = [opener(10 + number) for number in range(6)]
CRASH = [opener(20 + number) for number in range(4)]
HANG = opener(30)

"""The process in which `harrier mine --python` and `harrier eval --python` run a parser."""
from harrier_trace.worker import main

if __name__ == "__main__":
    main()

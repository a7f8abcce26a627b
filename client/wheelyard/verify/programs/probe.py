"""Has plain torch compute on the GPU, and prints the CUPTI library that this torch has loaded."""

from __future__ import annotations

import importlib
import json
import re
import sys
from pathlib import Path


def main() -> None:
    torch = importlib.import_module("torch")
    ones = torch.ones(64, 64, device="cuda")
    if (ones @ ones).sum().item() != 64**3:
        sys.exit("torch computed a wrong product")
    cupti = re.search(r"/.*/libcupti[^/\n]*$", Path("/proc/self/maps").read_text(), re.MULTILINE)
    print(json.dumps({"cupti": cupti[0] if cupti else None}))


if __name__ == "__main__":
    main()

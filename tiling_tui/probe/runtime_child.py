"""Run as a script: asks libascendcl.so about the chip. The library may hang, crash or print, so it loads only here."""

import ctypes
import json
import os
import sys

MARK = "tiling-tui-answer "
ATTRIBUTES = {"ai_cores": 101, "cube_cores": 102, "vector_cores": 201, "memory_bytes": 301, "is_virtual": 501}


def answer(name: str, value: object) -> None:
    """Each is sent at once and on a line of its own, so that it survives a crash in the next call."""
    os.write(1, f"\n{MARK}{json.dumps({name: value})}\n".encode())


def ask(path: str) -> None:
    library = ctypes.CDLL(path)
    library.aclrtGetSocName.restype = ctypes.c_char_p
    soc = library.aclrtGetSocName()
    answer("soc", soc.decode(errors="replace") if soc else None)
    if not (soc and hasattr(library, "aclrtGetDeviceInfo")):
        return
    for name, attribute in ATTRIBUTES.items():
        value = ctypes.c_int64()
        if library.aclrtGetDeviceInfo(ctypes.c_uint32(0), attribute, ctypes.byref(value)) == 0:
            answer(name, value.value)


if __name__ == "__main__":
    try:
        ask(sys.argv[1])
    except (OSError, AttributeError) as error:
        sys.exit(str(error))
    os._exit(0)  # The library's exit handlers print, and may hang.

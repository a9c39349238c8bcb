import sys

from tests.interface import pin

pinned, current = pin.pinned(), pin.current()
pin.PATH.write_text("".join(f"{line}\n" for line in pin.merged(pinned, current)), "utf-8")
if lost := pin.lost(pinned, current):
    sys.exit("These are pinned, and the code no longer has them:\n" + "\n".join(lost))

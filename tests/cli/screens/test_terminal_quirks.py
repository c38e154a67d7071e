import os
import pty
import subprocess
import sys

DRAWS_A_LOT = """
from textual.app import App
from salvo.cli.screens.terminal_quirks import closable_terminal

class Ringing(App):
    def on_mount(self):
        for _ in range(1000):  # More than the library queues for its writing thread.
            self.bell()
        self.exit()

with closable_terminal():
    Ringing().run()
print("finished")
"""


def test_an_app_that_goes_on_drawing_on_a_closed_terminal_still_ends():
    window, terminal = pty.openpty()
    os.close(window)
    with open(terminal, "wb") as closed:
        command = [sys.executable, "-c", DRAWS_A_LOT]
        done = subprocess.run(command, input=b"", stdout=subprocess.PIPE, stderr=closed, timeout=20)
    assert done.stdout == b"finished\n"

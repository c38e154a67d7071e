"""Statistics in numpy, on the engine and with no I/O. The server and the SDK share them."""

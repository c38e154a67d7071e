"""The full-screen game. It draws and asks; the server judges. Only `salvo play` on a terminal imports it."""

"""`house:random` fires at any open square: the mark that every other bot must beat."""

from salvo.sdk import Bot, Cell, View


class RandomBot(Bot):
    def fire(self, view: View) -> Cell:
        return self.rng.choice(view.open_cells)

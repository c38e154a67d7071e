"""The smallest bot. Try it: salvo bot run examples/first_bot.py --against house:random"""

from salvo.sdk import Bot, Cell, View


class FirstOpen(Bot):
    def fire(self, view: View) -> Cell:
        return view.open_cells[0]

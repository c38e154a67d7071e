"""The coach: grades each shot of a finished game against the odds, and finds habits in many games."""

from salvo._analysis.coach.grades import GameGrade, Mistake, SeatGrade, ShotGrade, Split
from salvo._analysis.coach.grading import grade
from salvo._analysis.coach.player_habits import Habit, Habits, habits

__all__ = ["GameGrade", "Habit", "Habits", "Mistake", "SeatGrade", "ShotGrade", "Split", "grade", "habits"]

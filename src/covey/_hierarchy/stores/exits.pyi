from covey._hierarchy.task import Merges

class Exits:
    def __init__(self, n: int, merges: Merges, beyond: float) -> None: ...

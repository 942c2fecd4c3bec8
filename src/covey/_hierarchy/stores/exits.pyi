from covey._hierarchy.merges import Merges

class Exits:
    def __init__(self, n: int, merges: Merges, beyond: float) -> None: ...

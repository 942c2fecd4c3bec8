from covey._metrics.sparse_coordinates import WeighedRows

class SparseTable:
    def __init__(self, rows: WeighedRows) -> None: ...

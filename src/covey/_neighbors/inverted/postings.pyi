from covey._core.arrays import Floats
from covey._core.compact import SparseRows
from covey._metrics.sparse_table import SparseTable

def index_bytes(entries: SparseRows) -> float: ...

class Postings:
    def __init__(self, table: SparseTable, sums_products: bool, lightness: Floats) -> None: ...

class Clusters:
    n: int

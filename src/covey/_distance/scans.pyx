"""The passes over pairs that are built for each instruction set."""

include "nearest.pxi"
include "between.pxi"
include "long_lists.pxi"
include "near_regions.pxi"
include "group_pairs.pxi"
include "matrix_pairs.pxi"

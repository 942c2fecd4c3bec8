from covey._hierarchy.stores.clusters cimport Clusters
from covey._neighbors.dynamic cimport DynamicSearch
from covey._spaces.centres cimport CentreTable


cdef class CentreStore(Clusters):
    cdef CentreTable centres
    cdef DynamicSearch index
    cdef double bound
    cdef Py_ssize_t[::1] found
    cdef double[::1] found_costs

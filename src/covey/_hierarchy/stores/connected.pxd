from covey._hierarchy.stores.adjacent cimport Adjacent
from covey._hierarchy.stores.clusters cimport Clusters


cdef class Connected(Adjacent):
    cdef Clusters inner

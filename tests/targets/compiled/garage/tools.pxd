cdef inline object from_pxd(function):
    return function()  # in garage.tools.from_pxd

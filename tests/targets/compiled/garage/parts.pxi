def from_pxi():
    return fused_twice(1.0)  # in from_pxi

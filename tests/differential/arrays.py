"""The arrays that a generated kernel works on."""

import math
from dataclasses import dataclass

WRAPPING_MODES = ["mirror", "symmetric", "circular", "clamped"]
RANK_NAMES = [None, "vec", "mat", "cube", "cube{4}", "cube{5}", "cube{6}"]

# For each sort of data: its element type, the kind of expression that an element is, and some values.
DATA = {
    "small": ("scalar", "small", "[0,1,-2,0.25,3.5,-0.75,7,2,-5,1.5,0.5]"),
    "wild": ("scalar", "scalar", "[0,0.1,-2.5,nan,1e20,inf,255.5,-inf,3e9,0.49999997,-7,1234.567,2.5]"),
    "double": ("double", "double", "[0,0.1,-2.5,nan,1e20,3,255.5,-inf,-3e9,16777216,0.5]"),
    "uint8": ("uint8", "int", "[0,1,255,128,7,200,3,90,2,127,254]"),
    "int8": ("int8", "int", "[0,1,-128,127,-1,5,-40]"),
    "int16": ("int16", "int", "[0,1,-32768,32767,-1,300,-4]"),
    "uint16": ("uint16", "int", "[0,1,65535,32768,2,300,9]"),
    "int": ("int", "int", "[0,1,-1,2147483647,-2147483647,3,-5,70000,2,40,-33]"),
    "uint32": ("uint32", "uint32", "[0,1,4e9,2147483648,5,77,3]"),
    "int64": ("int64", "int64", "[0,1,-1,9e18,-5e9,4,-300]"),
}


@dataclass
class Array:
    name: str
    data: str
    shape: list
    mode: str = ""
    same_as: str = ""  # Another array's name, if this is a second name for it.

    @property
    def element_type(self):
        return DATA[self.data][0]

    @property
    def kind(self):
        return DATA[self.data][1]

    @property
    def type(self):
        suffix = "" if self.element_type == "scalar" else f"[{self.element_type}]"
        return RANK_NAMES[len(self.shape)] + suffix

    def parameter(self, default_mode=""):
        mode = self.mode or default_mode
        return f"{self.name}:{self.type}" + (f"'{mode}" if mode else "")

    def creation(self, salt):
        if self.same_as:
            return f"{self.name} = {self.same_as}"
        sizes = ",".join(map(str, self.shape))
        values = DATA[self.data][2]
        count = math.prod(self.shape)
        elements = f"reshape(scatter({values}, {count}, {salt}), [{sizes}])" if count else f"zeros({sizes})"
        return f"{self.name} = {self.element_type}({elements})"


# What every script starts with.
PRELUDE = """
function y = scatter(values, count, salt)
    k = (0..count-1) + salt
    y = values[mod(shr(k .* k * 37 + k * 101, 2), numel(values))]
end
function y = __device__ halve_until(n:int, limit:int)
    y = 0
    for i = 0..5
        if n <= limit; return; end
        n = shr(n, 1); y += 1
    end
    y = -1
end
"""

"""An OpenCL host program that knows nothing of qc but the format of its manifest."""

import ctypes
from ctypes import byref, c_char_p, c_int, c_size_t, c_ulong, c_void_p
from math import ceil, prod
from operator import add, mul, sub

import numpy as np

ctypes.CDLL("libOpenCL.so.1", ctypes.RTLD_GLOBAL)
cl = ctypes.CDLL(None)  # Where Oclgrind is preloaded, its functions come first.
ALL_DEVICES, COPY_HOST_POINTER = 0xFFFFFFFF, 1 << 5
COMBINE = {"Add": np.sum, "Mul": np.prod, "Min": np.min, "Max": np.max}
OPERATORS = {"+": add, "-": sub, "*": mul, "/": lambda a, b: int(a / b), "min": min, "max": max}


def call(name, *arguments):
    assert getattr(cl, name)(*arguments) == 0, name


def create(name, *arguments):
    function, status = getattr(cl, name), c_int()
    function.restype = c_void_p
    made = c_void_p(function(*arguments, byref(status)))
    assert status.value == 0, name
    return made


def memory_of(array):
    return c_size_t(array.nbytes), c_void_p(array.ctypes.data)


def evaluate(formula, values):
    if not isinstance(formula, list):
        return values.get(formula, formula)
    return OPERATORS[formula[0]](*(evaluate(operand, values) for operand in formula[1:]))


def grid_of_loops(kernel, inputs):
    own = [each for each in kernel["parameters"] if each["is"] != "grid"]
    values = {each["name"]: parameter_value(each, None, inputs) for each in own}
    return [evaluate(loop["count"], values) for loop in kernel["loops"]]


def output_value(output, totals):
    """None if it is only assigned, and no position did that."""
    dtype, count = np.dtype(output["type"]), output["length"]
    if output["assigned"]:
        words = np.array([totals[output["first_total"] + k] for k in range(count * dtype.itemsize // 4)])
        if words[0] == np.iinfo(np.int64).min:
            return None
        items = words.astype(np.uint32).view(dtype)
    else:
        parts = np.array(
            [totals[output["first_total"] + k] for k in range(count * (1 + (dtype.kind == "c")))]
        )
        items = parts[::2] + 1j * parts[1::2] if dtype.kind == "c" else parts
    return items[0] if count == 1 else items.tolist()


def parameter_value(parameter, grid, inputs):
    given = inputs.get(parameter.get("of", parameter["is"]), parameter.get("fixed"))
    if parameter["is"] == "item":
        given = given[parameter["index"]]
    if parameter["is"] in ("grid", "extent"):
        given = (grid if parameter["is"] == "grid" else given.shape)[parameter["index"]]
    low, high = parameter.get("range", (given, given))
    assert low <= given <= high and given == parameter.get("fixed", given), parameter
    assert "multiple_of" not in parameter or given % parameter["multiple_of"] == 0
    return given


def launch(source, kernel, grid=None, /, **inputs):
    """Changes the arrays among `inputs`. Gives the outputs by name, and under "fault" a line or None."""
    grid = grid or grid_of_loops(kernel, inputs)
    if min(grid) < 1:
        return {"fault": None}
    platform, device = c_void_p(), c_void_p()
    call("clGetPlatformIDs", 1, byref(platform), None)
    call("clGetDeviceIDs", platform, c_ulong(ALL_DEVICES), 1, byref(device), None)
    context = create("clCreateContext", None, 1, byref(device), None, None)
    queue = create("clCreateCommandQueue", context, device, c_ulong(0))
    program = create("clCreateProgramWithSource", context, 1, byref(c_char_p(source)), None)
    call("clBuildProgram", program, 0, None, b"-cl-std=CL1.2", None, None)
    entry = create("clCreateKernel", program, kernel["entry"].encode())

    values = {each["name"]: parameter_value(each, grid, inputs) for each in kernel["parameters"]}

    def size(factors):
        return prod(values.get(factor, factor) for factor in factors)

    threads = kernel["launch"]["threads"]
    groups = prod(ceil(size(axis["extent"]) / axis["tile"]) for axis in kernel["launch"]["axes"])
    groups = min(groups, kernel["launch"].get("max_groups", groups))

    buffers = []
    for place, argument in enumerate(kernel["arguments"]):
        role, name, dtype = argument["role"], argument["name"], argument["type"]
        if role in ("parameter", "array_by_value"):
            value = np.array(values[name] if role == "parameter" else inputs[name], dtype)
            padded = np.resize(value.ravel().view(np.uint8), argument.get("bytes", value.nbytes))
            call("clSetKernelArg", entry, place, *memory_of(padded))
            continue
        shape = (groups, len(argument["columns"])) if role == "partials" else [*map(size, argument["shape"])]
        array = inputs[name] if role == "array" else np.zeros(shape, dtype)
        assert array.dtype == dtype and array.size == prod(shape)
        buffer = create("clCreateBuffer", context, c_ulong(COPY_HOST_POINTER), *memory_of(array))
        call("clSetKernelArg", entry, place, c_size_t(ctypes.sizeof(buffer)), byref(buffer))
        buffers.append((argument, buffer, array))
    sizes = byref(c_size_t(groups * threads)), byref(c_size_t(threads))
    call("clEnqueueNDRangeKernel", queue, entry, 1, None, *sizes, 0, None, None)

    totals, by_role = {}, {}
    for argument, buffer, array in buffers:
        call("clEnqueueReadBuffer", queue, buffer, 1, c_size_t(0), *memory_of(array), 0, None, None)
        by_role[argument["role"]] = array
        for k, column in enumerate(argument.get("columns", [])):
            totals[column["total"]] = COMBINE[column["combine"]](array[:, k])
    faults = by_role["faults"][: by_role["counters"][1]].tolist() if "faults" in by_role else []
    outputs = {each["name"]: output_value(each, totals) for each in kernel["outputs"]}
    return outputs | {"fault": kernel["sites"][min(faults)[1]]["line"] if faults else None}

"""Host loops: their ranges and nesting, and what becomes of the variables that they leave."""

from .elements import Counter
from .scope import Writer, block
from .steps import Steps


def choose_range(scope, extent, outer):
    """The text, and bounds on its items."""
    last = extent - 1
    ranges = [(f"0..{last}", 0, last)] * 8 + [(f"1..{last - 1}", 1, last - 1)] * 3
    ranges += [(f"{last}..-1..0", 0, last), (f"1..2..{last}", 1, last)]
    ranges += [scope.pick([("5..4", 4, 5), ("[2, 0, 3, 2]", 0, 3), (f"0.0..{last}", 0, last)])]
    if outer:
        x = outer.name
        ranges += [(f"{x}..{last}", 0, last), (f"{x}+1..{last}", 0, last), (f"0..{x}", 0, outer.high)] * 2
        ranges += [(f"max(0, {x}-2)..min({last}, {x}+2)", 0, last)]
    return scope.pick(ranges)


def nest(steps, extents):
    scope = steps.scope
    text, low, high = choose_range(scope, extents[0], steps.counters[-1] if steps.counters else None)
    name = scope.declare("i", "-1") if scope.chance(0.3) else scope.show(scope.name("i"), may_be_unset=True)
    form = "for {i} = {items}\n{body}end"
    if not steps.counters and scope.chance(0.1):
        low, high = 0, extents[0] - 1
        # The counter moves first, so that neither `continue` nor shrinking makes the loop endless.
        form = scope.pick(
            ["while {i} < {high}\n{i} += 1\n{body}end", "repeat\n{i} += 1\n{body}until {i} >= {high}"]
        )
        form = "{i} = -1\n" + form
    elif scope.chance(0.04):
        form = "{serial}\n" + form
    steps.counters.append(Counter(name, low, high))
    if extents[1:]:
        body = [steps.step() for _ in range(scope.chance(0.12))] + [nest(steps, extents[1:])]
        body += [steps.step() for _ in range(scope.chance(0.12))]
    else:
        body = [steps.step() for _ in range(scope.pick([1, 1, 1, 2, 2, 3]))]
    steps.counters.pop()
    return steps.line(form, i=name, items=text, high=high, body=block(body), serial="{!serial for}")


def loop(scope, may_fail=False, writer=Steps):
    steps = writer(scope, is_wild=scope.chance(0.25), may_fail=may_fail)
    extents = scope.pick([scope.matrix] * 6 + [scope.vector] * 4 + [scope.cube, scope.matrix[:1]])
    statement = nest(steps, extents)
    scope.numbers += steps.running
    return statement


def reported_loop(scope):
    """A function that is called without brackets is all that reads the result."""
    steps = Steps(scope, [Counter(scope.name("i"), 0, scope.vector[0] - 1)])
    s, report = scope.name("s"), scope.name("f")
    scope.emit(f'{s} = 0\nfunction [] = {report}(); print "{s}", {s}; end')
    form = "for {i} = 0..{last}; {s} += {element}; end\n{report}" + scope.pick(["", "\n{s} = 0"])
    return steps.line(form, i=steps.counters[0].name, last=scope.vector[0] - 1, s=s, report=report)


def loop_in_function(scope):
    """One loop meets arrays of several types, which may be the same one."""
    writer, x = Writer(scope), scope.small_array(scope.matrix)
    if scope.chance(0.5):
        return writer.line(f"fill_rows({scope.array(scope.matrix).name}, {x})")
    return writer.line(f"{scope.result()} = total_of({x}, {scope.pick(['0', '0.5', 'int64(1)'])})")


def order_matters(scope):
    """Exact in the written order, but out of range in some others."""
    n, x, s, i = scope.vector[0], scope.name("a"), scope.result(), scope.name("i")
    factor = scope.pick(["2.0", "2.0^20", "2.0^40"])
    scope.emit(f"{x} = ones({n}) * {factor}; {x}[1..2..{n - 1}] = 1 / {factor}")
    forms = [
        f"{s} = 1.0\nfor {i} = 0..{n - 1}; {s} *= {x}[{i}]; end",
        f"{s} = prod({x})",
        f"{s} = prod(0.0..{n - 1})",
        f"{s} = mean(sign({x}) * 2.0^127)",
        f"{s} = 2147483647\nfor {i} = 0..{n - 1}; {s} += {i} == 0 ? 2147483647 : sign({x}[{i}]) / 2; end",
    ]
    return Writer(scope).line(scope.pick(forms))

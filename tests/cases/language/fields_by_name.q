% A string in brackets names a field, for reading, assigning and updating, also in compiled loops.
o = object()
o["z first"] = 1
name = "2θ"
o[name] = [1.5, 2, 3]
o.a = "x"
o["z first"] += 2
o[name] *= 2
o[name][0] = 7
key = "a"
o[key] += "y"
o[key] = o[key] + "z"
[o[key + "1"], o[""]] = size(o[name])
print o["z first"], o["2θ"], o.a, o.a1, o[""]
%> 3 7 4 6 xyz 1 3
print strjoin(fieldnames(copy(o)), "|") == "z first|2θ|a|a1|", isfield(o, name), isfield(o, "b"), isfield(3, "a")
%> 1 1 0 0

t = object()
t["a b"] = zeros(100000) + 1
t["*/ c"] = zeros(100000) + 2
for column = fieldnames(t)
    for i = 0..99999
        t[column][i] += mod(i, 2)
    end
    t[column + " sum"] = sum(t[column])
end
print t["a b sum"], t["*/ c sum"]
%> 150000 250000

% Neither a failed update nor a failed value makes a field.
key = "new"
try; o[key] += 1; catch message; print message; end
%> the object has no field `new`
try; o[key] = y + [1, 2]; catch; end
try; o[0] = 1; catch message; print message; end
%> an object is indexed by one string, the name of a field
print numel(fieldnames(o))
%> 5

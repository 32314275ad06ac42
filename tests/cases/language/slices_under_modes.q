% A mode applies to each dimension of a slice, for reads and writes, however far outside.
data = reshape(1..6, [2, 3]) * 1.0
m : 'mirror = data
print m[-1..2, 3], m[2000000001, -2000000001]
%> 5 2 5 2 5
s : 'safe = data
print s[-1..0, 2..3], s[5, :]
%> 0 0 3 0 0 0 0
s[1..2, 2..3] = [[60, 70], [80, 90]]
s[-1, :] += 1
c : 'circular = data
c[2, 2..3] += 10
print data
%> 11 2 13 4 5 60
plain = c
try
    print plain[2, 0]
catch message
    print message
end
%> index 2 0 is outside plain whose size is 2 3
print numel(data[7..6, 0]), numel(data[0, 9..8])
%> 0 0
nothing : 'clamped = []
try
    print nothing[0]
catch
    print "refused"
end
%> refused

% The last round takes the path of single precision, so that is the type that each loop leaves.
n = 200000
fine = double(ones(n))
for i = 0..n-1
    chosen = i > 0 ? complex(1, 1) : complex(fine[i], 1)
end
for i = 0..n-1
    made = complex(i > 0 ? 1.5 : fine[i], 1)
end
for i = 0..n-1
    scaled = complex(1, 1) * (i > 0 ? 1.5 : fine[i])
end
print type(chosen), type(made), type(scaled)
%> cscalar cscalar cscalar

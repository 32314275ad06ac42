print mirror_ext(-7, uint32(5)), idiv(uint32(7), -2), idiv(-7, uint64(2)), cumsum(uint64([1, 2])) - 10
%> 1 -4 -4 -9 -7
print nextpow2(2000000000), type(nextpow2(65)), nextpow2([3, 2000000000]), type(nextpow2([3, 65]))
%> 2147483648 int 4 2147483648 ivec
highest = vec[uint64](300000)
for i = 0..numel(highest)-1
    highest[i] ^^= -2 - i
end
print max(highest)
%> 0

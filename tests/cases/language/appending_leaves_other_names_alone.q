% A string or a cell that grows in place behaves as if each step made a new one.
s = "a"
for i = 1..3; before = s; s = s + "b"; s += "c"; end
print before, s
%> abcbc abcbcbc
for i = 1..2; t = "x"; t = t + "y"; t += t; t = t + "-" + t + t[0..1]; end
print t
%> xyxy-xyxyxy
f = () -> s
s = strcat(s, 1, "!", [2, 3])
print f(), s
%> abcbcbc abcbcbc1![2,3]

o = object()
o.log = "<"
o.items = `"p", "q"'
for i = 0..1; o.log = o.log + o.items[i]; o.items[i] = o.items[i] + o.log; o.items[i] += "."; end
print o.log, o.items
%> <pq `"p<p.","q<pq."'

% A part that fails leaves the whole as it was.
try; t = t + "more" + 1; catch; end
try; t = t + "more" + t[99]; catch; end
print t
%> xyxy-xyxyxy

c = cell(0)
for i = 1..3; shorter = c; c = lincell(c, i); c = lincell(c, "s", 0); end
print numel(shorter), numel(c)
%> 6 9
c = lincell(1, 2)
c[0] = `7, 8'
c = lincell(c, 3)
c = lincell(c, `4, 5')
print c
%> `7,8,2,3,4,5'

% One place in the text meets many objects, and objects that come and go.
total = 0
for i = 1..100; p = object(); p.a = 0; p.v = i; total += p.v; end
print total
%> 5050
print s[0..2] == "abc", s[1] != s[3], s[2..1] == "", o.items[1][0] == "q"
%> 1 0 1 1
print sprintf("|%5d|%05d|%02d|%.2f|%08.3f|%g|%.3g|%6g", -42, -42, 123, 2.5, -1.5, 1e10, 1234.5, 0.25)
%> |  -42|-0042|123|2.50|-001.500|1e+10|1.23e+03|  0.25
print horzcat([], 1, [2.5, 3]), type(horzcat(uint8(1), uint8([2, 3]))), size(vertcat([1, 2], [], [[3, 4], [5, 6]]))
%> [1,2.5,3] vec[uint8] [3,2]

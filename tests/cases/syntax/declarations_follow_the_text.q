% A mode holds from its declaration on, through captures and through branches that agree.
x = [1.0, 2.0, 3.0]
x : 'circular
outer = () -> (() -> x[3])()
print x[-1], outer()
%> 3 1
if x[0] > 0
    y : 'clamped = x
else
    y : vec'clamped = 2 * x
end
print y[9]
%> 3
y : 'safe = y
print y[9]
%> 0
% A local that only shares its name with a variable outside has no mode.
function r = fresh()
    x = [4.0, 5.0]
    try
        r = x[2]
    catch
        r = -1
    end
end
print fresh()
%> -1

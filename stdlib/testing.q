% Testing

%% assert_close(actual, expected[, absolute[, relative]])
% Stops the program unless each element is within `absolute + relative * abs(expected)` of the expected one, and names
% the worst. Without tolerances, both are 1e-5 if either side is 32-bit floating point, else 1e-10 if either is 64-bit,
% and integers must be equal. Given only `absolute`, `relative` is 0. NaN matches NaN, and an infinity itself. The sizes
% must be equal, but one number may be expected of all elements.
%
%     > assert_close(sqrt([2, 3]) .^ 2, [2, 3])
%     > try; assert_close([1, 2, 5], [1, 2, 3], 0.5); catch message; print message; end
%     assert_close failed: 1 of 3 elements differ; the worst, at [2], is 5 instead of 3 (off by 2, with 0.5 allowed)
function [] = assert_close(actual, expected)
    _require_comparable(actual, expected)
    tolerance = max(_usual_tolerance(actual), _usual_tolerance(expected))
    _require_close(actual, expected, tolerance, tolerance)
end

function [] = assert_close(actual, expected, absolute, relative = 0)
    _require_comparable(actual, expected)
    for tolerance = `absolute, relative'
        if !_is_numeric(tolerance) || ndims(tolerance) > 0 || imag(tolerance) != 0 || !(real(tolerance) >= 0)
            error("a tolerance of `assert_close` is a number from 0 up, not %s", num2str(tolerance))
        end
    end
    _require_close(actual, expected, absolute, relative)
end

function yes = _is_numeric(x)
    try
        _zero_of(x)
        yes = true
    catch
        yes = false
    end
end

function [] = _require_comparable(actual, expected)
    for x = `actual, expected'
        if !_is_numeric(x)
            error("`assert_close` compares numbers and arrays, not a value of type %s", type(x))
        end
    end
    if any(size(actual, 0..5) != size(expected, 0..5)) && (ndims(expected) > 0 || isempty(actual))
        error("assert_close failed: the size is %d instead of %d", size(actual), size(expected))
    end
end

% 0 for integers.
function tolerance = _usual_tolerance(x)
    name = type(real(_zero_of(x)))
    tolerance = name == type(single(0)) ? 1e-5 : name == type(double(0)) ? 1e-10 : 0
end

function [] = _require_close(actual, expected, absolute, relative)
    % An infinity is left out of the arithmetic, where it would make a NaN or allow any error.
    if _usual_tolerance(actual) == 0 && _usual_tolerance(expected) == 0
        if all(actual == expected)
            return
        end
        distance = _integer_distance(actual, expected)
    else
        distance = abs(_as_inexact(actual) - (isfinite(expected) ? _as_inexact(expected) : 0))
    end
    differs = isfinite(expected) ? !(distance <= absolute + relative * abs(isfinite(expected) ? _as_inexact(expected) : 0)) :
                                   actual != expected && !(isnan(actual) && isnan(expected))
    if any(differs)
        _report_worst(actual, expected, differs, distance, absolute, relative)
    end
end

function y = _as_inexact(x)
    y = _usual_tolerance(x) == 0 ? double(x) : x
end

% Doubles round large integers, and a difference of 64-bit integers is exact unless it wraps.
function distance = _integer_distance(a, b)
    rough = abs(double(a) - double(b))
    distance = rough < 1e18 ? abs(double(_wrap_to_int64(a) - _wrap_to_int64(b))) : rough
end

function [] = _report_worst(actual, expected, differs, distance, absolute, relative)
    distance = isfinite(expected) && !isnan(distance) ? distance : inf
    worst = argmax(differs ? distance : -1)
    got = _element_at(actual, worst)
    wanted = _element_at(expected, worst)
    digits = num2str(got) != num2str(wanted) ? "%s" : _usual_tolerance(got + wanted) == 1e-5 ? "%.9g" : "%.17g"
    text = sprintf("%s instead of %s", sprintf(digits, got), sprintf(digits, wanted))
    if isfinite(got) && isfinite(wanted)
        text += sprintf(" (off by %g, with %g allowed)", _element_at(distance, worst),
                        absolute + relative * abs(_as_inexact(wanted)))
    end
    if ndims(actual) == 0
        error("assert_close failed: the value is %s", text)
    end
    index = ndims(actual) == 1 ? [worst] : ind2pos(size(actual), worst)
    error("assert_close failed: %d of %d elements differ; the worst, at %s, is %s", sum(differs), numel(actual),
          num2str(index), text)
end

function y = _element_at(x, i)
    y = ndims(x) == 0 ? x : reshape(x, numel(x))[i]
end

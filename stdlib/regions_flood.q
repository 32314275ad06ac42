% Regions

%% watershed(x, markers[, mask])
% Floods the heights `x` through faces from the nonzero `markers`, lowest first, and gives each element the label that
% reaches it first. NaN is highest. What lies outside the mask, or is cut off from all markers, is 0.
% The flood runs on the host.
%
%     > print watershed([1, 3, 9, 7, 2], [4, 0, 0, 0, 5])
%     [4,4,4,5,5]
function labels = watershed(x, markers)
    labels = _watershed(x, markers, markers, false)
end

function labels = watershed(x, markers, mask)
    labels = _watershed(x, markers, mask, true)
end

function labels = _watershed(x, markers, mask, has_mask)
    _check_image("watershed", "x", x)
    _check_beside("watershed", "markers", markers, "x", x)
    _check_beside("watershed", "mask", mask, "x", x)
    _check_countable("watershed", x)
    labels = _uninit_like(vec[int](1), _shape(x))
    wall = _limit_of(0, -1)
    if _parallel_along(1, size(x, 1), `labels, markers, mask', `has_mask, wall, _place_markers')
        error("the markers of `watershed` must be whole numbers that fit an `int`; `bwlabel` makes them from a mask")
    end
    _flood(x, labels, wall)
end

function [is_bad:int] = __kernel__ _place_markers(labels, markers, mask, has_mask:int, wall:int, pos:ivec3)
    label = int(markers[pos])
    is_bad |= label != markers[pos] || label == wall || markers[pos] >= 2147483648
    labels[pos] = has_mask && mask[pos] == 0 ? wall : label
end

%% imreconstruct(marker, mask[, connectivity])
% Grey reconstruction by dilation: each value of `marker` spreads as far as it can while it stays under `mask`. A marker
% above the mask is cut off there. `connectivity` is as for `bwlabel`. A NaN in `marker` does not spread, and one in
% `mask` stays and lets nothing through.
%
%     > print imreconstruct([0, 7, 0, 0, 0], [5, 9, 6, 2, 8])
%     [5,7,6,2,2]
function y = imreconstruct(marker, mask)
    y = imreconstruct(marker, mask, max(ndims(mask), 2))
end

% Spreading step by step would take as many launches as a maze is long. This merges groups of elements instead, as
% Boruvka's algorithm does for a spanning tree. A step between neighbours is as high as the lower of them, and a marker
% is a step to group 0, the elements that are done. No value above a group's highest exit can get into it, so the group
% is cut off at that height, and then joins the group beyond the exit. Each round at least halves the number of groups.
% Element k has the place k + 1 in `groups`.
function y = imreconstruct(marker, mask, connectivity)
    _check_image("imreconstruct", "mask", mask)
    _check_beside("imreconstruct", "marker", marker, "mask", mask)
    _check_connectivity("imreconstruct", connectivity, mask)
    _check_countable("imreconstruct", mask)
    zero = _zero_of(marker, mask)
    % A `uint32` beside an `int` would lose what is negative.
    if _limit_of(zero, -1) == 0 && (_limit_of(marker, -1) < 0 || _limit_of(mask, -1) < 0)
        y = imreconstruct(int64(marker), int64(mask), connectivity)
        return
    elseif _limit_of(zero, 1) == 1 && !isempty(mask)
        y = _reconstruct_mask(marker, mask, int(connectivity))
        return
    end
    y = _uninit_like(zero, _shape(mask))
    if isempty(mask)
        return
    end
    bottom = _limit_of(y, -1) + 0
    % The kernels see every array as a volume.
    rows = max(ndims(mask) - 2, 0)
    launch = (arrays, others) -> _parallel_along(rows, size(mask, rows), arrays, others)
    is_step = _neighbourhood(ndims(mask), connectivity)
    % At first each element is a group, and needs no table of heights.
    groups = _full_of(0, numel(mask) + 1)
    launch(`marker, mask', `groups, is_step, bottom, _exit_of_element')
    groups = _without_circles(groups)
    n = _number_trees(groups)
    launch(`y, marker, mask', `is_step, bottom, _cut_off_element')
    while n > 0
        % Kernels are compiled anew for each size of a small table.
        heights = _full_of(bottom, max(n + 1, 8192))
        launch(`marker, y', `groups, heights, is_step, bottom, _height_of_group')
        exits = _full_of(0, numel(heights))
        exits[1..n] = n
        launch(`marker, y', `groups, heights, exits, is_step, bottom, _exit_of_group')
        exits = _without_circles(exits)
        n = _number_trees(exits)
        launch(`y', `groups, heights, exits, _cut_off_group')
    end
end

% Whether a step leads to a neighbour. Kernels are compiled for each such function, with only its steps.
function is_step = _neighbourhood(rank, connectivity)
    if rank < 3
        is_step = connectivity == 1 ? (__device__ (i, j, k) -> i == 0 && abs(j) + abs(k) == 1) :
                                      (__device__ (i, j, k) -> i == 0 && abs(j) + abs(k) > 0)
    else
        is_step = connectivity == 1 ? (__device__ (i, j, k) -> abs(i) + abs(j) + abs(k) == 1) :
                  connectivity == 2 ? (__device__ (i, j, k) -> mod(abs(i) + abs(j) + abs(k), 3) > 0) :
                                      (__device__ (i, j, k) -> abs(i) + abs(j) + abs(k) > 0)
    end
end

% As ties go to the lowest number, exits form no circle but of two groups. The first of those is made a root.
function parents = _without_circles(exits)
    parents = _uninit_like(exits)
    parallel_do(numel(exits), parents, exits, _break_circle)
end

function [] = __kernel__ _break_circle(parents, exits:'unchecked, pos:int)
    parents[pos] = exits[exits[pos]] == pos ? min(pos, exits[pos]) : exits[pos]
end

function k = __device__ _place_of_element(x, pos)
    k = (pos[0] * size(x, 1) + pos[1]) * size(x, 2) + pos[2] + 1
end

% The highest exit from an element, and the group with the lowest number that an exit so high leads to.
function [height, beyond] = __device__ _best_exit(marker, y:'unchecked, group_of, is_step, bottom, pos)
    own = group_of(_place_of_element(y, pos))
    ceiling = max(bottom, y[pos])
    height = min(ceiling, max(bottom, marker[pos]))
    beyond = 0
    for i = -1..1
        for j = -1..1
            [height, beyond] = _better_exit(height, beyond, y, group_of, is_step, own, ceiling, pos, [i, j, -1])
            [height, beyond] = _better_exit(height, beyond, y, group_of, is_step, own, ceiling, pos, [i, j, 0])
            [height, beyond] = _better_exit(height, beyond, y, group_of, is_step, own, ceiling, pos, [i, j, 1])
        end
    end
end

function [height, beyond] = __device__ _better_exit(old_height, old_beyond, y:'unchecked, group_of, is_step, own,
                                                    ceiling, pos, step)
    height = old_height
    beyond = old_beyond
    next = pos + step
    if is_step(step[0], step[1], step[2]) && all(next >= 0 && next < size(y, 0..2))
        group = group_of(_place_of_element(y, next))
        % Beside a NaN the level is NaN, which fails both comparisons.
        level = _lesser(ceiling, y[next])
        is_higher = and(group != own, level > height)
        is_tied = and(group != own, level == height)
        beyond = is_higher ? group : is_tied ? min(group, beyond) : beyond
        height = is_higher ? level : height
    end
end

function [] = __kernel__ _exit_of_element(marker, mask, exits:'unchecked, is_step, bottom, pos:ivec3)
    [_, beyond] = _best_exit(marker, mask, __device__ (k) -> k, is_step, bottom, pos)
    exits[_place_of_element(mask, pos)] = beyond
end

function [] = __kernel__ _cut_off_element(y, marker, mask, is_step, bottom, pos:ivec3)
    [height, _] = _best_exit(marker, mask, __device__ (k) -> k, is_step, bottom, pos)
    y[pos] = isnan(mask[pos]) ? mask[pos] : height
end

function [] = __kernel__ _height_of_group(marker, y, groups:'unchecked, heights:'unchecked, is_step, bottom, pos:ivec3)
    group = groups[_place_of_element(y, pos)]
    if group > 0
        [height, _] = _best_exit(marker, y, __device__ (k) -> groups[k], is_step, bottom, pos)
        heights[group] ^^= height
    end
end

function [] = __kernel__ _exit_of_group(marker, y, groups:'unchecked, heights:'unchecked, exits:'unchecked, is_step,
                                        bottom, pos:ivec3)
    group = groups[_place_of_element(y, pos)]
    if group > 0 && y[pos] >= heights[group]
        [height, beyond] = _best_exit(marker, y, __device__ (k) -> groups[k], is_step, bottom, pos)
        if height == heights[group]
            exits[group] __= beyond
        end
    end
end

function [] = __kernel__ _cut_off_group(y, groups:'unchecked, heights:'unchecked, numbers:'unchecked, pos:ivec3)
    at = _place_of_element(y, pos)
    group = groups[at]
    if group > 0
        y[pos] = min(y[pos], heights[group])
        groups[at] = numbers[group]
    end
end

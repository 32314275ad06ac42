% A workload reads its inputs from a folder, and leaves its result there to be compared with the peer's.

function x = input(folder, k)
    x = load(fullfile(folder, sprintf("%d.npy", k)))
end

% Prints the median of three times, the result's sum, and the time of the first call, which compiles.
function [] = report(folder, work)
    times = zeros(5)
    for k = 0..4
        y = 0
        tic()
        y = work()
        times[k] = toc()
    end
    save(fullfile(folder, "result.npy"), y)
    print median(times[2..4]), sum(y), times[0]
end

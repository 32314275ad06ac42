#pragma once

// Every size or cost at which qc changes how it does a job. None changes what a program means.
//
// A path that only a huge array takes is one that tests miss. So each row has a second value, which
// QC_SMALL_THRESHOLDS=1 selects, and with which a 9x7 array goes the way of a 100-megapixel one. Limits that
// a program can meet are not here: they are part of the language.

#include <cstdint>

namespace qc::threshold {

extern const bool are_small;

struct Threshold {
  int64_t usual;
  int64_t small;

  int64_t operator()() const { return are_small ? small : usual; }
};

// Offsets and extents.
// From this many elements on, offsets take 64 bits.
inline constexpr Threshold wide_count{1 << 30, 2048};
// Nearly every extent is below this, and knowing so proves that index arithmetic is exact.
inline constexpr Threshold usual_extent{1 << 22, 16};

// Lowering and specialising.
// An operation on more elements is a loop, unless its operands are in registers already.
inline constexpr Threshold items_unrolled{4, 3};
inline constexpr Threshold items_in_registers{36, 6};
// Multiplications in a matrix product. The interpreter hands a large one to BLAS.
inline constexpr Threshold unrolled_product{64, 27};
inline constexpr Threshold product_in_host_loop{1 << 15, 512};
// Instructions for one element of a formula that a variable may hold, and that a loop may compute again.
inline constexpr Threshold named_formula_code{48, 24};
inline constexpr Threshold repeated_formula_code{8, 4};
// After this many variables have had to be stored, all are.
inline constexpr Threshold restarts{8, 2};
// In host code, a longer sum of floats is taken in parts.
inline constexpr Threshold items_in_plain_sum{1024, 9};
inline constexpr Threshold items_in_partial_sum{128, 4};
inline constexpr Threshold items_as_parameters{8, 6};
// The interpreter runs a longer operation as a kernel of its own, which beats one position that does it all.
inline constexpr Threshold items_in_parallel_loop{8192, 64};
inline constexpr Threshold items_in_serial_loop{2048, 32};
inline constexpr Threshold items_stored_by_host_loop{4096, 64};
// Host code has the interpreter to fall back on, which is better than compiling for a long time.
inline constexpr Threshold items_carried_by_host_loop{64, 16};
inline constexpr Threshold pinned_rounds{65, 5};
// A loop that slides along an array with the position is worth a version of its own for much longer.
inline constexpr Threshold pinned_window_rounds{1025, 9};
// An int up to this is taken for a radius or a margin, and a larger one for a size.
inline constexpr Threshold small_number{128, 3};
inline constexpr Threshold pinned_table{4096, 16};
// After this many versions for the same types, the next is general.
inline constexpr Threshold specialised_kernels{8, 2};
inline constexpr Threshold specialised_loops{4, 1};
inline constexpr Threshold kept_kernels{256, 3};
inline constexpr Threshold kept_loops{16, 2};

// Host loops. Costs are in IR instructions that the interpreter would get through in the same time. They are
// counted rather than timed, so that a program takes the same path, and rounds its sums alike, on each run.
inline constexpr Threshold loop_compile_cost{400'000, 40};
// That of each instruction, for a loop so long that this comes to more.
inline constexpr Threshold instruction_compile_cost{4'000, 0};
// A loop that keeps needing new code for new values must repay each compile twice over, up to this factor.
inline constexpr Threshold recompile_factor{32, 2};
inline constexpr Threshold loop_analysis_cost{8'000, 8};
inline constexpr Threshold loop_call_cost{300, 1};
inline constexpr Threshold bytes_copied_per_instruction{50, 50'000};
// Native code gets through this much in the time that it takes to start threads or a GPU kernel.
inline constexpr Threshold loop_launch_work{100'000, 50};
// Where a nest launches its inner loops step by step, so many steps cost no more than that.
inline constexpr Threshold steps_for_a_launch{8, 2};
inline constexpr Threshold gpu_steps_for_a_launch{2, 1};
// While a loop is judged anew, native code with vectors gets through so many times that work.
inline constexpr Threshold launches_for_a_verdict{24, 2};
// A GPU is no faster than one core on so few positions.
inline constexpr Threshold few_positions{32, 3};
// With fewer positions than this, it pays to use atomic updates or to launch inner loops instead.
inline constexpr Threshold enough_positions{64, 6};
// A shorter loop, such as one over channels, is better unrolled inside each position.
inline constexpr Threshold short_loop{16, 4};
inline constexpr Threshold scratch_elements{1024, 16};
inline constexpr Threshold compared_accesses{20'000, 200};
inline constexpr Threshold inequalities{400, 100};

// Host loops that take two launches.
// They must have this many times the work that repays one launch.
inline constexpr Threshold launches_to_repay_survey{20, 2};
// Instructions in one run of a scan, unless that makes more runs than the host should go through.
inline constexpr Threshold scan_run_work{32'768, 24};
inline constexpr Threshold scan_runs{16'384, 9};

// Array expressions. Costs are in nanoseconds.
inline constexpr Threshold fused_launch_cost{4'000, 40};
inline constexpr Threshold fused_compile_cost{4'000'000, 400};
// Longer expressions are computed in parts, which bounds the size of a kernel and of its argument list.
inline constexpr Threshold term_nodes{64, 12};

// The library.
// Less work than this takes less time to interpret than to compile.
inline constexpr Threshold tiny_count{256, 4};
// From this many elements on, work is worth opening the device and compiling a kernel.
inline constexpr Threshold large_count{1 << 16, 32};
inline constexpr Threshold host_draws{1 << 13, 16};
// Folds and scans cut a line into runs of this many items.
inline constexpr Threshold run_length{64, 2};
// Where the items of a run are adjacent, lanes share it, and each adds up only a part.
inline constexpr Threshold adjacent_run_length{4096, 12};
// Lanes or a warp go along a run of a scan or a mask, so it is longer than that of a fold.
inline constexpr Threshold scanned_run_length{4096, 5};
// So many lines of a scan keep a device busy. Across columns, a GPU has a thread for each and needs more.
inline constexpr Threshold scanned_lines{512, 4};
inline constexpr Threshold scanned_gpu_columns{1 << 17, 16};
// A mask on the host must be this large to repay the kernels that select by it.
inline constexpr Threshold selected_count{1 << 19, 32};

// Files.
// `load` reads an array in blocks of at most this size, and of at most this many of HDF5's chunks, each of
// which takes the library some memory.
inline constexpr Threshold loaded_block_bytes{32 << 20, 200};
inline constexpr Threshold loaded_block_chunks{4096, 4};
// The samples of a TIFF are read and written in bands of rows of about this size.
inline constexpr Threshold tiff_band_bytes{256 << 10, 64};
inline constexpr Threshold tiff_samples_for_a_thread{1 << 20, 256};
// A larger file needs offsets of 64 bits or, for ImageJ, does without all directories but the first.
inline constexpr Threshold classic_tiff_bytes{(int64_t{1} << 32) - (1 << 20), 4096};

// Sorting and selecting.
inline constexpr Threshold items_for_a_thread{1 << 15, 16};
// So many lines of up to this size run a sorting network together.
inline constexpr Threshold network_lines{8, 2};
inline constexpr Threshold network_line_bytes{2048, 64};
// Longer lines that run down columns are copied out so many at a time.
inline constexpr Threshold strip_columns{32, 4};
// A call of Highway's sort costs as much as sorting this many items without it, and loading it this many.
inline constexpr Threshold vqsort_length{48, 12};
inline constexpr Threshold items_to_repay_vqsort{1 << 16, 24};
// Narrow keys are counted unless they have more possible values than this for each item.
inline constexpr Threshold values_for_an_item{4, 2048};
// A quantile of a longer line is enclosed by a sample, with this margin. A miss costs a whole sort.
inline constexpr Threshold sampled_length{2048, 12};
inline constexpr Threshold sample_deviations{4, 0};
// A sort takes as long as finding so many quantiles.
inline constexpr Threshold selections_for_a_sort{6, 2};
// An array that is not on the GPU yet goes there to be sorted from this size on.
inline constexpr Threshold items_sent_to_be_sorted{1 << 22, 32};
// The host's own way is much quicker on a processor, so only tests run the GPU's kernels there.
inline constexpr Threshold items_for_gpu_sort_on_cpu{INT64_MAX, 1000};
inline constexpr Threshold gpu_bitonic_length{4096, 40};
// A radix pass has about so many groups, 4096 at most, and each sorts this much at a time.
inline constexpr Threshold gpu_spans{4096, 20};
inline constexpr Threshold gpu_radix_tile_bytes{32 << 10, 3 << 10};

// Filters on a cpu. A volume of more than four such slabs is done slab by slab, which bounds the
// intermediates.
inline constexpr Threshold slab_count{1 << 22, 512};
// A mask that covers more planes is applied with the planes as the rows of the grid.
inline constexpr Threshold taps_across_planes{15, 2};
// A tap at the border is slow. It pays to pad an image if it has so many of those in all, and for each pixel.
inline constexpr Threshold border_taps_to_pad{1 << 23, 64};
inline constexpr Threshold border_taps_for_a_copy{4, 4};

// Morphology. A mask with no more elements is applied as it is, in one launch.
inline constexpr Threshold plain_mask_count{25, 4};
// The most taps with which one pass lengthens a window.
inline constexpr Threshold window_taps{16, 3};
// On a cpu, a window of so many rows is made of blocks of eight. That takes at least 15.
inline constexpr Threshold tall_window{20, 15};
// Runs of one more length cost as much as this many taps.
inline constexpr Threshold taps_for_a_group{32, 1};

// Medians. From these radii on, sorting tiles on the host beats the kernels, whose cost grows with the area.
inline constexpr Threshold ranked_radius_of_bytes{10, 3};
inline constexpr Threshold ranked_radius{4, 3};
inline constexpr Threshold ranked_radius_of_bytes_on_gpu{36, 4};
inline constexpr Threshold ranked_radius_on_gpu{14, 4};
inline constexpr Threshold least_ranked_tile{32, 4};
// A tile with more pixels numbers its blocks in 32 bits.
inline constexpr Threshold narrow_ranked_pixels{1'000'000, 256};

// Regions.
// On a processor, a band of an image that one thread labels has at least this many elements.
inline constexpr Threshold labelled_band{1 << 19, 8};
// In one launch, a node of a forest climbs at most so far towards its root.
inline constexpr Threshold climbed_steps{4, 2};
// The distance transform keeps its envelopes for this many elements at a time.
inline constexpr Threshold enveloped_count{1 << 21, 24};
inline constexpr Threshold enveloped_gpu_count{1 << 25, 24};
// Whole numbers that span less than this are counted in a table, however few they are. Others are sorted.
inline constexpr Threshold tallied_span{1 << 16, 8};
// The part of a row that one position of `regionprops` measures.
inline constexpr Threshold measured_length{1024, 5};
inline constexpr Threshold measured_gpu_length{32, 3};

// Fourier transforms.
inline constexpr Threshold fourier_strip_bytes{512 << 10, 512};
// A mask with no more elements is not even considered.
inline constexpr Threshold always_plain_taps{500, 25};
// Convolving a pixel of a tile through its transform takes as long as this many taps.
inline constexpr Threshold taps_for_cufft{500, 2};
inline constexpr Threshold taps_for_fftw{1000, 2};
inline constexpr Threshold taps_for_fourier_kernels{1500, 2};
// Less work, in taps, does not repay opening FFTW and compiling more kernels.
inline constexpr Threshold fourier_filter_work{1 << 28, 256};
// Of the tiles that are transformed together on a cpu, which should stay in its cache, and on a GPU.
inline constexpr Threshold fourier_batch_bytes{4 << 20, 2048};
inline constexpr Threshold gpu_fourier_batch_bytes{256 << 20, 2048};
// FFTW and OpenBLAS beat kernels on a processor, so only tests treat one that OpenCL drives as a GPU.
inline constexpr Threshold library_kernels_on_cpu{0, 1};

// Memory.
inline constexpr Threshold pooled_bytes{1 << 17, 128};
inline constexpr Threshold idle_pool_bytes{64 << 20, 64 << 10};
// Starting a transfer takes about as long as moving this much.
inline constexpr Threshold transfer_overhead_bytes{128 << 10, 16};
// So few elements move one by one to or from a device, and not with the whole of their array.
inline constexpr Threshold few_elements{16, 2};
inline constexpr Threshold spare_device_blocks{256, 2};
// --explain reports a copy from a GPU of at least this much.
inline constexpr Threshold explained_download_bytes{1 << 20, 128};

// Passes, in instructions.
inline constexpr Threshold promoted_elements{256, 8};
// Of an array whose loops also gather from memory, as unrolled gathers are slow to compile and no faster.
inline constexpr Threshold promoted_gathered_elements{16, 4};
inline constexpr Threshold unrolled_channels_code{300, 60};
inline constexpr Threshold unrolled_registers_code{4000, 400};
inline constexpr Threshold unrolled_hoisting_code{800, 80};
inline constexpr Threshold carried_body_code{200, 40};
// Running both sides of a branch costs no more than guessing it wrong half the time.
inline constexpr Threshold predicated_code{20, 40};
// Memory delivers a line in about this time, so a stage prefetches one for so much of its work.
inline constexpr Threshold work_for_a_fetched_line{24, 4};
// Of the stores and loads whose elements are remembered at one time.
inline constexpr Threshold remembered_elements{32, 3};

// Inner loops.
// A loop that is known to have fewer rounds is not shared.
inline constexpr Threshold shared_rounds{24, 3};
// In percent: what sharing may cost, of the cost without it.
inline constexpr Threshold team_cost{80, 400};
// With fewer positions for each of its compute units, a GPU has threads to spare for teams.
inline constexpr Threshold positions_to_fill_a_unit{128, 8};
// From so many rounds on, a loop has work for a whole group.
inline constexpr Threshold rounds_for_a_group{2048, 32};
// A grid with fewer rows keeps its last dimension, even if that is only totalled.
inline constexpr Threshold swept_rows{16, 2};
// A shorter window is no quicker in shared parts than as a whole.
inline constexpr Threshold sliding_rounds{12, 3};
// A group loads so many rounds of a product into shared memory at once.
inline constexpr Threshold staged_rounds{16, 2};
// With fewer rows, a kernel that has a team for each would leave much of a GPU idle.
inline constexpr Threshold joined_rows{512, 3};
inline constexpr Threshold joined_row_bytes{8 << 10, 20};

// Pipelines.
// A smaller array stays in the cache between two launches anyway, so its launch is not put off.
inline constexpr Threshold waiting_bytes{2 << 20, 64};
inline constexpr Threshold waiting_launches{256, 24};
// Launches that write little of their array, such as one row, cost more to plan than they could gain.
inline constexpr Threshold waiting_slivers{8, 2};
// Of a cpu, in instructions. Ctrl-C does not cut work short that has been put off, so there must be little.
inline constexpr Threshold waiting_work{int64_t{1} << 35, 1 << 22};
// Of arrays that the program has dropped, but that a waiting launch has yet to read.
inline constexpr Threshold waiting_input_bytes{64 << 20, 16 << 10};
inline constexpr Threshold kept_plans{64, 3};
inline constexpr Threshold kept_footprints{256, 2};
inline constexpr Threshold group_stages{48, 8};
// New code is made for a graph once its earlier runs could have saved this much traffic with it.
inline constexpr Threshold bytes_to_repay_cpu_code{512 << 20, 1};
inline constexpr Threshold bytes_to_repay_gpu_code{128 << 20, 0};
inline constexpr Threshold inlined_code{600, 300};
// The most elements of an array that a position keeps in registers for the next stage.
inline constexpr Threshold inlined_elements{16, 4};
// What one core of a cpu has to itself, its share of the rest, and all of that.
inline constexpr Threshold own_cache_bytes{1280 << 10, 2048};
inline constexpr Threshold shared_cache_bytes{4 << 20, 1 << 20};
inline constexpr Threshold last_cache_bytes{16 << 20, 0};
// Arrays that give each core no more than this stay in its cache from one launch to the next.
inline constexpr Threshold held_by_a_core{1536 << 10, 16};
inline constexpr Threshold cycles_for_a_line_in_memory{21, 300};
inline constexpr Threshold instructions_in_a_cycle{80, 4000};
inline constexpr Threshold strip_call_cycles{600, 0};
inline constexpr Threshold most_strips{8192, 16};
// A longer first dimension is that of a flat grid, which is cut at whole cache lines.
inline constexpr Threshold longest_column{1 << 17, 1024};
inline constexpr Threshold gpu_tile_rows{32, 8};
inline constexpr Threshold gpu_tile_threads{256, 16};
// In the time that a byte takes to come from memory, and how much less one takes from the cache.
inline constexpr Threshold gpu_instructions_for_a_byte{20, 4000};
inline constexpr Threshold gpu_halo_discount{3, 100};
// Shared memory is no faster than any other on a processor, so only tests make tiles there.
inline constexpr Threshold tiles_on_cpu{0, 1};

// The cpu device.
// Handing work to another thread costs about as much as this many instructions.
inline constexpr Threshold chunk_work{40'000, 4};
inline constexpr Threshold chunks{256, 8};
// Steps of up to so many nanoseconds are tried on one thread, for a few steps in each round.
inline constexpr Threshold longest_paced_step{200'000, 1'000'000'000};
inline constexpr Threshold paced_trial_steps{4, 2};
inline constexpr Threshold paced_round_steps{128, 6};
// Instructions in a tile; the time to compile grows with them.
inline constexpr Threshold tile_code{3000, 300};
// Effort follows size. Beyond the first, where an access counts with its vector code, the border runs
// position by position; beyond the second all positions do, in one copy of the body.
inline constexpr Threshold vector_border_code{4500, 450};
inline constexpr Threshold vectorised_code{20'000, 250};
// LLVM optimises no more than this, after scheduling. Even then its time grows faster than a block's length.
inline constexpr Threshold optimised_code{6000, 500};
inline constexpr Threshold unoptimised_block_code{200, 20};
inline constexpr Threshold vectorised_private_bytes{16 << 10, 64};
// Local arrays beyond this are allocated for each launch.
inline constexpr Threshold stack_bytes{64 << 10, 256};
inline constexpr Threshold patch_side{256, 4};
// A loop with fewer rounds need not look for Ctrl-C; one that holds other loops, with far fewer.
inline constexpr Threshold unwatched_rounds{1 << 12, 4};

// Scattered updates on the cpu device.
// Each thread gets a whole copy of a histogram that is known to have no more elements.
inline constexpr Threshold whole_histogram{1 << 17, 32};
// Filling and merging a copy costs an instruction for so many bytes.
inline constexpr Threshold copied_bytes_for_an_instruction{4, 1024};
inline constexpr Threshold scatter_page_bytes{16 << 10, 64};
inline constexpr Threshold scatter_pages{4096, 8};
// Threads take pages at their first touch until they hold this much for each position.
inline constexpr Threshold page_bytes_for_a_position{16, 2};
// An update under a lock takes as long as filling and merging this much of a copy.
inline constexpr Threshold page_bytes_for_a_locked_update{256, 32};
// Threads hold no more than this of one array, or twice its size.
inline constexpr Threshold taken_page_bytes{1 << 30, 0};
inline constexpr Threshold bytes_merged_by_a_thread{256 << 10, 64};
// In instructions.
inline constexpr Threshold atomic_update_cost{100, 4};

// Choosing a device under `auto`, in nanoseconds.
inline constexpr Threshold gpu_start_time{300'000'000, 100};
inline constexpr Threshold gpu_launch_time{5000, 0};
inline constexpr Threshold measured_time_for_a_gpu{1'000'000'000, 100'000'000};
// Work that has come back in a later turn is taken to come so many more times.
inline constexpr Threshold expected_turns{100, 2};

// GPUs.
inline constexpr Threshold scheduled_positions{1 << 14, 16};
inline constexpr Threshold scheduled_work{1 << 22, 64};
inline constexpr Threshold scheduled_work_on_cpu{1 << 27, 64};
inline constexpr Threshold tuned_work{1 << 27, 1 << 14};
// Until a kernel has done this much, it runs the code that is quickest to compile.
inline constexpr Threshold work_to_repay_tuning{int64_t{1} << 42, 1 << 11};
inline constexpr Threshold work_to_repay_tuning_on_cpu{1, 1 << 11};
inline constexpr Threshold heavy_work{250, 50};
inline constexpr Threshold shortest_tiled_row{48, 6};
inline constexpr Threshold gpu_tile_code{6000, 600};
// Longer code outgrows the instruction cache, and takes the device's compiler many seconds.
inline constexpr Threshold gpu_code{8000, 800};
// Keeps the count of threads within 32 bits.
inline constexpr Threshold gpu_groups{1 << 20, 2};
inline constexpr Threshold gpu_private_bytes{4 << 10, 32};
inline constexpr Threshold gpu_scratch_bytes{256 << 20, 64 << 10};
// Of the bins of a large histogram that a GPU's group keeps in shared memory.
inline constexpr Threshold cached_bins{4096, 4};
// If it only counts, so many of its first bins may get 16 bits there as well.
inline constexpr Threshold half_counters{65'536, 16};
inline constexpr Threshold unfinished_opencl_launches{4096, 4};

}  // namespace qc::threshold

#include "compiler/sema/foreign_names.h"

#include <algorithm>

#include "compiler/sema/library_index.h"
#include "compiler/sema/rules.h"
#include "compiler/support/spelling.h"

namespace qc {
namespace {

constexpr std::string_view forms_and_video =
    "form vidopen vidreadframe vidwriteframe vidclose vidseek vidcreate vidshow sync_framerate";

// Functions of MATLAB's that are spelt nearly as one of qc's, and mean something else.
constexpr std::string_view near_misses =
    "bar cov csc expm fftw get imrect isreal logm mode rank sec set sqrtm sinc";

struct Advice {
  std::string_view names;  // Separated by spaces.
  std::string_view fix;
};

constexpr Advice replacements[] = {
    {"length len", "write `numel(x)`, or `size(x, d)` along dimension d"},
    {"fprintf", "write `printf`"},
    {"rem", "write `mod`, which has the sign of its first argument"},
    {"fix", "write `sign(x) .* floor(abs(x))`, or `int(x)` if the result fits an `int`"},
    {"eps", "write 2^-23 for a float32, or 2^-52 under --double"},
    {"logical", "write `x != 0`"},
    {"nnz", "write `sum(x != 0)`"},
    {"isequal", "write `all(size(a, 0..5) == size(b, 0..5)) && all(a == b)`"},
    {"hypot", "write `abs(complex(a, b))`"},
    {"sind cosd tand", "convert the degrees, as in `cos(x * pi / 180)`"},
    {"asind acosd atand atan2d", "convert to degrees, as in `acos(x) * 180 / pi`"},
    {"asinh", "write `log(x + sqrt(x .* x + 1))`"},
    {"acosh", "write `log(x + sqrt(x .* x - 1))`"},
    {"atanh", "write `log((1 + x) ./ (1 - x)) / 2`"},
    {"log1p", "write `log(1 + double(x))`"},
    {"expm1", "write `exp(double(x)) - 1`"},
    {"erfc", "write `1 - erf(double(x))`"},
    {"mean2", "write `mean(x)`, which takes all the elements"},
    {"std2", "write `std(x)`, which takes all the elements"},
    {"diff", "for a vector of n items write `x[1..n-1] - x[0..n-2]`; for a matrix, index the rows so"},
    {"fft", "write `fft1`"},
    {"ifft", "write `ifft1`"},
    {"fftn ifftn", "write `fft3` or `ifft3` of a cube, or `rfftn` and `irfftn` of a real array of any rank"},
    {"ifftshift2", "write `circshift(x, -floor(size(x, 0..1) / 2))`"},
    {"eig", "write `[V, d] = symeig(A)` for a symmetric matrix"},
    {"pinv mldivide linsolve", "`lsolve(A, b)` solves a system, by least squares if need be"},
    {"dot", "for vectors write `dotprod(a, b)`, or `dotprod(conj(a), b)` if they are complex"},
    {"permute", "write `shuffledims(x, order)`, with dimensions that count from 0"},
    {"cat", "write `horzcat` or `vertcat`; for channels, make the cube and assign to `x[:, :, k]`"},
    {"ndgrid", "for `[A, B] = ndgrid(a, b)` write `[B, A] = meshgrid(b, a)`"},
    {"ind2sub sub2ind",
     "write `ind2pos(size(x), i)` or `pos2ind(size(x), p)`, which count from 0 along the rows"},
    {"prctile percentile", "write `quantile(x, p / 100)`"},
    {"interp1 interp2 interp3 interpn",
     "declare `x : 'linear = x` or `'cubic`, and index it with fractions, from 0"},
    {"rot90", "write `flipud(transpose(x))`"},
    {"randi", "write `floor(n * rand(sizes))`, which counts from 0"},
    {"rng", "write `seed(n)`"},
    {"conv", "write `conv2(a, b)`, of two rows or of two columns"},
    {"filter2", "for `filter2(mask, x)` write `imfilter(x, mask)`"},
    {"medfilt2", "write `immedfilt(x, radius)`, where 3 by 3 is radius 1; it mirrors the border"},
    {"medfilt3", "write `immedfilt(x, [1, 1, 1])`, with a radius for each dimension"},
    {"imgaussfilt3", "write `gaussian_filter(x, [sigma, sigma, sigma], \"clamped\")`"},
    {"imgaussfilt", "write `gaussian_filter(x, sigma, \"clamped\")`, whose window is twice as wide"},
    {"fspecial", "write `gaussian_filter(x, sigma)`, or a mask such as `ones(3, 3) / 9`"},
    {"strel", "a mask is an array, such as `ones(3, 3)`"},
    {"padarray", "write `bound_extension(x, rows, columns, mode)`"},
    {"bwlabeln bwconncomp", "write `[labels, n] = bwlabel(x)`, which also takes a volume"},
    {"imbinarize im2bw", "write `x > graythresh(x)`"},
    {"im2double im2single", "divide by 255, or by 65535 for 16 bits: `imread` gives the file's own values"},
    {"niftiread niftiinfo dicomread dicomreadVolume tiffreadVolume", "write `[x, info] = volread(path)`"},
    {"niftiwrite", "write `volwrite(path, x, info)`"},
    {"viridis magma inferno plasma turbo jet hot gray parula",
     "for a colour map give its name as a string, as in `colormap(\"viridis\")`"},
    {"axis grid",
     "for a figure leave it out: pixels are square and curves have a grid; see `xlim` and `ylim`"},
    {"caxis", "write `clim([low, high])`"},
    {"gca gcf", "leave it out: `colormap`, `title` and the like act on the panel that `subplot` chose last"},
    {"readmatrix dlmread", "write `csvread(path)`"},
    {"writematrix dlmwrite", "write `csvwrite(path, x)`"},
    {"str2num", "write `str2double(text)`"},
    {"fileread", "write `readtext(path)`"},
    {"fopen fgetl fread fwrite",
     "files are read and written whole: see `readtext`, `writetext` and `readraw`"},
    {"isfile isfolder isdir", "write `exist(path)`"},
    {"cd pwd",
     "a path counts from the folder in which qc was started; join another on with `fullfile(folder, name)`"},
    {"ls", "write `dir(pattern)`"},
    {"addpath", "name the folder with -I or in QC_PATH, and import the file"},
    {"xlsread", "save the sheet as CSV, and write `readtable(path)`"},
    {"table", "a table is an object of columns: `t = object()`, then `t.area = [4, 9]`"},
    {"getfield setfield", "write `o[name]`"},
    {"contains", "write `numel(strfind(s, part)) > 0`"},
    {"strcmp", "compare strings with `==`"},
    {"class isa", "write `type(x)` or `type(x, name)`"},
    {"struct", "write `o = object()`, then `o.field = 1`"},
    {"bitand", "write `and(a, b)`"},
    {"bitor", "write `or(a, b)`"},
    {"bitxor", "write `xor(a, b)`"},
    {"bitshift", "write `shl(a, n)`, or `shr(a, -n)` for a negative n"},
    {"nargin", "give a parameter a default instead: `function y = f(x, n = 5)`"},
    {"clc", "remove it: a script starts afresh"},
    {"clear", "remove it: a script starts afresh; at the prompt write `:reset`"},
    {"who whos", "at the prompt write `:vars`"},
    {"pos", "a kernel gets its position by naming a parameter `pos`, such as `pos : ivec2`"},
    {"blkpos blkdim blkidx blkcnt", "a kernel gets it by having a parameter of that name"},
};

bool lists(std::string_view names, const std::string& name) {
  return fmt::format(" {} ", names).find(" " + name + " ") != std::string::npos;
}

// Any short word is nearly the name of some function, so there a guess needs a call, or the very same
// letters.
bool may_be_meant(const std::string& function, Location location, const std::string& name) {
  constexpr size_t short_name = 4;
  const std::string_view line = location ? location.file->line(location.line) : "";
  const size_t next = line.find_first_not_of(' ', location.column - 1 + name.size());
  return name.size() > short_name || (next < line.size() && line[next] == '(') ||
         std::ranges::is_permutation(lower_case(name), lower_case(function));
}

}  // namespace

std::optional<Diagnostic> explain_left_out(Location location, const std::string& name) {
  if (!lists(forms_and_video, name)) return sema::explain_rewritten(location, name);
  return Diagnostic{
      location, fmt::format("`{}` belongs to Quasar's forms and video, which are not part of qc", name),
      name.starts_with("vid") ? "keep the frames as pictures, for `imread` and `imwrite`"
                              : "take settings as parameters of `main`, and show results with `imshow`"};
}

Diagnostic explain_unknown_name(Location location, const std::string& name,
                                std::vector<std::string> variables, std::span<const std::string> functions,
                                bool is_quasar) {
  if (std::optional<Diagnostic> refusal = explain_left_out(location, name)) return *refusal;
  std::vector<std::string> known = std::move(variables);
  std::ranges::copy_if(functions, std::back_inserter(known), [&](const std::string& function) {
    return !lists(near_misses, name) && may_be_meant(function, location, name);
  });
  std::string fix = did_you_mean(name, known);
  for (const Advice& advice : replacements)
    if (lists(advice.names, name)) fix = advice.fix;
  if (const EmbeddedFile* module = module_offering(name))
    fix = fmt::format("write `import \"{}\"` at the top of the file", module->name);
  if (fix.empty() && is_quasar)
    fix = "if it is a function of Quasar's libraries, qc lacks it: define it in a .q file";
  return {location, fmt::format("`{}` is not defined", name), fix};
}

std::string square_brackets_fix(std::string_view name, std::optional<int> rank) {
  std::string zeros = "0";
  for (int d = 1; d < rank.value_or(1); ++d) zeros += ", 0";
  if (name.empty()) name = "x";
  return fmt::format("index with square brackets, counting from 0: the first element is `{}[{}]`{}", name,
                     zeros, rank ? "" : fmt::format(" of a vector, and `{}[0, 0]` of a matrix", name));
}

}  // namespace qc

// What the built-in functions share for working on arrays.
#pragma once

#include <optional>

#include "compiler/support/shapes.h"
#include "runtime/builtins/builtin.h"
#include "runtime/io/samples.h"

namespace qc {

std::optional<int64_t> whole_value(const Number& number);

// `type` itself unless it is an integer type.
inline Type inexact_type(Type type, Type scalar) { return is_integer(type) ? scalar : type; }

inline Shape visible_shape(const Array& array) { return visible_shape(array.shape()); }

// Always a new array. `type` holds all the values, but for rounding to a float.
ArrayPtr converted(Array& array, Type type);

// Whether a kernel should fill or copy it: it may then stay on a GPU, or never be stored at all.
bool is_work_for_a_kernel(const Call& call, const Array& array);

// A copy, made where the elements are.
ArrayPtr duplicate(const Call& call, const ArrayPtr& array);

ArrayPtr vector_of_counts(std::span<const int64_t> counts);

// The whole numbers in the arguments from `first` on, each a number or a vector.
std::vector<int64_t> whole_numbers(const Call& call, int first);
// Those in argument `i` alone.
std::vector<int64_t> vector_argument(const Call& call, int i);

// Argument `i` as a dimension, counted from 0.
int dimension_argument(const Call& call, int i);

// The dimension that a function runs along when it is given none: the first whose extent is not 1.
int default_dimension(const Array& array);

// The shape of a result with one element for each line along a dimension.
Shape reduced_shape(const Array& array, int dimension);

ArrayPtr real_array(const Call& call, int i);

// Whether it is large enough to open the device for, and that is not the reference.
bool is_work_for_a_device(const Call& call, const Array& array);

// A `scalar` that a short decimal rounds to is taken for that decimal: 0.1 is as near a tenth as a double
// gets.
double as_written(const Number& number);

// The array seen as [before, extent, after] around a dimension of its visible shape.
Shape shape_around(const Array& array, int dimension);

}  // namespace qc

#include "runtime/builtins/elements.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "compiler/support/thresholds.h"
#include "runtime/launch/launcher.h"

namespace qc {

std::optional<int64_t> whole_value(const Number& number) {
  if (is_complex(number.type) || !(std::abs(number.as_double()) < 0x1p63)) return std::nullopt;
  if (is_integer(number.type)) return number.integer;
  if (number.real != std::floor(number.real)) return std::nullopt;
  return static_cast<int64_t>(number.real);
}

ArrayPtr converted(Array& array, Type type) {
  auto result = std::make_shared<Array>(type, array.shape());
  if (type == array.type()) {
    std::copy_n(array.read(), array.bytes(), result->write());
    return result;
  }
  const size_t step = is_complex(type) && !is_complex(array.type()) ? 2 : 1;
  with_sample_type(array.type(), [&]<class From>(From) {
    with_sample_type(type, [&]<class To>(To) {
      To* part = writable_samples<To>(*result).data();
      for (const From value : samples<From>(array)) {
        part[step - 1] = 0;
        part[0] = static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): int8 is a number.
        part += step;
      }
    });
  });
  return result;
}

bool is_work_for_a_kernel(const Call& call, const Array& array) {
  if (array.count() < threshold::large_count()) return false;
  const Device::Kind kind = call.context.launcher().device().kind();
  return kind == Device::Kind::Cpu ? static_cast<int64_t>(array.bytes()) >= threshold::waiting_bytes()
                                   : kind != Device::Kind::Reference;
}

ArrayPtr duplicate(const Call& call, const ArrayPtr& array) {
  ArrayPtr result;
  if (is_work_for_a_kernel(call, *array) &&
      (array->device_memory() || array->awaits_write ||
       call.context.launcher().device().is_sure_to_hold(2 * array->bytes()))) {
    result = std::make_shared<Array>(array->type(), array->shape());
    const Value arguments[] = {array, result};
    call.context.call_library("_copy_into", arguments, call.location);
  } else {
    result = converted(*array, array->type());
  }
  result->widens = array->widens;
  return result;
}

ArrayPtr vector_of_counts(std::span<const int64_t> counts) {
  auto vector = std::make_shared<Array>(Type::I32, Shape{std::ssize(counts)});
  std::ranges::copy(counts, writable_samples<int32_t>(*vector).data());
  return vector;
}

std::vector<int64_t> whole_numbers(const Call& call, int first) {
  std::vector<int64_t> numbers;
  for (int i = first; i < call.count(); ++i) {
    Array* const vector = call.arguments[i].array();
    if (!vector) {
      numbers.push_back(call.integer(i));
      continue;
    }
    if (!is_vector(vector->shape())) call.reject(i, "a number or a vector");
    for (int64_t k = 0; k < vector->count(); ++k) {
      const std::optional<int64_t> item = whole_value(vector->get(k));
      if (!item) fail("`{}` needs whole numbers, not {}", call.name, vector->get(k).text());
      numbers.push_back(*item);
    }
  }
  return numbers;
}

std::vector<int64_t> vector_argument(const Call& call, int i) {
  return whole_numbers({call.context, call.name, call.arguments.first(i + 1), 0, call.location}, i);
}

int dimension_argument(const Call& call, int i) {
  const int64_t dimension = call.integer(i);
  if (dimension < 0 || dimension >= max_rank)
    call.reject(i, fmt::format("a dimension from 0 to {}", max_rank - 1));
  return static_cast<int>(dimension);
}

int default_dimension(const Array& array) {
  const Shape shape = visible_shape(array);
  for (int d = 0; d < shape.rank; ++d) {
    if (shape[d] != 1) return d;
  }
  return 0;
}

Shape reduced_shape(const Array& array, int dimension) {
  Shape shape = visible_shape(array);
  shape.rank = std::max(shape.rank, dimension + 1);
  shape.extents[dimension] = 1;
  return array.rank() < 2 && dimension < 2 ? Shape{shape[1]} : shape;
}

ArrayPtr real_array(const Call& call, int i) {
  ArrayPtr array = call.array(i);
  if (is_complex(array->type())) call.reject(i, "real (take its abs, real or imag)");
  return array;
}

bool is_work_for_a_device(const Call& call, const Array& array) {
  return array.count() >= threshold::large_count() &&
         call.context.launcher().device().kind() != Device::Kind::Reference;
}

double as_written(const Number& number) {
  const double value = number.as_double();
  if (number.type != Type::F32 || value == std::floor(value)) return value;
  const std::string digits = fmt::format("{:.6g}", value);
  double decimal = value;
  std::from_chars(digits.data(), digits.data() + digits.size(), decimal);
  return static_cast<float>(decimal) == value ? decimal : value;
}

Shape shape_around(const Array& array, int dimension) {
  const Shape shape = visible_shape(array);
  Shape around{1, shape[dimension], 1};
  for (int d = 0; d < max_rank; ++d) {
    if (d != dimension) around.extents[d < dimension ? 0 : 2] *= shape[d];
  }
  return around;
}

}  // namespace qc

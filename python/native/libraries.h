// What differs between the array libraries, on the way to and from DLPack.
#pragma once

#include <nanobind/ndarray.h>

namespace qc::python {

namespace nb = nanobind;

enum class Library : uint8_t { NumPy, PyTorch, CuPy, Other };

const nb::module_& numpy();
bool is_plain_numpy(nb::handle object);
// Also true of a subclass. A library that nobody has imported has no objects.
bool is_from(nb::handle object, const char* library, const char* type);
Library library_of(nb::handle array);

bool is_cuda(int device_type);

struct Tensor {
  nb::ndarray<nb::ro> elements;  // Invalid if DLPack cannot describe them.
  bool is_read_only = false;
  void* cuda_stream = nullptr;  // Whose work must finish first, unless it is the default stream.
};

Tensor open_tensor(nb::handle array, Library library);
// Tells autograd of a write, so that backward() refuses to use what it saved of the tensor.
void raise_version(nb::handle torch_tensor);
nb::object to_library(const nb::ndarray<>& tensor, Library library);

}  // namespace qc::python

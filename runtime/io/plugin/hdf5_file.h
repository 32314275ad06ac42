// The links, attributes and datasets of an HDF5 file, through libhdf5.
#pragma once

#include <hdf5.h>

#include <optional>

#include "runtime/io/loading.h"

namespace qc::hdf5 {

// Throws an Error with the cause of the library's last failure.
[[noreturn]] void report_failure();

template <class Result>
Result checked(Result result) {
  if (result < 0) report_failure();
  return result;
}

// Keeps something of the library's open. A file stays open while anything in it does.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(checked(id)) {}
  Handle(const Handle& other) : id_(other.id_) { H5Iinc_ref(id_); }
  Handle& operator=(const Handle&) = delete;
  ~Handle() { H5Idec_ref(id_); }

  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

Handle open_root(const InputFile& file);
// In the order of their making if the file kept that, and else by name.
std::vector<std::string> member_names(hid_t group);
// Throws Unheld for a link that leads nowhere.
Handle open_member(hid_t group, const std::string& name);

// Slowest first, and none for a scalar.
std::vector<int64_t> extents_of(hid_t dataset);
// Of the type that the dataset has, unless `wanted` names a real one. Column-major reverses the extents.
ArrayPtr read_array(hid_t dataset, Loading& loading, bool is_column_major = false,
                    std::optional<Type> wanted = {});
// Also strings; a scalar gives a number or a string.
Value read_dataset(hid_t dataset, Loading& loading);

}  // namespace qc::hdf5

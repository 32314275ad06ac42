// The groups and datasets of an HDF5 file as variables.
#include "runtime/io/plugin/hdf5_file.h"

namespace qc {
namespace {

using namespace hdf5;

// Links may lead to one object by many ways, and in circles, so each is read once.
class Groups : public std::enable_shared_from_this<Groups> {
 public:
  explicit Groups(Loading& loading) : loading_(loading) {}

  std::vector<Variable> members(const Handle& group) {
    visit(group);
    std::vector<Variable> variables;
    for (const std::string& name : member_names(group)) {
      H5O_info_t info{};
      const bool opens = H5Oget_info_by_name2(group, name.c_str(), &info, H5O_INFO_BASIC, H5P_DEFAULT) >= 0;
      if (opens && info.type == H5O_TYPE_NAMED_DATATYPE) continue;
      Variable& variable = variables.emplace_back(Variable{name});
      variable.read = [self = shared_from_this(), group, name] {
        return self->read(open_member(group, name));
      };
      if (opens && info.type == H5O_TYPE_GROUP)
        variable.members = [self = shared_from_this(), group, name] {
          return self->members(open_member(group, name));
        };
    }
    return variables;
  }

 private:
  // The object's value, which is unset until all of it is read, and whether this is the first visit.
  std::pair<Value&, bool> visit(const Handle& object) {
    H5O_info_t info;
    checked(H5Oget_info2(object, &info, H5O_INFO_BASIC));
    // A file would get a new number if it were closed and opened again.
    files_.try_emplace(info.fileno, object);
    const auto [place, is_new] = values_.try_emplace({info.fileno, info.addr});
    return {place->second, is_new};
  }

  Value read(const Handle& object) {
    const auto [value, is_new] = visit(object);
    if (value.is_defined()) return value;
    if (H5Iget_type(object) != H5I_GROUP) return value = read_dataset(object, loading_);
    if (!is_new) throw Unheld("a link to a group that holds it");
    return value = loading_.object_of(members(object));
  }

  Loading& loading_;
  std::map<uint64_t, Handle> files_;
  std::map<std::pair<uint64_t, haddr_t>, Value> values_;
};

Container list_variables(const InputFile& file, Loading& loading) {
  return {std::make_shared<Groups>(loading)->members(open_root(file))};
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const OpenContainer qc_open_hdf5 = list_variables;

}  // namespace qc

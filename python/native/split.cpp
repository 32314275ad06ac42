// embed::SplitLaunch for qc.dask. Ranges are (start, stop) here, as Python's are.
#include "python/native/exchange.h"
#include "runtime/embed/split_launch.h"

namespace qc::python {
namespace {

using embed::SplitLaunch;

template <class Integer>
std::vector<Integer> integers_of(nb::handle items) {
  std::vector<Integer> integers;
  for (const nb::handle item : items) integers.push_back(nb::cast<Integer>(item));
  return integers;
}

SplitLaunch::Box box_of(nb::handle ranges) {
  SplitLaunch::Box box;
  for (const nb::handle range : ranges)
    box.push_back({nb::cast<int64_t>(range[0]), nb::cast<int64_t>(range[1]) - 1});
  return box;
}

template <class Items, class Convert>
nb::tuple tuple_of(const Items& items, const Convert& convert) {
  nb::list list;
  for (const auto& item : items) list.append(convert(item));
  return nb::tuple(list);
}

nb::tuple ranges_of(const std::vector<ir::Interval>& intervals) {
  return tuple_of(intervals,
                  [](ir::Interval interval) { return nb::make_tuple(interval.low, interval.high + 1); });
}

class Split {
 public:
  // Each of `large` is the places where an array stands among the arguments, its shape and its cut
  // dimensions. At those places stands an empty array of its type.
  Split(nb::handle dims, nb::handle cut_dimensions, const Function& kernel, nb::handle arguments,
        nb::handle large)
      : module_(kernel.module) {
    Exchange exchange(module_);
    std::vector<Value> values = exchange.import_all(arguments, kernel.closure.closure());
    std::vector<SplitLaunch::Large> arrays;
    for (const nb::handle each : large) {
      const std::vector<int> places = integers_of<int>(each[0]);
      const auto array = std::make_shared<Array>(values.at(places.at(0)).array()->type(),
                                                 Shape(integers_of<int64_t>(each[1])));
      for (const int place : places) values.at(place) = array;
      arrays.push_back({array.get(), integers_of<int>(each[2])});
    }
    values.insert(values.begin(), kernel.closure);
    const Grid grid = grid_of(dims);
    const std::vector<int> cuts = integers_of<int>(cut_dimensions);
    exchange.run(std::move(values), [&](Session& session, std::vector<Value> given) {
      launch_.emplace(session, grid, cuts, std::move(given), arrays);
      seed = session.launcher().next_seed();
      return std::vector<Value>();
    });
  }

  nb::tuple block() const {
    const Shape block = launch_->grid().block.value_or(Shape{});
    return tuple_of(std::span(block.extents).first(launch_->grid().extents.rank), std::identity());
  }

  nb::tuple targets() const {
    return tuple_of(launch_->targets(), [](const SplitLaunch::Target& target) {
      const std::string combine(target.combine ? ir::op_name(*target.combine) : "");
      return nb::make_tuple(target.argument, to_text(target.access), to_text(combine));
    });
  }

  nb::tuple needs(nb::handle box) const {
    return tuple_of(launch_->needs(box_of(box)), [](const SplitLaunch::Need& need) {
      return nb::make_tuple(
          tuple_of(need.windows, [](const analysis::Window& w) { return ranges_of(w.parts); }),
          tuple_of(need.windows, [](const analysis::Window& w) { return w.origin; }),
          ranges_of(need.written));
    });
  }

  nb::tuple run(nb::handle ranges, nb::handle arrays) {
    const SplitLaunch::Box box = box_of(ranges);
    std::vector<Number> share;
    Exchange exchange(module_);
    exchange.run(exchange.import_all(arrays), [&](Session&, const std::vector<Value>& given) {
      share = launch_->run(box, given, seed);
      return std::vector<Value>();
    });
    return tuple_of(share, [](const Number& number) { return number.integer; });
  }

  // Each as an array, a number as one of one element, which keeps its type. The flags say which are numbers.
  nb::object results(nb::handle shares) const {
    std::vector<std::vector<int64_t>> all;
    for (const nb::handle share : shares) all.push_back(integers_of<int64_t>(share));
    std::vector<bool> are_numbers;
    const nb::object arrays = Exchange(module_).run({}, [&](Session&, const std::vector<Value>&) {
      auto cell = std::make_shared<Cell>(Cell{launch_->results(all)});
      for (Value& item : cell->items) {
        are_numbers.push_back(item.number());
        if (!item.number()) continue;
        auto array = std::make_shared<Array>(item.number()->type, Shape{1});
        array->set(0, *item.number());
        item = std::move(array);
      }
      return std::vector<Value>{cell};
    });
    return nb::make_tuple(arrays, tuple_of(are_numbers, std::identity()));
  }

  int64_t seed = 0;

 private:
  nb::object module_;
  std::optional<SplitLaunch> launch_;
};

}  // namespace

void bind_split(nb::module_& native) {
  nb::class_<Split>(native, "Split")
      .def(nb::init<nb::handle, nb::handle, const Function&, nb::handle, nb::handle>())
      .def_rw("seed", &Split::seed)
      .def("block", &Split::block)
      .def("targets", &Split::targets)
      .def("needs", &Split::needs)
      .def("run", &Split::run)
      .def("results", &Split::results);
}

}  // namespace qc::python

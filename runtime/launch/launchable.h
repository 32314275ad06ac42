#pragma once

#include "runtime/devices/device_choice.h"
#include "runtime/graph/routine.h"

namespace qc {

enum class Place : uint8_t { ChosenDevice, Host, Reference };

// A kernel, loop or array expression that follows its session from the CPU to a GPU. Under `auto`, the CPU
// takes each launch that the GPU refuses.
class Launchable {
 public:
  // Compiles at once, unless the first launch may yet decide for another device.
  Launchable(DeviceChoice& devices, Place place, ir::Kernel kernel);

  // For a launch that is about to start, which counts towards the choice of device.
  const RoutinePtr& routine_for(const LaunchArguments& arguments);
  // For the device that is chosen now.
  const RoutinePtr& routine();

 private:
  void weigh(const LaunchArguments& arguments);

  DeviceChoice* devices_;
  std::shared_ptr<const ir::Kernel> kernel_;  // Until the routine is final.
  RoutinePtr routine_;
  DeviceChoice::History history_;
  uint64_t launches_ = 0;
  int size_class_ = 0;
  double work_of_a_position_ = 0;
  bool is_guess_ = false;
};

}  // namespace qc

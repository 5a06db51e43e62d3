#include "meaning/vocabularies/linux/task_states.hpp"

#include <bit>
#include <charconv>

#include "base/text.hpp"

namespace tracebraid::meaning {
namespace {

constexpr std::uint64_t idle_or_dead = 128;
constexpr std::uint64_t reported_preemption = 256;
constexpr std::uint64_t uninterruptible_without_load = 0x402;

/// Of "4.15.0-65-generic".
std::optional<std::pair<int, int>> version_of(std::string_view release) {
  const std::vector<std::string_view> numbers = split(release, '.');
  std::pair<int, int> version;
  const auto read = [](std::string_view text, int& number) {
    return std::from_chars(text.begin(), text.end(), number).ec == std::errc();
  };
  return numbers.size() >= 2 && read(numbers[0], version.first) && read(numbers[1], version.second)
             ? std::optional(version)
             : std::nullopt;
}

}  // namespace

std::optional<std::pair<int, int>> lttng_modules_version(const Trace* trace) {
  if (trace == nullptr || trace->setting("tracer_name") != "lttng-modules") {
    return std::nullopt;
  }
  return version_of(trace->setting("tracer_major") + "." + trace->setting("tracer_minor"));
}

TaskStates::TaskStates(const Trace* trace) {
  const auto kernel = trace != nullptr
                          ? version_of(trace->setting("kernel_release") + trace->setting("release"))
                          : std::nullopt;
  const auto modules = lttng_modules_version(trace);
  parks_low_ = kernel && *kernel >= std::pair(4, 14);
  parks_high_ = kernel && *kernel >= std::pair(3, 9) && !parks_low_;
  is_reported_ = !modules || *modules >= std::pair(2, 11);
}

void TaskStates::learn(Time time, std::int64_t previous_tid, std::uint64_t bits,
                       std::int64_t next_tid) {
  if (bits > reported_preemption) {
    is_reported_ = !parks_low_;
  } else if (bits == reported_preemption || (next_tid == idle_or_dead_ && time > left_at_)) {
    is_reported_ = true;
    idle_or_dead_.reset();
  } else if (bits == idle_or_dead && !is_reported_) {
    idle_or_dead_ = previous_tid;  // If it runs again, it was not dead.
    left_at_ = time;
  }
}

ThreadState TaskStates::state(std::uint64_t bits) const {
  using enum ThreadState;
  if (bits == 0) {
    return runnable;
  }
  if (bits == uninterruptible_without_load) {
    return idle;
  }
  const ThreadState by_bit[] = {sleeping,
                                blocked,
                                stopped,
                                traced,
                                dead,
                                zombie,
                                parks_low_ ? parked : dead,
                                parks_low_ && !is_reported_ ? dead : idle,
                                preempted,
                                parks_high_ ? parked : preempted};
  const auto lowest = static_cast<std::size_t>(std::countr_zero(bits));
  return lowest < std::size(by_bit) ? by_bit[lowest] : preempted;
}

}  // namespace tracebraid::meaning

#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "formats/perfetto/events/packets.hpp"
#include "meaning/interpreter.hpp"
#include "meaning/state/model.hpp"

namespace tracebraid::perfetto::events {

/// Writes stack samples as PerfSample packets, of which the viewer makes flame graphs. It takes a
/// sequence for one profile, so each event of each machine has its own.
class SamplePackets {
public:
  SamplePackets(const Layout& layout, meaning::Interpreter& interpreter)
      : layout_(layout), output_(interpreter.model().output) {}

  /// Call it for each activity in turn, since stacks are interned.
  void write(const meaning::Activity& activity, ProtoWriter& out);

private:
  using Stack = std::vector<meaning::NameId>;

  struct StackHash {
    std::size_t operator()(const Stack& stack) const;
  };

  struct Profile {
    std::uint32_t sequence = 0;
    std::uint32_t machine = 0;
    std::unordered_set<meaning::NameId> frames;
    std::unordered_map<Stack, std::uint64_t, StackHash> stacks;
    std::map<std::uint32_t, std::uint64_t> counts;  ///< So far, by CPU.
  };

  Profile& profile_of(const meaning::Sample& sample, std::uint32_t machine);
  void begin_interning(const Profile& profile, const meaning::Sample& sample, ProtoWriter& out);
  std::uint64_t intern_stack(Profile& profile, ProtoWriter& out);

  const Layout& layout_;
  const meaning::Output& output_;
  std::map<std::pair<std::uint32_t, meaning::NameId>, Profile> profiles_;
  Stack stack_;                  ///< Of the sample that is being written.
  std::size_t held_frames_ = 0;  ///< In the stacks of all profiles.
};

}  // namespace tracebraid::perfetto::events

#include "formats/perfetto/events/sample_packets.hpp"

#include "formats/perfetto/events/annotations.hpp"

namespace tracebraid::perfetto::events {
namespace {

/// TracePacket.
constexpr std::uint32_t packet_defaults = 59;
constexpr std::uint32_t packet_perf_sample = 66;

/// InternedData.
namespace interned_table {
constexpr std::uint32_t function_names = 5;
constexpr std::uint32_t frames = 6;
constexpr std::uint32_t callstacks = 7;
constexpr std::uint32_t mappings = 19;
}  // namespace interned_table

/// The model keeps a frame's name and not its file, but each frame must name a mapping.
constexpr std::uint64_t only_mapping = 1;
/// About 30 MB of stacks. Beyond it they are forgotten, and interned anew.
constexpr std::size_t most_held_frames = 2'000'000;

}  // namespace

std::size_t SamplePackets::StackHash::operator()(const Stack& stack) const {
  std::uint64_t hash = 0;
  for (const meaning::NameId name : stack) {
    hash = hash_with(hash, name);
  }
  return hash;
}

SamplePackets::Profile& SamplePackets::profile_of(const meaning::Sample& sample,
                                                  std::uint32_t machine) {
  constexpr std::uint32_t first_sequence = 2;
  // The last sequence of each machine is shared by the events for which there is none left.
  const bool has_room = profiles_.size() + first_sequence + 1 < Layout::own_sequence_count;
  if (const auto known = profiles_.find({machine, sample.event}); known != profiles_.end()) {
    return known->second;
  }
  const std::uint32_t number = has_room
                                   ? first_sequence + static_cast<std::uint32_t>(profiles_.size())
                                   : Layout::own_sequence_count - 1;
  return profiles_
      .try_emplace({machine, has_room ? sample.event : 0},
                   Profile{layout_.own_sequence + number, machine})
      .first->second;
}

void SamplePackets::begin_interning(const Profile& profile, const meaning::Sample& sample,
                                    ProtoWriter& out) {
  write_packet_on(profile.sequence, out, layout_, profile.machine, sample.at.time, [&] {
    out.number(packet::sequence_flags, packet::state_cleared);
    out.message(packet_defaults, [&] {
      out.message(12, [&] {  // perf_sample_defaults
        out.message(1, [&] { out.bytes(10, output_.names[sample.event]); });  // timebase, name
      });
    });
    out.message(packet::interned_data, [&] {
      out.message(interned_table::mappings, [&] { out.number(1, only_mapping); });
    });
  });
}

std::uint64_t SamplePackets::intern_stack(Profile& profile, ProtoWriter& out) {
  const auto [entry, is_new] = profile.stacks.try_emplace(stack_, profile.stacks.size() + 1);
  const std::uint64_t id = entry->second;
  if (!is_new) {
    return id;
  }
  held_frames_ += stack_.size() + 1;
  out.message(packet::interned_data, [&] {
    for (const meaning::NameId name : stack_) {
      if (!profile.frames.insert(name).second) {
        continue;
      }
      out.message(interned_table::function_names, [&] {
        out.number(1, interned_id(name));
        out.bytes(2, output_.names[name]);
      });
      out.message(interned_table::frames, [&] {
        out.number(1, interned_id(name));
        out.number(2, interned_id(name));  // function_name_id
        out.number(3, only_mapping);
        out.number(4, name);  // rel_pc, by which the viewer tells frames apart
      });
    }
    out.message(interned_table::callstacks, [&] {
      out.number(1, id);
      for (const meaning::NameId name : stack_) {
        out.number(2, interned_id(name));
      }
    });
  });
  return id;
}

void SamplePackets::write(const meaning::Activity& activity, ProtoWriter& out) {
  if (held_frames_ > most_held_frames) {
    held_frames_ = 0;
    for (auto& [key, profile] : profiles_) {
      profile.frames.clear();
      profile.stacks.clear();
    }
  }
  for (const meaning::Sample& sample : activity.samples) {
    const meaning::Thread* thread =
        sample.thread == meaning::no_thread ? nullptr : &output_.threads[sample.thread];
    Profile& profile =
        profile_of(sample, thread != nullptr ? layout_.machine_by_host[thread->machine]
                                             : layout_.machine_of(sample.source));
    if (profile.stacks.empty()) {
      begin_interning(profile, sample, out);
    }
    const auto first = activity.frames.begin() + sample.first_frame;
    stack_.assign(first, first + sample.frame_count);
    write_packet_on(profile.sequence, out, layout_, profile.machine, sample.at.time, [&] {
      out.number(packet::sequence_flags, packet::needs_state);
      const std::uint64_t stack = intern_stack(profile, out);
      const std::uint32_t cpu = sample.cpu.value_or(0);
      out.message(packet_perf_sample, [&] {
        out.number(1, cpu);
        out.signed_number(2, thread == nullptr ? 0 : thread->pid != 0 ? thread->pid : thread->tid);
        out.signed_number(3, thread == nullptr ? 0 : thread->tid);
        out.number(4, stack);
        out.number(6, profile.counts[cpu] += sample.weight);  // timebase_count
      });
    });
  }
}

}  // namespace tracebraid::perfetto::events

#include "formats/perfetto/read/packets/ftrace_bundle.hpp"

#include <algorithm>
#include <numeric>

#include "formats/perfetto/read/packets/schema.hpp"

namespace tracebraid::perfetto::reader {
namespace {

/// The kernel's "local" and "global" clocks have no id, so they take one of the sequence's own.
std::uint32_t id_of_ftrace_clock(std::uint64_t ftrace_clock) {
  switch (ftrace_clock) {
    case 0: return clock_id::boottime;
    case 4: return clock_id::monotonic_raw;
    default: return clock_id::first_private;
  }
}

/// Eight bytes at a time: their high bits tell where all values among them end, so the length of
/// one takes no branch. False if the packing is malformed.
bool read_packed_varints(std::string_view packed, std::uint64_t*& out) {
  const char* at = packed.data();
  const char* const end = at + packed.size();
  while (at != end) {
    const std::uint64_t word = end - at >= 8 ? load_little<std::uint64_t>(at) : ~std::uint64_t{0};
    std::uint64_t stops = ~word & varint_high_bits;
    if (stops == varint_high_bits) {
      out = std::copy_n(reinterpret_cast<const std::uint8_t*>(at), 8, out);
      at += 8;
    } else if (stops != 0) {
      int start = 0;
      for (; stops != 0; stops &= stops - 1) {
        *out++ = varint_value((word & (stops ^ (stops - 1))) >> start);
        start = std::countr_zero(stops) + 1;
      }
      at += start / 8;
    } else if (read_varint(at, end, *out)) {
      ++out;
    } else {
      return false;
    }
  }
  return true;
}

}  // namespace

FtraceEvent::FtraceEvent(std::string_view bytes) {
  ProtoReader in(bytes);
  in.for_each_field<tag::ftrace::timestamp, tag::ftrace::tid>([&]() __attribute__((always_inline)) {
    if (in.wire() == Wire::bytes) {
      kind = in.field();
      payload = in.bytes();
    } else if (in.tag() == tag::ftrace::tid) {
      tid = in.value32();
    }
  });
  malformed = in.malformed();
}

[[gnu::always_inline]] inline void FtraceBundle::add_event(std::string_view event) {
  for (ProtoReader in(event); in.next_is<tag::ftrace::timestamp>() || in.next();) {
    if (in.tag() == tag::ftrace::timestamp) {
      Entry& entry = *events_.extend(1);
      entry.time = in.value();
      entry.start = event.data();
      entry.size = event.size();
      return;
    }
  }
  malformed = true;
}

void FtraceBundle::parse(std::string_view bundle) {
  cpu = 0;
  clock_id = clock_id::boottime;
  lost_events = has_descriptors = malformed = false;
  ftrace_time = boot_time = 0;
  events_.clear();
  task_names_.clear();
  for (Buffer<std::uint64_t>& values : columns_) {
    values.clear();
  }

  ProtoReader in(bundle);
  while (true) {
    while (in.next_is<tag::bundle::event>()) {
      add_event(in.bytes());
    }
    if (!in.next()) {
      break;
    }
    switch (in.tag()) {
      case tag::bundle::event: add_event(in.bytes()); break;
      case tag::bundle::compact: parse_compact(in.bytes()); break;
      case tag::bundle::cpu: cpu = in.value32(); break;
      case tag::bundle::lost_events: lost_events = in.value() != 0; break;
      case tag::bundle::clock: clock_id = id_of_ftrace_clock(in.value()); break;
      case tag::bundle::ftrace_time: ftrace_time = in.value(); break;
      case tag::bundle::boot_time: boot_time = in.value(); break;
      case tag::bundle::descriptor: has_descriptors = true; break;
      default: break;
    }
  }
  malformed |= in.malformed();
  switches_ = align(CompactColumn::switch_time, CompactColumn::next_name);
  wakings_ = align(CompactColumn::waking_time, CompactColumn::woken_name);
}

void FtraceBundle::parse_compact(std::string_view compact) {
  ProtoReader in(compact);
  while (in.next()) {
    if (in.tag() == bytes_tag(compact_task_names)) {
      task_names_.push_back(in.bytes());
    } else if (in.field() < columns_.size()) {
      Buffer<std::uint64_t>& values = columns_[in.field()];
      std::uint64_t* out = values.room(in.raw().size());
      if (in.wire() == Wire::bytes) {
        malformed |= !read_packed_varints(in.bytes(), out);
      } else {
        *out++ = in.value();
      }
      values.commit(out);
    }
  }
  malformed |= in.malformed();
}

/// Cuts a group of columns to one length, which it returns, and makes their times absolute.
std::size_t FtraceBundle::align(CompactColumn times, CompactColumn last) {
  Buffer<std::uint64_t>& steps = columns_[static_cast<std::size_t>(times)];
  for (auto field = static_cast<std::size_t>(times); field <= static_cast<std::size_t>(last);
       ++field) {
    if (field != compact_task_names && columns_[field].size() != steps.size()) {
      malformed = true;
      steps.truncate(columns_[field].size());
    }
  }
  std::partial_sum(steps.begin(), steps.end(), steps.begin());
  return steps.size();
}

}  // namespace tracebraid::perfetto::reader

#include "formats/pcap/write_pcapng.hpp"

#include <fmt/core.h>

#include <list>

#include "base/output_file.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "formats/pcap/capture.hpp"
#include "formats/pcap/packet_rows.hpp"
#include "formats/pcap/pcapng.hpp"

namespace tracebraid::pcap {
namespace {

constexpr std::string_view application = "tracebraid";
/// Where a section's first option has its value.
constexpr std::size_t application_offset = 28;

/// Builds one little-endian block at a time.
class BlockWriter {
public:
  explicit BlockWriter(const PendingOutput& output) : file_(output.path(), output.destination()) {}

  void begin(std::uint32_t type) {
    block_.clear();
    has_options_ = false;
    put(type);
    put(std::uint32_t{0});
  }

  template <std::unsigned_integral T>
  void put(T value) {
    std::memcpy(block_.extend(sizeof value), &value, sizeof value);
  }

  void put_time(std::uint64_t time) {
    put(static_cast<std::uint32_t>(time >> 32U));
    put(static_cast<std::uint32_t>(time));
  }

  /// Returns the copy, which holds until more is put.
  std::span<char> put_padded(std::string_view bytes) {
    block_ << bytes << std::string_view("\0\0\0", ng::padded(bytes.size()) - bytes.size());
    return {block_.end() - ng::padded(bytes.size()), bytes.size()};
  }

  void option(std::uint16_t code, std::string_view value) {
    value = value.substr(0, std::numeric_limits<std::uint16_t>::max());
    put(code);
    put(static_cast<std::uint16_t>(value.size()));
    put_padded(value);
    has_options_ = true;
  }

  template <std::integral T>
  void option(std::uint16_t code, T value) {
    option(code, {reinterpret_cast<const char*>(&value), sizeof value});
  }

  void end() {
    if (has_options_) {
      option(ng::end_of_options, "");
    }
    const auto size = static_cast<std::uint32_t>(block_.size() + 4);
    std::memcpy(&block_[4], &size, sizeof size);
    put(size);
    file_.write(view(block_));
  }

  void close() { file_.close(); }

private:
  OutputFile file_;
  TextBuffer block_;
  bool has_options_ = false;
};

/// Turns the headers that are in the capturing machine's byte order into that of our section.
void swap_host_order(std::span<char> data, LinkType link) {
  const auto swap = [&](std::size_t offset, std::size_t size, std::size_t count = 1) {
    for (; count != 0 && offset + size <= data.size(); offset += size, --count) {
      std::ranges::reverse(data.subspan(offset, size));
    }
  };
  const auto is_can = [&](std::size_t type) {
    return data.size() >= type + 2 && data[type] == 0 && (data[type + 1] | 1) == 0x0D;
  };
  if (link == LinkType::usb_linux || link == LinkType::usb_linux_mmapped) {
    swap(0, 8);
    swap(12, 2);
    swap(16, 8);
    swap(24, 4, 4);
    swap(48, 4, link == LinkType::usb_linux_mmapped ? 4 : 0);
  } else if (link == LinkType::linux_sll && is_can(14)) {
    swap(16, 4);
  } else if (link == LinkType::linux_sll2 && is_can(0)) {
    swap(20, 4);
  }
}

/// Finds a packet's bytes by its number. The timeline goes through a capture nearly in order, so
/// the latest few stretches serve.
class FrameFinder {
public:
  FrameFinder(const Capture& capture, Diagnostics& diagnostics)
      : capture_(capture), diagnostics_(diagnostics) {}

  /// Null if the file no longer has it.
  const Frame* find(std::uint64_t number) {
    const auto holds_it = [&](const auto& entry) {
      return number - entry.first->first_number < entry.first->frames;
    };
    if (const auto known = std::ranges::find_if(recent_, holds_it); known != recent_.end()) {
      recent_.splice(recent_.begin(), recent_, known);
    } else {
      if (recent_.size() == most_stretches) {
        recent_.pop_back();
      }
      const Stretch& stretch = capture_.stretch_of(number);
      recent_.emplace_front(&stretch, capture_.read(stretch, diagnostics_));
    }
    const auto& [stretch, frames] = recent_.front();
    const std::uint64_t place = number - stretch->first_number;
    return place < frames.list.size() ? &frames.list[place] : nullptr;
  }

private:
  /// So many parts of one file may overlap in time at no cost, as where files were joined.
  static constexpr std::size_t most_stretches = 16;

  const Capture& capture_;
  Diagnostics& diagnostics_;
  std::list<std::pair<const Stretch*, Frames>> recent_;
};

class PcapngWriter {
public:
  PcapngWriter(const Braid& braid, const PendingOutput& output)
      : braid_(braid), out_(output), selection_(braid.selection()) {
    // Times in the file have no sign, but their interface can have an offset.
    const TimeSpan extent = braid.extent();
    offset_seconds_ = extent.first < 0 ? extent.first / nanoseconds_per_second - 1 : 0;
  }

  void write() {
    out_.begin(ng::section_block);
    out_.put(ng::byte_order_magic);
    out_.put(std::uint32_t{1});   // Version 1.0.
    out_.put(~std::uint64_t{0});  // Of a length that is not stated.
    out_.option(ng::shb_userappl, application);
    out_.end();
    write_interfaces();
    const std::unique_ptr<OrderedEvents> events = braid_.in_order(selection_);
    for (EventRun run; events->next(run);) {
      for (const EventRef event : run.events) {
        Input& input = inputs_.at(event.batch->source);
        is_gap(event.type()) ? write_drops(input, event) : write_packet(input, event);
      }
    }
    out_.close();
  }

private:
  struct Input {
    const Capture& capture;
    std::uint32_t first_interface;
    FrameFinder frames;
  };

  void write_interfaces() {
    std::vector<std::string> others;
    for (std::uint32_t index = 0; index < braid_.sources().size(); ++index) {
      const Source& source = *braid_.sources()[index];
      const auto* capture = dynamic_cast<const Capture*>(&source);
      if (selection_.sources[index] && capture == nullptr) {
        selection_.sources[index] = false;
        others.push_back(source.description.name);
      } else if (selection_.sources[index]) {
        inputs_.emplace(index, Input{*capture, static_cast<std::uint32_t>(drops_.size()),
                                     FrameFinder(*capture, braid_.diagnostics())});
        for (const Interface& interface : capture->interfaces()) {
          write_interface(source.description.name, interface);
        }
      }
    }
    if (inputs_.empty()) {
      throw UsageError(
          "pcapng holds only packets, and no source is a capture. Name another output");
    }
    if (!others.empty()) {
      braid_.diagnostics().report(
          {.severity = Severity::note,
           .code = "pcap.not_a_capture",
           .cause = "pcapng holds only packets, so it leaves out " + join(others, ", ")});
    }
  }

  void write_interface(const std::string& source, const Interface& interface) {
    constexpr std::uint8_t nanoseconds = 9;
    out_.begin(ng::interface_block);
    out_.put(std::uint32_t{static_cast<std::uint16_t>(interface.link)});
    out_.put(std::uint32_t{0});  // No snap length: libpcap refuses a file in which they differ.
    out_.option(ng::if_name, fmt::format("{}/{}", source, interface.name));
    out_.option(ng::if_tsresol, nanoseconds);
    if (offset_seconds_ != 0) {
      out_.option(ng::if_tsoffset, offset_seconds_);
    }
    out_.end();
    drops_.push_back(0);
  }

  [[nodiscard]] std::uint64_t time_of(const Row& row) const {
    return row.time == no_time ? 0
                               : static_cast<std::uint64_t>(row.time - Int128{offset_seconds_} *
                                                                           nanoseconds_per_second);
  }

  void write_packet(Input& input, EventRef event) {
    const std::uint32_t slot = number_slots_.get(
        event.type(), [](const EventClass& type) { return type.find(frame_field).value(); });
    const Frame* frame = input.frames.find(event.field(slot).as_unsigned());
    if (frame == nullptr) {
      return;
    }
    if (event.row->time == no_time && !std::exchange(has_untimed_, true)) {
      braid_.diagnostics().report(
          {.code = "pcap.untimed_packets",
           .file = input.capture.description.name,
           .cause = "packets that have no time come first in the output, with a timestamp of 0"});
    }
    out_.begin(ng::packet_block);
    out_.put(input.first_interface + frame->interface);
    out_.put_time(time_of(*event.row));
    out_.put(static_cast<std::uint32_t>(frame->data.size()));
    out_.put(frame->length);
    const std::span<char> data = out_.put_padded(as_text(frame->data));
    if (const Interface& its = input.capture.interfaces()[frame->interface]; its.is_big_endian) {
      swap_host_order(data, its.link);
    }
    if (!frame->comment.empty()) {
      out_.option(ng::comment, frame->comment);
    }
    if (frame->direction != Direction::unknown) {
      out_.option(ng::epb_flags, std::uint32_t{static_cast<std::uint8_t>(frame->direction)});
    }
    out_.end();
  }

  void write_drops(const Input& input, EventRef event) {
    if (const std::uint64_t count = read_gap(event).lost_events; count != 0) {
      const std::uint32_t interface = input.first_interface + event.row->stream;
      out_.begin(ng::statistics_block);
      out_.put(interface);
      out_.put_time(time_of(*event.row));
      out_.option(ng::isb_ifdrop, drops_[interface] += count);
      out_.end();
    }
  }

  const Braid& braid_;
  BlockWriter out_;
  Selection selection_;
  std::int64_t offset_seconds_;
  std::map<std::uint32_t, Input> inputs_;  // By source.
  std::vector<std::uint64_t> drops_;       // By interface of the output.
  ClassCache<std::uint32_t> number_slots_;
  bool has_untimed_ = false;
};

}  // namespace

void write_pcapng(const Braid& braid, const PendingOutput& output,
                  const MergeOptions& /*options*/) {
  PcapngWriter(braid, output).write();
}

bool is_own_pcapng(const InputFile& file) {
  const std::string head = file.read(0, application_offset + application.size());
  return pcapng_container(head) != nullptr && head.ends_with(application);
}

}  // namespace tracebraid::pcap

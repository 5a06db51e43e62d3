#include "formats/ctf/scan/file_index.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/ctf/scan/bare_stream.hpp"
#include "formats/ctf/spelling.hpp"

namespace tracebraid::ctf {
namespace {

constexpr std::size_t head_read_bytes = 512;
constexpr std::size_t search_read_bytes = std::size_t{128} * 1024;
// Up to this size, reading through a packet costs less than another call to the system.
constexpr std::uint64_t small_packet_bytes = std::uint64_t{16} * 1024;

class FileIndexer {
public:
  FileIndexer(const StreamFile& file, std::uint64_t group_bytes, Diagnostics& diagnostics)
      : file_(file),
        size_(file.file.size()),
        group_bytes_(group_bytes),
        diagnostics_(diagnostics),
        cursor_(file.schema->program, file.file, head_read_bytes) {}

  std::vector<PacketRun> index() {
    for (std::uint64_t offset = 0; offset < size_;) {
      const Fault fault = cursor_.open_packet(offset);
      const PacketHead head = cursor_.head();
      if (fault != Fault::none) {
        offset = skip_damage(offset, fault);
      } else if (head.stream->has_packet_sizes()) {
        offset = add_packet(head);
      } else {
        for (const PacketRun& run : split_bare_stream(file_, head, diagnostics_)) {
          add(run);
        }
        break;
      }
    }
    return std::move(runs_);
  }

private:
  void add(PacketRun run) {
    if (run.first.has_other_uuid && (runs_.empty() || !runs_.back().last.has_other_uuid)) {
      report(Severity::warning, "ctf.other_uuid", run.first.offset, 0,
             "a packet has another UUID than the metadata",
             "Check that the stream and the metadata belong together");
    }
    if (leading_bytes_ != 0) {
      run.extent.gap_before = {.reason = "damaged packet",
                               .lost_bytes = std::exchange(leading_bytes_, 0)};
    }
    if (runs_.empty() || !runs_.back().absorb(run, group_bytes_)) {
      runs_.push_back(run);
    }
  }

  std::uint64_t add_packet(const PacketHead& head) {
    cursor_.set_reading(head.size <= small_packet_bytes ? search_read_bytes : head_read_bytes);
    add(PacketRun::of(file_, head));
    return head.end() <= size_ ? head.end() : cut_last_packet(find_packet(head.offset + 1));
  }

  std::uint64_t cut_last_packet(std::uint64_t end) {
    PacketRun& run = runs_.back();
    const PacketHead& head = run.last;
    const std::uint64_t content_end = head.offset + (head.content_bits + 7) / 8;
    if (end != size_ || !file_.file.is_cut()) {
      report(
          Severity::damage, "ctf.truncated_packet", head.offset, 0,
          fmt::format("a packet of {} bytes is cut short after {}", head.size, end - head.offset),
          "Its whole events are kept");
    }
    run.extent.end = 8 * end;
    run.extent.ends_in_cut_packet = true;
    if (end < content_end) {
      run.extent.gap_after = {.reason = "truncated packet", .lost_bytes = content_end - end};
    }
    return end;
  }

  std::uint64_t skip_damage(std::uint64_t offset, Fault fault) {
    std::string cause = cursor_.explain(fault);
    if (!runs_.empty() && skip_zeros(cursor_, offset) == size_ && is_next_packet_absent(offset)) {
      report(Severity::note, "ctf.zero_padding", offset, 0,
             fmt::format("the file ends in {} bytes of zero padding", size_ - offset));
      return size_;
    }
    // The last packet may have lost bytes, and then it hides the beginning of the next.
    const std::uint64_t next = find_packet(runs_.empty() ? offset + 1 : last_head_end());
    if (next < offset) {
      return cut_last_packet(next);
    }
    if (fault != Fault::out_of_data || !file_.file.is_cut()) {
      report(Severity::damage, "ctf.bad_packet", offset, next - offset, std::move(cause),
             next == size_ ? "No further packet was found" : "Reading goes on at the next packet");
    }
    if (runs_.empty()) {
      leading_bytes_ += next - offset;
    } else {
      runs_.back().extent.gap_after = {.reason = "damaged packet", .lost_bytes = next - offset};
    }
    return next;
  }

  bool is_next_packet_absent(std::uint64_t offset) {
    return find_packet(last_head_end()) >= offset;
  }

  [[nodiscard]] std::uint64_t last_head_end() const {
    const PacketHead& head = runs_.back().last;
    return head.offset + std::max<std::uint64_t>(head.head_bits / 8, 1);
  }

  /// The offset of the first sound packet from `from` on, or the size of the file.
  std::uint64_t find_packet(std::uint64_t from) {
    if (file_.schema->program.widths[Role::magic] == 0) {
      return find_packet_by_size(from);
    }
    // The magic number begins and ends with the same byte, whatever the byte order.
    constexpr auto first_byte = static_cast<std::uint8_t>(packet_magic);
    cursor_.set_reading(search_read_bytes);
    for (std::uint64_t at = from; at < size_;) {
      const Bytes bytes = cursor_.peek(at, head_read_bytes);
      const auto found =
          static_cast<std::size_t>(std::ranges::find(bytes, first_byte) - bytes.begin());
      if (bytes.empty()) {
        break;
      }
      at += found;
      if (found != bytes.size() && cursor_.open_packet(at++) == Fault::none) {
        return at - 1;
      }
    }
    return size_;
  }

  /// Without a magic number, all there is to go by is that packets tend to be of one size.
  std::uint64_t find_packet_by_size(std::uint64_t from) {
    if (runs_.empty()) {
      return size_;
    }
    const PacketHead last = runs_.back().last;
    for (std::uint64_t at = last.end(); at < size_; at += last.size) {
      if (at >= from && cursor_.open_packet(at) == Fault::none &&
          cursor_.head().size == last.size) {
        return at;
      }
    }
    return size_;
  }

  void report(Severity severity, const char* code, std::uint64_t offset, std::uint64_t lost_bytes,
              std::string cause, const char* advice = "") {
    diagnostics_.report(
        {severity, code, file_.file.name(), offset, lost_bytes, std::move(cause), advice});
  }

  const StreamFile& file_;
  std::uint64_t size_;
  std::uint64_t group_bytes_;
  Diagnostics& diagnostics_;
  Cursor cursor_;
  std::vector<PacketRun> runs_;
  std::uint64_t leading_bytes_ = 0;
};

}  // namespace

PacketRun PacketRun::of(const StreamFile& file, const PacketHead& head) {
  const RoleWidths& widths = head.stream->widths;
  const unsigned event_bits = widths[Role::event_time];
  const auto repeat = file.repeated_packets.find(head.offset);
  return {.extent = {&file, head.offset, 8 * head.offset, 8 * head.end()},
          .first = head,
          .last = head,
          .latest_end_time = head.end_time,
          .is_timed = widths[Role::begin_time] == 64 && widths[Role::end_time] == 64 &&
                      head.end_time != 0 && head.begin_time <= head.end_time &&
                      (event_bits == 0 || head.end_time - head.begin_time <= low_bits(event_bits)),
          .repeated_until = repeat == file.repeated_packets.end() ? 0 : repeat->second};
}

bool PacketRun::absorb(const PacketRun& next, std::uint64_t group_bytes) {
  const bool goes_on = extent.file == next.extent.file && extent.end == next.extent.begin &&
                       extent.end == 8 * last.end() && extent.gap_after.reason.empty() &&
                       last.stream == next.first.stream && last.stream_id == next.first.stream_id &&
                       repeated_until == next.repeated_until;
  if (!goes_on || extent.size() >= group_bytes || !comes_after(last, next.first)) {
    return false;
  }
  extent.end = next.extent.end;
  extent.gap_after = next.extent.gap_after;
  extent.ends_in_cut_packet = next.extent.ends_in_cut_packet;
  last = next.last;
  packets += next.packets;
  latest_end_time = std::max(latest_end_time, next.latest_end_time);
  is_timed = is_timed && next.is_timed;
  return true;
}

bool comes_after(const PacketHead& previous, const PacketHead& next) {
  // Narrower fields wrap, and so say nothing of the order.
  const RoleWidths& widths = next.stream->widths;
  return (widths[Role::begin_time] < 64 || next.begin_time >= previous.begin_time) &&
         (widths[Role::sequence_number] < 32 || next.sequence_number > previous.sequence_number);
}

std::vector<PacketRun> index_file(const StreamFile& file, std::uint64_t group_bytes,
                                  Diagnostics& diagnostics) {
  return FileIndexer(file, group_bytes, diagnostics).index();
}

std::uint64_t skip_zeros(Cursor& cursor, std::uint64_t offset) {
  cursor.set_reading(search_read_bytes);
  while (true) {
    const Bytes bytes = cursor.peek(offset, head_read_bytes);
    const auto zeros = static_cast<std::size_t>(
        std::ranges::find_if(bytes, [](std::uint8_t byte) { return byte != 0; }) - bytes.begin());
    offset += zeros;
    if (zeros < bytes.size() || bytes.empty()) {
      return offset;
    }
  }
}

}  // namespace tracebraid::ctf

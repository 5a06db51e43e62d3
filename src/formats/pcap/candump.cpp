// What can-utils' candump writes to a log and to the screen:
//
//   (1502984866.421964) can0 09F8027F#00FCFFFF
//    (000.000250)  can0  RX - -  123   [2]  11 22
//
// Each line becomes the frame that a capture of SocketCAN would hold.

#include <map>
#include <utility>

#include "base/text.hpp"
#include "formats/pcap/container.hpp"
#include "reader/text_time.hpp"

namespace tracebraid::pcap {
namespace {

class CanLine {
public:
  /// False if `line` is no frame.
  bool parse(std::string_view line) {
    *this = {};
    TextCursor text(trim(line));
    if (text.take('(')) {
      stamp.emplace();
      if (!(take_date(text, *stamp) || take_number(text, *stamp)) || stamp->nanoseconds < 0 ||
          !text.take(')') || !text.skip_spaces()) {
        return false;
      }
    }
    if (text.take("<0x")) {  // The candump of Pengutronix names no interface.
      interface = "can";
      return take_id(text) && text.take('>') && take_spaced_data(text);
    }
    interface = text.take_until(' ');
    text.skip_spaces();
    if (text.rest().starts_with("RX ") || text.rest().starts_with("TX ")) {
      direction = text.peek() == 'R' ? Direction::in : Direction::out;
      text.skip(std::string_view("RX B E").size());
      text.skip_spaces();
    }
    return take_id(text) && (text.take('#') ? take_compact_data(text) : take_spaced_data(text));
  }

  /// Writes it as SocketCAN does.
  [[nodiscard]] Bytes frame() {
    const std::uint32_t id = __builtin_bswap32(id_);
    std::memcpy(bytes_.data(), &id, sizeof id);
    bytes_[4] = size_;
    bytes_[5] = flags_;
    return Bytes(bytes_).first(can::header_size + capacity());
  }

  std::optional<TextTime> stamp;
  std::string_view interface;
  Direction direction = Direction::unknown;

private:
  [[nodiscard]] std::size_t capacity() const {
    return flags_ != 0 ? can::fd_data_size : can::classic_data_size;
  }

  bool take_id(TextCursor& text) {
    std::uint64_t id = 0;
    const unsigned digits = text.take_hex(id, 8);
    id_ = static_cast<std::uint32_t>(id);
    id_ |= digits == 8 && (id_ & can::error_flag) == 0 ? can::extended_flag : 0;
    return digits == 3 || digits == 8;
  }

  bool take_byte(TextCursor& text) {
    std::uint64_t byte = 0;
    if (size_ == capacity() || text.take_hex(byte, 2) != 2) {
      return false;
    }
    bytes_[can::header_size + size_++] = static_cast<std::uint8_t>(byte);
    return true;
  }

  bool take_compact_data(TextCursor& text) {
    std::uint64_t digit = 0;
    if (text.take('R') || text.take('r')) {
      id_ |= can::remote_flag;
      text.take_hex(digit, 1);
      size_ = static_cast<std::uint8_t>(digit);
    } else if (text.take('#')) {
      if (text.take_hex(digit, 1) == 0) {
        return false;
      }
      flags_ = static_cast<std::uint8_t>(digit | can::fd_flag);
    }
    while (hex_digit_value(text.peek()) < 16) {
      if (!take_byte(text)) {
        return false;
      }
      text.take('.');
    }
    if (text.take('_')) {  // A length code above 8, which still means 8 bytes.
      text.skip(1);
    }
    direction = text.rest() == " R"   ? Direction::in
                : text.rest() == " T" ? Direction::out
                                      : direction;
    return text.empty() || text.peek() == ' ';
  }

  bool take_spaced_data(TextCursor& text) {
    std::uint64_t size = 0;
    text.skip_spaces();
    const unsigned digits = text.take('[') ? text.take_digits(size, 2) : 0;
    flags_ = digits == 2 ? can::fd_flag : 0;
    if (digits == 0 || !text.take(']') || size > capacity()) {
      return false;
    }
    if (trim(text.rest()) == "remote request") {
      id_ |= can::remote_flag;
      size_ = static_cast<std::uint8_t>(size);
    }
    while (size_ < size && text.skip_spaces() && take_byte(text)) {
    }
    return size_ == size && (text.empty() || text.peek() == ' ');
  }

  std::uint32_t id_ = 0;
  std::uint8_t size_ = 0;
  std::uint8_t flags_ = 0;
  std::array<std::uint8_t, can::header_size + can::fd_data_size> bytes_{};
};

/// Blank lines, comments, and the lines that explain an error frame.
bool is_remark(std::string_view line) {
  return trim(line).empty() || trim(line).starts_with('#') || line.starts_with('\t');
}

/// `candump -td` shows the time since the frame before, and in the form that `-tz` has. Only the
/// numbers tell them apart: those of `-td` stay small and go up and down.
bool shows_intervals(std::string_view head) {
  std::size_t falls = 0;
  std::size_t frames = 0;
  std::int64_t previous = 0;
  CanLine can;
  for (const std::string_view line : lines_of(head)) {
    if (can.parse(line) && can.stamp && can.stamp->form == TextTime::Form::elapsed &&
        line.find('[') != std::string_view::npos) {
      ++frames;
      falls += can.stamp->nanoseconds < previous ? 1 : 0;
      previous = can.stamp->nanoseconds;
    }
  }
  return 4 * falls > frames;
}

class CandumpContainer final : public Container {
public:
  explicit CandumpContainer(bool has_intervals) : has_intervals_(has_intervals) {}

  [[nodiscard]] std::string_view name() const override { return "candump"; }

  void scan(const InputFile& file, Index& index) override {
    LineReader lines(file, {0, file.size()});
    CanLine can;
    std::uint64_t elapsed = 0;
    for (Line line; lines.next(line);) {
      const ByteRange range{line.offset, line.offset + line.size};
      if (can.parse(line.text)) {
        Interface& interface = index.interfaces[declare(can.interface, index)];
        interface.tick = can.stamp ? static_cast<std::uint64_t>(can.stamp->tick) : interface.tick;
        index.is_local_time |= can.stamp && can.stamp->form == TextTime::Form::local_date;
        const std::uint64_t before = elapsed;
        index.add_frame(*frame_of(can, elapsed), range, before);
      } else if (!is_remark(line.text) && !take_drops(line, index) && !interfaces_.empty()) {
        const bool is_cut = line.flaw == Line::Flaw::unended;
        index.skip(range, is_cut ? "the log ends inside a frame" : "a line is no CAN frame",
                   is_cut ? Severity::damage : Severity::warning);
      }
    }
    if (has_intervals_) {
      index.report({.code = "pcap.intervals",
                    .cause = "its times are read as intervals (candump -td), and summed"});
    }
  }

  [[nodiscard]] Frames read(const InputFile& file, const Stretch& stretch) const override {
    Frames frames;
    // All the room at once, so that the frames' bytes stay where they are.
    static_cast<void>(frames.bytes.room(stretch.frames * (can::header_size + can::fd_data_size)));
    LineReader lines(file, stretch.range);
    CanLine can;
    std::uint64_t elapsed = stretch.context;
    for (Line line; frames.list.size() < stretch.frames && lines.next(line);) {
      if (auto frame = can.parse(line.text) ? frame_of(can, elapsed) : std::nullopt) {
        const Bytes data = std::exchange(frame->data, {frames.bytes.end(), frame->data.size()});
        frames.bytes.append(data.data(), data.size());
        frames.add(*frame, line.offset);
      }
    }
    return frames;
  }

private:
  std::uint32_t declare(std::string_view name, Index& index) {
    auto known = interfaces_.find(name);
    if (known == interfaces_.end()) {
      const std::uint32_t place = index.add_interface({std::string(name), LinkType::can_socketcan});
      known = interfaces_.emplace(name, place).first;
    }
    return known->second;
  }

  /// "DROPCOUNT: dropped 3 CAN frames on 'can0' socket (total drops 7)".
  bool take_drops(const Line& line, Index& index) {
    TextCursor text(line.text);
    std::uint64_t count = 0;
    if (!text.take("DROPCOUNT: dropped ") || text.take_digits(count) == 0) {
      return false;
    }
    text.take_until('\'');
    text.skip(1);
    index.add_drops(count, declare(text.take_until('\''), index), std::nullopt, line.offset);
    return true;
  }

  /// None for an interface that the scan did not meet.
  [[nodiscard]] std::optional<Frame> frame_of(CanLine& can, std::uint64_t& elapsed) const {
    const auto interface = interfaces_.find(can.interface);
    if (interface == interfaces_.end()) {
      return std::nullopt;
    }
    Frame frame{.data = can.frame(), .interface = interface->second, .direction = can.direction};
    frame.length = static_cast<std::uint32_t>(frame.data.size());
    if (can.stamp) {
      elapsed = (has_intervals_ ? elapsed : 0) + static_cast<std::uint64_t>(can.stamp->nanoseconds);
      frame.time = Reading{elapsed};
    }
    return frame;
  }

  bool has_intervals_;
  std::map<std::string, std::uint32_t, std::less<>> interfaces_;
};

}  // namespace

Confidence score_candump(std::string_view head) {
  std::size_t frames = 0;
  std::size_t others = 0;
  CanLine can;
  for (const std::string_view line : lines_of(head)) {
    if (can.parse(line)) {
      ++frames;
    } else if (!is_remark(line)) {
      ++others;
    }
  }
  return frames > 2 * others ? Confidence::likely
         : frames > 0        ? Confidence::guess
                             : Confidence::none;
}

std::unique_ptr<Container> candump_container(std::string_view head) {
  return std::make_unique<CandumpContainer>(shows_intervals(head));
}

}  // namespace tracebraid::pcap

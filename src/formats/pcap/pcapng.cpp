#include "formats/pcap/pcapng.hpp"

#include "base/units.hpp"
#include "formats/pcap/container.hpp"
#include "reader/file_window.hpp"

namespace tracebraid::pcap {
namespace {

/// libpcap's own limit.
constexpr std::size_t largest_block = std::size_t{16} << 20U;

/// A block's body in its section's byte order.
struct Block {
  std::uint32_t type = 0;
  Bytes body;
  bool is_big_endian = false;

  template <std::unsigned_integral T>
  [[nodiscard]] T get(std::size_t offset) const {
    return load_in_order<T>(&body[offset], is_big_endian);
  }

  /// 0 unless `value` has the size of a T.
  template <std::unsigned_integral T>
  [[nodiscard]] T number(Bytes value) const {
    return value.size() == sizeof(T) ? load_in_order<T>(value.data(), is_big_endian) : 0;
  }

  /// Packets and statistics have it in the same place, as two words.
  [[nodiscard]] std::uint64_t timestamp() const {
    return std::uint64_t{get<std::uint32_t>(4)} << 32U | get<std::uint32_t>(8);
  }

  /// Calls `visit(code, value)` for the options from `offset` on.
  template <typename Visit>
  void for_each_option(std::size_t offset, Visit visit) const {
    while (offset + 4 <= body.size() && get<std::uint16_t>(offset) != ng::end_of_options) {
      const std::size_t size = get<std::uint16_t>(offset + 2);
      if (offset + 4 + size > body.size()) {
        return;
      }
      visit(get<std::uint16_t>(offset), body.subspan(offset + 4, size));
      offset += 4 + ng::padded(size);
    }
  }

  [[nodiscard]] bool holds_packet() const {
    return type == ng::packet_block || type == ng::simple_packet_block ||
           type == ng::obsolete_packet_block;
  }
};

/// Some writers count a closing NUL into a text.
std::string_view option_text(Bytes value) {
  return as_text(value).substr(0, as_text(value).find('\0'));
}

/// The type and the size that a block's first bytes state. The size is 0 if it cannot be one.
struct BlockHeader {
  std::uint32_t type = 0;
  std::size_t size = 0;
  bool is_big_endian;

  BlockHeader(Bytes bytes, bool section_is_big_endian) : is_big_endian(section_is_big_endian) {
    if (bytes.size() < ng::framing_size) {
      return;
    }
    type = load_in_order<std::uint32_t>(bytes.data(), is_big_endian);
    if (type == ng::section_block) {
      is_big_endian = load_big<std::uint32_t>(&bytes[8]) == ng::byte_order_magic;
      if (load_in_order<std::uint32_t>(&bytes[8], is_big_endian) != ng::byte_order_magic) {
        return;
      }
    }
    const std::size_t stated = load_in_order<std::uint32_t>(&bytes[4], is_big_endian);
    size = stated >= ng::framing_size && stated <= largest_block ? ng::padded(stated) : 0;
  }

  /// The block, if `bytes` hold all of it and it ends as it began.
  [[nodiscard]] std::optional<Block> block(Bytes bytes) const {
    if (size == 0 || bytes.size() < size ||
        ng::padded(load_in_order<std::uint32_t>(&bytes[size - 4], is_big_endian)) != size) {
      return std::nullopt;
    }
    return Block{type, bytes.subspan(8, size - ng::framing_size), is_big_endian};
  }
};

/// How one interface counts time.
class Timebase {
public:
  void set_resolution(std::uint8_t code) {
    const unsigned base = code >= 0x80 ? 2 : 10;
    per_second_ = 1;
    for (unsigned i = 0; i < (code & 0x7FU) && per_second_ >> 100U == 0; ++i) {
      per_second_ *= base;
    }
    tick = static_cast<std::uint64_t>((nanoseconds_per_second + per_second_ - 1) / per_second_);
  }

  /// None before 1970 and after 2262.
  [[nodiscard]] std::optional<Reading> operator()(std::uint64_t count) const {
    const Uint128 scaled = per_second_ * tick == nanoseconds_per_second
                               ? Uint128{count} * tick
                               : Uint128{count} * nanoseconds_per_second / per_second_;
    const Int128 time =
        static_cast<Int128>(scaled) + Int128{offset_seconds} * nanoseconds_per_second;
    return time >= 0 && time <= end_of_time
               ? std::optional(Reading{static_cast<std::uint64_t>(time)})
               : std::nullopt;
  }

  std::uint64_t tick = 1000;  // In nanoseconds, rounded up.
  std::int64_t offset_seconds = 0;

private:
  Uint128 per_second_ = 1'000'000;
};

class PcapngContainer final : public Container {
public:
  [[nodiscard]] std::string_view name() const override { return "pcapng"; }

  void scan(const InputFile& file, Index& index) override {
    FileWindow window(file);
    for (std::uint64_t offset = 0, next = 0; offset < file.size(); offset = next) {
      if (const std::optional<Block> block = block_at(window, offset)) {
        next = offset + block->body.size() + ng::framing_size;
        if (!take(*block, {offset, next}, index)) {
          index.skip({offset, next},
                     "a block is malformed, or names an interface that is not there");
        }
      } else {
        next = resume(window, offset + 1, file.size());
        index.skip({offset, next}, next == file.size()
                                       ? "the capture does not end with a whole block"
                                       : "a block's length is wrong");
      }
    }
  }

  [[nodiscard]] Frames read(const InputFile& file, const Stretch& stretch) const override {
    Frames frames;
    const Section& section = sections_[stretch.context];
    Bytes rest = frames.load(file, stretch.range);
    while (const auto block = BlockHeader(rest, section.is_big_endian).block(rest)) {
      if (const auto packet = block->holds_packet() ? packet_of(*block, section) : std::nullopt) {
        frames.add(packet->frame, stretch.range.end - rest.size());
      }
      rest = rest.subspan(block->body.size() + ng::framing_size);
    }
    return frames;
  }

private:
  struct Port {
    std::uint32_t interface = 0;  // Its place among those of all sections.
    std::uint32_t snap_length = 0;
    Timebase timebase;
    std::uint64_t drops = 0;  // As far as the scan has come.
  };

  struct Section {
    bool is_big_endian = false;
    std::vector<Port> ports;
  };

  struct Packet {
    Frame frame;
    std::size_t port = 0;
    std::uint64_t drops = 0;  // Since the packet before.
  };

  [[nodiscard]] std::optional<Block> block_at(FileWindow& window, std::uint64_t offset) const {
    const BlockHeader header(window.at(offset, ng::framing_size), sections_.back().is_big_endian);
    return header.block(window.at(offset, header.size));
  }

  [[nodiscard]] std::uint64_t resume(FileWindow& window, std::uint64_t offset,
                                     std::uint64_t end) const {
    for (; offset + ng::framing_size <= end; ++offset) {
      const BlockHeader header(window.at(offset, ng::framing_size), sections_.back().is_big_endian);
      const bool is_known = header.type == ng::section_block ||
                            (header.type >= ng::interface_block && header.type <= ng::packet_block);
      if (is_known && header.size > ng::framing_size && offset + header.size <= end &&
          block_at(window, offset)) {
        return offset;
      }
    }
    return end;
  }

  /// False if the block is malformed.
  bool take(const Block& block, ByteRange range, Index& index) {
    if (block.holds_packet()) {
      return take_packet(block, range, index);
    }
    switch (block.type) {
      case ng::section_block:
        index.end_stretch();
        if (sections_.back().ports.empty()) {
          sections_.back().is_big_endian = block.is_big_endian;
        } else {
          sections_.push_back({block.is_big_endian});
        }
        return true;
      case ng::interface_block: return take_interface(block, index);
      case ng::statistics_block: return take_statistics(block, range.begin, index);
      default: return true;
    }
  }

  bool take_interface(const Block& block, Index& index) {
    if (block.body.size() < 8) {
      return false;
    }
    Port port{.snap_length = block.get<std::uint32_t>(4)};
    std::string_view name;
    block.for_each_option(8, [&](std::uint16_t code, Bytes value) {
      if (code == ng::if_name) {
        name = option_text(value);
      } else if (code == ng::if_tsresol && !value.empty()) {
        port.timebase.set_resolution(value[0]);
      } else if (code == ng::if_tsoffset) {
        port.timebase.offset_seconds =
            static_cast<std::int64_t>(block.number<std::uint64_t>(value));
      }
    });
    port.interface =
        index.add_interface({std::string(name), static_cast<LinkType>(block.get<std::uint16_t>(0)),
                             port.snap_length, port.timebase.tick, block.is_big_endian});
    sections_.back().ports.push_back(port);
    return true;
  }

  bool take_packet(const Block& block, ByteRange range, Index& index) {
    const std::optional<Packet> packet = packet_of(block, sections_.back());
    if (!packet) {
      return false;
    }
    if (packet->drops != 0) {
      sections_.back().ports[packet->port].drops += packet->drops;
      index.add_drops(packet->drops, packet->frame.interface, packet->frame.time, range.begin);
    }
    if (!packet->frame.time && block.type != ng::simple_packet_block) {
      index.report({.code = "pcap.time_out_of_range",
                    .offset = range.begin,
                    .cause = "a packet's time is before 1970 or after 2262, so it is given none"});
    }
    index.add_frame(packet->frame, range, sections_.size() - 1);
    return true;
  }

  /// Its counts run from the start of the capture, and so hold those that packets have told.
  bool take_statistics(const Block& block, std::uint64_t offset, Index& index) {
    std::vector<Port>& ports = sections_.back().ports;
    if (block.body.size() < 12 || block.get<std::uint32_t>(0) >= ports.size()) {
      return false;
    }
    Port& port = ports[block.get<std::uint32_t>(0)];
    std::uint64_t drops = 0;
    block.for_each_option(12, [&](std::uint16_t code, Bytes value) {
      const auto count = block.number<std::uint64_t>(value);
      const bool is_known = count != ~std::uint64_t{0};
      drops += is_known && (code == ng::isb_ifdrop || code == ng::isb_osdrop) ? count : 0;
    });
    if (drops > port.drops) {
      // Its own time is no help: dumpcap writes that in microseconds whatever the resolution.
      index.add_drops(drops - port.drops, port.interface, std::nullopt, offset);
      port.drops = drops;
    }
    return true;
  }

  static std::optional<Packet> simple_packet_of(const Block& block, const Section& section) {
    if (block.body.size() < 4 || section.ports.empty()) {
      return std::nullopt;
    }
    const Port& port = section.ports[0];
    const auto length = block.get<std::uint32_t>(0);
    const std::size_t size = std::min<std::size_t>(
        {length, port.snap_length == 0 ? length : port.snap_length, block.body.size() - 4});
    return Packet{{block.body.subspan(4, size), length, port.interface}};
  }

  static std::optional<Packet> packet_of(const Block& block, const Section& section) {
    constexpr std::size_t data_offset = 20;
    constexpr std::uint16_t unknown_drops = 0xFFFF;
    if (block.type == ng::simple_packet_block) {
      return simple_packet_of(block, section);
    }
    if (block.body.size() < data_offset) {
      return std::nullopt;
    }
    const bool is_obsolete = block.type == ng::obsolete_packet_block;
    const std::size_t port =
        is_obsolete ? block.get<std::uint16_t>(0) : block.get<std::uint32_t>(0);
    const std::size_t size = block.get<std::uint32_t>(12);
    if (port >= section.ports.size() || size > block.body.size() - data_offset) {
      return std::nullopt;
    }
    Packet packet{{block.body.subspan(data_offset, size), block.get<std::uint32_t>(16),
                   section.ports[port].interface, section.ports[port].timebase(block.timestamp())},
                  port};
    if (is_obsolete && block.get<std::uint16_t>(2) != unknown_drops) {
      packet.drops = block.get<std::uint16_t>(2);
    }
    block.for_each_option(data_offset + ng::padded(size), [&](std::uint16_t code, Bytes value) {
      if (code == ng::comment) {
        packet.frame.comment = option_text(value);
      } else if (code == ng::epb_flags) {
        packet.frame.direction =
            static_cast<Direction>((block.number<std::uint32_t>(value) & 3U) % 3);
      } else if (code == ng::epb_dropcount) {
        packet.drops = block.number<std::uint64_t>(value);
      }
    });
    return packet;
  }

  std::vector<Section> sections_{1};
};

}  // namespace

std::unique_ptr<Container> pcapng_container(std::string_view head) {
  const BlockHeader header(as_bytes(head), false);
  return header.type == ng::section_block && header.size != 0 ? std::make_unique<PcapngContainer>()
                                                              : nullptr;
}

}  // namespace tracebraid::pcap

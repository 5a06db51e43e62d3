#include "hardware/dump.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/escape.hpp"
#include "hardware/capture/unit_stream.hpp"

namespace tracebraid::coresight {
namespace {

class TextListing final : public Listing {
public:
  TextListing(const Unit& unit, const Piece& piece, Diagnostics& diagnostics)
      : unit_(unit), piece_(piece), diagnostics_(diagnostics) {}

  void packet(Bytes bytes, std::string_view meaning) override {
    constexpr std::size_t most_shown = 24;
    std::string shown;
    for (const std::uint8_t byte : bytes.first(std::min(bytes.size(), most_shown))) {
      shown += fmt::format("{:02x} ", byte);
    }
    add_line(bytes, bytes.size() > most_shown ? shown + "..." : shown, meaning);
  }

  void damage(Bytes bytes, std::string_view cause) override {
    packet(bytes, fmt::format("damage: {}", cause));
    Problem problem = unit_.problem(Severity::damage, "coresight.bad_packet", cause);
    problem.offset = piece_.file_offset_of(bytes.data());
    diagnostics_.report(std::move(problem));
  }

  void skipped(Bytes bytes) override {
    if (!bytes.empty()) {
      add_line(bytes, "...", fmt::format("{} bytes without synchronisation", bytes.size()));
    }
  }

  std::string text;

private:
  void add_line(Bytes bytes, std::string_view shown, std::string_view meaning) {
    text += fmt::format("{:>10}  {:<27} {}\n", piece_.file_offset_of(bytes.data()), shown,
                        printable(meaning));
  }

  const Unit& unit_;
  const Piece& piece_;
  Diagnostics& diagnostics_;
};

}  // namespace

void dump_unit(const Unit& unit, const TextSink& out, Diagnostics& diagnostics) {
  out(printable(fmt::format("{}: {}, trace ID {:#x}, {} bytes in {}", unit.name,
                            unit.traits.version, unit.traits.trace_id, unit.size,
                            unit.buffer->name())) +
      '\n');
  UnitStream stream(*unit.buffer, unit.traits.trace_id, unit.shares);
  Piece piece;
  TextListing listing(unit, piece, diagnostics);
  std::unique_ptr<PacketReader> reader;
  for (std::size_t unread = 0; stream.read(piece); listing.text.clear()) {
    if (piece.overlap == 0) {
      reader = unit.protocol->lister(unit.settings, listing);
    }
    const std::size_t start = piece.overlap - std::min(unread, piece.overlap);
    const Bytes bytes(piece.bytes.data() + start, piece.bytes.size() - start);
    const bool is_last = piece.end != Piece::End::more;
    unread = bytes.size() - (is_last ? reader->read_last(bytes) : reader->read(bytes));
    if (is_last) {
      reader->finish();
      if (unread != 0) {
        listing.packet(bytes.last(unread), "an unfinished packet");
      }
    }
    if (piece.end == Piece::End::broken) {
      listing.text += "            (a break in the buffer)\n";
    } else if (piece.end == Piece::End::paused) {
      listing.text += "            (tracing stops and starts again)\n";
    }
    out(listing.text);
  }
}

}  // namespace tracebraid::coresight
